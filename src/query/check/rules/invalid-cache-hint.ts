import { STATELESS } from '../mcp-schema.js';
import { quote } from '../message.js';
import type { Rule } from '../rule.js';

const CACHEABLE = /^((tools|prompts|resources|resources\/templates)\/list|resources\/read)$/;

export const invalidCacheHint = {
  id: 'invalid-cache-hint',
  level: 'warning',
  explanation: 'MCP 2026-07-28: a list or a resource has a negative `ttlMs`, or no valid `cacheScope`.',
  sections: { mcp: '2026-07-28/server/utilities/caching#cacheable-results' },
  watchMessages: () =>
    function* ({ method, result, revision }) {
      // With no ttlMs at all, the result is an invalid message.
      if (revision < STATELESS || typeof result?.ttlMs !== 'number' || !CACHEABLE.test(method)) return;
      const { ttlMs, cacheScope } = result;
      if (ttlMs < 0) yield `${method}'s result has the ttlMs ${ttlMs}; it must be 0 or more`;
      if (cacheScope !== 'public' && cacheScope !== 'private')
        yield `${method}'s result has the cacheScope ${quote(cacheScope)}; it must be public or private`;
    },
} as const satisfies Rule;

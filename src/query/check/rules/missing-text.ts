import { spell } from '../../../text/json.js';
import { excerpt } from '../../../text/text.js';
import type { Rule } from '../rule.js';

export const missingText = {
  id: 'missing-text',
  level: 'warning',
  explanation: 'Legal, but a result with only `structuredContent` is empty to the clients that read only `content`.',
  sections: { mcp: '2025-11-25/server/tools#structured-content' },
  watchMessages: () =>
    function* ({ method, params, result }) {
      if (method !== 'tools/call' || result?.structuredContent === undefined) return;
      if (Array.isArray(result.content) && result.content.length === 0)
        yield `${excerpt(spell(params.name), 60)}: its result has structuredContent and an empty content; that is legal, but some clients give their model only content, which should have the same JSON as text`;
    },
} as const satisfies Rule;

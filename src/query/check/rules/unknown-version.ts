import { ACP_VERSIONS } from '../acp-schema.js';
import { quote, quoteChoices } from '../message.js';
import type { Rule } from '../rule.js';
import { MCP_REVISIONS } from '../sections.js';

export const unknownVersion = {
  id: 'unknown-version',
  level: 'warning',
  explanation: '`initialize` was answered with a version that was not asked for, and that we do not know.',
  sections: { acp: 'initialization#version-negotiation', mcp: '2025-11-25/basic/lifecycle#version-negotiation' },
  watchMessages: ({ connection }) =>
    function* ({ method, params, result, frame }) {
      const answered = method === 'initialize' ? result?.protocolVersion : undefined;
      if (answered === undefined || answered === params.protocolVersion) return;
      const known: unknown[] = connection.protocol === 'acp' ? ACP_VERSIONS : MCP_REVISIONS;
      if (known.includes(answered)) return;
      yield `the ${frame.from} answered version ${quote(params.protocolVersion)} with ${quote(answered)}; the published ones are ${quoteChoices(known)}`;
    },
} as const satisfies Rule;

import { describesHttp } from '../../../protocol/http.js';
import { excerptJson, stringifyJson } from '../../../text/json.js';
import { STATELESS } from '../mcp-schema.js';
import type { Rule } from '../rule.js';

export const reusedId = {
  id: 'reused-id',
  level: 'warning',
  explanation: 'An id was used while still open or, in MCP before 2026-07-28, twice in a session.',
  sections: { acp: 'overview#communication-model', mcp: 'basic#messages' },
  watchFrames(handshake) {
    const used = new Set<string>();
    return ({ frame, steps }) => {
      // What HTTP refused never reached the session. The SDKs send it again as it was, once they have signed in.
      if (describesHttp(frame) && Number(frame.http?.status) >= 400)
        for (const { exchange } of steps) used.delete(`client ${stringifyJson(exchange?.request.id ?? null)}`);
      return steps.flatMap((step) => {
        if (step.kind !== 'request') return [];
        const isInSession = handshake.connection.protocol === 'mcp' && !frame.http?.sessionless;
        const mustBeNew = isInSession && String(handshake.versionOf(step, frame) ?? '') < STATELESS;
        const key = `${frame.from} ${stringifyJson(step.message.id)}`;
        const isRepeated = mustBeNew && used.has(key);
        if (mustBeNew) used.add(key);
        if (!step.exchange.ambiguous && !isRepeated) return [];
        const when = step.exchange.ambiguous
          ? 'while another request with it was open'
          : 'again, which MCP forbids within a session';
        return `the ${frame.from} used id ${excerptJson(step.message.id)} ${when}`;
      });
    };
  },
} as const satisfies Rule;

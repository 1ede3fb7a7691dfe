import { hasCrashed } from '../../../model/endings.js';
import { hasWholeSessions } from '../../../protocol/frame.js';
import { excerptJson } from '../../../text/json.js';
import { excerpt } from '../../../text/text.js';
import type { Rule } from '../rule.js';

export const unansweredRequest = {
  id: 'unanswered-request',
  level: 'warning',
  explanation: 'A connection ended with a request open, other than a subscription or a probe.',
  sections: { acp: 'overview#communication-model', mcp: 'basic#messages' },
  *test({ exchanges, connections, calls, endings }) {
    const ended = new Map(connections.filter((one) => !one.live && hasWholeSessions(one)).map((one) => [one.id, one]));
    const ofCrashedCalls = new Set(calls.flatMap(({ call, death }) => (death && call.wire ? call.wire.frame : [])));
    for (const { status, connection, protocol, bytes, method, id, from, frame } of exchanges) {
      const own = ended.get(connection);
      if (status !== 'pending' || own?.protocol !== protocol || bytes === 0 || ofCrashedCalls.has(frame)) continue;
      // A subscription stays open by design, and a client ends its probe of a server's revision at once.
      if (method === 'subscriptions/listen' || method === 'server/discover') continue;
      const crash = hasCrashed(own) ? `; the process ${endings.describe(own, 'meanwhile')}` : '';
      const request = `the ${from}'s ${excerpt(method)}`;
      const message = `${request} (id ${excerptJson(id)}) was never answered${crash}`;
      yield { message, topic: `${request} was never answered`, frame, connection, call: null };
    }
  },
} as const satisfies Rule;

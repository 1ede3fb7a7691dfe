import { hasMask } from '../../../model/masks.js';
import { excerpt } from '../../../text/text.js';
import { quote, quoteChoices } from '../message.js';
import type { Rule } from '../rule.js';

/** Other methods, such as that to delete, may be about a stored session. */
const OF_CLIENT = /^session\/(prompt|cancel|set_mode|set_config_option)$/;
const OF_AGENT = /^(session\/(update|request_permission)$|fs\/|terminal\/)/;

export const unknownSession = {
  id: 'unknown-session',
  level: 'warning',
  explanation: 'A message names a session that was never opened on its connection, or a prompt one that was closed.',
  sections: { acp: 'session-setup#session-id' },
  needsEveryFrame: true,
  watchMessages(handshake) {
    const known = new Set<string>();
    const closed = new Set<string>();
    let opening = 0;
    let isProxied = false;
    let suspects: { session: string; frame: number; use: string }[] = [];
    return function* ({ kind, method, session, result, update, frame, fromClient }) {
      isProxied ||= /^_?proxy\//.test(method);
      if (isProxied || (handshake.version === undefined && handshake.connection.command === null)) return;
      if (/^session\/(new|fork)$/.test(method) && kind !== 'notification') opening += kind === 'request' ? 1 : -1;
      // Drafts of subagents have announced a child under other names than today's.
      for (const child of [update.sessionId, update.subagentSessionId]) if (typeof child === 'string') known.add(child);

      if (session !== undefined && !hasMask(session)) {
        if (typeof result?.sessionId === 'string' || /^session\/(load|resume)$/.test(method)) {
          known.add(session);
          closed.delete(session);
        } else if (method === 'session/close' && result) closed.add(session);
        else if (kind === 'request' && method === 'session/prompt' && closed.has(session))
          yield `the client sent session/prompt for session ${quote(session)}, which it had closed; it must be resumed first`;
        else if (kind !== 'response' && !known.has(session) && (fromClient ? OF_CLIENT : OF_AGENT).test(method))
          suspects.push({ session, frame: frame.number, use: `the ${frame.from} sent ${excerpt(method)}` });
      }

      // A session that is being made may yet turn out to have that id.
      if (opening > 0 || suspects.length === 0) return;
      for (const { session: id, frame: number, use } of suspects.filter((one) => !known.has(one.session)))
        yield {
          message: `${use} for session ${quote(id)}, which was never opened; the sessions are ${quoteChoices(known)}`,
          frame: number,
        };
      suspects = [];
    };
  },
} as const satisfies Rule;

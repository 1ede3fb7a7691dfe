import { spell } from '../../../text/json.js';
import { excerpt } from '../../../text/text.js';
import { quote } from '../message.js';
import type { Rule } from '../rule.js';

export const earlyUpdate = {
  id: 'early-update',
  level: 'warning',
  explanation: "Legal, but clients drop an update that comes before the response which gives its session's id.",
  sections: { acp: 'session-setup#creating-a-session' },
  needsEveryFrame: true,
  watchMessages() {
    const firstUpdates = new Map<string, { frame: number; name: string }>();
    const opened = new Set<string>();
    return function* ({ method, session, result, update, frame, step }) {
      if (session === undefined || opened.has(session)) return;
      if (method === 'session/update' && !firstUpdates.has(session))
        firstUpdates.set(session, { frame: frame.number, name: excerpt(spell(update.sessionUpdate), 40) });
      if (!result || !/^session\/(new|fork|load|resume)$/.test(method)) return;
      opened.add(session);
      const first = firstUpdates.get(session);
      if (!first || !/new|fork/.test(method) || first.frame < (step.exchange?.frame ?? 0)) return;
      const message = `the agent sent ${first.name} for session ${quote(session)} before its response to ${method}; that is legal, but a client that does not know the id yet drops it`;
      yield { message, frame: first.frame };
    };
  },
} as const satisfies Rule;

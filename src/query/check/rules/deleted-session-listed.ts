import { asObjects } from '../../../text/json.js';
import { quote } from '../message.js';
import type { Rule } from '../rule.js';

export const deletedSessionListed = {
  id: 'deleted-session-listed',
  level: 'warning',
  explanation: '`session/list` has a session that was deleted.',
  sections: { acp: 'session-delete' },
  needsEveryFrame: true,
  watchMessages() {
    const deletedAt = new Map<unknown, number>();
    return function* ({ method, session, result, frame, step }) {
      if (!result) return;
      if (method === 'session/delete') deletedAt.set(session, frame.number);
      else deletedAt.delete(session);
      if (method !== 'session/list') return;
      for (const { sessionId } of asObjects(result.sessions))
        if ((deletedAt.get(sessionId) ?? Number.POSITIVE_INFINITY) < (step.exchange?.frame ?? 0))
          yield `the agent listed session ${quote(sessionId)}, which it had deleted; it must be left out`;
    };
  },
} as const satisfies Rule;

import { spell } from '../../../text/json.js';
import { isConversation } from '../message.js';
import type { Rule } from '../rule.js';

export const unaskedReplay = {
  id: 'unasked-replay',
  level: 'warning',
  explanation: '`session/resume` replayed the conversation, though that was not asked for.',
  sections: { acp: 'v1/session-setup#resuming-a-session' },
  needsEveryFrame: true,
  watchMessages() {
    const seen = new Set<string>();
    const resuming = new Set<string>();
    return function* ({ kind, method, params, session, update, version }) {
      if (session === undefined) return;
      // A session that is at work on this connection may send live updates meanwhile.
      if (method === 'session/resume' && kind === 'request' && !params.replayFrom && !seen.has(session))
        resuming.add(session);
      else if (method !== 'session/update') resuming.delete(session);
      seen.add(session);
      if (!resuming.has(session)) return;
      const name = spell(update.sessionUpdate);
      if (version === 1 && isConversation(update))
        yield `the agent sent ${name} before its response to session/resume; only session/load replays`;
      // In v2 work may have gone on without a client, so only the user's own words are surely history.
      if (version === 2 && /^user_message(_chunk)?$/.test(name))
        yield {
          message: `the agent sent ${name} before its response to session/resume, which had no replayFrom`,
          section: 'v2/session-setup#resuming-sessions',
        };
    };
  },
} as const satisfies Rule;

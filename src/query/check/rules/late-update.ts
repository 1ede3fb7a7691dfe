import { type JsonObject, spell } from '../../../text/json.js';
import { getOrAdd } from '../../../text/lists.js';
import { isConversation } from '../message.js';
import type { Rule } from '../rule.js';

/** What ended the time for updates, and why that matters. */
interface Ending {
  words: string;
  section?: string;
}

export const lateUpdate = {
  id: 'late-update',
  level: 'warning',
  explanation: 'ACP v1: a message or a call came after the response to its prompt, or to `session/load`.',
  sections: { acp: 'v1/prompt-turn#4-check-for-completion' },
  needsEveryFrame: true,
  watchMessages() {
    const sessions = new Map<string, { open: number; ending?: Ending }>();
    return function* ({ kind, method, session, result, update, version }) {
      if (version !== 1 || session === undefined) return;
      const state = getOrAdd(sessions, session, () => ({ open: 0 }));
      if (/^session\/(prompt|load|resume)$/.test(method) && kind !== 'notification') {
        state.open += kind === 'request' ? 1 : -1;
        state.ending = result && endingOf(method, result);
      } else if (state.open === 0 && state.ending && isConversation(update)) {
        const { words, section } = state.ending;
        yield { message: `the agent sent ${spell(update.sessionUpdate)} after ${words}`, section };
      }
    };
  },
} as const satisfies Rule;

function endingOf(method: string, { stopReason }: JsonObject): Ending | undefined {
  if (method === 'session/resume') return undefined;
  if (method === 'session/load')
    return {
      words: 'its response to session/load; the whole history must come before that',
      section: 'v1/session-setup#loading-a-session',
    };
  if (stopReason === 'cancelled')
    return {
      words: 'it had ended the turn as cancelled; every update must come before that',
      section: 'v1/prompt-turn#cancellation',
    };
  return { words: 'it had ended the turn; that is legal, but a client that stops reading at the response loses it' };
}

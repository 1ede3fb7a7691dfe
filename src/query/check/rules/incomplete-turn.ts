import { getOrAdd } from '../../../text/lists.js';
import { quote } from '../message.js';
import type { Rule } from '../rule.js';

export const incompleteTurn = {
  id: 'incomplete-turn',
  level: 'warning',
  explanation: "ACP v2: work ended with no stop reason, or the user's message was never echoed.",
  sections: { acp: 'v2/prompt-lifecycle#4-report-completion' },
  needsEveryFrame: true,
  watchMessages() {
    const sessions = new Map<string, { isWorking: boolean; echoed: Set<unknown>; accepted: unknown[] }>();
    return function* ({ method, params, session, result, update, version }) {
      if (version !== 2 || session === undefined) return;
      const state = getOrAdd(sessions, session, () => ({ isWorking: false, echoed: new Set(), accepted: [] }));
      const { sessionUpdate, stopReason } = update;
      if (sessionUpdate === 'user_message' || sessionUpdate === 'user_message_chunk')
        state.echoed.add(update.messageId);
      // A retry may be of a message that was echoed on an earlier connection.
      if (method === 'session/prompt' && result?.messageId && !params.idempotencyKey)
        state.accepted.push(result.messageId);
      if (sessionUpdate !== 'state_update') return;
      if (update.state === 'running' || update.state === 'requires_action') state.isWorking = true;
      if (update.state !== 'idle' || !state.isWorking) return;
      state.isWorking = false;
      if (!stopReason)
        yield 'the agent went from work to idle with no stopReason, which it should give: its client cannot tell how the turn ended';
      // A later prompt may be the next turn's, so only the oldest is due.
      const [due] = state.accepted.splice(0);
      if (due === undefined || state.echoed.has(due) || stopReason !== 'end_turn') return;
      const message = `the agent took a prompt as message ${quote(due)}, and ended the turn with no user_message of that id`;
      yield { message, section: 'v2/prompt-lifecycle#2-prompt-accepted' };
    };
  },
} as const satisfies Rule;

import { ERROR } from '../../../protocol/error-codes.js';
import type { Exchange } from '../../../protocol/exchanges.js';
import { asObject, spell } from '../../../text/json.js';
import { getOrAdd } from '../../../text/lists.js';
import { quote } from '../message.js';
import type { Rule } from '../rule.js';

/** Two messages that pass the tap this close together may have crossed, so that neither sender knew of the other. */
const CROSSING_MS = 250;

interface State {
  /** The prompts of v1 that have no response, and whether v2 has said that it is at work. */
  prompts: number;
  isWorking: boolean;
  /** When the running turn was first cancelled, and when any turn last was. */
  cancelledAt?: number;
  lastCancelAt?: number;
  /** When each open request for permission came. */
  questions: Map<Exchange, number>;
}

export const ignoredCancel = {
  id: 'ignored-cancel',
  level: 'warning',
  explanation: 'After `session/cancel`, the turn or an open request for permission did not end as `cancelled`.',
  sections: { acp: 'prompt-turn#cancellation' },
  needsEveryFrame: true,
  watchMessages(handshake) {
    const sessions = new Map<string, State>();
    const isApart = (earlier: number, later: number): boolean =>
      handshake.connection.timed && later - earlier > CROSSING_MS;
    return function* (message) {
      const { kind, method, session, result, update, version, frame, step } = message;
      if (session === undefined) return;
      const state = getOrAdd(sessions, session, () => ({ prompts: 0, isWorking: false, questions: new Map() }));
      const isV1Prompt = version === 1 && method === 'session/prompt';
      if (isV1Prompt) state.prompts += kind === 'request' ? 1 : -1;
      if (update.state === 'running' || update.state === 'requires_action')
        state.isWorking ||= update.sessionUpdate === 'state_update';
      if (method === 'session/cancel') {
        state.lastCancelAt = frame.at;
        if (state.prompts > 0 || state.isWorking) state.cancelledAt ??= frame.at;
      }

      if (method === 'session/request_permission' && step.exchange) {
        const askedAt = state.questions.get(step.exchange) ?? frame.at;
        if (kind === 'request') state.questions.set(step.exchange, frame.at);
        else state.questions.delete(step.exchange);
        const { outcome, optionId } = asObject(result?.outcome);
        if (outcome === 'selected' && isApart(askedAt, state.lastCancelAt ?? askedAt))
          yield `the client chose ${quote(optionId)} for a request that was open when it cancelled the turn; the outcome must be cancelled`;
      }

      const isIdle = update.sessionUpdate === 'state_update' && update.state === 'idle';
      if (!isIdle && !(isV1Prompt && kind === 'response')) return;
      const { cancelledAt } = state;
      Object.assign(state, { cancelledAt: undefined, isWorking: false });
      const error = step.kind === 'response' ? step.message.error : null;
      const { stopReason } = result ?? update;
      if (cancelledAt === undefined || stopReason === 'cancelled') return;
      const tellsOfCancel = error?.code === ERROR.cancelled || /abort|cancel/i.test(spell(error?.message));
      if (!tellsOfCancel && !isApart(cancelledAt, frame.at)) return;
      const ending = error ? `the error ${quote(error.message)}` : `the stop reason ${quote(stopReason)}`;
      yield `the agent ended a cancelled turn with ${ending}; the stop reason must be cancelled`;
    };
  },
} as const satisfies Rule;

import { excerpt } from '../../../text/text.js';
import { describeOutcome, isAccused, lastCommandOf } from '../../changes/facts.js';
import { changesOfTurns } from '../../changes/judge-turns.js';
import type { Rule } from '../rule.js';

export const endedOnFailedCommand = {
  id: 'ended-on-failed-command',
  level: 'warning',
  explanation: 'A turn ended normally although its last command failed.',
  *test(run) {
    for (const work of changesOfTurns(run)) {
      const [{ stopReason, number, connection }, last] = [work.turn, lastCommandOf(work)];
      if (stopReason !== 'end_turn' || last?.status !== 'error') continue;
      // A command in the background may have failed only after the turn.
      if (last.frame > (work.turn.endFrame ?? last.frame)) continue;
      if (work.calls.some((one) => one.call.number === last.call && isAccused(one))) continue;
      const message = `turn ${number} ended normally, though its last command ${describeOutcome(last)}: ${excerpt(last.command, 80)}`;
      yield { message, frame: last.frame, connection, call: last.call };
    }
  },
} as const satisfies Rule;

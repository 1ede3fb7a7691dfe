import type { RunModel } from '../../model/run.js';
import type { Session } from '../../model/session.js';
import { TapsError } from '../../text/errors.js';
import { excerpt } from '../../text/text.js';
import { chosenRun, fromRun, runHeading } from '../chosen-run.js';
import { defineCommand, wholeNumberFlag } from '../command.js';
import { conversationLines, describeFailedRequest, failedRequests, type ShowOptions } from '../conversation.js';
import { JSON_FLAG, RUN_FLAGS } from '../flags.js';
import { jsonLine, warn, writeLines } from '../output.js';

export const command = defineCommand({
  flags: {
    ...RUN_FLAGS,
    turn: wholeNumberFlag('Only this turn of each session', 1),
    full: { type: 'boolean', describe: 'Cut nothing short, and show every other update too' },
    ...JSON_FLAG,
  },
  examples: ['taps show', 'taps show --turn 2 --full'],
  run: (args) =>
    writeLines(
      fromRun(chosenRun(args), function* (view) {
        const model = view.model(args.session);
        const sessions = chosenSessions(model, args);
        if (args.json && sessions.length === 0) warn('this run has no ACP session; taps calls --json lists its calls');
        if (args.json) {
          for (const request of failedRequests(model)) warn(excerpt(describeFailedRequest(request), 1000));
          return yield* sessions.map(jsonLine);
        }
        yield* runHeading(view.summary());
        yield* conversationLines(model, sessions, args);
      }),
    ),
});

/** A session comes with its subagents. */
function chosenSessions({ sessions }: RunModel, { session, turn }: ShowOptions): Session[] {
  const ids = new Set([session]);
  const meant = sessions.filter(
    ({ id, parent }) => session === undefined || id === session || (ids.has(parent ?? '') && ids.add(id)),
  );
  if (turn === undefined) return meant;
  const having = meant.filter(({ turns }) => turns.length >= turn);
  if (having.length === 0) throw new TapsError('USAGE', `No session has a turn ${turn}.`);
  return having.map((one) => ({
    ...one,
    turns: one.turns.slice(turn - 1, turn),
    entries: one.entries.filter((entry) => entry.turn === turn),
  }));
}

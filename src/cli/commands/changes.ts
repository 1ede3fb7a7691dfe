import { caveatsOf, NOT_WATCHED } from '../../query/changes/caveats.js';
import { listChanges } from '../../query/changes/changes.js';
import { describeOutcome } from '../../query/changes/facts.js';
import type { TurnChanges } from '../../query/changes/judge-turns.js';
import { readScanned, turnsOfView } from '../../query/run-view.js';
import { excerpt, printable } from '../../text/text.js';
import { STATUS_STYLE } from '../call-table.js';
import { rowOfChange, writePatches } from '../change-printers.js';
import { chosenRun, runHeading } from '../chosen-run.js';
import { defineCommand, usageError, wholeNumberFlag } from '../command.js';
import { ACROSS_FLAGS, isAcross, JSON_FLAG, RUN_FLAGS } from '../flags.js';
import { type Cell, columnWidths, jsonLine, paint, row, warn, widthOfCell, writeLines } from '../output.js';

/** One long command or path must not push the verdicts of all other rows off the screen. */
const MAX_ALIGNED_WIDTH = 60;

export const command = defineCommand({
  flags: {
    ...RUN_FLAGS,
    ...ACROSS_FLAGS,
    turn: wholeNumberFlag('Only this turn of each session', 1),
    patch: { type: 'boolean', describe: 'Print unified diffs, which git apply takes' },
    ...JSON_FLAG,
  },
  examples: ['taps changes', 'taps changes --turn 2 --patch | git apply --reverse'],
  async run(args) {
    if (args.patch && args.json)
      throw usageError('--patch cannot be combined with --json, whose lines have the patch.', 'changes');
    if (isAcross(args)) return (await import('../across/changes.js')).printChanges(args);
    const run = chosenRun(args);
    const { turns, summary } = readScanned(run.db, run.name, (view) => {
      for (const backlog of view.backlogs) warn(`frames may be missing: ${backlog}`);
      return { turns: turnsOfView(view, args), summary: view.summary() };
    });
    if (!args.patch && !args.json) return writeLines([...runHeading(summary), ...listTurns(turns)]);

    for (const caveat of new Set(
      turns.flatMap((work) => caveatsOf(work).map((one) => (work.disk ? `turn ${work.turn.number}: ${one}` : one))),
    ))
      warn(caveat);
    return args.json ? writeLines(turns.flatMap(listChanges).map(jsonLine)) : writePatches(turns);
  },
});

function* listTurns(turns: TurnChanges[]): Generator<string> {
  if (turns.length === 0) yield 'No turns: no agent was tapped in this run, or none was prompted.';
  if (turns.some(({ disk }) => !disk))
    yield paint('yellow', `${NOT_WATCHED[0]?.toUpperCase()}${NOT_WATCHED.slice(1)}.`);
  const hasSessions = new Set(turns.map(({ session }) => session)).size > 1;
  for (const work of turns) {
    const { turn, session, commands, disk } = work;
    const heading = `Turn ${turn.number}${hasSessions ? ` of session ${excerpt(session.id)}` : ''}`;
    yield* ['', `${paint('cyan', heading)}${paint('dim', `: ${excerpt(turn.prompt.replaceAll('\n', ' '), 80)}`)}`];
    const rows = [
      ...listChanges(work).map(rowOfChange),
      ...commands.map((one): Cell[] => [
        { text: 'command', style: 'dim' },
        excerpt(one.command, 100),
        { text: describeOutcome(one), style: STATUS_STYLE[one.status] },
        { text: one.call === null ? '' : `call ${one.call}`, style: 'dim' },
      ]),
    ];
    const aligned = rows.filter((cells) => widthOfCell(cells[1]) <= MAX_ALIGNED_WIDTH);
    const widths = columnWidths(rows).toSpliced(1, 1, columnWidths(aligned)[1] ?? 0);
    for (const cells of rows) yield `  ${row(cells, widths, true)}`.trimEnd();
    const caveats = disk ? caveatsOf(work) : [];
    for (const caveat of caveats) yield `  ${paint('yellow', printable(caveat))}`;
    if (rows.length + caveats.length === 0)
      yield paint('dim', disk ? '  No file changed, and no command ran.' : '  No edit or command was reported.');
  }
}

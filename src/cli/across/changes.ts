import { caveatsOfChanges, findChanges } from '../../query/across/changes.js';
import type { ChosenRuns } from '../../query/across/chosen-runs.js';
import { listChanges } from '../../query/changes/changes.js';
import { endOfId, plural } from '../../text/text.js';
import { rowOfChange, writePatches } from '../change-printers.js';
import { jsonLine, numberCell, table, warn, writeLines } from '../output.js';
import { type AcrossArgs, fromRuns } from './from-runs.js';

export async function printChanges(
  args: AcrossArgs & { turn: number | undefined; patch: boolean | undefined },
): Promise<void> {
  const find = (chosen: ChosenRuns) => {
    for (const caveat of caveatsOfChanges(chosen, args)) warn(caveat);
    return findChanges(chosen, args);
  };
  // Patches apply in the order in which they were made.
  const oldestFirst = (chosen: ChosenRuns) =>
    find(chosen)
      .toReversed()
      .flatMap(({ turns }) => turns());
  if (args.patch) return writePatches([...(await fromRuns(args, oldestFirst, true))]);

  function* linesOf(chosen: ChosenRuns): Generator<string> {
    const found = find(chosen);
    if (args.json) {
      for (const { run, turns } of found)
        for (const change of turns().flatMap(listChanges)) yield jsonLine({ run: run.name, ...change });
      return;
    }
    const rows = found.flatMap(({ run, lines }) =>
      lines.map((line) => [run.name, endOfId(line.session), numberCell(line.turn), ...rowOfChange(line)]),
    );
    yield* rows.length > 0
      ? table(['RUN', 'SESSION', 'TURN', 'CHANGE', 'PATH', 'VERDICT', 'NOTE'], rows)
      : [`No changes in ${plural(chosen.runs.length, 'run')}.`];
  }
  await writeLines(await fromRuns(args, linesOf, true));
}

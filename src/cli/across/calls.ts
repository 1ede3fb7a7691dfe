import { type CallLine, findCalls } from '../../query/across/calls.js';
import type { CallFilter } from '../../query/call-filter.js';
import { plural } from '../../text/text.js';
import { callCells, callHeadings } from '../call-table.js';
import { type Cell, jsonLine, table, warn, writeLines } from '../output.js';
import { type AcrossArgs, fromRuns } from './from-runs.js';

const HEADINGS = ['RUN', ...callHeadings(true)];

export async function printCalls(args: AcrossArgs, filter: CallFilter): Promise<void> {
  const output = await fromRuns(args, function* (chosen) {
    const rows: Cell[][] = [];
    let more = 0;
    for (const { run, lines, whole, doubtful } of findCalls(chosen, filter)) {
      more += doubtful;
      if (args.json) for (const call of whole()) yield jsonLine({ run: run.name, ...call });
      else for (const line of lines) rows.push(cellsOf(run.name, line));
    }
    if (more > 0) warn(`${plural(more, 'more call')} may match, but the recordings cannot tell`);
    if (!args.json)
      yield* rows.length > 0 ? table(HEADINGS, rows) : [`No calls in ${plural(chosen.runs.length, 'run')}.`];
  });
  await writeLines(output);
}

function cellsOf(run: string, call: CallLine): Cell[] {
  return [run, ...callCells(call, true), call.output ? `${call.input} → ${call.output}`.trim() : call.input];
}

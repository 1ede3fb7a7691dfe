import { type CallLine, findCalls } from '../../query/across/calls.js';
import type { CallFilter } from '../../query/call-filter.js';
import { endOfId, excerpt, plural } from '../../text/text.js';
import { STATUS_STYLE, VERDICT_STYLE } from '../call-table.js';
import { timeCell } from '../figure-cells.js';
import { type Cell, jsonLine, table, warn, writeLines } from '../output.js';
import { type AcrossArgs, fromRuns } from './from-runs.js';

const HEADINGS = ['RUN', '#', 'TOOL', 'SERVER', 'SESSION', 'TURN', 'STATUS', 'VERDICT', 'TIME', 'ARGUMENTS → RESULT'];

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
  return [
    run,
    { text: String(call.number), style: 'dim', right: true },
    { text: excerpt(call.tool, 60), style: 'bold' },
    excerpt(call.server ?? '-', 40),
    endOfId(call.session ?? '-'),
    { text: String(call.turn ?? '-'), right: true },
    {
      text: call.fault ? `${call.status} (injected ${excerpt(call.fault, 20)})` : call.status,
      style: STATUS_STYLE[call.status],
    },
    { text: call.verdict, style: VERDICT_STYLE[call.verdict] },
    timeCell(call.durationMs),
    call.output ? `${call.input} → ${call.output}`.trim() : call.input,
  ];
}

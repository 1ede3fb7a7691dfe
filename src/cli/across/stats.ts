import { describeTokens } from '../../model/tokens.js';
import type { CallFigures, Overview, WorkFigures } from '../../query/across/results.js';
import { overviewOf } from '../../query/derived/overview.js';
import { describeCost } from '../../query/describe-entry.js';
import { countIncompleteRuns } from '../../store/derived/queries.js';
import { excerpt, plural, printable } from '../../text/text.js';
import { usageError } from '../command.js';
import { errorCell, numberCell, timeCell, tokenCells } from '../figure-cells.js';
import { type Cell, jsonLine, table, warn, writeLines } from '../output.js';
import { type AcrossArgs, fromRuns } from './from-runs.js';

const OF_CALLS = ['CALLS', 'FAILED', 'P50', 'P95', 'MAX'];
const OF_WORK = ['TURNS', ...OF_CALLS, 'TOKENS', 'CACHED', 'COST'];

export async function printStats(args: AcrossArgs): Promise<void> {
  if (args.session !== undefined)
    throw usageError('--session cannot be combined with --all, --since or --runs.', 'stats');
  const lines = await fromRuns(args, ({ reader, runs, selection }) => {
    const overview = overviewOf(reader.db, runs, selection.since);
    const incomplete = countIncompleteRuns(reader.db, runs);
    if (incomplete > 0) warn(`the figures may be too low, because of ${plural(incomplete, 'incomplete run')}`);
    const { days, agents, tools, total } = overview;
    return args.json ? [...days, ...agents, ...tools, total].map(jsonLine) : [...tables(overview), totalLine(total)];
  });
  await writeLines(lines);
}

function tables({ days, agents, tools }: Overview): string[] {
  const section = (headings: string[], rows: Cell[][]): string[] =>
    rows.length > 0 ? [...table(headings, rows), ''] : [];
  const name = (text: string): Cell => ({ text: excerpt(text, 60), style: 'bold' });
  return [
    ...section(
      ['DAY', ...OF_WORK],
      days.map((day) => [name(day.day), ...workCells(day)]),
    ),
    ...section(
      ['AGENT', ...OF_WORK],
      agents.map((agent) => [name(agent.agent ?? '-'), ...workCells(agent)]),
    ),
    ...section(
      ['TOOL', 'SERVER', ...OF_CALLS],
      tools.map((tool) => [
        name(tool.tool),
        excerpt(tool.server ?? '-', 40),
        ...callCells({ ...tool, calls: tool.count }),
      ]),
    ),
  ];
}

function callCells({ calls, errors, p50Ms, p95Ms, maxMs }: CallFigures): Cell[] {
  return [numberCell(calls), errorCell(errors), ...[p50Ms, p95Ms, maxMs].map(timeCell)];
}

function workCells(work: WorkFigures): Cell[] {
  return [
    numberCell(work.turns),
    ...callCells(work),
    ...tokenCells(work.tokens),
    work.costs.map(describeCost).join(', ') || '-',
  ];
}

function totalLine({ runs, calls, errors, turns, tokens, costs }: Overview['total']): string {
  const counts = [plural(runs, 'run'), plural(calls, 'call'), plural(errors, 'failed call'), plural(turns, 'turn')];
  return printable(
    `In all: ${[...counts, ...(tokens ? [describeTokens(tokens)] : []), ...costs.map(describeCost)].join(', ')}`,
  );
}

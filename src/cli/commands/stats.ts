import prettyBytes from 'pretty-bytes';
import { describeTokens } from '../../model/tokens.js';
import { describeCost } from '../../query/describe-entry.js';
import type { Figures } from '../../query/stats/figures.js';
import { type RunStats, runStats } from '../../query/stats/stats.js';
import { excerpt, plural, printable } from '../../text/text.js';
import { chosenRun, fromRun, runHeading } from '../chosen-run.js';
import { defineCommand } from '../command.js';
import { errorCell, numberCell, timeCell, tokenCells } from '../figure-cells.js';
import { ACROSS_FLAGS, isAcross, JSON_FLAG, RUN_FLAGS } from '../flags.js';
import { type Cell, jsonLine, table, warn, writeLines } from '../output.js';

const FIGURES = ['COUNT', 'FAILED', 'P50', 'P95', 'MAX', 'BYTES'];

export const command = defineCommand({
  flags: { ...RUN_FLAGS, ...ACROSS_FLAGS, ...JSON_FLAG },
  examples: ['taps stats', 'taps stats --run checkout --json', 'taps stats --since 7d'],
  async run(args) {
    if (isAcross(args)) return (await import('../across/stats.js')).printStats(args);
    await writeLines(
      fromRun(chosenRun(args), (view) => {
        const stats = runStats(view, args.session);
        if (!args.json) return [...runHeading(view.summary()), ...tables(stats), '', totalLine(stats.total)];
        if (!view.summary().complete) warn('the run is incomplete, so the figures may be too low');
        return [...stats.tools, ...stats.methods, ...stats.turns, ...stats.sessions, stats.total].map(jsonLine);
      }),
    );
  },
});

function tables({ tools, methods, turns, sessions }: RunStats): string[] {
  const section = (headings: string[], rows: Cell[][]): string[] =>
    rows.length > 0 ? ['', ...table(headings, rows)] : [];
  const name = (text: string): Cell => ({ text: excerpt(text, 60), style: 'bold' });
  return [
    ...section(
      ['TOOL', 'SERVER', ...FIGURES],
      tools.map((tool) => [name(tool.tool), excerpt(tool.server ?? '-', 40), ...figureCells(tool)]),
    ),
    ...section(
      ['METHOD', 'PROTOCOL', ...FIGURES],
      methods.map((method) => [name(method.method), method.protocol, ...figureCells(method)]),
    ),
    ...section(
      ['SESSION', 'TURN', 'CALLS', 'TIME', 'TOOLS', 'PERMISSION', 'OTHER', 'TOKENS', 'CACHED', 'COST'],
      turns.map((turn) => [
        excerpt(turn.session, 60),
        ...[turn.turn, turn.calls].map(numberCell),
        ...[turn.durationMs, turn.toolMs, turn.permissionMs, turn.otherMs].map(timeCell),
        ...tokenCells(turn.tokens),
        turn.cost ? describeCost(turn.cost) : '-',
      ]),
    ),
    ...section(
      ['SESSION', 'TURNS', 'TOKENS', 'CACHED', 'CONTEXT', 'COST'],
      sessions
        .filter(({ tokens, context, cost }) => tokens ?? context ?? cost)
        .map(({ session, turns: count, tokens, context, cost }) => [
          excerpt(session, 60),
          numberCell(count),
          ...tokenCells(tokens),
          context ? `${context.used} of ${context.size}` : '-',
          cost ? describeCost(cost) : '-',
        ]),
    ),
  ];
}

function figureCells({ count, errors, p50Ms, p95Ms, maxMs, bytes }: Figures): Cell[] {
  return [numberCell(count), errorCell(errors), ...[p50Ms, p95Ms, maxMs].map(timeCell), prettyBytes(bytes)];
}

function totalLine({ calls, errors, turns, tokens, costs }: RunStats['total']): string {
  const counts = [plural(calls, 'call'), plural(errors, 'failed call'), plural(turns, 'turn')];
  return printable(
    `In all: ${[...counts, ...(tokens ? [describeTokens(tokens)] : []), ...costs.map(describeCost)].join(', ')}`,
  );
}

import prettyBytes from 'pretty-bytes';
import type { Tokens } from '../model/session.js';
import { describeTokenDoubt, describeTokens } from '../model/tokens.js';
import type { CallFigures, Overview, WorkFigures } from '../query/across/results.js';
import { describeCost } from '../query/describe-entry.js';
import type { Figures } from '../query/stats/figures.js';
import type { RunStats } from '../query/stats/stats.js';
import { excerpt, plural, printable } from '../text/text.js';
import { type Cell, numberCell, table, timeCell } from './output.js';

const FIGURES = ['COUNT', 'FAILED', 'P50', 'P95', 'MAX', 'BYTES'];
const OF_CALLS = ['CALLS', 'FAILED', 'P50', 'P95', 'MAX'];
const OF_WORK = ['TURNS', ...OF_CALLS, 'TOKENS', 'CACHED', 'COST'];

export function tablesOfRun({ tools, methods, turns, sessions, total }: RunStats): string[] {
  return [
    '',
    ...section(
      ['TOOL', 'SERVER', ...FIGURES],
      tools.map((tool) => [nameCell(tool.tool), excerpt(tool.server ?? '-', 40), ...figureCells(tool)]),
    ),
    ...section(
      ['METHOD', 'PROTOCOL', ...FIGURES],
      methods.map((method) => [nameCell(method.method), method.protocol, ...figureCells(method)]),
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
    totalLine(total),
  ];
}

export function tablesOfOverview({ days, agents, tools, total }: Overview): string[] {
  return [
    ...section(
      ['DAY', ...OF_WORK],
      days.map((day) => [nameCell(day.day), ...workCells(day)]),
    ),
    ...section(
      ['AGENT', ...OF_WORK],
      agents.map((agent) => [nameCell(agent.agent ?? '-'), ...workCells(agent)]),
    ),
    ...section(
      ['TOOL', 'SERVER', ...OF_CALLS],
      tools.map((tool) => [nameCell(tool.tool), excerpt(tool.server ?? '-', 40), ...callCells(tool.count, tool)]),
    ),
    totalLine(total, [plural(total.runs, 'run')]),
  ];
}

function section(headings: string[], rows: Cell[][]): string[] {
  return rows.length > 0 ? [...table(headings, rows), ''] : [];
}

function nameCell(name: string): Cell {
  return { text: excerpt(name, 60), style: 'bold' };
}

function callCells(count: number, { errors, p50Ms, p95Ms, maxMs }: Omit<CallFigures, 'calls'>): Cell[] {
  const failed: Cell = { text: String(errors), right: true, style: errors > 0 ? 'red' : undefined };
  return [numberCell(count), failed, ...[p50Ms, p95Ms, maxMs].map(timeCell)];
}

function figureCells(figures: Figures): Cell[] {
  return [...callCells(figures.count, figures), prettyBytes(figures.bytes)];
}

function workCells(work: WorkFigures): Cell[] {
  const cost = work.costs.map(describeCost).join(', ') || '-';
  return [numberCell(work.turns), ...callCells(work.calls, work), ...tokenCells(work.tokens), cost];
}

function tokenCells(tokens: Tokens | null): Cell[] {
  if (!tokens) return [undefined, undefined].map(numberCell);
  const doubt = describeTokenDoubt(tokens);
  const total: Cell = { text: `${tokens.total}${doubt && ` (${doubt})`}`, right: true };
  return [total, numberCell(tokens.cachedRead + tokens.cachedWrite)];
}

function totalLine({ calls, errors, turns, tokens, costs }: RunStats['total'], before: string[] = []): string {
  const counts = [...before, plural(calls, 'call'), plural(errors, 'failed call'), plural(turns, 'turn')];
  const usage = [...(tokens ? [describeTokens(tokens)] : []), ...costs.map(describeCost)];
  return printable(`In all: ${[...counts, ...usage].join(', ')}`);
}

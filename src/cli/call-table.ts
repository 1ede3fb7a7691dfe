import type { Call, CallStatus, Verdict } from '../model/call.js';
import type { CallLine } from '../query/across/calls.js';
import { textsOf } from '../query/derived/call-rows.js';
import { endOfId, excerpt } from '../text/text.js';
import { type Cell, numberCell, onTerminal, type Style, table, timeCell } from './output.js';

export const STATUS_STYLE: Record<CallStatus, Style> = {
  success: 'green',
  error: 'red',
  cancelled: 'yellow',
  denied: 'yellow',
  pending: 'cyan',
};

export const VERDICT_STYLE: Record<Verdict, Style> = {
  confirmed: 'green',
  contradicted: 'red',
  phantom: 'red',
  unreported: 'red',
  'reported-only': 'dim',
  'wire-only': 'dim',
};

export function callTable(calls: Call[]): string[] {
  const hasSessions = new Set(calls.flatMap(({ session }) => session ?? [])).size > 1;
  const rows = calls.map((call) => [...callCells(call, hasSessions), describeValues(call)]);
  return table(callHeadings(hasSessions), rows);
}

export function callHeadings(withSession: boolean): string[] {
  const place = withSession ? ['SESSION', 'TURN'] : ['TURN'];
  return ['#', 'TOOL', 'SERVER', ...place, 'STATUS', 'VERDICT', 'TIME', 'ARGUMENTS → RESULT'];
}

/** The cells of a call's row, up to its arguments. */
export function callCells(call: Omit<CallLine, 'input' | 'output'>, withSession: boolean): Cell[] {
  const injected = call.fault ? ` (injected ${excerpt(call.fault, 20)})` : '';
  return [
    { text: String(call.number), style: 'dim', right: true },
    { text: excerpt(call.tool, 60), style: 'bold' },
    excerpt(call.server ?? '-', 40),
    ...(withSession ? [endOfId(call.session ?? '-')] : []),
    numberCell(call.turn),
    { text: call.status + injected, style: STATUS_STYLE[call.status] },
    { text: call.verdict, style: VERDICT_STYLE[call.verdict] },
    timeCell(call.durationMs),
  ];
}

function describeValues(call: Call): string {
  const { input, output } = textsOf(call);
  const shown = excerpt(input, onTerminal ? 40 : 200);
  return output ? `${shown} → ${excerpt(output, 200)}`.trim() : shown;
}

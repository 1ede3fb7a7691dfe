import type { Call, CallStatus, Verdict } from '../model/call.js';
import { excerptJson, stringifyJson } from '../text/json.js';
import { endOfId, excerpt, formatDuration } from '../text/text.js';
import { type Cell, onTerminal, type Style, table } from './output.js';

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
  const rows = calls.map((call): Cell[] => [
    { text: String(call.number), style: 'dim', right: true },
    { text: excerpt(call.tool, 60), style: 'bold' },
    excerpt(call.server ?? '-', 40),
    ...(hasSessions ? [endOfId(call.session ?? '-')] : []),
    { text: String(call.turn ?? '-'), right: true },
    {
      text: call.fault ? `${call.status} (injected ${excerpt(call.fault, 20)})` : call.status,
      style: STATUS_STYLE[call.status],
    },
    { text: call.verdict, style: VERDICT_STYLE[call.verdict] },
    { text: call.durationMs === null ? '-' : formatDuration(call.durationMs), right: true },
    describeValues(call),
  ]);
  const place = hasSessions ? ['SESSION', 'TURN'] : ['TURN'];
  return table(['#', 'TOOL', 'SERVER', ...place, 'STATUS', 'VERDICT', 'TIME', 'ARGUMENTS → RESULT'], rows);
}

/** A call's arguments and result. They come from the report if the call is not on the wire. */
function describeValues({ arguments: values, text, result, error, reported, wire }: Call): string {
  const limit = onTerminal ? 40 : 200;
  const input = values === null ? excerpt(reported?.title ?? '', limit) : excerptJson(values, limit);
  const output = (wire ? text : reported?.text) || (result || error ? stringifyJson(result ?? error) : '');
  return output ? `${input} → ${excerpt(output, 200)}`.trim() : input;
}

import type { Call, CallStatus } from '../model/call.js';
import { excerpt, excerptJson, formatDuration } from '../model/text.js';
import { type Cell, onTerminal, type Style, table } from './output.js';

const STATUS_STYLE: Record<CallStatus, Style> = {
  success: 'green',
  error: 'red',
  cancelled: 'yellow',
  denied: 'yellow',
  pending: 'cyan',
};

export function callTable(calls: Call[]): string[] {
  const rows = calls.map((call): Cell[] => [
    { text: String(call.number), style: 'dim', right: true },
    { text: excerpt(call.tool, 60), style: 'bold' },
    excerpt(call.server, 40),
    { text: String(call.turn ?? '-'), right: true },
    { text: call.status, style: STATUS_STYLE[call.status] },
    { text: call.durationMs === null ? '-' : formatDuration(call.durationMs), right: true },
    `${excerptJson(call.arguments, onTerminal ? 40 : 200)}${outcomeOf(call)}`,
  ]);
  return table(['#', 'TOOL', 'SERVER', 'TURN', 'STATUS', 'TIME', 'ARGUMENTS → RESULT'], rows);
}

function outcomeOf({ text, result, error }: Call): string {
  if (text) return ` → ${excerpt(text, 200)}`;
  return result || error ? ` → ${excerptJson(result ?? error, 200)}` : '';
}

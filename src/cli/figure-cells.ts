import type { Tokens } from '../model/session.js';
import { describeTokenDoubt } from '../model/tokens.js';
import { formatDuration } from '../text/text.js';
import type { Cell } from './output.js';

export function errorCell(errors: number): Cell {
  return { text: String(errors), right: true, style: errors > 0 ? 'red' : undefined };
}

export function numberCell(value: number | undefined): Cell {
  return { text: String(value ?? '-'), right: true };
}

export function timeCell(ms: number | null): Cell {
  return { text: ms === null ? '-' : formatDuration(ms), right: true };
}

export function tokenCells(tokens: Tokens | null): Cell[] {
  if (!tokens) return [undefined, undefined].map(numberCell);
  const doubt = describeTokenDoubt(tokens);
  const total: Cell = { text: `${tokens.total}${doubt && ` (${doubt})`}`, right: true };
  return [total, numberCell(tokens.cachedRead + tokens.cachedWrite)];
}

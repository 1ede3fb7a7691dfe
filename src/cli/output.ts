import { once } from 'node:events';
import { writeSync } from 'node:fs';
import type { Writable } from 'node:stream';
import { styleText } from 'node:util';
import stringWidth from 'string-width';
import { isTerminal } from '../shim/streams.js';
import { attempt, codeOf } from '../text/errors.js';
import { stringifyJson } from '../text/json.js';
import { formatDuration, printable } from '../text/text.js';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'magenta' | 'cyan';

/** Text for a table, not yet escaped. */
export type Cell = string | { text: string; style?: Style; right?: boolean };

export const EXIT = { pass: 0, fail: 1, unusable: 2, 'cannot-tell': 3 } as const;
export const OUTCOME_STYLE = { pass: 'green', fail: 'red', 'cannot-tell': 'yellow' } as const;

const BATCH_BYTES = 64 * 1024;

export const onTerminal = isTerminal(1);
const coloured = onTerminal && !process.env.NO_COLOR && process.env.TERM !== 'dumb';

/** Colours a text that is already printable. */
export function paint(style: Style | undefined, text: string): string {
  return coloured && style && text ? styleText(style, text, { validateStream: false }) : text;
}

export function jsonLine(value: unknown): string {
  return printable(stringifyJson(value));
}

export function warn(message: string): void {
  process.stderr.write(`taps: ${printable(message)}\n`);
}

let stream: Writable | undefined;
let hasWritten = false;

/** Standard output. A reader such as `head` may leave early; that is no error, and the status so far stands. */
export function outputStream(): Writable {
  stream ??= process.stdout.on('error', (error) => {
    if (codeOf(error) === 'EPIPE') process.exit();
    // A pipeline also passes on the error of its source. The command fails with that, and gets its exit status.
    if (!('syscall' in error)) return;
    warn(error.message);
    process.exit(EXIT.unusable);
  });
  return stream;
}

export async function write(chunk: string | Buffer): Promise<void> {
  let bytes = typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
  // Most commands write once, and setting up the stream takes longer than that. It gets the rest, and any error.
  if (!hasWritten && !stream && !onTerminal && bytes.length <= BATCH_BYTES)
    bytes = bytes.subarray(attempt(() => writeSync(1, bytes)));
  hasWritten = true;
  if (bytes.length > 0 && !outputStream().write(bytes)) await once(outputStream(), 'drain');
}

/** Writes in batches and waits for a slow reader, so that memory stays flat. */
export async function writeAll(chunks: Iterable<string | Buffer>, separator = ''): Promise<void> {
  // Chunks are copied at once: any that lived on until a flush would make V8 grow its heap.
  let batch = Buffer.allocUnsafe(BATCH_BYTES);
  let size = 0;
  const flush = async (): Promise<void> => {
    if (size === 0) return;
    const bytes = batch.subarray(0, size);
    batch = Buffer.allocUnsafe(BATCH_BYTES);
    size = 0;
    await write(bytes);
  };
  try {
    for (const given of chunks) {
      const chunk = typeof given === 'string' ? given + separator : given;
      const length = Buffer.byteLength(chunk);
      if (size + length > BATCH_BYTES) await flush();
      if (length > BATCH_BYTES) await write(chunk);
      else size += typeof chunk === 'string' ? batch.write(chunk, size) : chunk.copy(batch, size);
    }
  } finally {
    await flush();
  }
}

export function writeLines(lines: Iterable<string>): Promise<void> {
  return writeAll(lines, '\n');
}

/** The library is slow, so it is not asked about the two signs that our own cells have. */
export function widthOf(text: string): number {
  return /^[ -~…→]*$/.test(text) ? text.length : stringWidth(text);
}

/** One line of a table. Cells are escaped here; the last is cut to the terminal unless `whole`. */
export function row(cells: Cell[], widths: number[], whole = false): string {
  let used = 0;
  const parts = cells.map((cell, index) => {
    const { text, style, right } = typeof cell === 'string' ? { text: cell, style: undefined, right: false } : cell;
    if (index === cells.length - 1) {
      return paint(
        style,
        onTerminal && !whole ? fit(text, Math.max(20, (process.stdout.columns || 80) - used)) : printable(text),
      );
    }
    const shown = printable(text);
    const padding = ' '.repeat(Math.max(0, (widths[index] ?? 0) - widthOf(shown)));
    used += widthOf(shown) + padding.length + 2;
    return right ? padding + paint(style, shown) : paint(style, shown) + padding;
  });
  return cells.at(-1) === '' ? parts.join('  ').trimEnd() : parts.join('  ');
}

export function table(headings: string[], rows: Cell[][]): string[] {
  const widths = columnWidths([headings, ...rows]);
  const header = headings.map((text, index): Cell => {
    const below = rows[0]?.[index];
    return { text, style: 'dim', right: typeof below === 'object' && below.right };
  });
  return [header, ...rows].map((cells) => row(cells, widths));
}

export function widthOfCell(cell: Cell = ''): number {
  return widthOf(printable(typeof cell === 'string' ? cell : cell.text));
}

/** The width of each column that the first row has. */
export function columnWidths(rows: Cell[][]): number[] {
  return (rows[0] ?? []).map((_, index) =>
    rows.reduce((widest, cells) => Math.max(widest, widthOfCell(cells[index])), 0),
  );
}

/** Printable, and no wider than `width` columns. */
export function fit(text: string, width: number): string {
  const shown = printable(text.slice(0, width * 4));
  if (text.length <= width * 4 && widthOf(shown) <= width) return shown;
  let kept = '';
  let room = width - 1;
  for (const character of shown) {
    room -= widthOf(character);
    if (room < 0) break;
    kept += character;
  }
  return `${kept}…`;
}

export function numberCell(value: number | null | undefined): Cell {
  return { text: String(value ?? '-'), right: true };
}

export function timeCell(ms: number | null): Cell {
  return { text: ms === null ? '-' : formatDuration(ms), right: true };
}

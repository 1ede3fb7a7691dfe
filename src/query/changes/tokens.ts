import { MASK_PATTERN } from '../../model/masks.js';

/** Leaves out what formatters add and drop: spaces, quotes, brackets and separators. */
const TOKEN = new RegExp(`${MASK_PATTERN}|[\\p{L}\\p{N}_]+|[^\\s\\ufeff'"\`;,(){}\\\\]`, 'gu');

/** Unlike `squeezed`, this keeps the case, which decides what an edit of every occurrence replaces. */
export function withoutFormatting(text: string): string {
  return (text.match(TOKEN) ?? []).join('');
}

/** Keeps the spaces and lines. Formatters and reports turn tabs into spaces. */
function withoutPunctuation(tab: string): (text: string) => string {
  return (text) => text.replace(/[\r\ufeff'"`;,]/g, '').replaceAll('\t', tab);
}

/** Ways to read a text that are finer than `squeezed`. Each forgives more of a formatter's work than the one before. */
export const READINGS: ((text: string) => string)[] = [
  (text) => text,
  (text) => text.replaceAll('\r', ''),
  withoutPunctuation('  '),
  withoutPunctuation('    '),
  withoutFormatting,
];

export function tokensIn(text: string): string[] {
  return text.normalize('NFC').toLowerCase().match(TOKEN) ?? [];
}

export function squeezed(text: string): string {
  return tokensIn(text).join('');
}

/** Each line, squeezed. */
export function linesOf(text: string): string[] {
  return text.split('\n').map(squeezed);
}

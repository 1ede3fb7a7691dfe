// Ways to read a text that forgive more or less of a formatter's work.
import { MASK_PATTERN } from '../../model/masks.js';

export type Read = (text: string) => string;

/** No formatter adds or drops a code fence, or the backslashes of `\d` or `\.`. */
const KEPT_SIGN = /```|\\(?=\\{0,3}[\p{L}\p{N}.])/u;
/** Leaves out what formatters add and drop: spaces, quotes, brackets and separators. */
const TOKEN = new RegExp(`${MASK_PATTERN}|${KEPT_SIGN.source}|[\\p{L}\\p{N}_]+|[^\\s\\ufeff'"\`;,(){}\\\\]`, 'gu');
/** Formatters sort these lines. Go has a bare string for each import. */
const IMPORT =
  /^[ \t]*(?:(?:import\b|#include\b|from +\S+ +import\b|export (?:type )?(?:\*|\{[^{}\n]*\} from\b)|(?:pub )?mod \w+;|(?:use|using) (?!\())(?:.*[{(]\r?\n[^})]*)?.*|"[\w./-]+"\r?$)/gm;
const KEYWORDS = ['let', 'const', 'var'];
/** Linters swap those keywords and mend escapes, so they prove nothing. */
export const NO_PROOF = [...KEYWORDS, '\\', '```'];

export function tokensIn(text: string): string[] {
  // Formatters fit a table's rule to its column.
  return text.normalize('NFC').toLowerCase().replace(/-{4,}/g, '---').match(TOKEN) ?? [];
}

export function withoutIdleZeros(text: string): string {
  return text.replace(
    /(?<![\w.])(\d*)\.(?=\d|(?<=\d\.)(?!\w))(\d*[1-9])?0*(?![\w.])/g,
    (_, whole, part) => `${whole || 0}${part ? `.${part}` : ''}`,
  );
}

/** Formatters add and drop the idle zeros of `0.50`. Those of version `1.10` are not idle, so this can only excuse. */
export function wordsIn(text: string): string[] {
  return tokensIn(withoutIdleZeros(text));
}

export function squeezed(text: string): string {
  return tokensIn(text).join('');
}

export function withBrackets(text: string): string {
  return text.replace(/[^(){}]+/g, squeezed);
}

export function withoutImports(text: string): string {
  return squeezed(text.replace(IMPORT, ''));
}

export function withoutKeywords(text: string): string {
  return tokensIn(text)
    .filter((token) => !KEYWORDS.includes(token))
    .join('');
}

/** Keeps the spaces and lines. Formatters and reports turn tabs into spaces. */
function withoutPunctuation(tab: string): Read {
  return (text) => text.replace(/[\r\ufeff'"`;,]/g, '').replaceAll('\t', tab);
}

export const verbatim: Read = (text) => text;

/** The readings that keep each word. Each forgives more than the one before. */
export const READINGS: Read[] = [
  verbatim,
  (text) => text.replaceAll('\r', ''),
  withoutPunctuation('  '),
  withoutPunctuation('    '),
  (text) => (text.match(TOKEN) ?? []).join(''),
  squeezed,
];

/** How many letters two texts have in common at their start, or with -1 at their end. */
export function sharedLength(one: string, other: string, direction: 1 | -1): number {
  const letterOf = (text: string, count: number): string | undefined => text.at(direction === 1 ? count : -1 - count);
  let count = 0;
  while (count < one.length && letterOf(one, count) === letterOf(other, count)) count++;
  return count;
}

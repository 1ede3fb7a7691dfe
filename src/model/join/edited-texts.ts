// Applies an edit's diffs to a text, in each way that an honest tool may.
import { spell } from '../../text/json.js';
import { MAX_COMPARED } from '../../text/lists.js';
import { hasMask } from '../masks.js';

/** The old and the new text of a diff. */
export type Texts = readonly [string, string];

export function canApply(base: string, texts: Texts[]): boolean {
  return !hasMask(base) && texts.every(([old]) => old !== '' && base.includes(old));
}

/** Whether a text that the diffs may make of a base passes a test. */
export function someResult(
  base: string,
  texts: Texts[],
  test: (result: string) => boolean,
  isEverywhere = false,
): boolean {
  if (!canApply(base, texts)) return false;
  // A tool may delete the line break with the text of a line.
  const withBreaks = texts.map(
    ([old, next]): Texts => [next === '' && base.includes(`${old}\n`) ? `${old}\n` : old, next],
  );
  const passes = (how: 'replace' | 'replaceAll', from = 0): boolean =>
    [texts, withBreaks]
      .filter((all) => canApply(base.slice(from), all))
      .map((all) => all.reduce((text, [old, next]) => text[how](old, () => next), base.slice(from)))
      .some((rest) => test(plain(base.slice(0, from) + rest)));
  return passes('replaceAll') || (!isEverywhere && startsOf(base, texts).some((from) => passes('replace', from)));
}

/** One diff does not say which of several equal places it means. Several diffs are taken in the order of the text. */
function startsOf(base: string, [first, ...others]: Texts[]): number[] {
  if (!first || others.length > 0) return [0];
  const starts: number[] = [];
  for (let at = base.indexOf(first[0]); at !== -1 && starts.length < MAX_COMPARED; at = base.indexOf(first[0], at + 1))
    starts.push(at);
  return starts;
}

/** A text with LF for its line ends, and with no BOM. */
export function withLf(text: unknown): string {
  return spell(text ?? '').replace(/^\uFEFF|\r(?=\n)/g, '');
}

/**
 * A text without the spaces at the ends of its lines. Any other space may change what a script or Python's code does.
 */
export function plain(text: unknown): string {
  const lines = withLf(text).split('\n');
  return lines
    .map((line) => line.trimEnd())
    .join('\n')
    .trimEnd();
}

// Finds code that has the reported words and another meaning, which is no formatter's work.

import { countWhile, MAX_COMPARED } from '../../text/lists.js';
import { startsOf } from './edited-text.js';
import { type Read, sharedLength, squeezed, tokensIn } from './readings.js';

/** Two texts are the same again once they share this many letters. */
const IN_STEP = 10;
const ONLY_CLOSES = /^[\s){},;]*$/;

/** Whether one of these passages of the disk has the words of some of the reported lines, and reads otherwise. */
export function hasAlteredPassage(reported: string, passages: string[], read: Read): boolean {
  const findReported = linesFinder(reported);
  const words = new Set(tokensIn(reported));
  return passages
    .flatMap((passage) => betweenOtherWork(passage, words))
    .some((passage) => {
      const likes = reported.includes(passage) ? [] : findReported(passage);
      if (likes.length === 0) return false;
      const [own = ''] = linesFinder(passage)(passage);
      const meaning = read(own);
      return !likes.some((lines) => areAlike(read(lines), meaning));
    });
}

/** The brackets at the end of a passage may close on a line that is not in it. */
function areAlike(one: string, other: string): boolean {
  const shared = sharedLength(one, other, 1);
  return shared === Math.min(one.length, other.length) && ONLY_CLOSES.test(one.slice(shared) + other.slice(shared));
}

/** The parts of a passage between its lines with a word that the reports lack. No formatter wrote such a line. */
function betweenOtherWork(passage: string, words: Set<string>): string[] {
  const lines = passage.split(/(?<=\n)/).map((line) => (tokensIn(line).every((word) => words.has(word)) ? line : '\0'));
  const parts = lines.join('').split(/\0+/).filter(Boolean);
  return lines.includes('\0') ? [passage, ...parts.slice(0, MAX_COMPARED)] : [passage];
}

/** Finds the stretches of whole lines that have just the words of a passage, with the lines that only close it. */
function linesFinder(text: string): (passage: string) => string[] {
  const lines = text.split(/(?<=\n)/);
  const ends: number[] = [];
  const words = lines.map(squeezed);
  for (const line of words) ends.push((ends.at(-1) ?? 0) + line.length);
  const whole = words.join('');
  return (passage) => {
    const wanted = squeezed(passage);
    return startsOf(wanted, whole)
      .slice(0, MAX_COMPARED)
      .flatMap((at) => {
        const first = countWhile(ends, (end) => end <= at);
        let last = countWhile(ends, (end) => end < at + wanted.length);
        const isWhole = (ends[first - 1] ?? 0) === at && ends[last] === at + wanted.length;
        while (isWhole && ONLY_CLOSES.test(lines[last + 1] ?? 'end')) last++;
        return isWhole ? lines.slice(first, last + 1).join('') : [];
      });
  };
}

/** Whether two texts part ways where words and a brace have changed places. Other work may have changed the rest. */
export function crossesBrace(one: string, other: string): boolean {
  const swaps = (early: string, late: string): boolean => {
    const start = sharedLength(early, late, 1);
    const brace = early.charAt(start);
    const end = late.indexOf(brace, start);
    if (!/[{}]/.test(brace) || end === -1 || !early.startsWith(late.slice(start, end), start + 1)) return false;
    const [rest = '', otherRest = ''] = [early, late].map((text) => text.slice(end + 1, end + 1 + IN_STEP));
    return /\w/.test(late.slice(start, end)) && (rest.startsWith(otherRest) || otherRest.startsWith(rest));
  };
  const reversed = (text: string): string => [...text].reverse().join('');
  const [oneBack, otherBack] = [reversed(one), reversed(other)];
  return swaps(one, other) || swaps(other, one) || swaps(oneBack, otherBack) || swaps(otherBack, oneBack);
}

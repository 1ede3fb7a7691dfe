// Finds code that has the reported words and another meaning, which is no formatter's work.

import { startsOf } from './edited-text.js';
import { type Read, sharedLength, squeezed } from './readings.js';

const STRING = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`\n]*`/;
/** Formatters add and drop the empty brackets of a class, a decorator and a `new`. */
const EMPTY_CALL = /\(\s*\)(?<=\w\(\s*\))(?<!(?:\b(?:new|class)\s+|@)[\w.:]+\(\s*\))/g;
/** In other languages, such as Ruby, formatters drop the brackets of any call. */
const LANGUAGES = [
  { name: /\.([cm]?[jt]sx?|[ch](pp)?|cc|cs|go|rs|java)$/, comment: /(?<![:\\])\/\/.*/ },
  { name: /\.py$/, comment: /#.*/ },
];
/** Two texts are the same again once they share this many letters. */
const IN_STEP = 10;

/** A reading that keeps each call with no arguments, and where each comment ends. It is undefined for other languages. */
export function readingOfCode(path: string): Read | undefined {
  const { comment } = LANGUAGES.find(({ name }) => name.test(path)) ?? {};
  if (!comment) return undefined;
  const stringOrComment = new RegExp(`${STRING.source}|(${comment.source})`, 'g');
  return (text) =>
    squeezed(text.replace(stringOrComment, (all, isComment) => (isComment ? `${all}¶` : all)).replace(EMPTY_CALL, '§'));
}

/** Whether code in that reading has these lines, up to the call or the comment that may end them. */
export function hasCode(code: string, lines: string): boolean {
  return lines === '' || startsOf(lines, code).some((at) => !/[§¶]/.test(code.charAt(at + lines.length)));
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

// Reads a patch that an edit has in its input. Its tool may apply it loosely, so it can raise a doubt but never accuses.
import type { Replacement } from './edit-input.js';

const BLOCK = /^[<-]{5,} SEARCH.*\n(?:(?::\w+:.*\n)+-+\n)?([\s\S]*?)^={5,}\s*?\n([\s\S]*?)^[>+]{5,} REPLACE/gm;
const START_OF_HUNKS = /^\s*(\*\*\* Begin Patch|diff --git |Index: |--- |@@)/;
const FILE_HEADER =
  /^(?:\*\*\* \w+ File: .+\r?\n(?=\*\*\* Move to))?\*\*\* (?:\w+ File|Move to): (.+)|^--- .*\r?\n\+\+\+ ([^\t\r\n]+).*/m;

/** What a text replaces in this file. Empty if it is no patch. */
export function replacementsInPatch(text: string, path: string, isOnlyFile: boolean): Replacement[] {
  if (!START_OF_HUNKS.test(text))
    return [...(isOnlyFile ? text.matchAll(BLOCK) : [])].map(([, before = '', after = '']) => ({ before, after }));
  const [start = '', ...rest] = text.split(FILE_HEADER);
  const sections = rest.length === 0 && isOnlyFile ? [start] : [];
  // Each header leaves its two groups before its section.
  for (let index = 0; index < rest.length; index += 3) {
    const named = (rest[index] ?? rest[index + 1] ?? '').trim().replace(/^[ab.]\//, '');
    if (path === named || path.endsWith(`/${named}`)) sections.push(rest[index + 2] ?? '');
  }
  return sections
    .flatMap((section) => section.split(/^@@.*/m))
    .map((hunk) => ({ before: linesWith(hunk, /^[ -](.*)/gm), after: linesWith(hunk, /^[ +](.*)/gm) }))
    .filter(({ before, after }) => before !== after);
}

function linesWith(hunk: string, sign: RegExp): string {
  return [...hunk.matchAll(sign)].map(([, line]) => `${line}\n`).join('');
}

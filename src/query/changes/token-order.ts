// Equal counts of tokens do not show that each token is where the reports put it.
import { sideOf } from '../../model/disk/patch.js';
import type { Hunk } from '../../model/disk/records.js';
import type { Replacement } from './input-patches.js';
import { reachesEnd } from './pieces.js';
import { linesOf, squeezed, tokensIn } from './tokens.js';

/** Formatters sort these lines. Go has a bare string for each import. */
const IMPORT = /^[ \t]*(?:(?:import|from|use|using|#include)\b(?:.*[{(]\r?\n[^})]*)?.*|"[\w./-]+"\r?$)/gm;
/** The edge of an empty text. */
const NONE = '';

/** Whether the patch has each new line that no later replacement may have changed. */
export function hasNewLines(replacements: Replacement[], hunks: Hunk[]): boolean {
  const newSide = sideOf(hunks, 'added').map(squeezed).join('\n');
  const lines = replacements.map(({ before, after }) => ({
    old: new Set(linesOf(before)),
    now: new Set(linesOf(after)),
  }));
  const mayBeChanged = (line: string, index: number): boolean =>
    lines
      .slice(index + 1)
      .some(({ old, now }) =>
        [...old].some((one) => one !== '' && (one.includes(line) ? !now.has(one) : line.includes(one))),
      );
  let position = 0;
  const isThere = (line: string): boolean => {
    // The next line is most often just behind the last.
    position = newSide.indexOf(line, position);
    return position !== -1 || newSide.includes(line);
  };
  return lines.every(({ old, now }, index) =>
    [...now].every((line) => old.has(line) || isThere(line) || mayBeChanged(line, index)),
  );
}

/**
 * Whether the replacements, each made so many `times`, join and part the same pairs of tokens as the patch does. Pairs
 * with an `unsure` token do not count.
 */
export function hasSameNeighbours(
  replacements: Replacement[],
  times: number,
  hunks: Hunk[],
  unsure: string[],
): boolean {
  // What stands beside a text is unknown, but is the same before and after. So its old and new edge count as one token.
  const [starts, ends] = [new Groups(), new Groups()];
  for (const token of [...unsure, ...sortedTokens(hunks)])
    for (const groups of [starts, ends]) groups.join(token, NONE);
  const texts: { tokens: string[]; weight: number }[] = [];
  const add = ({ before, after }: Replacement, weight: number, startsFile: boolean, endsFile: boolean): void => {
    const [old, now] = [tokensIn(before), tokensIn(after)];
    if (!startsFile) starts.join(old[0], now[0]);
    if (!endsFile) ends.join(old.at(-1), now.at(-1));
    texts.push({ tokens: now, weight }, { tokens: old, weight: -weight });
  };
  const isNewFile = sideOf(hunks, 'removed').join('') === '';
  for (const [index, one] of replacements.entries()) {
    const isFile = isNewFile && index === 0;
    add(one, -times, isFile, isFile);
  }
  for (const hunk of hunks) {
    const [before, after] = [sideOf([hunk], 'removed').join(''), sideOf([hunk], 'added').join('')];
    add({ before, after }, 1, hunk.skip === 0, reachesEnd(hunk));
  }

  const surplus = new Map<string, number>();
  for (const { tokens, weight } of texts)
    for (let index = 1; index < tokens.length; index++) {
      const [first, second] = [ends.of(tokens[index - 1]), starts.of(tokens[index])];
      const pair = `${first}\n${second}`;
      if (first !== NONE && second !== NONE) surplus.set(pair, (surplus.get(pair) ?? 0) + weight);
    }
  // A bare deletion joins two tokens that no report names, and a bare insertion parts two.
  const fits = (side: keyof Replacement, sign: 1 | -1): boolean =>
    [...surplus.values()].reduce((sum, more) => sum + Math.max(0, more * sign), 0) <=
    replacements.filter((one) => !squeezed(one[side])).length * times;
  return fits('after', 1) && fits('before', -1);
}

function sortedTokens(hunks: Hunk[]): string[] {
  const sorted = hunks.filter(({ parts }) => parts.some(({ added }) => added?.match(IMPORT)));
  const imports = sideOf(sorted, 'added').flatMap((text) => text.match(IMPORT) ?? []);
  // The signs within a path keep their neighbours, and other code has them too.
  return tokensIn(imports.join('\n').replace(/[./:-]/g, ' '));
}

/** Tokens that count as one. Each group goes by the first in the alphabet, which is `NONE` if that is in it. */
class Groups {
  readonly #leaders = new Map<string, string>();

  of(token = NONE): string {
    let leader = token;
    for (let next = this.#leaders.get(leader); next !== undefined; next = this.#leaders.get(leader)) leader = next;
    return leader;
  }

  join(one: string | undefined, other: string | undefined): void {
    const [first = NONE, second = NONE] = [this.of(one), this.of(other)].sort();
    if (first !== second) this.#leaders.set(second, first);
  }
}

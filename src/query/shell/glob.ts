// Holds a glob against words of which some parts are not known.
import { ANY_NAME, ANY_TEXT, isComputed, mayVanish, type Word } from './words.js';

/** Whether some values of the computed parts would make the words match. */
export function couldMatch(glob: string, words: readonly Word[]): boolean {
  // A computed folder would otherwise let `$HOME/bin/tool` pass for any program at all.
  const [program] = words;
  if (program && isComputed(program) && program.shape.includes('/') && !/^\S*\//.test(glob)) return false;
  // Every word brings the space before it, so that it can vanish together with that space.
  const symbols = [...` ${glob}`];
  // These are the positions in the glob that the text so far can lead to.
  let positions = new Set([0]);
  for (const word of words) {
    const before = positions;
    for (const character of ` ${word.shape}`) if (positions.size > 0) positions = step(symbols, positions, character);
    if (mayVanish(word)) positions = new Set([...before, ...positions]);
  }
  return positions.has(symbols.length);
}

function step(symbols: string[], positions: Set<number>, character: string): Set<number> {
  const isMark = character === ANY_TEXT || character === ANY_NAME;
  const next = new Set<number>();
  for (const position of positions) {
    const symbol = symbols[position];
    if (isMark || symbol === '*') next.add(position);
    else if (symbol === '?' || symbol === character) next.add(position + 1);
  }
  // A star may stand for nothing, and a mark may stand for more of the glob.
  for (const position of next) {
    const symbol = symbols[position];
    if (symbol === '*' || (symbol && isMark && (character === ANY_TEXT || symbol !== ' '))) next.add(position + 1);
  }
  return next;
}

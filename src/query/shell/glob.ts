// Holds a glob against words of which some parts are not known.
import { ANY_NAME, ANY_TEXT, isComputed, mayVanish, type Word } from './words.js';

/** A word such as `*.log` gives no option, since the name of an option has no extension. */
const FILES_BY_EXTENSION = new RegExp(`^${ANY_NAME}[\\w-]*\\.[a-zA-Z][\\w.]*$`);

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
    positions = step(symbols, positions, ' ');
    if (FILES_BY_EXTENSION.test(word.shape)) positions = new Set([...positions].filter((at) => symbols[at] !== '-'));
    for (const character of word.shape) if (positions.size > 0) positions = step(symbols, positions, character);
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

// A RegExp cannot be held against words of which some are unknown. A glob that matches at least as much can.

const TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]|\((?:\?<?[=!]|\?:|\?<\w+>)?|[?*+]\??|\{[\d,]+\}\??|./gs;
const MAX_GLOBS = 32;

/** Globs for the commands that start with what the RegExp asks for. None if it names no start. */
export function globsOf({ source }: RegExp): string[] {
  const tokens = (source.match(TOKEN) ?? []).reverse();
  const globs = readAlternatives(tokens).map((glob) => glob.replace(/^[* ]+/, ''));
  return globs.filter((glob) => glob !== '').map((glob) => `${glob}*`.replace(/\0.*/s, ''));
}

/** Takes tokens from the end of the list, up to the end of their group. A NUL stands for the end of the text. */
function readAlternatives(tokens: string[]): string[] {
  const done: string[] = [];
  let current = [''];
  for (let token = tokens.pop(); token !== undefined && token !== ')'; token = tokens.pop()) {
    if (token === '|') {
      done.push(...current);
      current = [''];
      continue;
    }
    let parts = token.startsWith('(') ? readAlternatives(tokens) : [globOfAtom(token)];
    if (/^\(\?<?[=!]/.test(token)) parts = [''];
    const quantifier = /^(?:[?*+]|\{\d)/.test(tokens.at(-1) ?? '') ? tokens.pop() : undefined;
    const isSpace = parts.length === 1 && parts[0] === ' ';
    if (quantifier) parts = isSpace || quantifier.startsWith('?') ? [...parts, ''] : ['*'];
    if (isSpace && quantifier?.startsWith('+')) parts = [' '];
    if (current.length * parts.length > MAX_GLOBS) parts = ['*'];
    current = current.flatMap((start) => parts.map((part) => start + part));
  }
  return [...done, ...current];
}

function globOfAtom(token: string): string {
  if (token === '$') return '\0';
  if (token === '\\s') return ' ';
  if (/^(\^|\\[bB])$/.test(token)) return '';
  if (/^(\.|\[.*|\\[\w*?])$/s.test(token)) return '?';
  return token.slice(-1);
}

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

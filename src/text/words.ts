import { isAscii } from './text.js';

/** Whether a text has the words of a name, side by side. */
export function mentions(text: string, name: string): boolean {
  return ` ${plainWordsOf(text)} `.includes(` ${plainWordsOf(name)} `);
}

/** A name's words in lower case, so that `getQuote`, `get_quote` and `Get quote` give one text. */
export function plainWordsOf(text: string): string {
  return tokensOf(text).join(' ');
}

export function tokensOf(text: string): string[] {
  // Unicode's classes take milliseconds to compile, and most names need none.
  const [hump, word] = isAscii(text) ? [/([a-z])([A-Z])/g, /[a-z\d]+/g] : [/(\p{Ll})(\p{Lu})/gu, /[\p{L}\p{N}]+/gu];
  return text.replace(hump, '$1 $2').toLowerCase().match(word) ?? [];
}

/** The key of a name in an index for `spansOf`. Its number of tokens is added to `lengths`. */
export function keyOf(name: string, lengths: Set<number>): string {
  const tokens = tokensOf(name);
  if (tokens.length > 0) lengths.add(tokens.length);
  return tokens.join(' ');
}

/** Each run of tokens that is a key of the index, with the tokens around it. */
export function* spansOf<Match>(
  tokens: string[],
  lengths: Set<number>,
  index: Map<string, Match>,
): Generator<{ match: Match; rest: string[] }> {
  for (const length of lengths) {
    for (let start = 0; start + length <= tokens.length; start++) {
      const match = index.get(tokens.slice(start, start + length).join(' '));
      if (match) yield { match, rest: tokens.toSpliced(start, length) };
    }
  }
}

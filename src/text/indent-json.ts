import { endOfString } from './json-walk.js';

/**
 * Lays out JSON, or its start, until it is longer than `limit`. It works on the text, so that numbers, escapes and repeated keys
 * stay as they were sent.
 */
export function indentJson(json: string, limit: number): string {
  const token = /["\]},:]|[[{](?:\s*[\]}])?|[^\s"[\]{},:]+/g;
  let text = '';
  let depth = 0;
  const newLine = (): string => `\n${'  '.repeat(Math.min(Math.max(depth, 0), 40))}`;
  for (let match = token.exec(json); match && text.length <= limit; match = token.exec(json)) {
    const [word] = match;
    if (word === '"') token.lastIndex = endOfString(json, match.index);
    if (word === '{' || word === '[') depth++;
    if (word === '}' || word === ']') {
      depth--;
      text += newLine();
    }
    text += word === ':' ? ': ' : json.slice(match.index, token.lastIndex);
    if (word === '{' || word === '[' || word === ',') text += newLine();
  }
  return text;
}

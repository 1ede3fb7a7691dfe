import { endOfString } from '../../../../text/json-walk.js';

/** The start of an object or of a list of them, or one that is quoted, as loggers of `key="value"` write it. */
const START = /(?:\[\s{0,200})?\{\s{0,200}"|"[^"{]{0,200}\{\\"/g;

/** The JSON values in a text, each with the words that follow it. The last one may be broken. */
export function* piecesOf(text: string): Generator<{ start: number; json: string; after: string }> {
  const starts = new RegExp(START);
  for (let start = starts.exec(text)?.index; start !== undefined; ) {
    const end = endOfValue(text, start);
    starts.lastIndex = end;
    const next = starts.exec(text)?.index;
    yield { start, json: text.slice(start, end), after: text.slice(end, next) };
    start = next;
  }
}

function endOfValue(text: string, start: number): number {
  const marks = /[{}[\]"]/g;
  marks.lastIndex = start;
  let depth = 0;
  for (let match = marks.exec(text); match; match = marks.exec(text)) {
    if (match[0] === '"') marks.lastIndex = endOfString(text, match.index);
    else depth += '{['.includes(match[0]) ? 1 : -1;
    if (depth === 0) return marks.lastIndex;
  }
  return text.length;
}

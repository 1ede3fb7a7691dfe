import { MASK } from '../model/frame.js';
import { isObject } from '../model/json.js';
import { applyEdits } from '../model/json-walk.js';
import { type Range, secretsInUrls } from '../store/secrets.js';
import { knownToken } from '../store/token-shapes.js';

// No pattern here takes in a quote, so in a line of JSON each match lies within one string.
const URL_AFTER_SCHEME = /:\/\/[^\s"'`<>\\]*/g;
const AUTHORIZATION = /(?:\bBearer|Authorization[\\"':= ]{1,8}Basic) ([\w.~+/=-]{16}[\w.~+/=-]*)/gi;
const KEY_MARKER = /-----(BEGIN|END) [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_MATERIAL = /[A-Za-z\d+/]{16}/;
/** With the line break before it, and maybe a line number. */
const KEY_LINE = /(?:\\{1,4}[nrt]|[^A-Za-z"\\]){0,16}[A-Za-z\d+/=]{24}[A-Za-z\d+/=]*/gy;
/** Every secret but a known token has one of these, and most texts have none. */
const SIGN = /:\/\/|Bearer |Basic |PRIVATE KEY/i;
const JSON_ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g;
const CONTROLS: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

/** Where a text has well-known token shapes, bearer tokens, private keys, and credentials in URLs. */
export function tokensIn(text: string): Range[] {
  if (text.search(knownToken()) === -1 && !SIGN.test(text)) return [];
  const ranges = privateKeysIn(text);
  for (const { index, 0: token } of text.matchAll(knownToken())) ranges.push([index, index + token.length]);
  for (const { index, 0: whole, 1: token = '' } of text.matchAll(AUTHORIZATION)) {
    // Prose and placeholders have no digit, and keep to one case after their first letter.
    if (/\d|[a-z][A-Z]/.test(token)) ranges.push([index + whole.length - token.length, index + whole.length]);
  }
  for (const { index, 0: url } of text.matchAll(URL_AFTER_SCHEME)) {
    for (const [start, end] of secretsInUrls(url)) if (start < end) ranges.push([index + start, index + end]);
  }
  return ranges;
}

export function maskTokens(text: string): string {
  return maskRanges(text, tokensIn(text));
}

/** For a line that may be JSON: it sees through escapes, never splits one, and keeps every other character. */
export function maskTokensInLine(line: string): string {
  if (!line.includes('\\')) return maskTokens(line);
  const decoded = line.replace(JSON_ESCAPE, decodeEscape);
  const ranges = tokensIn(decoded);
  if (ranges.length === 0) return line;
  const positions = positionsInLine(line, ranges.flat());
  return maskRanges(
    line,
    ranges.map(([start, end]) => [positions.get(start) ?? start, positions.get(end) ?? end]),
  );
}

/** Masks every string and key of a JSON value. Returns the same value if none has a token. */
export function maskTokensInValue<Value>(value: Value): Value {
  if (typeof value === 'string') return maskTokens(value) as Value;
  if (!isObject(value) && !Array.isArray(value)) return value;
  const entries = Object.entries(value);
  const masked = entries.map(([key, member]) => [maskTokens(key), maskTokensInValue(member)]);
  if (masked.every(([key, member], index) => key === entries[index]?.[0] && member === entries[index]?.[1]))
    return value;
  return (Array.isArray(value) ? masked.map(([, member]) => member) : Object.fromEntries(masked)) as Value;
}

export function maskRanges(text: string, ranges: Range[]): string {
  if (ranges.length === 0) return text;
  return applyEdits(
    text,
    ranges.map(([start, end]) => ({ start, end, text: MASK })),
  );
}

/** A key ends at its END line or, if it was cut short, with its last whole line. Code that names the marker has none. */
function privateKeysIn(text: string): Range[] {
  if (!text.includes('PRIVATE KEY')) return [];
  const markers = [...text.matchAll(KEY_MARKER)];
  return markers.flatMap(({ index: start, 0: marker, 1: side }, place): Range[] => {
    if (side !== 'BEGIN') return [];
    const next = markers[place + 1];
    const body = text.slice(start + marker.length, next?.index);
    if (next?.[1] === 'END' && !body.includes('"') && KEY_MATERIAL.test(body))
      return [[start, next.index + next[0].length]];
    let length = 0;
    for (const { 0: line } of body.matchAll(KEY_LINE)) length += line.length;
    return length > 0 ? [[start, start + marker.length + length]] : [];
  });
}

function decodeEscape(sequence: string): string {
  const letter = sequence.charAt(1);
  return letter === 'u' ? String.fromCharCode(Number.parseInt(sequence.slice(2), 16)) : (CONTROLS[letter] ?? letter);
}

/** Where each of some places in the decoded text stands in the line. */
function positionsInLine(line: string, places: number[]): Map<number, number> {
  const positions = new Map<number, number>();
  const escapes = line.matchAll(JSON_ESCAPE);
  let next = escapes.next().value;
  let extra = 0;
  for (const place of places.toSorted((a, b) => a - b)) {
    for (; next && next.index - extra < place; next = escapes.next().value) extra += next[0].length - 1;
    positions.set(place, place + extra);
  }
  return positions;
}

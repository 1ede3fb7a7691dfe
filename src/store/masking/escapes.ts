// A secret may stand within a JSON string, and that within another, or within bytes that are no text.

import { isUtf8 } from 'node:buffer';
import { parseIfPossible } from '../../text/json-walk.js';
import { slicesOf } from '../../text/text.js';
import { moved, type Secret } from './secret.js';

const ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g;
const CONTROLS: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

/** Takes what stands between the quotes of a JSON string. What is no escape stays as it is. */
export function decodeEscapes(raw: string): string {
  if (!raw.includes('\\')) return raw;
  const parsed = parseIfPossible(`"${raw}"`);
  if (typeof parsed === 'string') return parsed;
  return Array.from(slicesOf(raw), (slice) => slice.replace(ESCAPE, decodeOne)).join('');
}

/** Where the content of the string from `start` to `end` ends. Its closing quote may be missing. */
export function endOfContent(line: string, start: number, end: number): number {
  return end - start > 1 && line[end - 1] === '"' ? end - 1 : end;
}

function decodeOne(sequence: string): string {
  const letter = sequence.charAt(1);
  return letter === 'u' ? String.fromCharCode(Number.parseInt(sequence.slice(2), 16)) : (CONTROLS[letter] ?? letter);
}

/** Moves what was found in a decoded text to its place in the raw one, which starts at `offset`. */
export function placedInRaw(secrets: Secret[], decoded: string, raw: string, offset: number): Secret[] {
  const positions = new Map<number, number>();
  const escapes = raw.matchAll(ESCAPE);
  let next = secrets.length > 0 && decoded.length < raw.length ? escapes.next().value : undefined;
  let extra = 0;
  for (const place of secrets.flatMap(({ start, end }) => [start, end]).sort((a, b) => a - b)) {
    for (; next && next.index - extra < place; next = escapes.next().value) extra += next[0].length - 1;
    positions.set(place, offset + place + extra);
  }
  return secrets.map((secret) => ({
    ...moved(secret, (place) => positions.get(place) ?? place),
    quote: secret.quote && JSON.stringify(secret.quote).slice(1, -1),
    value: secret.value ?? decoded.slice(secret.start, secret.end),
  }));
}

/** Bytes that are no UTF-8 are read as Latin-1, which maps them to characters one to one, so that they survive. */
export function textOfBytes(bytes: Buffer): [text: string, encoding: 'utf8' | 'latin1'] {
  const encoding = isUtf8(bytes) ? 'utf8' : 'latin1';
  return [bytes.toString(encoding), encoding];
}

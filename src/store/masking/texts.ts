import { endOfString } from '../../text/json-walk.js';
import { decodeEscapes, endOfContent, placedInRaw } from './escapes.js';
import type { KnownSecrets } from './known-secrets.js';
import { namedValuesIn } from './named-values.js';
import { isStandIn } from './names.js';
import type { Secret } from './secret.js';
import { tokensIn } from './token-shapes.js';
import { passwordsInAddresses } from './urls.js';

const MARKER = /-----(BEGIN|END) [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_MATERIAL = /[A-Za-z\d+/]{16}/;
/** Matches one line of a key, with the line break before it and maybe a line number. */
const KEY_LINE = /(?:\\{1,4}[nrt]|[^A-Za-z"\\]){0,16}[A-Za-z\d+/=]{24}[A-Za-z\d+/=]*/gy;
/** The last lines of a key whose start is not there. */
const LAST_LINES = /(?:^|(?<=\n))(?:[A-Za-z\d+/]{64,76}\r?\n){1,200}(?:[A-Za-z\d+/=]{1,76}\r?\n)?$/;
const MAX_KEY_LENGTH = 16_384;

/** `stored` is what never reaches the database. `outgoing` adds what never leaves it, for an export or a message. */
export type Level = 'stored' | 'outgoing';

export interface Search {
  level: Level;
  known: KnownSecrets;
  /** Texts that the user wants removed, whatever they are. */
  redacted: string[];
}

/** Each secret costs time and memory, so a text with more than this many is masked whole. */
export const MAX_SECRETS = 100_000;
export const MAX_NESTING = 4;

/** The secrets in a text of any kind. They may overlap. */
export function secretsInText(text: string, search: Search, depth = 0): Secret[] {
  const secrets: Secret[] = [];
  for (const secret of eachSecret(text, search, depth))
    if (secrets.push(secret) > MAX_SECRETS) return [{ start: 0, end: text.length, kind: 'named value', isGuess: true }];
  return secrets;
}

export function* repeatedIn(text: string, { known, redacted }: Search): Generator<Secret> {
  yield* known.in(text);
  for (const value of redacted)
    for (let start = text.indexOf(value); start !== -1; start = text.indexOf(value, start + value.length))
      yield { start, end: start + value.length, kind: 'redacted text' };
}

function* eachSecret(text: string, search: Search, depth: number): Generator<Secret> {
  // What a string with escapes holds is searched once it is decoded. Here only the name before it counts.
  let outer = '';
  for (const [start, end] of depth < MAX_NESTING ? stringsWithEscapes(text) : []) {
    const raw = text.slice(start, end);
    const decoded = decodeEscapes(raw);
    if (decoded === raw) continue;
    yield* placedInRaw(secretsInText(decoded, search, depth + 1), decoded, raw, start);
    outer += text.slice(outer.length, start) + 'q'.repeat(raw.length);
  }
  outer += text.slice(outer.length);

  yield* tokensIn(outer);
  yield* privateKeysIn(outer);
  for (const found of [passwordsInAddresses(outer), search.level === 'outgoing' ? namedValuesIn(outer) : []]) {
    for (const secret of found) {
      const raw = text.slice(secret.start, secret.end);
      const value = raw === outer.slice(secret.start, secret.end) ? raw : decodeEscapes(raw);
      if (!isStandIn(value)) yield { ...secret, value };
    }
  }
  // A repeat within an escaped string was found when that string was searched. Here it might start within an escape.
  for (const secret of repeatedIn(text, search))
    if (outer === text || /[^q]/.test(outer.slice(secret.start, secret.end))) yield secret;
}

/** Where the insides of strings in double quotes are, for those with a backslash. */
function* stringsWithEscapes(text: string): Generator<[start: number, end: number]> {
  for (let quote = text.includes('\\') ? text.indexOf('"') : -1; quote !== -1; ) {
    const after = endOfString(text, quote);
    const end = endOfContent(text, quote, after);
    const inside = text.slice(quote + 1, end);
    // A stray quote opens no string, and the next one may.
    const isString = !inside.includes('\n');
    if (isString && inside.includes('\\')) yield [quote + 1, end];
    quote = text.indexOf('"', isString ? after : end);
  }
}

/** A key ends at its END line or, if it was cut short, with its last whole line. Code that names the marker has none. */
function* privateKeysIn(text: string): Generator<Secret> {
  if (!text.includes('PRIVATE KEY')) return;
  const markers = [...text.matchAll(MARKER)];
  for (const [place, { index: start, 0: marker, 1: side }] of markers.entries()) {
    const [previous, next] = [markers[place - 1], markers[place + 1]];
    if (side === 'END') {
      const before =
        previous?.[1] === 'BEGIN' ? '' : text.slice(Math.max(previous?.index ?? 0, start - MAX_KEY_LENGTH), start);
      const length = LAST_LINES.exec(before)?.[0].length;
      if (length) yield { start: start - length, end: start + marker.length, kind: 'private key' };
      continue;
    }
    const body = text.slice(start + marker.length, next?.index);
    if (next?.[1] === 'END' && !body.includes('"') && KEY_MATERIAL.test(body)) {
      yield { start, end: next.index + next[0].length, kind: 'private key' };
      continue;
    }
    let length = 0;
    for (const { 0: line } of body.matchAll(KEY_LINE)) length += line.length;
    if (length > 0) yield { start, end: start + marker.length + length, kind: 'private key' };
  }
}

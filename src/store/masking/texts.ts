import { endOfString } from '../../text/json-walk.js';
import { decodeEscapes, placedInRaw } from './escapes.js';
import type { KnownSecrets } from './known-secrets.js';
import { namedValuesIn } from './named-values.js';
import { isStandIn } from './names.js';
import { privateKeysIn } from './private-keys.js';
import type { Secret } from './secret.js';
import { tokensIn } from './token-shapes.js';
import { passwordsInAddresses } from './urls.js';

/** `stored` is what never reaches the database. `outgoing` adds what never leaves it, for an export or a message. */
export type Level = 'stored' | 'outgoing';

export interface Search {
  level: Level;
  known: KnownSecrets;
  /** Texts that the user wants removed, whatever they are. */
  redacted: string[];
}

/** Each costs time and memory, so a text with more is masked whole. */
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
  // One that lies within such a string was found there, and here may start within an escape.
  for (const secret of repeatedIn(text, search))
    if (outer === text || /[^q]/.test(outer.slice(secret.start, secret.end))) yield secret;
}

/** Where the insides of strings in double quotes are, for those with a backslash. */
function* stringsWithEscapes(text: string): Generator<[start: number, end: number]> {
  for (let quote = text.includes('\\') ? text.indexOf('"') : -1; quote !== -1; ) {
    const after = endOfString(text, quote);
    const end = after - quote > 1 && text[after - 1] === '"' ? after - 1 : after;
    const inside = text.slice(quote + 1, end);
    // A stray quote opens no string, and the next one may.
    const isString = !inside.includes('\n');
    if (isString && inside.includes('\\')) yield [quote + 1, end];
    quote = text.indexOf('"', isString ? after : end);
  }
}

// Puts masks in the place of secrets, and keeps every other character.

import { CUT_SHORT } from '../../model/arguments/values.js';
import { hasMask, MASK, MASK_PATTERN, replaceMasks } from '../../model/masks.js';
import { applyEdits, type Edit } from '../../text/json-walk.js';
import { credentialsOf, isInLabels } from './credentials.js';
import { decodeEscapes } from './escapes.js';
import type { MaskKey } from './key.js';
import { type Fingerprint, KnownSecrets } from './known-secrets.js';
import { type LineSecret, type LineSecrets, mayHoldSecret, secretsInLine } from './lines.js';
import { isCredential } from './names.js';
import type { Secret } from './secret.js';
import { type Search, secretsInText } from './texts.js';

const MASKS = new RegExp(MASK_PATTERN, 'g');

export class Masker {
  readonly search: Search;
  /** This listener is told of each mask that is made. */
  onMask: ((secret: Secret, mask: string) => void) | undefined;
  /** Leaves the values of variables and headers that are no credentials, such as `production`. */
  keepsSettings = false;
  readonly #key: Pick<MaskKey, 'maskOf'>;

  constructor(search: Search, key: Pick<MaskKey, 'maskOf'>) {
    this.search = search;
    this.#key = key;
  }

  /** Returns the same string if it has no secret. JSON stays valid, and a line that is cut off is masked as far as it goes. */
  line(line: string): string {
    return mayHoldSecret(line, this.search) ? this.withMasks(line, secretsInLine(line, this.search)) : line;
  }

  text(text: string): string {
    return applyEdits(text, this.editsFor(text, secretsInText(text, this.search)));
  }

  withMasks(line: string, { secrets, encoded }: LineSecrets): string {
    const reencoded = encoded.flatMap(({ start, end, text, encoding, secrets: inner }): Edit[] => {
      const masked = applyEdits(text, this.editsFor(text, inner));
      return masked === text ? [] : [{ start, end, text: `"${Buffer.from(masked, encoding).toString('base64')}"` }];
    });
    return applyEdits(line, [...this.editsFor(line, secrets), ...reencoded]);
  }

  /** One edit for each stretch of secrets that overlap, in order. */
  editsFor(text: string, secrets: LineSecret[]): Edit[] {
    const meant = this.keepsSettings ? secrets.filter((secret) => !isMereSetting(secret, text)) : secrets;
    return joinOverlaps(text, meant).flatMap((secret): Edit[] => {
      const { start, end, quote = '' } = secret;
      const raw = text.slice(start, end);
      if (hasMask(raw) && !/[\p{L}\p{N}]/u.test(replaceMasks(raw, () => ''))) return [];
      const value = secret.value ?? raw;
      // The fingerprint of a part of a secret would say that it differs from the whole.
      const isPart = raw.includes(MASK) || /^(?:…|\.\.\.|\*\*\*)/.test(text.slice(end, end + 3)) || isShortened(value);
      const mask = secret.isPlain || isPart ? MASK : this.#key.maskOf(value);
      this.onMask?.(secret, mask);
      return [{ start, end, text: quote + mask + quote }];
    });
  }
}

function isMereSetting({ setting, value, start, end }: Secret, text: string): boolean {
  return setting !== undefined && !isCredential(setting, value ?? text.slice(start, end));
}

function isShortened(value: string): boolean {
  return CUT_SHORT.test(value.slice(-64)) || /\*\*\*|•|…/.test(value);
}

/** A mask that is there already is never cut in two. */
function joinOverlaps(text: string, secrets: LineSecret[]): LineSecret[] {
  if (secrets.length === 0) return [];
  const masks = Array.from(text.matchAll(MASKS), ({ index, 0: mask }): LineSecret => {
    return { start: index, end: index + mask.length, kind: 'named value' };
  });
  const all = [...secrets, ...masks].filter(({ start, end }) => start < end);
  const joined: LineSecret[] = [];
  for (const secret of all.sort((one, other) => one.start - other.start || other.end - one.end)) {
    const last = joined.at(-1);
    if (!last || secret.start >= last.end) joined.push({ ...secret });
    else if (secret.end > last.end)
      Object.assign(last, { end: secret.end, value: decodeEscapes(text.slice(last.start, secret.end)) });
  }
  return joined;
}

/**
 * Masks what never reaches the database, in the frames of one run as they come. A credential that the protocol carries
 * is masked in all later frames too.
 */
export class StoredMasker {
  readonly masker: Masker;
  /** The fingerprints of the credentials that this masker has come to know. */
  readonly learnt: Fingerprint[] = [];
  /** This is set with each new credential, for whoever masks it in the frames that are stored already. */
  hasNews = false;

  constructor(key: Pick<MaskKey, 'maskOf'>, known = new KnownSecrets()) {
    this.masker = new Masker({ level: 'stored', known, redacted: [] }, key);
  }

  /** Returns the same string if it has no secret. */
  line(line: string): string {
    const { search } = this.masker;
    if (!mayHoldSecret(line, search)) return line;
    const found = secretsInLine(line, search);
    const given = found.secrets.flatMap((secret) => (secret.isGiven ? credentialsOf(secret, line) : []));
    const hasLearnt = this.learn(given.filter((value) => !isInLabels(value, found.labels)));
    return this.masker.withMasks(line, hasLearnt ? secretsInLine(line, search) : found);
  }

  /** Adds to the known credentials, and returns whether any is new. */
  learn(credentials: string[]): boolean {
    const count = this.learnt.length;
    for (const value of credentials) this.learnt.push(...this.masker.search.known.learn(value));
    this.hasNews ||= this.learnt.length > count;
    return this.learnt.length > count;
  }
}

/** Whether anything in a line may be masked before it is stored, apart from repeats of known credentials. */
export function mayHoldCredential(line: string): boolean {
  return mayHoldSecret(line, { level: 'stored', known: new KnownSecrets(), redacted: [] });
}

/** A line as it would be stored, with no fingerprints: for comparing lines that different keys may have masked. */
export function withPlainMasks(line: string): string {
  return replaceMasks(new StoredMasker({ maskOf: () => MASK }).line(line), () => MASK);
}

/**
 * Masks a text from outside any recording that an error quotes. Call this before cutting the text, since a cut hides a
 * secret's shape.
 */
export function maskQuoted(text: string): string {
  return new Masker({ level: 'outgoing', known: new KnownSecrets(), redacted: [] }, { maskOf: () => MASK }).text(text);
}

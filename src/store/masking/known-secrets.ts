import { attempt } from '../../text/errors.js';
import { isNameOfSecret, isStandIn, MIN_REPEATED_LENGTH } from './names.js';
import type { Secret } from './secret.js';

/** Enough to find a value again, without the value. */
export type Fingerprint = [length: number, startHash: number, endHash: number, digest: string, form: Form];

/** `escaped` has a character that JSON never writes as it is. */
type Form = 'word' | 'escaped' | 'other';

/** Each character shifts the hash by three bits, so it covers just the last six. */
const SHIFT = 3;
const HASH_SIZE = 1 << (SHIFT * MIN_REPEATED_LENGTH);
const MAX_LENGTH = 16_384;
const MAX_KNOWN = 100_000;
const WORD_CHARACTER = /[\p{L}\p{N}_]/u;

/** Values that are known to be credentials. Finding all of them in a text takes one pass. */
export class KnownSecrets {
  /** Whether any can be found in JSON only once its escapes are decoded. */
  needsDecoding = false;
  readonly #digest: (value: string) => string;
  readonly #digests = new Set<string>();
  /** By the hash of their start, and then by their length and the hash of their end. */
  readonly #byStart = new Map<number, Map<number, Set<number>>>();
  readonly #words = new Set<string>();
  #isStart: Uint8Array | undefined;
  readonly #salt: number;

  /** With no arguments, the fingerprints hold the values, and must stay in memory. */
  constructor(digest = (value: string): string => value, salt = 0) {
    this.#digest = digest;
    this.#salt = salt;
  }

  get isEmpty(): boolean {
    return this.#digests.size === 0;
  }

  /** Returns the fingerprints that are new: of the value, and of its form in a URL. */
  learn(value: string): Fingerprint[] {
    if (value.length < MIN_REPEATED_LENGTH || value.length > MAX_LENGTH) return [];
    if (isStandIn(value) || isNameOfSecret(value)) return [];
    return [value, attempt(() => encodeURIComponent(value)) ?? value]
      .map((form): Fingerprint => {
        const hashes = [this.#hashAt(form, 0), this.#hashAt(form, form.length - MIN_REPEATED_LENGTH)] as const;
        return [form.length, ...hashes, this.#digest(form), formOf(form)];
      })
      .filter((fingerprint) => this.add(fingerprint));
  }

  /** Returns whether it is new. */
  add([length, startHash, endHash, digest, form]: Fingerprint): boolean {
    if (this.#digests.has(digest) || this.#digests.size >= MAX_KNOWN) return false;
    this.#digests.add(digest);
    if (form === 'word') this.#words.add(digest);
    this.needsDecoding ||= form === 'escaped';
    const lengths = this.#byStart.get(startHash) ?? new Map<number, Set<number>>();
    this.#byStart.set(startHash, lengths.set(length, (lengths.get(length) ?? new Set<number>()).add(endHash)));
    this.#isStart ??= new Uint8Array(HASH_SIZE);
    this.#isStart[startHash] = 1;
    return true;
  }

  occurIn(text: string): boolean {
    return this.#next(text, 0) !== undefined;
  }

  *in(text: string): Generator<Secret> {
    for (let found = this.#next(text, 0); found; found = this.#next(text, found.end)) yield found;
  }

  #next(text: string, from: number): Secret | undefined {
    const isStart = this.#isStart;
    if (!isStart) return undefined;
    const factor = this.#factor;
    let hash = 0;
    for (let index = from; index < text.length; index++) {
      hash = ((hash << SHIFT) ^ (Math.imul(text.charCodeAt(index), factor) >>> 14)) & (HASH_SIZE - 1);
      if (isStart[hash] === 0) continue;
      const start = index + 1 - MIN_REPEATED_LENGTH;
      const end = start < from ? start : this.#endOfLongest(text, start, hash);
      if (end > start) return { start, end, kind: 'repeated value' };
    }
    return undefined;
  }

  #endOfLongest(text: string, start: number, hash: number): number {
    let longest = start;
    for (const [length, endHashes] of this.#byStart.get(hash) ?? []) {
      const end = start + length;
      if (end <= longest || end > text.length || !endHashes.has(this.#hashAt(text, end - MIN_REPEATED_LENGTH)))
        continue;
      const digest = this.#digest(text.slice(start, end));
      // A password such as `garden` is no part of `gardener`. The letter of an escape belongs to no word.
      const before = text.charAt(start - 2) === '\\' ? '' : text.charAt(start - 1);
      const isInWord = this.#words.has(digest) && WORD_CHARACTER.test(before + text.charAt(end));
      if (this.#digests.has(digest) && !isInWord) longest = end;
    }
    return longest;
  }

  get #factor(): number {
    return (0x9e3779b1 ^ this.#salt) | 1;
  }

  #hashAt(text: string, start: number): number {
    let hash = 0;
    for (let index = start; index < start + MIN_REPEATED_LENGTH; index++)
      hash = ((hash << SHIFT) ^ (Math.imul(text.charCodeAt(index), this.#factor) >>> 14)) & (HASH_SIZE - 1);
    return hash;
  }
}

function formOf(value: string): Form {
  if (/^(?:[A-Za-z][a-z]*|\d+)$/.test(value)) return 'word';
  return JSON.stringify(value).includes('\\') ? 'escaped' : 'other';
}

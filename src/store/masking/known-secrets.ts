import { attempt } from '../../text/errors.js';
import { getOrAdd } from '../../text/lists.js';
import { isNameOfSecret, isShortButDistinct, isStandIn, MIN_REPEATED_LENGTH, MIN_SHORT_LENGTH } from './names.js';
import type { Secret } from './secret.js';

/** A fingerprint is enough to find a value again, and does not hold the value. */
export type Fingerprint = [length: number, startHash: number, endHash: number, digest: string, form: Form];

/** `escaped` has a character that JSON never writes as it is. */
type Form = 'word' | 'escaped' | 'other';

const SHIFT = 3;
const MAX_LENGTH = 16_384;
const MAX_KNOWN = 100_000;
const WORD_CHARACTER = /[\p{L}\p{N}_]/u;

/** An index of the values whose hashes cover `width` characters. */
interface Table {
  width: number;
  /** Indexes the values by the hash of their start, and then by their length and the hash of their end. */
  byStart: Map<number, Map<number, Set<number>>>;
  isStart: Uint8Array;
}

/**
 * For each width, the hashes with which some known value may start. All tables share these, since a mark too many only
 * costs a lookup, and ingest makes a new table at each step, whose arrays would pile up uncollected.
 */
const startsByWidth = new Map<number, Uint8Array>();

/** Values that are known to be credentials. Finding all of them in a text takes one pass, and one more for short ones. */
export class KnownSecrets {
  /** Whether any known value can be found in JSON only once its escapes are decoded. */
  needsDecoding = false;
  readonly #digest: (value: string) => string;
  readonly #digests = new Set<string>();
  readonly #tables: Table[] = [];
  readonly #words = new Set<string>();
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
    if ((value.length < MIN_REPEATED_LENGTH && !isShortButDistinct(value)) || value.length > MAX_LENGTH) return [];
    if (isStandIn(value) || isNameOfSecret(value)) return [];
    return [value, attempt(() => encodeURIComponent(value)) ?? value]
      .map((form): Fingerprint => {
        const width = widthFor(form.length);
        const hashes = [this.#hashAt(form, 0, width), this.#hashAt(form, form.length - width, width)] as const;
        return [form.length, ...hashes, this.#digest(form), formOf(form)];
      })
      .filter((fingerprint) => this.add(fingerprint));
  }

  /** Adds a fingerprint, and returns whether it is new. */
  add([length, startHash, endHash, digest, form]: Fingerprint): boolean {
    if (this.#digests.has(digest) || this.#digests.size >= MAX_KNOWN) return false;
    this.#digests.add(digest);
    if (form === 'word') this.#words.add(digest);
    this.needsDecoding ||= form === 'escaped';
    const { byStart, isStart } = this.#tableOf(widthFor(length));
    const lengths = byStart.get(startHash) ?? new Map<number, Set<number>>();
    byStart.set(startHash, lengths.set(length, (lengths.get(length) ?? new Set<number>()).add(endHash)));
    isStart[startHash] = 1;
    return true;
  }

  occurIn(text: string): boolean {
    for (const table of this.#tables) if (this.#next(table, text, 0)) return true;
    return false;
  }

  *in(text: string): Generator<Secret> {
    for (const table of this.#tables)
      for (let found = this.#next(table, text, 0); found; found = this.#next(table, text, found.end)) yield found;
  }

  #tableOf(width: number): Table {
    const existing = this.#tables.find((table) => table.width === width);
    if (existing) return existing;
    const isStart = getOrAdd(startsByWidth, width, () => new Uint8Array(hashSize(width)));
    const table: Table = { width, byStart: new Map(), isStart };
    this.#tables.push(table);
    return table;
  }

  #next(table: Table, text: string, from: number): Secret | undefined {
    const { width, isStart } = table;
    const factor = this.#factor;
    const bits = hashSize(width) - 1;
    let hash = 0;
    for (let index = from; index < text.length; index++) {
      hash = ((hash << SHIFT) ^ (Math.imul(text.charCodeAt(index), factor) >>> 14)) & bits;
      if (isStart[hash] === 0) continue;
      const start = index + 1 - width;
      const end = start < from ? start : this.#endOfLongest(table, text, start, hash);
      if (end > start) return { start, end, kind: 'repeated value' };
    }
    return undefined;
  }

  #endOfLongest({ width, byStart }: Table, text: string, start: number, hash: number): number {
    let longest = start;
    for (const [length, endHashes] of byStart.get(hash) ?? []) {
      const end = start + length;
      if (end <= longest || end > text.length || !endHashes.has(this.#hashAt(text, end - width, width))) continue;
      // A password such as `garden` is no part of `gardener`, nor is a short one of any word. The letter of an escape belongs to no word.
      const before = text.charAt(start - 2) === '\\' ? '' : text.charAt(start - 1);
      const isInWord = WORD_CHARACTER.test(before + text.charAt(end));
      if (isInWord && length < MIN_REPEATED_LENGTH) continue;
      const digest = this.#digest(text.slice(start, end));
      if (this.#digests.has(digest) && !(isInWord && this.#words.has(digest))) longest = end;
    }
    return longest;
  }

  get #factor(): number {
    return (0x9e3779b1 ^ this.#salt) | 1;
  }

  #hashAt(text: string, start: number, width: number): number {
    let hash = 0;
    for (let index = start; index < start + width; index++)
      hash = ((hash << SHIFT) ^ (Math.imul(text.charCodeAt(index), this.#factor) >>> 14)) & (hashSize(width) - 1);
    return hash;
  }
}

function widthFor(length: number): number {
  return length < MIN_REPEATED_LENGTH ? MIN_SHORT_LENGTH : MIN_REPEATED_LENGTH;
}

/** Each character shifts the hash by three bits, so one of this size covers just the last `width` of them. */
function hashSize(width: number): number {
  return 1 << (SHIFT * width);
}

function formOf(value: string): Form {
  if (/^(?:[A-Za-z][a-z]*|\d+)$/.test(value)) return 'word';
  return JSON.stringify(value).includes('\\') ? 'escaped' : 'other';
}

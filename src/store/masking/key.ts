import { createHash, createHmac, randomBytes } from 'node:crypto';
import { appendFileSync, readFileSync } from 'node:fs';
import { hasMask, isMaskOfToken, keyIdOf } from '../../model/masks.js';
import { attempt } from '../../text/errors.js';
import { isToken } from './token-shapes.js';

/** The key lies beside its database and not in it, so that a database or an export lets nobody try passwords. */
export const KEY_SUFFIX = '-key';
const KEY_BYTES = 32;

/** Makes the masks of one database, and tells whether one stands for a given text. */
export class MaskKey {
  readonly #path: string | undefined;
  #key: { bytes: Buffer; id: string } | undefined;

  /** With no database, or one where nothing can be written, the key lasts only as long as this object. */
  constructor(database?: string) {
    this.#path = database && database + KEY_SUFFIX;
  }

  maskOf(value: string): string {
    if (isToken(value)) return maskOfToken(value);
    const { bytes, id } = this.#read() ?? this.#create();
    // A value with a mask in it can be held against its like, and never against what a user spells out.
    return `[masked:${hasMask(value) ? digestOf(bytes, id).slice(0, 6) : id}.${digestOf(bytes, value).slice(0, 12)}]`;
  }

  /** A whole fingerprint, which only the holder of the key can hold against a guess. */
  digestOf(text: string): string {
    return digestOf((this.#read() ?? this.#create()).bytes, text);
  }

  /**
   * Whether a mask stands for a value. That cannot be told if the mask has no fingerprint, or was made with another
   * key.
   */
  standsFor(mask: string, value: string): boolean | undefined {
    if (isMaskOfToken(mask)) return maskOfToken(value) === mask;
    const id = keyIdOf(mask);
    return id !== undefined && id === this.#read()?.id ? this.maskOf(value) === mask : undefined;
  }

  #read(): { bytes: Buffer; id: string } | undefined {
    const path = this.#path;
    const bytes = this.#key || !path ? undefined : attempt(() => readFileSync(path));
    return bytes && bytes.length >= KEY_BYTES ? this.#use(bytes.subarray(0, KEY_BYTES)) : this.#key;
  }

  /** Where several processes make a key at once, all take the one that was appended first. */
  #create(): { bytes: Buffer; id: string } {
    const [path, bytes] = [this.#path, randomBytes(KEY_BYTES)];
    if (path) attempt(() => appendFileSync(path, bytes, { mode: 0o600 }));
    return this.#read() ?? this.#use(bytes);
  }

  #use(bytes: Buffer): { bytes: Buffer; id: string } {
    this.#key = { bytes, id: digestOf(bytes, '').slice(0, 6) };
    return this.#key;
  }
}

function maskOfToken(token: string): string {
  return `[masked:${createHash('sha256').update(`agent-taps ${token}`).digest('hex').slice(0, 16)}]`;
}

function digestOf(key: Buffer, value: string): string {
  return createHmac('sha256', key).update(value).digest('hex');
}

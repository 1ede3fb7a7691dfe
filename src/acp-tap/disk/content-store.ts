import { fstatSync, readSync, writeSync } from 'node:fs';
import { dirname } from 'node:path';
import { spareBytes } from '../../store/disk.js';
import { attempt } from '../../text/errors.js';

const MAX_BYTES = 512 * 1024 * 1024;

/** A copy of each watched text file, to make its patch from. It only grows, up to a quota. */
export class ContentStore {
  readonly #fd: number;
  readonly #quota: number;
  #size: number;

  /** The file lies on the disk of the database, whose journals need the room more. */
  constructor(fd: number, db: string) {
    this.#fd = fd;
    this.#size = fstatSync(fd).size;
    this.#quota = Math.min(MAX_BYTES, this.#size + spareBytes(dirname(db)) / 4);
  }

  /** Stores a file's content and returns its offset, or undefined if there is no room. */
  add(content: Buffer): number | undefined {
    const offset = this.#size;
    if (offset + content.length > this.#quota) return undefined;
    if (attempt(() => writeSync(this.#fd, content, 0, content.length, offset)) !== content.length) return undefined;
    this.#size += content.length;
    return offset;
  }

  read(offset: number, length: number): Buffer {
    const content = Buffer.allocUnsafe(length);
    return content.subarray(0, readSync(this.#fd, content, 0, length, offset));
  }
}

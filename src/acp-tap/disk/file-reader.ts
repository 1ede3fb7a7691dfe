import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { closeSync, constants, fstatSync, openSync, readlinkSync, readSync } from 'node:fs';
import type { WhyNoPatch } from '../../model/disk/records.js';
import type { Entry } from './tree.js';

export interface Reading {
  /** The hash is undefined for a file that is too large to be read. */
  hash: string | undefined;
  /** This buffer is valid until the next file is read. If the text is not kept, `noPatch` says why. */
  text?: Buffer;
  noPatch?: WhyNoPatch;
  /** This time is taken after the file was read, so that what was read is no newer. */
  ctime: number;
}

const MAX_TEXT_BYTES = 1024 * 1024;
const MAX_HASHED_BYTES = 64 * MAX_TEXT_BYTES;
/** One scan hashes at most this many bytes of large files. */
const HASHING_BUDGET_BYTES = 1024 * MAX_TEXT_BYTES;
/** A file may have become a pipe or a link since it was listed. */
const OPEN_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW;

/** Reads the files of one scan. */
export class FileReader {
  readonly #buffer = Buffer.allocUnsafe(MAX_TEXT_BYTES + 1);
  #budget = HASHING_BUDGET_BYTES;

  read(path: string, { kind, size, ctime }: Entry): Reading {
    if (kind === 'link') return readingOf(readlinkSync(path, 'buffer'), ctime);
    if (size > MAX_TEXT_BYTES) {
      if (size > Math.min(MAX_HASHED_BYTES, this.#budget)) return { hash: undefined, noPatch: 'large', ctime };
      this.#budget -= size;
    }
    const fd = openSync(path, OPEN_FLAGS);
    try {
      const start = this.#fill(fd);
      if (start.length <= MAX_TEXT_BYTES) return readingOf(start, fstatSync(fd).ctimeMs);
      const hash = createHash('sha256');
      // A file that grows as fast as it is read must not hold the scan up.
      for (let piece = start, left = MAX_HASHED_BYTES; piece.length > 0 && left > 0; piece = this.#fill(fd)) {
        hash.update(piece);
        left -= piece.length;
      }
      return { hash: shortDigest(hash), noPatch: 'large', ctime: fstatSync(fd).ctimeMs };
    } finally {
      closeSync(fd);
    }
  }

  #fill(fd: number): Buffer {
    let length = 0;
    for (let read = -1; read !== 0 && length < this.#buffer.length; length += read)
      read = readSync(fd, this.#buffer, length, this.#buffer.length - length, null);
    return this.#buffer.subarray(0, length);
  }
}

function readingOf(content: Buffer, ctime: number): Reading {
  const hash = shortDigest(createHash('sha256').update(content));
  if (content.includes(0) || !isUtf8(content)) return { hash, noPatch: 'binary', ctime };
  // A hunk from within a key would lack the line by which masking knows one.
  return /-BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-+(?:\\r|\\n|\s)+[\w+/:-]{9}/.test(
    content.includes('PRIVATE KEY') ? content.toString() : '',
  )
    ? { hash, noPatch: 'private-key', ctime }
    : { hash, text: content, ctime };
}

function shortDigest(hash: ReturnType<typeof createHash>): string {
  return hash.digest().toString('base64', 0, 18);
}

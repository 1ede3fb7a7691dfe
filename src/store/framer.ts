import { isAscii, isUtf8 } from 'node:buffer';
import { closeSync, constants, openSync, readFileSync, writeSync } from 'node:fs';
import { isObserver, MAX_FRAME_BYTES, type Observer, type Sender } from '../protocol/frame.js';
import { codeOf } from '../text/errors.js';
import { checksumOf } from './checksum.js';
import type { JournalPaths } from './journal-format.js';
import type { ConnectionWriter, FrameDetails } from './rows.js';

const LF = 0x0a;

/**
 * The start of a line whose end has not come yet. It waits in a file of the journal: it cannot be masked yet, so it
 * may not enter the database, and it must not keep whole segments from being deleted.
 */
export interface SavedPartial {
  file: string;
  length: number;
  cut: boolean;
  at: number;
  /** A file that the first release began has no checksum. */
  checksum?: number;
}

/** Cuts one stream's chunks into frames, for the length of one transaction. */
export class Framer {
  readonly #from: Sender | Observer;
  readonly #writer: ConnectionWriter;
  readonly #paths: JournalPaths;
  #saved: SavedPartial | null;
  #pieces: Buffer[] = [];
  #length: number;
  #cut: boolean;
  #at: number;

  constructor(from: Sender | Observer, writer: ConnectionWriter, paths: JournalPaths, saved: SavedPartial | null) {
    this.#from = from;
    this.#writer = writer;
    this.#paths = paths;
    this.#saved = saved;
    this.#length = saved?.length ?? 0;
    this.#cut = saved?.cut ?? false;
    this.#at = saved?.at ?? 0;
  }

  push(chunk: Buffer, at: number): void {
    let start = 0;
    const lastLf = chunk.lastIndexOf(LF);
    if (lastLf !== -1 && this.#length > 0) {
      start = chunk.indexOf(LF) + 1;
      this.#hold(chunk.subarray(0, start - 1), at);
      this.#emit();
    }
    if (start <= lastLf) this.#addLines(chunk.subarray(start, lastLf), at);
    if (lastLf + 1 < chunk.length) this.#hold(chunk.subarray(lastLf + 1), at);
  }

  /** Ends the current line with `tail`, and keeps what was forwarded in its place. */
  pushRewritten(tail: Buffer, sent: Buffer, at: number): void {
    const terminated = tail.at(-1) === LF;
    this.pushLast(terminated ? tail.subarray(0, -1) : tail, { sent, unterminated: !terminated }, at);
  }

  /** Ends the current line with `tail`, which has no LF. */
  pushLast(tail: Buffer, details: FrameDetails, at: number): void {
    this.#hold(tail, at);
    this.#emit(details);
  }

  /** No more of the current line will come. `lost` says that there may have been more. */
  end(lost = false): void {
    this.#cut ||= lost && this.#length > 0;
    if (this.#length > 0) this.#emit({ unterminated: true });
  }

  /** Writing at the committed length makes a transaction that was rolled back harmless. */
  save(newFile: string): SavedPartial | null {
    if (this.#length === 0) return null;
    const file = this.#saved?.file ?? newFile;
    let checksum = this.#saved ? this.#saved.checksum : 0;
    if (this.#pieces.length > 0) {
      const bytes = Buffer.concat(this.#pieces);
      if (checksum !== undefined) checksum = checksumOf(bytes, checksum);
      const fd = openSync(this.#paths.file(file), constants.O_WRONLY | constants.O_CREAT, 0o600);
      try {
        const position = this.#saved?.length ?? 0;
        for (let done = 0; done < bytes.length; )
          done += writeSync(fd, bytes, done, bytes.length - done, position + done);
      } finally {
        closeSync(fd);
      }
    }
    return { file, length: this.#length, cut: this.#cut, at: this.#at, checksum };
  }

  /** Whole lines, with no LF after the last. */
  #addLines(lines: Buffer, at: number): void {
    // Latin-1 is the quickest to decode.
    const encoding = isAscii(lines) ? 'latin1' : isUtf8(lines) && 'utf8';
    for (let start = 0; start <= lines.length; ) {
      const lf = lines.indexOf(LF, start);
      const end = lf === -1 ? lines.length : lf;
      // The chunk is decoded line by line, since a string of all of it would outlive young collections, and grow the
      // heap.
      if (isObserver(this.#from)) this.#writer.addObservation(at, this.#from, lines.toString('utf8', start, end));
      else if (encoding) this.#writer.addText(at, this.#from, lines.toString(encoding, start, end));
      else this.#writer.addBytes(at, this.#from, lines.subarray(start, end));
      start = end + 1;
    }
  }

  #hold(piece: Buffer, at: number): void {
    const kept = piece.subarray(0, MAX_FRAME_BYTES - this.#length);
    if (kept.length < piece.length && !this.#cut) {
      this.#cut = true;
      this.#writer.markLoss('a line of over 64 MiB was kept cut');
    }
    if (kept.length > 0) this.#pieces.push(kept);
    this.#length += kept.length;
    this.#at = at;
  }

  #emit(details?: FrameDetails): void {
    const line = Buffer.concat([this.#readSaved(), ...this.#pieces]);
    const partlyLost = line.length < this.#length;
    if (partlyLost) this.#writer.markLoss('part of its journal was deleted or damaged');
    const cut = this.#cut || partlyLost;
    if (!details && !cut) this.#addLines(line, this.#at);
    // A part of an observation says nothing.
    else if (!isObserver(this.#from)) this.#writer.addBytes(this.#at, this.#from, line, { ...details, cut });
    this.#saved = null;
    this.#pieces = [];
    this.#length = 0;
    this.#cut = false;
  }

  #readSaved(): Buffer {
    try {
      if (this.#saved) {
        const { file, length, checksum } = this.#saved;
        const bytes = readFileSync(this.#paths.file(file)).subarray(0, length);
        if (checksum === undefined || checksum === checksumOf(bytes)) return bytes;
      }
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') throw error;
    }
    return Buffer.alloc(0);
  }
}

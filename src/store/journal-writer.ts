import { closeSync, existsSync, fstatSync, openSync, statSync, writeFileSync, writeSync, writevSync } from 'node:fs';
import { codeOf } from '../model/errors.js';
import { spareBytes } from './disk.js';
import {
  HEADER_BYTES,
  type JournalHead,
  JournalPaths,
  journalFolder,
  RECORD_MAGIC,
  type RecordKind,
  removeFile,
  removeFolderIfEmpty,
  type StreamNumber,
} from './journal-format.js';
import { makeFolder } from './location.js';

const SEGMENT_BYTES = 8 * 1024 * 1024;
/** Up to here, a copy and a plain write cost less than a vectored one. */
const SMALL_PAYLOAD_BYTES = 8192;
const OWNER_ONLY = 0o600;

/** Appends one connection's records to its journal. After a method has thrown, only `markLoss` and `close` make sense. */
export class JournalWriter {
  readonly paths: JournalPaths;
  readonly #record = Buffer.alloc(HEADER_BYTES + SMALL_PAYLOAD_BYTES);
  readonly #header = this.#record.subarray(0, HEADER_BYTES);
  readonly #headerView = new DataView(this.#header.buffer, this.#header.byteOffset, HEADER_BYTES);
  #fd = -1;
  #segment = 0;
  #written = 0;
  /** How much the segment may take before free space is checked again. */
  #room = 0;

  constructor(database: string, key: string, head: JournalHead) {
    if (statSync(database, { throwIfNoEntry: false })?.isFile() === false) throw new Error('it is not a file');
    this.paths = new JournalPaths(journalFolder(database), key);
    this.#headerView.setUint16(0, RECORD_MAGIC, true);
    try {
      this.#createMarker();
      this.#fd = openSync(this.paths.segment(0), 'wx', OWNER_ONLY);
      // The head comes last, so that whoever finds it also finds the rest.
      writeFileSync(this.paths.head, JSON.stringify(head), { flag: 'wx', mode: OWNER_ONLY });
    } catch (error) {
      this.discard();
      throw error;
    }
    this.#measureRoom();
  }

  /** Someone deleted the journal under us, so what is appended now would never be found. */
  get isOrphaned(): boolean {
    return fstatSync(this.#fd).nlink === 0 || !existsSync(this.paths.head);
  }

  append(kind: RecordKind, stream: StreamNumber, at: number, payload: Uint8Array): void {
    const size = HEADER_BYTES + payload.length;
    if (this.#written + size > this.#room) this.#makeRoom(size);
    const view = this.#headerView;
    view.setUint8(2, kind);
    view.setUint8(3, stream);
    view.setUint32(4, payload.length, true);
    view.setFloat64(8, at, true);
    if (this.#write(payload) !== size) throw new Error('a write was cut short');
    this.#written += size;
  }

  /** Starts the next segment. Its existence tells ingest that the one before is final, and can be deleted. */
  seal(): void {
    if (this.#written === 0) return;
    const next = openSync(this.paths.segment(this.#segment + 1), 'wx', OWNER_ONLY);
    this.close();
    this.#fd = next;
    this.#segment++;
    this.#written = 0;
    this.#measureRoom();
  }

  markLoss(): void {
    removeFile(this.paths.intact);
  }

  close(): void {
    const fd = this.#fd;
    this.#fd = -1;
    if (fd !== -1) closeSync(fd);
  }

  /** Removes a journal that nobody can ingest. */
  discard(): void {
    this.close();
    for (const path of [this.paths.segment(this.#segment), this.paths.intact, this.paths.head]) removeFile(path);
    removeFolderIfEmpty(this.paths.folder);
  }

  #write(payload: Uint8Array): number {
    if (payload.length > SMALL_PAYLOAD_BYTES) return writevSync(this.#fd, [this.#header, payload]);
    this.#record.set(payload, HEADER_BYTES);
    return writeSync(this.#fd, this.#record, 0, HEADER_BYTES + payload.length);
  }

  /** A tap that ends removes the folder once it is empty, which can happen between these two steps. */
  #createMarker(): void {
    for (let attempt = 1; ; attempt++) {
      makeFolder(this.paths.folder);
      try {
        closeSync(openSync(this.paths.intact, 'wx', OWNER_ONLY));
        return;
      } catch (error) {
        if (codeOf(error) !== 'ENOENT' || attempt === 10) throw error;
      }
    }
  }

  /** Returns the spare bytes. A segment takes a part of them only: ingest and other taps write to the same disk. */
  #measureRoom(): number {
    const spare = spareBytes(this.paths.folder);
    this.#room = Math.min(SEGMENT_BYTES, spare / 8);
    return spare;
  }

  #makeRoom(size: number): void {
    this.seal();
    if (this.#measureRoom() < 3 * size) throw new Error('the disk is nearly full');
  }
}

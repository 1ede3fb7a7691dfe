import {
  closeSync,
  existsSync,
  fstatSync,
  openSync,
  rmdirSync,
  statSync,
  writeFileSync,
  writeSync,
  writevSync,
} from 'node:fs';
import { makeFolder } from '../os/paths.js';
import { attempt, codeOf } from '../text/errors.js';
import { spareBytes } from './disk.js';
import {
  CHECKSUM_OFFSET,
  EndMark,
  fileIdentity,
  HEADER_BYTES,
  headText,
  JOURNAL_FORMAT,
  type JournalHead,
  JournalPaths,
  journalFolder,
  PAGE_BYTES,
  RECORD_MAGIC,
  RecordKind,
  recordChecksum,
  removeFile,
  type StreamNumber,
} from './journal-format.js';
import { TapState, writeProgress } from './journal-progress.js';

const SEGMENT_BYTES = 8 * 1024 * 1024;
/** For a payload up to this size, a copy and a plain write cost less than a vectored write. */
const SMALL_PAYLOAD_BYTES = 8192;
const OWNER_ONLY = 0o600;
const OPEN_MARK = Uint8Array.of(EndMark.open);
const SEALED_MARK = Uint8Array.of(EndMark.sealed);

/** Appends one connection's records to its journal. After a method has thrown, only `markLoss` and `close` make sense. */
export class JournalWriter {
  readonly paths: JournalPaths;
  readonly #record = Buffer.alloc(HEADER_BYTES + SMALL_PAYLOAD_BYTES + OPEN_MARK.length);
  readonly #header = this.#record.subarray(0, HEADER_BYTES);
  readonly #checkedFields = this.#record.subarray(0, CHECKSUM_OFFSET);
  readonly #headerView = new DataView(this.#header.buffer, this.#header.byteOffset, HEADER_BYTES);
  #fd = -1;
  #progressFd = -1;
  #segment = 0;
  #segmentSeed: number;
  /** The bytes of the segment's records, without its end mark. */
  #written = 0;
  /** How much the segment may take before free space is checked again. */
  #room = 0;

  constructor(database: string, key: string, head: JournalHead) {
    if (statSync(database, { throwIfNoEntry: false })?.isFile() === false) throw new Error('it is not a file');
    this.paths = new JournalPaths(journalFolder(database), key);
    this.#segmentSeed = this.paths.segmentSeed(0);
    this.#headerView.setUint16(0, RECORD_MAGIC, true);
    try {
      this.#createMarker();
      this.#fd = openSync(this.paths.segment(0), 'wx', OWNER_ONLY);
      this.#progressFd = openSync(this.paths.progress, 'wx', OWNER_ONLY);
      this.#noteProgress(0);
      const fields = { ...head, format: JOURNAL_FORMAT, original: fileIdentity(this.paths.intact) };
      // The head comes last, so that whoever finds it also finds the rest.
      writeFileSync(this.paths.head, headText(this.paths, fields), { flag: 'wx', mode: OWNER_ONLY });
    } catch (error) {
      this.discard();
      throw error;
    }
    this.#measureRoom();
  }

  /** Someone deleted or moved the journal under us, so what is appended now would never be found. */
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
    const start = this.#written;
    view.setUint32(CHECKSUM_OFFSET, recordChecksum(this.#segmentSeed, start, this.#checkedFields, payload), true);
    const markBytes = kind === RecordKind.exit ? 0 : OPEN_MARK.length;
    if (this.#write(payload, markBytes) !== size + markBytes) throw new Error('a write was cut short');
    this.#written += size;
    // A cut where a page ends looks like a write that a kill tore, so each page that was reached is noted.
    const fileBytes = this.#written + markBytes;
    if (start === 0 || (start % PAGE_BYTES) + size + markBytes >= PAGE_BYTES) this.#noteProgress(fileBytes);
  }

  /** Starts the next segment. Its existence tells ingest that the one before is final, and can be deleted. */
  seal(): void {
    if (this.#written === 0) return;
    writeSync(this.#fd, SEALED_MARK, 0, SEALED_MARK.length, this.#written);
    const sealed = this.#fd;
    this.#fd = openSync(this.paths.segment(this.#segment + 1), 'wx', OWNER_ONLY);
    this.#segmentSeed = this.paths.segmentSeed(++this.#segment);
    this.#written = 0;
    closeSync(sealed);
    this.#noteProgress(0);
    this.#measureRoom();
  }

  markLoss(): void {
    removeFile(this.paths.intact);
  }

  close(): void {
    const open = [this.#progressFd, this.#fd].filter((fd) => fd !== -1);
    this.#fd = -1;
    this.#progressFd = -1;
    for (const fd of open) closeSync(fd);
  }

  /** Removes a journal that nobody can ingest. */
  discard(): void {
    this.close();
    const { progress, intact, head } = this.paths;
    for (const path of [this.paths.segment(this.#segment), progress, intact, head]) removeFile(path);
    attempt(() => rmdirSync(this.paths.folder));
  }

  #write(payload: Uint8Array, markBytes: number): number {
    if (payload.length > SMALL_PAYLOAD_BYTES)
      return writevSync(this.#fd, [this.#header, payload, OPEN_MARK], this.#written);
    const size = HEADER_BYTES + payload.length;
    this.#record.set(payload, HEADER_BYTES);
    this.#record[size] = EndMark.open;
    return writeSync(this.#fd, this.#record, 0, size + markBytes, this.#written);
  }

  #noteProgress(bytes: number): void {
    writeProgress(this.#progressFd, this.paths, { state: TapState.running, segment: this.#segment, bytes });
  }

  /** A tap that ends removes the folder once it is empty, which can happen between these two steps. */
  #createMarker(): void {
    for (let tries = 1; ; tries++) {
      try {
        makeFolder(this.paths.folder);
        closeSync(openSync(this.paths.intact, 'wx', OWNER_ONLY));
        return;
      } catch (error) {
        if (codeOf(error) !== 'ENOENT' || tries === 10) throw error;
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

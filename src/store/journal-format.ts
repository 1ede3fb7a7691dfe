import { statSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { ProcessIdentity } from '../os/process-identity.js';
import type { ClockSetting } from '../os/steady-clock.js';
import type { Frame, Protocol } from '../protocol/frame.js';
import { attempt } from '../text/errors.js';
import { checksumOf, checksumText } from './checksum.js';

export const JOURNAL_FORMAT = 2;

/** What a connection's `.head` file holds. It outlives the segments, so its command is already masked. */
export interface JournalHead {
  format: number;
  run: string;
  protocol: Protocol;
  name: string;
  nameGuessed: boolean;
  /** The key of the agent's journal. */
  parent: string | null;
  command: string[] | null;
  cwd: string | null;
  /** A connection to an HTTP server has a URL in place of a command. */
  url?: string;
  mask: boolean;
  at: number;
  process: ProcessIdentity;
  /** The `fileIdentity` of its `.intact` file, which no copy shares. From format 2 on. */
  original?: string;
  /** The setting that the tap's clock starts from. Older taps do not give it. */
  clock?: ClockSetting;
}

/** A line of a `.clock` file: the tap follows a later setting or, with `ahead`, has found the wall clock set back. */
export type ClockNote = ClockSetting & { ahead?: true };

/** The content of a `.head` file. Its last field is a checksum of the others. */
export function headText(paths: JournalPaths, fields: object): string {
  return JSON.stringify({ ...fields, checksum: checksumText(checksumOf(JSON.stringify(fields), paths.seed)) });
}

/** The identity stays the same when a file is renamed. The times are in it because a new file may get the inode of a deleted one. */
export function fileIdentity(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats && `${stats.dev}:${stats.ino}:${stats.birthtimeMs}:${stats.mtimeMs}`;
}

/** The lines of the disk witness. */
export const DISK_STREAM = 3;

/** Any other stream has the number of the child's file descriptor. */
export type StreamNumber = 0 | 1 | 2 | typeof DISK_STREAM;

export const RecordKind = {
  /** Bytes as they were read. */
  chunk: 1,
  /** The last bytes of a line, and the whole line that was forwarded in its place. Starts with the former's length. */
  rewrite: 2,
  endOfStream: 3,
  /** The child's exit code or the name of its signal, as text. */
  exit: 4,
  /** The last bytes of a frame, and an `HttpFrameRecord` as JSON. Starts with the former's length. */
  httpFrame: 5,
  /** Why the connection is incomplete, as text. */
  loss: 6,
} as const;
export type RecordKind = (typeof RecordKind)[keyof typeof RecordKind];

export type HttpFrameRecord = Pick<Frame, 'http' | 'unterminated'>;

/**
 * A record's header, little-endian: magic (2 bytes), kind (1), stream (1), payload length (4), time (8, a double), and
 * from format 2 on a checksum (4).
 */
export const HEADER_BYTES = 20;
export const CHECKSUM_OFFSET = 16;
export const RECORD_MAGIC = 0xa7f5;

/**
 * The byte after a segment's last record, from format 2 on. The next record is written over it, so a segment that was
 * cut between two records lacks it. None follows an exit record.
 */
export const EndMark = { open: 0x2b, sealed: 0x5c } as const;

/** The system tears a write only where a page ends. */
export const PAGE_BYTES = 4096;

export function endMarkBytes(format = 1): number {
  return format === 1 ? 0 : 1;
}

/** The checksum also covers where the record belongs, so it fails in another journal, segment or place. */
export function recordChecksum(segmentSeed: number, offset: number, fields: Uint8Array, payload: Uint8Array): number {
  return checksumOf(payload, checksumOf(fields, (segmentSeed + offset) >>> 0));
}

export function journalFolder(database: string): string {
  return `${database}.journal`;
}

/** The files of one connection's journal. */
export class JournalPaths {
  readonly folder: string;
  readonly key: string;
  /** What each checksum in these files starts from. */
  readonly seed: number;

  constructor(folder: string, key: string) {
    this.folder = folder;
    this.key = key;
    this.seed = checksumOf(key);
  }

  get head(): string {
    return this.file('head');
  }

  /** An empty file that a tap deletes when it loses something: deleting needs no free disk. */
  get intact(): string {
    return this.file('intact');
  }

  get progress(): string {
    return this.file('progress');
  }

  get clock(): string {
    return this.file('clock');
  }

  segment(number: number): string {
    return this.file(`${number}.segment`);
  }

  segmentSeed(number: number): number {
    return checksumOf(`.${number}`, this.seed);
  }

  file(suffix: string): string {
    return join(this.folder, `${this.key}.${suffix}`);
  }
}

/** Several processes tidy the same folder, so a file that is already gone is no error. */
export function removeFile(path: string): void {
  attempt(() => unlinkSync(path));
}

import { rmdirSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Frame, Protocol } from '../model/frame.js';
import type { ProcessIdentity } from './process-identity.js';

export const JOURNAL_FORMAT = 1;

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
  /** In place of a command, for an HTTP server. */
  url?: string;
  mask: boolean;
  at: number;
  process: ProcessIdentity;
}

/** The child's file descriptor that the bytes belong to. */
export type StreamNumber = 0 | 1 | 2;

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

/** A record's header, little-endian: magic (2 bytes), kind (1), stream (1), payload length (4), time (8, a double). */
export const HEADER_BYTES = 16;
export const RECORD_MAGIC = 0xa7f5;

export function journalFolder(database: string): string {
  return `${database}.journal`;
}

/** The files of one connection's journal. */
export class JournalPaths {
  readonly folder: string;
  readonly key: string;

  constructor(folder: string, key: string) {
    this.folder = folder;
    this.key = key;
  }

  get head(): string {
    return this.file('head');
  }

  /** An empty file that a tap deletes when it loses something: deleting needs no free disk. */
  get intact(): string {
    return this.file('intact');
  }

  segment(number: number): string {
    return this.file(`${number}.segment`);
  }

  file(suffix: string): string {
    return join(this.folder, `${this.key}.${suffix}`);
  }
}

/** Several processes tidy the same folder, so a file that is already gone is no error. */
export function removeFile(path: string): void {
  try {
    unlinkSync(path);
  } catch {}
}

export function removeFolderIfEmpty(path: string): void {
  try {
    rmdirSync(path);
  } catch {}
}

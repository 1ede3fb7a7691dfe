import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs';
import {
  CHECKSUM_OFFSET,
  DISK_STREAM,
  EndMark,
  HEADER_BYTES,
  type JournalPaths,
  RECORD_MAGIC,
  RecordKind,
  recordChecksum,
  type StreamNumber,
} from './journal-format.js';

/** A place in a journal. */
export interface Position {
  /** The journal's format. Missing where the first release began to ingest it, which means 1. */
  format?: number;
  segment: number;
  offset: number;
}

export interface JournalRecord {
  kind: RecordKind;
  stream: StreamNumber;
  at: number;
  /** This buffer is valid only until the next read. */
  payload: Buffer;
}

export interface SegmentRead {
  records: JournalRecord[];
  /** Where the next read starts. */
  offset: number;
  size: number;
  /**
   * `end`, `sealed`: it ends with that mark, or needs none. `torn`: it ends inside a record, or lacks its mark.
   * `damaged`: what follows is no record.
   */
  stop: 'more' | 'end' | 'sealed' | 'torn' | 'damaged' | 'missing';
}

/** The most that one transaction takes in, unless a single record is larger. */
const WINDOW_BYTES = 1024 * 1024;
/** A later time in a record is damage, and may be no date at all. */
const LATEST_TIME = Date.UTC(9999, 0);

let sharedWindow: Buffer | undefined;

/** Reads on from a position, as if the segment ended at `limit` at the latest. */
export function readSegment(
  paths: JournalPaths,
  { format = 1, segment, offset }: Position,
  limit: number,
): SegmentRead {
  const path = paths.segment(segment);
  if (!existsSync(path)) return { records: [], offset, size: 0, stop: 'missing' };
  const fd = openSync(path, 'r');
  try {
    const size = Math.min(fstatSync(fd).size, Math.max(limit, offset));
    if (size < offset) return { records: [], offset, size, stop: 'damaged' };
    const seed = format === 1 ? undefined : paths.segmentSeed(segment);
    sharedWindow ??= Buffer.allocUnsafeSlow(WINDOW_BYTES);
    const read = parseRecords(fill(fd, sharedWindow, offset, size), offset, size, seed);
    if (read.records.length > 0 || read.stop !== 'more') return read;
    const large = Buffer.allocUnsafeSlow(HEADER_BYTES + sharedWindow.readUInt32LE(4));
    return parseRecords(fill(fd, large, offset, size), offset, size, seed);
  } finally {
    closeSync(fd);
  }
}

/** Where the last record of a read starts. */
export function startOfLastRecord({ records, offset }: SegmentRead, { format = 1 }: Position): number {
  return offset - (records.at(-1)?.payload.length ?? 0) - (format === 1 ? CHECKSUM_OFFSET : HEADER_BYTES);
}

function fill(fd: number, buffer: Buffer, offset: number, size: number): Buffer {
  const wanted = Math.min(buffer.length, size - offset);
  for (let filled = 0; filled < wanted; ) {
    const count = readSync(fd, buffer, filled, wanted - filled, offset + filled);
    if (count === 0) throw new Error('a journal segment shrank while it was read');
    filled += count;
  }
  return buffer.subarray(0, wanted);
}

/** `seed` is undefined for format 1, which has neither checksums nor end marks. */
function parseRecords(window: Buffer, start: number, size: number, seed: number | undefined): SegmentRead {
  const headerBytes = seed === undefined ? CHECKSUM_OFFSET : HEADER_BYTES;
  const lastStream = seed === undefined ? 2 : DISK_STREAM;
  const records: JournalRecord[] = [];
  let position = 0;
  const stop = (why: SegmentRead['stop']): SegmentRead => ({ records, offset: start + position, size, stop: why });

  while (start + position < size) {
    if (position >= window.length) return stop('more');
    if (seed !== undefined && start + position + 1 === size)
      return stop(size === 1 ? 'damaged' : stopAtMark(window.readUInt8(position)));
    if (start + position + headerBytes > size) return stop('torn');
    if (position + headerBytes > window.length) return stop('more');
    const kind = window.readUInt8(position + 2);
    const stream = window.readUInt8(position + 3);
    const at = window.readDoubleLE(position + 8);
    const known =
      kind >= RecordKind.chunk && kind <= RecordKind.loss && stream <= lastStream && at >= 0 && at < LATEST_TIME;
    if (window.readUInt16LE(position) !== RECORD_MAGIC || !known) return stop('damaged');
    const end = position + headerBytes + window.readUInt32LE(position + 4);
    if (start + end > size) return stop('torn');
    if (end > window.length) return stop('more');
    const payload = window.subarray(position + headerBytes, end);
    if (seed !== undefined) {
      const fields = window.subarray(position, position + CHECKSUM_OFFSET);
      const stored = window.readUInt32LE(position + CHECKSUM_OFFSET);
      if (stored !== recordChecksum(seed, start + position, fields, payload)) return stop('damaged');
    }
    records.push({ kind: kind as RecordKind, stream: stream as StreamNumber, at, payload });
    position = end;
  }
  return stop(seed === undefined || size === 0 ? 'end' : 'torn');
}

/** A live tap may have just begun to write its next record over the mark. */
function stopAtMark(byte: number): SegmentRead['stop'] {
  if (byte === EndMark.open) return 'end';
  if (byte === EndMark.sealed) return 'sealed';
  return byte === (RECORD_MAGIC & 0xff) ? 'torn' : 'damaged';
}

import { closeSync, existsSync, fstatSync, openSync, readdirSync, readFileSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, messageOf } from '../model/errors.js';
import { asObject, asString } from '../model/json.js';
import {
  HEADER_BYTES,
  JOURNAL_FORMAT,
  type JournalHead,
  JournalPaths,
  RECORD_MAGIC,
  RecordKind,
  removeFile,
  removeFolderIfEmpty,
  type StreamNumber,
} from './journal-format.js';
import { isDead } from './process-identity.js';

/** One connection's journal, as it stood when it was listed. */
export interface Journal {
  paths: JournalPaths;
  /** Missing while a tap is still writing it, and if it is damaged, deleted or of a newer format. */
  head: JournalHead | undefined;
  /** Why there is no head, and the run if that much could be read. */
  fault?: { run: string | undefined; reason: string };
  dead: boolean;
  segments: number[];
  /** -1 if it has none. */
  lastSegment: number;
  lastSegmentBytes: number;
}

export interface JournalRecord {
  kind: RecordKind;
  stream: StreamNumber;
  at: number;
  /** Valid only until the next read. */
  payload: Buffer;
}

export interface SegmentRead {
  records: JournalRecord[];
  /** Where the next read starts. */
  offset: number;
  size: number;
  /** `torn`: the file ends inside a record. `damaged`: what follows is no record. */
  stop: 'more' | 'end' | 'torn' | 'damaged' | 'missing';
}

/** The most that one transaction takes in, unless a single record is larger. */
const WINDOW_BYTES = 1024 * 1024;
/** A later one is damage, and may be no date at all. */
const LATEST_TIME = Date.UTC(9999, 0);
const FILE_NAME = /^([0-9a-z]+-[0-9a-z]+)\.(?:head|intact|known|(\d+)\.segment|[\d-]+\.part)$/;

let sharedWindow: Buffer | undefined;

/** The journals in a folder, oldest first, which puts an agent before its servers. */
export function listJournals(folder: string): Journal[] {
  // Agents are measured first: then the calls of every turn that is seen to end are within what is seen of the servers.
  const known = readJournals(folder, []).filter(({ head }) => head);
  measure(
    folder,
    known.filter(({ head }) => head?.protocol === 'acp'),
  );
  const added = readJournals(folder, known);
  measure(folder, [...known.filter(({ head }) => head?.protocol !== 'acp'), ...added]);
  return [...known, ...added].sort((a, b) => (a.paths.key < b.paths.key ? -1 : 1));
}

function readJournals(folder: string, except: Journal[]): Journal[] {
  const keys = segmentsByKey(folder);
  for (const { paths } of except) keys.delete(paths.key);
  return [...keys.keys()].map((key) => readJournal(new JournalPaths(folder, key)));
}

function measure(folder: string, journals: Journal[]): void {
  // Listed again after the check for life, so that all that a dead tap wrote is seen.
  const segments = segmentsByKey(folder);
  for (const journal of journals) {
    journal.segments = segments.get(journal.paths.key) ?? [];
    journal.lastSegment = journal.segments.reduce((last, segment) => Math.max(last, segment), -1);
    journal.lastSegmentBytes =
      statSync(journal.paths.segment(journal.lastSegment), { throwIfNoEntry: false })?.size ?? 0;
  }
}

export function filesOf({ folder, key }: JournalPaths): string[] {
  return namesIn(folder)
    .filter((name) => FILE_NAME.exec(name)?.[1] === key)
    .map((name) => join(folder, name));
}

/** The head goes last, so that a removal that is interrupted is taken up again. */
export function removeJournal(paths: JournalPaths): void {
  for (const file of filesOf(paths)) if (file !== paths.head) removeFile(file);
  removeFile(paths.head);
  removeFolderIfEmpty(paths.folder);
}

/** Reads on from an offset, as if the file ended at `limit` at the latest. */
export function readSegment(path: string, offset: number, limit: number): SegmentRead {
  if (!existsSync(path)) return { records: [], offset, size: 0, stop: 'missing' };
  const fd = openSync(path, 'r');
  try {
    const size = Math.min(fstatSync(fd).size, Math.max(limit, offset));
    if (size < offset) return { records: [], offset, size, stop: 'damaged' };
    sharedWindow ??= Buffer.allocUnsafeSlow(WINDOW_BYTES);
    const read = parseRecords(fill(fd, sharedWindow, offset, size), offset, size);
    if (read.records.length > 0 || read.stop !== 'more') return read;
    const large = Buffer.allocUnsafeSlow(HEADER_BYTES + sharedWindow.readUInt32LE(4));
    return parseRecords(fill(fd, large, offset, size), offset, size);
  } finally {
    closeSync(fd);
  }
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

function parseRecords(window: Buffer, start: number, size: number): SegmentRead {
  const records: JournalRecord[] = [];
  let position = 0;
  const stop = (reason: SegmentRead['stop']): SegmentRead => ({
    records,
    offset: start + position,
    size,
    stop: reason,
  });

  while (start + position < size) {
    if (start + position + HEADER_BYTES > size) return stop('torn');
    if (position + HEADER_BYTES > window.length) return stop('more');
    const kind = window.readUInt8(position + 2);
    const stream = window.readUInt8(position + 3);
    const at = window.readDoubleLE(position + 8);
    const known = kind >= RecordKind.chunk && kind <= RecordKind.loss && stream <= 2 && at >= 0 && at < LATEST_TIME;
    if (window.readUInt16LE(position) !== RECORD_MAGIC || !known) return stop('damaged');
    const end = position + HEADER_BYTES + window.readUInt32LE(position + 4);
    if (start + end > size) return stop('torn');
    if (end > window.length) return stop('more');
    const payload = window.subarray(position + HEADER_BYTES, end);
    records.push({ kind: kind as RecordKind, stream: stream as StreamNumber, at, payload });
    position = end;
  }
  return stop('end');
}

export function readJournal(paths: JournalPaths): Journal {
  const journal: Journal = { paths, head: undefined, dead: false, segments: [], lastSegment: -1, lastSegmentBytes: 0 };
  try {
    const fields = asObject(JSON.parse(readFileSync(paths.head, 'utf8')));
    if (fields.format === JOURNAL_FORMAT && isHead(fields))
      return { ...journal, head: fields, dead: isDead(fields.process) };
    const newer = typeof fields.format === 'number' && fields.format > JOURNAL_FORMAT;
    const reason = `${paths.head} ${newer ? 'was written by a newer agent-taps' : 'is damaged'}`;
    return { ...journal, fault: { run: asString(fields.run), reason } };
  } catch (error) {
    return {
      ...journal,
      fault: { run: undefined, reason: `${paths.head} cannot be read (${codeOf(error) || messageOf(error)})` },
    };
  }
}

function isHead(fields: object): fields is JournalHead {
  const { run, protocol, name, at, command, process: owner } = asObject(fields);
  const strings = [run, name].every((value) => typeof value === 'string');
  const numbers = [at, asObject(owner).pid].every((value) => typeof value === 'number');
  return (
    strings && numbers && (command === null || Array.isArray(command)) && (protocol === 'acp' || protocol === 'mcp')
  );
}

function segmentsByKey(folder: string): Map<string, number[]> {
  const byKey = new Map<string, number[]>();
  for (const name of namesIn(folder)) {
    const [, key, segment] = FILE_NAME.exec(name) ?? [];
    if (key === undefined) continue;
    const segments = byKey.get(key) ?? [];
    if (segment !== undefined) segments.push(Number(segment));
    byKey.set(key, segments);
  }
  return byKey;
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return [];
    throw error;
  }
}

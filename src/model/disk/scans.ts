import type { Observation } from '../../protocol/frame.js';
import { attempt } from '../../text/errors.js';
import { asArray, asObject, asString, type JsonObject } from '../../text/json.js';
import { append, countWhile, getOrAdd } from '../../text/lists.js';
import {
  CHANGE_KINDS,
  type FileRecord,
  type NamedFile,
  type ScanRecord,
  type SessionRecord,
  type UnwatchedPath,
} from './records.js';

export interface Scan extends Omit<ScanRecord, 'records'> {
  /** When the scan's last line was recorded. */
  endedAt: number;
  /** The scan that it is compared with, unless the recording lacks that. */
  base: Scan | undefined;
  records: FileRecord[];
  unwatched: UnwatchedPath[];
  gone: UnwatchedPath[];
  named: NamedFile[];
}

/** All that the disk witness of one connection has written. */
export interface DiskLog {
  paced: boolean;
  failure: string | undefined;
  sessions: Map<string, SessionRecord[]>;
  /** The scans of each folder, in order. */
  scans: Map<string, Scan[]>;
}

/** Folds the witness's lines, by connection. An import may hold any line, and one that is not ours is left out. */
export function foldDisk(observations: Iterable<Observation>): Map<string, DiskLog> {
  const logs = new Map<string, DiskLog>();
  const waiting = new Map<string, FileRecord[]>();
  for (const { connection, at, from, line } of observations) {
    if (from !== 'disk') continue;
    const log = getOrAdd(logs, connection, () => ({
      paced: false,
      failure: undefined,
      sessions: new Map(),
      scans: new Map(),
    }));
    const record = asObject(attempt(() => JSON.parse(line)));
    if (record.type === 'start') log.paced = record.paced === true;
    else if (record.type === 'failure') log.failure = String(record.reason);
    else if (isSession(record)) append(log.sessions, record.id, record);
    else if (isFile(record)) append(waiting, connection, record);
    else if (isScan(record)) {
      const earlier = log.scans.get(record.folder) ?? [];
      append(log.scans, record.folder, scanOf(record, waiting.get(connection) ?? [], earlier, at));
      waiting.delete(connection);
    }
  }
  return logs;
}

function scanOf(record: ScanRecord, files: FileRecord[], earlier: Scan[], endedAt: number): Scan {
  const before = earlier.at(-1);
  const base = earlier[countWhile(earlier, ({ after }) => after < (record.since ?? 0))];
  const hasPath = (item: unknown): boolean => typeof asObject(item).path === 'string';
  const refusal = record.refusal ?? (files.length === record.records ? undefined : 'some lines of its scan were lost');
  const unwatched = record.unwatched ? (asArray(record.unwatched).filter(hasPath) as UnwatchedPath[]) : undefined;
  const paths = new Set(unwatched?.map(({ path }) => path));
  const gone = record.gone ?? (unwatched && before?.unwatched.filter(({ path }) => !paths.has(path)));
  return {
    ...record,
    refusal: refusal === undefined ? undefined : String(refusal),
    realFolder: asString(record.realFolder),
    endedAt,
    base: base?.after === record.since ? base : undefined,
    records: refusal === undefined ? files : [],
    unwatched: unwatched ?? before?.unwatched ?? [],
    gone: asArray(gone).filter(hasPath) as UnwatchedPath[],
    named: asArray(record.named).filter(hasPath) as NamedFile[],
  };
}

/** The lines that `foldDisk` would make this scan from. */
export function recordsOfScan({ endedAt: _endedAt, base: _base, records, ...scan }: Scan): (FileRecord | ScanRecord)[] {
  return [...records, { ...scan, records: records.length }];
}

function isSession(record: JsonObject): record is JsonObject & SessionRecord {
  const { type, id, folders } = record;
  return type === 'session' && typeof id === 'string' && Array.isArray(folders) && folders.every(asString);
}

function isScan(record: JsonObject): record is JsonObject & ScanRecord {
  const { type, folder, after, since } = record;
  return type === 'scan' && typeof folder === 'string' && typeof after === 'number' && typeof (since ?? 0) === 'number';
}

function isFile(record: JsonObject): record is JsonObject & FileRecord {
  const { type, path, change, by, hunks = [] } = record;
  const isPart = (part: unknown): boolean =>
    Object.values(asObject(part)).some((text) => typeof text === 'string') &&
    Object.values(asObject(part)).length === 1;
  const isHunk = (hunk: unknown): boolean => {
    const { skip, parts } = asObject(hunk);
    return typeof skip === 'number' && Array.isArray(parts) && parts.every(isPart);
  };
  const isChange = change === 'unknown' || CHANGE_KINDS.some((kind) => kind === change);
  return (
    type === 'file' &&
    typeof path === 'string' &&
    typeof by === 'number' &&
    isChange &&
    Array.isArray(hunks) &&
    hunks.every(isHunk)
  );
}

import { closeSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { realPath, sizeOf } from '../os/paths.js';
import { sleepSync } from '../os/sleep.js';
import { TapsError } from '../text/errors.js';
import { excerpt } from '../text/text.js';
import { identityOf } from './database.js';
import { deleteDerivedRows } from './derived/own-tables.js';
import { spareBytes } from './disk.js';
import { journalFolder } from './journal-format.js';
import { listJournals } from './journal-reader.js';
import { type ActiveRunRow, selectRunOfJournal, selectRunsWithActivity } from './queries.js';
import { isReadOnly } from './read-only-copy.js';
import { read } from './reader.js';
import { after, type Database, explainFailure, isBusy, retryWhileBusy } from './sqlite.js';
import { zeroUnusedBytes } from './unused-bytes.js';

/** Chooses runs by name, or else by age, size or both. With no criterion, nothing is chosen. */
export interface PruneCriteria {
  runs?: string[];
  /** Runs whose last activity was before this time. */
  before?: number;
  /** The runs that have been idle longest, until the rest fit. */
  maxBytes?: number;
}

export interface StoredRun extends Omit<ActiveRunRow, 'id'> {
  frames: number;
  /** About how much of the database the run takes. */
  bytes: number;
}

export interface Pruned {
  runs: StoredRun[];
  bytesBefore: number;
  bytesAfter: number;
  /** How much of that is free for new recordings. */
  bytesFree: number;
  /** What was asked for and could not be done. */
  warnings: string[];
}

const LOCK_TIMEOUT_MS = 10_000;
const CHECKPOINT_TIMEOUT_MS = 60_000;
/** Readers hold on to the old pages, and one may stay for long. */
const READER_TIMEOUT_MS = 2000;
/** A frame's other columns, and its entry in the index. */
const FRAME_OVERHEAD_BYTES = 45;
const CONNECTION_BYTES = 300;
/** Rewriting the whole file is worth its cost once this share of it is free. */
const FREE_SHARE = 0.25;

/** Deletes runs once `agrees` has allowed it, and wipes their text. No lock is held while it is asked. */
export async function pruneRuns(
  path: string,
  criteria: PruneCriteria,
  agrees: (chosen: StoredRun[], leavesNone: boolean) => Promise<boolean>,
): Promise<Pruned> {
  let chosen = runsToPrune(path, criteria);
  if (isReadOnly(realPath(path))) throw new TapsError('UNREADABLE', `${path} is read-only.`);
  const { maxBytes } = criteria;
  const bytesBefore = bytesOnDisk(realPath(path));
  const runs: StoredRun[] = [];
  const warnings = new Set<string>();
  let bytesFree = 0;

  const leavesNone = (): boolean => read(path, ({ db }) => countIdleRuns(db)) <= chosen.length;
  while (chosen.length === 0 || (await agrees(chosen, leavesNone()))) {
    const tooLarge = withFile(path, (db, file) => {
      const deleted = deleteRuns(db, chosen);
      for (const run of deleted) runs.push(run);
      if (deleted.length < chosen.length) warnings.add('a run was kept because it came into use meanwhile');
      const obstacle = deleted.length > 0 || freeBytes(db) > 0 ? tidy(db, file, maxBytes) : undefined;
      bytesFree = freeBytes(db);
      if (obstacle) warnings.add(`the space was not given back yet: ${obstacle}`);
      return maxBytes !== undefined && usedBytes(db) > maxBytes;
    });
    if (!tooLarge) break;
    // The sizes of runs are estimates, so one round may not be enough.
    chosen = runsToPrune(path, { maxBytes });
    if (chosen.length > 0) continue;
    warnings.add('the database is still over the size limit, and has no run left that may be deleted');
    break;
  }
  return { runs, bytesBefore, bytesAfter: bytesOnDisk(realPath(path)), bytesFree, warnings: [...warnings] };
}

/** The runs to delete, the longest idle first. A run that is in use is never among them. */
export function runsToPrune(path: string, criteria: PruneCriteria): StoredRun[] {
  return read(path, (reader) => {
    reader.refresh();
    return planPrune(reader.db, criteria);
  });
}

function planPrune(db: Database, { runs: names, before, maxBytes }: PruneCriteria): StoredRun[] {
  const inUse = runsInUse(db);
  const rows = selectRunsWithActivity(db);
  for (const name of names ?? []) {
    const why = inUse.get(name);
    if (why) throw new TapsError('USAGE', `Run ${excerpt(name)} cannot be deleted: ${why}. Nothing was deleted.`);
    if (!rows.some((row) => row.name === name))
      throw new TapsError('NO_RUN', `${db.name} has no run ${excerpt(name)}. Nothing was deleted.`);
  }
  const isChosen = ({ name, lastActiveAt }: Omit<ActiveRunRow, 'id'>): boolean =>
    names ? names.includes(name) : before !== undefined && lastActiveAt < before;
  if (maxBytes === undefined)
    return rows.filter((row) => isChosen(row) && !inUse.has(row.name)).map((row) => measure(db, row));

  // The sizes of all runs are scaled to the pages in use, which also hold indexes and gaps.
  const measured = rows.map((row) => measure(db, row));
  let remaining = usedBytes(db);
  const scale = remaining / measured.reduce((sum, { bytes }) => sum + bytes, 0);
  return measured.filter((run) => {
    if (inUse.has(run.name) || (!isChosen(run) && remaining <= maxBytes)) return false;
    remaining -= run.bytes * scale;
    return true;
  });
}

/** How many runs may be deleted at all. */
function countIdleRuns(db: Database): number {
  const inUse = runsInUse(db);
  return selectRunsWithActivity(db).filter(({ name }) => !inUse.has(name)).length;
}

/** Deletes all in one transaction, save any that has been used since it was chosen. Returns those deleted. */
function deleteRuns(db: Database, runs: StoredRun[]): StoredRun[] {
  const deleteAll = db.transaction(() => {
    const inUse = runsInUse(db);
    const rows = new Map(selectRunsWithActivity(db).map((row) => [row.name, row]));
    return runs.filter(({ name, lastActiveAt }) => {
      const row = rows.get(name);
      if (row?.lastActiveAt !== lastActiveAt || inUse.has(name)) return false;
      deleteDerivedRows(db, row.id);
      // The checksums go first, or a trigger would clear one for each deleted row.
      db.prepare('DELETE FROM checksums WHERE run_id = ?').run(row.id);
      db.prepare('DELETE FROM frames WHERE run_id = ?').run(row.id);
      db.prepare('DELETE FROM observations WHERE run_id = ?').run(row.id);
      db.prepare('DELETE FROM connections WHERE run_id = ?').run(row.id);
      db.prepare('DELETE FROM runs WHERE id = ?').run(row.id);
      return true;
    });
  });
  return runs.length === 0 ? [] : retryWhileBusy(() => deleteAll.immediate(), after(LOCK_TIMEOUT_MS));
}

/** The file is closed last, since closing it drops SQLite's locks. */
function withFile<Result>(path: string, action: (db: Database, file: number) => Result): Result {
  const file = openSync(path, 'r+');
  try {
    return read(path, ({ db }) => action(db, file));
  } finally {
    closeSync(file);
  }
}

/** Wipes what was deleted, and shrinks the file if much of it is free or it is over its limit. Returns any obstacle. */
function tidy(db: Database, file: number, maxBytes = Number.POSITIVE_INFINITY): string | undefined {
  const fileBytes = usedBytes(db) + freeBytes(db);
  const shrinks = freeBytes(db) >= FREE_SHARE * fileBytes || fileBytes > maxBytes;
  if (!shrinks && wipeInPlace(db, file)) return undefined;
  const obstacle = compact(db);
  if (shrinks && freeBytes(db) > 0) wipeInPlace(db, file);
  return obstacle;
}

/** Clears the unused bytes of the file. Returns false if other processes keep a part of the database in its log. */
function wipeInPlace(db: Database, file: number): boolean {
  const wipe = db.transaction(() => {
    if (sizeOf(`${db.name}-wal`) > 0 || identityOf(db.name) !== identityOf(file)) return false;
    zeroUnusedBytes(db, file);
    // Any write makes other connections forget the pages that they hold, which they might else write back.
    db.pragma(`user_version = ${pragmaNumber(db, 'user_version')}`);
    return true;
  });
  for (const timeIsUp = after(LOCK_TIMEOUT_MS); !timeIsUp() && emptyLog(db); ) {
    try {
      if (wipe.immediate()) return true;
    } catch (error) {
      if (!isBusy(error)) throw error;
    }
  }
  return false;
}

/**
 * Rewrites the database without its free pages, which also wipes what was deleted. Taps write to their journals
 * meanwhile. Returns why the space could not be given back, if so.
 */
function compact(db: Database): string | undefined {
  // The rest is copied twice: to a temporary file, and from there to the log.
  if (spareBytes(dirname(db.name), 0.1) < 2 * usedBytes(db))
    return 'the disk has too little room to rewrite the database; new recordings will use the freed pages';
  try {
    retryWhileBusy(() => db.exec('VACUUM'), after(LOCK_TIMEOUT_MS));
  } catch (error) {
    if (isBusy(error)) return 'another process keeps the database locked; run taps prune again';
    throw explainFailure(error, db.name);
  }
  return emptyLog(db) ? undefined : 'another process is reading the database; the file will shrink once it has left';
}

/** The new pages reach the file only by a checkpoint. A live tap may be in the middle of its own, which is worth the wait. */
function emptyLog(db: Database): boolean {
  const timeIsUp = after(CHECKPOINT_TIMEOUT_MS);
  for (let readerStays = after(READER_TIMEOUT_MS); !readerStays() && !timeIsUp(); ) {
    const [{ busy, log }] = db.pragma('wal_checkpoint(TRUNCATE)') as [{ busy: number; log: number }];
    if (busy === 0) return true;
    if (log === -1) readerStays = after(READER_TIMEOUT_MS);
    sleepSync(20);
  }
  return false;
}

/** What the database takes once it is compacted, at most. */
function usedBytes(db: Database): number {
  return (pragmaNumber(db, 'page_count') - pragmaNumber(db, 'freelist_count')) * pragmaNumber(db, 'page_size');
}

function freeBytes(db: Database): number {
  return pragmaNumber(db, 'freelist_count') * pragmaNumber(db, 'page_size');
}

function bytesOnDisk(path: string): number {
  return sizeOf(path) + sizeOf(`${path}-wal`);
}

/** Why each run may not be deleted. A journal that outlived its rows would come back as a part of a run. */
function runsInUse(db: Database): Map<string, string> {
  const reasons = new Map<string, string>();
  for (const { paths, head, fault } of listJournals(journalFolder(db.name))) {
    for (const name of [head?.run, fault?.run, selectRunOfJournal(db, paths.key)])
      if (typeof name === 'string') reasons.set(name, 'a journal of it is waiting to be ingested');
  }
  const live = db.prepare('SELECT runs.name FROM connections JOIN runs ON runs.id = run_id WHERE ended_at IS NULL');
  for (const name of live.pluck().all()) reasons.set(String(name), 'it is live');
  return reasons;
}

function measure(db: Database, { id, ...run }: ActiveRunRow): StoredRun {
  const sizes = ['line', 'sent', 'http', 'note'].map((column) => `total(octet_length(${column}))`).join(' + ');
  const { frames, bytes } = db
    .prepare(
      `SELECT count(*) AS frames, ${sizes} + count(*) * ${FRAME_OVERHEAD_BYTES}
         + (SELECT total(octet_length(line)) FROM observations WHERE run_id = @id)
         + (SELECT count(*) FROM connections WHERE run_id = @id) * ${CONNECTION_BYTES} AS bytes
       FROM frames WHERE run_id = @id`,
    )
    .get({ id }) as Pick<StoredRun, 'frames' | 'bytes'>;
  return { ...run, frames, bytes };
}

function pragmaNumber(db: Database, name: string): number {
  return db.pragma(name, { simple: true }) as number;
}

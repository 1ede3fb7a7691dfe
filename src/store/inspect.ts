// What `taps doctor` asks of a database. Nothing here creates, migrates or ingests.
import { existsSync } from 'node:fs';
import { lockHolders } from '../os/proc.js';
import type { Protocol } from '../protocol/frame.js';
import { TapsError } from '../text/errors.js';
import { readVersion } from './database.js';
import { copyRecording, isReadOnly } from './read-only-copy.js';
import { after, connect, type Database, findDamage, isBusy, retryWhileBusy } from './sqlite.js';

/** An agent or server that a tap has recorded. */
export interface Recorded {
  protocol: Protocol;
  name: string;
  /** When its newest connection started. */
  at: number;
  /** This is set if the newest connection exited with an error and had written nothing to stdout. */
  failure?: { exitCode: number; run: string; db: string };
  /** Why the last request failed, if the newest connection has a URL and no message came from there. */
  unreached?: string;
}

interface Contents {
  runs: number;
  recorded: Recorded[];
}

const LOCK_TIMEOUT_MS = 2000;
/** The byte of a database's `-shm` file that SQLite locks in order to write. */
const WRITE_BYTE = 120;

/** Beside `max`, SQLite takes the other columns from the row that has it. */
const SELECT_NEWEST = `
  SELECT protocol, own.name, max(own.started_at) AS at, exit_code AS exitCode, own.id, url, runs.name AS run
  FROM connections own JOIN runs ON runs.id = run_id WHERE journal IS NOT NULL GROUP BY protocol, own.name`;

const FRAMES_OF_PEER = `
  connections own CROSS JOIN frames ON frames.run_id = own.run_id AND at >= own.started_at
  WHERE own.id = ? AND connection_id = own.id AND sender IN ('agent', 'server')`;
const SELECT_ANSWER = `SELECT 1 FROM ${FRAMES_OF_PEER} AND http ->> 'event' IS NULL LIMIT 1`;
const SELECT_HTTP_FAILURE = `
  SELECT CAST(line AS TEXT) FROM ${FRAMES_OF_PEER} AND http ->> 'event' = 'failure' ORDER BY at DESC LIMIT 1`;

type Newest = Recorded & { exitCode: number | null; id: number; url: string | null; run: string };

/** A writer that keeps the database locked for two seconds. Only Linux says which process it is. */
export function findWriteLock(database: string): { pid: number | undefined } | undefined {
  const index = `${database}-shm`;
  if (!existsSync(index)) return undefined;
  // Trying for the lock rebuilds an index that nobody has open, so it is spared where the system knows of no writer.
  if (lockHolders(index, WRITE_BYTE)?.length === 0 || canLock(database)) return undefined;
  return { pid: lockHolders(index, WRITE_BYTE)?.find((pid) => pid > 0) };
}

function canLock(database: string): boolean {
  const open: Database[] = [];
  try {
    // The last writable connection to close would fold the log into the database, so a reader stays longer.
    const [reader, writer] = [connect(database, true), connect(database)];
    open.push(writer, reader);
    retryWhileBusy(
      () => reader.pragma('user_version') && writer.exec('BEGIN IMMEDIATE; ROLLBACK'),
      after(LOCK_TIMEOUT_MS),
    );
    return true;
  } catch (error) {
    // Any other fault is for the other checks to name.
    return !isBusy(error);
  } finally {
    for (const db of open) db.close();
  }
}

/**
 * Reads a database and changes nothing. `path` is its name in messages.
 *
 * A read-only connection leaves side files behind, and the last writable one folds an existing log into the database.
 * So a database with no log is opened writable, one that taps hold open read-only, and any other as a copy.
 */
export function inspectDatabase(real: string, path: string, isInUse: boolean): Contents {
  const hasLog = existsSync(`${real}-wal`) || existsSync(`${real}-journal`);
  const copy = isReadOnly(real) || (hasLog && !isInUse) ? copyRecording(real) : undefined;
  let db: Database | undefined;
  try {
    const open = connect(copy?.path ?? real, hasLog && !copy);
    db = open;
    return retryWhileBusy(() => contentsOf(open, path), after(LOCK_TIMEOUT_MS));
  } finally {
    db?.close();
    copy?.remove();
  }
}

function contentsOf(db: Database, path: string): Contents {
  if (readVersion(db, path) === 0) return { runs: 0, recorded: [] };
  const damage = findDamage(db, 'quick_check');
  if (damage) throw new TapsError('UNREADABLE', `${path} is damaged: ${damage.replaceAll('\n', ' ')}`);
  const newest = db.prepare(SELECT_NEWEST).all() as Newest[];
  const [answered, httpFailure] = [db.prepare(SELECT_ANSWER), db.prepare<number, string>(SELECT_HTTP_FAILURE).pluck()];
  return {
    runs: db.prepare('SELECT count(*) FROM runs').pluck().get() as number,
    recorded: newest.map(({ exitCode, id, url, run, ...recorded }) => {
      if ((!exitCode && !url) || answered.get(id)) return recorded;
      const failure = exitCode ? { exitCode, run, db: path } : undefined;
      return { ...recorded, failure, unreached: httpFailure.get(id) };
    }),
  };
}

/** Throws if the addon does not load. */
export function sqliteVersion(): string {
  const db = connect(':memory:');
  const version = db.prepare('SELECT sqlite_version()').pluck().get() as string;
  db.close();
  return version;
}

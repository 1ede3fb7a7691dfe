// The SQL by which an import finds what a database already has, and adds to it.

import { realPath } from '../os/paths.js';
import type { Sender } from '../protocol/frame.js';
import { TapsError } from '../text/errors.js';
import { openDatabase } from './database.js';
import { ingest } from './ingest.js';
import { isReadOnly } from './read-only-copy.js';
import { keepDamage, withChecksums } from './row-checksums.js';
import type { NewConnection } from './rows.js';
import { after, type Database, explainFailure, retryWhileBusy } from './sqlite.js';
import type { StagedFrame } from './staged-frames.js';

export interface StoredConnection {
  id: number;
  runId: number;
  protocol: string;
  /** The name is null if it was guessed. */
  name: string | null;
  timed: number;
  startedAt: number;
  loss: string | null;
  imported: number;
  frames: number;
  cutFrames: number;
  firstAt: number | null;
  lastAt: number | null;
}

type FrameRow = [at: number, from: Sender, line: string | Buffer, cut: number, unterminated: number, masked: number];

const LOCK_TIMEOUT_MS = 5000;
const FRAMES_OF_CONNECTION = 'frames WHERE run_id = @runId AND at BETWEEN @firstAt AND @lastAt AND connection_id = @id';

/** Creates the database if there is none, and commits only if `write` returns. */
export function inImportTransaction<Result>(path: string, write: (db: Database) => Result): Result {
  try {
    const real = realPath(path);
    if (isReadOnly(real)) throw new TapsError('UNREADABLE', `${path} is read-only.`);
    const database = openDatabase(real, after(LOCK_TIMEOUT_MS));
    try {
      // A run that is only in a journal so far already has its name, and may be the very run that is imported.
      ingest(database, { timeoutMs: LOCK_TIMEOUT_MS });
      retryWhileBusy(() => database.db.exec('BEGIN IMMEDIATE'), after(LOCK_TIMEOUT_MS));
      const result = withChecksums(database.db, () => write(database.db));
      database.db.exec('COMMIT');
      return result;
    } finally {
      database.db.close();
    }
  } catch (error) {
    throw explainFailure(error, path);
  }
}

/** The names of the runs that have this name, or a connection with one of these fingerprints. */
export function selectRunsLike(db: Database, name: string, fingerprints: string[]): string[] {
  const sql = `SELECT name FROM runs WHERE name = ?
    OR id IN (SELECT run_id FROM connections WHERE source IN (SELECT value FROM json_each(?))) ORDER BY id`;
  return db.prepare(sql).pluck().all(name, JSON.stringify(fingerprints)) as string[];
}

export function selectStoredConnections(db: Database, run: string): StoredConnection[] {
  const sql = `WITH run AS (SELECT id FROM runs WHERE name = ?)
    SELECT id, run_id AS runId, protocol, iif(name_guessed, NULL, name) AS name, timed, started_at AS startedAt, loss,
      journal IS NULL AS imported, coalesce(count, 0) AS frames, coalesce(cuts, 0) AS cutFrames, firstAt, lastAt
    FROM connections LEFT JOIN (
      SELECT connection_id, count(*) AS count, sum(cut) AS cuts, min(at) AS firstAt, max(at) AS lastAt
      FROM frames WHERE run_id IN run GROUP BY connection_id
    ) ON connection_id = id WHERE run_id IN run ORDER BY id`;
  return db.prepare(sql).all(run) as StoredConnection[];
}

export function* selectComparedFrames(db: Database, connection: StoredConnection): Generator<StagedFrame> {
  const sql = `SELECT at, sender, line, cut, unterminated, masked FROM ${FRAMES_OF_CONNECTION} ORDER BY at, id`;
  const rows = db.prepare(sql).raw().iterate(connection) as Iterable<FrameRow>;
  for (const [at, from, line, cut, unterminated, masked] of rows)
    yield { at, from, line: line.toString(), cut: cut === 1, unterminated: unterminated === 1, masked: masked === 1 };
}

/** Why a run is incomplete, each reason once. */
export function selectLosses(db: Database, run: string): string[] {
  const sql = `SELECT DISTINCT loss FROM connections
    WHERE run_id = (SELECT id FROM runs WHERE name = ?) AND loss NOT NULL ORDER BY id`;
  return db.prepare(sql).pluck().all(run) as string[];
}

/** Empties a connection so that it can be written anew, since its last frame may have been cut. Returns its id. */
export function resetConnection(db: Database, stored: StoredConnection, fresh: NewConnection): number {
  const { name, nameGuessed, command, mask, startedAt } = fresh;
  for (const table of ['frames', 'observations'] as const)
    keepDamage(db, { table, run: stored.runId, first: 0, last: Number.MAX_SAFE_INTEGER });
  db.prepare(`DELETE FROM ${FRAMES_OF_CONNECTION}`).run(stored);
  db.prepare('DELETE FROM observations WHERE run_id = @runId AND connection_id = @id').run(stored);
  db.prepare(
    'UPDATE connections SET name = ?, name_guessed = ?, command = ?, mask = ?, started_at = ?, loss = NULL WHERE id = ?',
  ).run(name, Number(nameGuessed), command && JSON.stringify(command), Number(mask), startedAt, stored.id);
  db.prepare('UPDATE runs SET started_at = min(started_at, ?) WHERE id = ?').run(startedAt, stored.runId);
  return stored.id;
}

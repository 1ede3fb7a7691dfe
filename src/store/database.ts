import { chmodSync, closeSync, existsSync, fstatSync, openSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { makeFolder } from '../os/paths.js';
import { attempt, codeOf, TapsError } from '../text/errors.js';
import { removeFile } from './journal-format.js';
import { APPLICATION_ID } from './location.js';
import { MIGRATIONS, SCHEMA_VERSION } from './schema.js';
import { connect, type Database, retryWhileBusy } from './sqlite.js';

export interface OpenDatabase {
  db: Database;
  path: string;
  /** Writes to a deleted database succeed, so a journal may be deleted only while this holds. */
  isStillAtPath(): boolean;
}

/** Opens a database of ours, creating or migrating it as needed. Any other file is refused and left as it is. */
export function openDatabase(path: string, giveUp: () => boolean): OpenDatabase {
  return retryWhileBusy(() => {
    createIfMissing(path);
    const identity = identityOf(path);
    // Closing a writable connection would fold a stranger's log into their file.
    if (existsSync(`${path}-wal`)) probeReadOnly(path);
    const db = connect(path);
    try {
      if (readVersion(db, path) < SCHEMA_VERSION) migrate(db, path);
      db.pragma('journal_mode = WAL');
      db.pragma('synchronous = NORMAL');
      db.pragma('foreign_keys = OFF');
      // Text that is masked later, replaced or pruned must not stay behind in the file.
      db.pragma('secure_delete = ON');
      db.pragma('cache_size = -2048');
      db.pragma(`journal_size_limit = ${8 * 1024 * 1024}`);
    } catch (error) {
      db.close();
      throw error;
    }
    return { db, path, isStillAtPath: () => identityOf(path) === identity };
  }, giveUp);
}

/** SQLite gives its side files the mode of the database. An existing file is never opened here: closing it would drop SQLite's locks. */
function createIfMissing(path: string): void {
  if (existsSync(path)) return;
  makeFolder(dirname(path));
  try {
    closeSync(openSync(path, 'wx', 0o600));
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}

function probeReadOnly(path: string): void {
  if (statSync(path).size === 0) return;
  const db = connect(path, true);
  try {
    readVersion(db, path);
  } catch (error) {
    // A creator that was killed leaves a rollback, which only a writable connection can do.
    if (!codeOf(error).startsWith('SQLITE_READONLY')) throw error;
  } finally {
    db.close();
  }
}

/** The format version of a database, or 0 if it has nothing in it. */
export function readVersion(db: Database, path: string): number {
  const { application, version, objects } = db
    .prepare(
      `SELECT application_id AS application, user_version AS version, (SELECT count(*) FROM sqlite_master) AS objects
       FROM pragma_application_id, pragma_user_version`,
    )
    .get() as { application: number; version: number; objects: number };
  if (application === 0 && version === 0 && objects === 0) return 0;
  if (application !== APPLICATION_ID)
    throw new TapsError('NOT_A_RECORDING', `${path} is not an agent-taps database: it belongs to another program`);
  if (version > SCHEMA_VERSION) {
    const versions = `its schema is version ${version}, and this one reads up to ${SCHEMA_VERSION}`;
    throw new TapsError(
      'NEWER_FORMAT',
      `${path} was written by a newer agent-taps: ${versions}. Upgrade agent-taps to read it.`,
    );
  }
  return version;
}

function migrate(db: Database, path: string): void {
  // This setting acts only on a new file. With pages of twice SQLite's usual size, a burst is stored a tenth faster.
  db.pragma('page_size = 8192');
  db.transaction(() => {
    const version = readVersion(db, path);
    if (version === 0 && statSync(path).size === 0) {
      // These two files are left by a deleted database that a tap still has open. Under this lock nobody can be using
      // them for ours.
      removeFile(`${path}-wal`);
      removeFile(`${path}-shm`);
      // The user may have made the empty file with `touch`, and it may belong to someone else.
      attempt(() => chmodSync(path, 0o600));
    }
    for (const migration of MIGRATIONS.slice(version)) db.exec(migration);
    db.pragma(`application_id = ${APPLICATION_ID}`);
    db.pragma(`user_version = ${SCHEMA_VERSION}`);
  }).immediate();
}

/** A text that identifies a file. It differs once the file has been deleted or replaced. */
export function identityOf(file: string | number): string | undefined {
  const stats =
    typeof file === 'number'
      ? fstatSync(file, { bigint: true })
      : statSync(file, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.dev}:${stats.ino}`;
}

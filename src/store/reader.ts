import { statSync } from 'node:fs';
import { realPath } from '../os/paths.js';
import { CannotTellError, codeOf, TapsError } from '../text/errors.js';
import { identityOf, type OpenDatabase, openDatabase } from './database.js';
import { type Backlog, type IngestOptions, ingest } from './ingest.js';
import { journalFolder } from './journal-format.js';
import { listJournals } from './journal-reader.js';
import { copyRecording, isReadOnly } from './read-only-copy.js';
import { after, type Database, endSnapshot, explainFailure, isBusy } from './sqlite.js';
import type { TemporaryDatabase } from './temporary-database.js';

/** How long a reader waits for a locked database. */
const LOCK_TIMEOUT_MS = 2000;

/** A database opened for reading: first brought up to date with its journals, then held at one instant. */
export class Reader {
  readonly path: string;
  /** What the last `refresh` could not ingest. */
  backlogs: Backlog[] = [];
  readonly #database: OpenDatabase;
  readonly #copy: TemporaryDatabase | undefined;

  constructor(path: string) {
    this.path = path;
    const real = realPath(path);
    try {
      requireRecording(real, path);
      this.#copy = isReadOnly(real) ? copyRecording(real) : undefined;
      this.#database = openDatabase(this.#copy?.path ?? real, after(LOCK_TIMEOUT_MS));
    } catch (error) {
      this.#copy?.remove();
      throw this.explain(error);
    }
  }

  get db(): Database {
    return this.#database.db;
  }

  refresh(wants?: IngestOptions['wants'], { isPolling = false } = {}): void {
    endSnapshot(this.db);
    this.backlogs = ingest(this.#database, { timeoutMs: LOCK_TIMEOUT_MS, wants, isPolling });
    this.db.exec('BEGIN');
  }

  /** Names the user's file in an error, never our copy of it. */
  explain(error: unknown): unknown {
    if (isBusy(error)) return new CannotTellError(`Cannot tell: ${this.path} is locked by another process`);
    if (error instanceof TapsError && this.#copy) error.message = error.message.replaceAll(this.#copy.path, this.path);
    return explainFailure(error, this.path);
  }

  close(): void {
    this.db.close();
    this.#copy?.remove();
  }
}

/** Reads from a database and closes it again, so that no caller holds a lock or a file. */
export function read<Result>(path: string, action: (reader: Reader) => Result): Result {
  const [result] = [...readEach(path, (reader) => [action(reader)])];
  return result as Result;
}

/** Like `read`, for a result that is too large to hold. The database stays open until the iteration ends. */
export function* readEach<Item>(path: string, action: (reader: Reader) => Iterable<Item>): Generator<Item> {
  const reader = new Reader(path);
  try {
    yield* action(reader);
  } catch (error) {
    throw reader.explain(error);
  } finally {
    reader.close();
  }
}

/** A reader creates a database only for a journal that waits for one. */
function requireRecording(real: string, path: string): void {
  // The journal first: a tap removes it only after the database has been written.
  if (listJournals(journalFolder(real)).some((journal) => journal.head || journal.lastSegmentBytes > 0)) return;
  const stats = statSync(real, { throwIfNoEntry: false });
  if (!stats) throw new TapsError('NO_DATABASE', `There is no database at ${path}: no tap has recorded there.`);
  if (!stats.isFile())
    throw new TapsError('NOT_A_RECORDING', `${path} is not an agent-taps database: it is not a file`);
  if (stats.size === 0) throw new TapsError('NO_DATABASE', `${path} is empty: no tap has recorded there.`);
}

/** A database that may not exist yet, and may be deleted or replaced. No transaction outlasts a call, so it holds no lock. */
export class WatchedDatabase {
  readonly path: string;
  /** The reader is undefined while there is no database, and is a new one after the file was replaced. */
  reader: Reader | undefined;
  #identity: string | undefined;

  constructor(path: string) {
    this.path = path;
  }

  /** Ingests what the taps have recorded, and returns a text that differs whenever the content may. */
  refresh(options?: Pick<IngestOptions, 'isPolling'>): string {
    if (this.reader && this.#identity !== identityOf(this.path)) this.close();
    try {
      this.reader ??= new Reader(this.path);
    } catch (error) {
      if (codeOf(error) === 'NO_DATABASE') return '';
      throw error;
    }
    this.#identity ??= identityOf(this.path);
    const { reader } = this;
    try {
      reader.refresh(undefined, options);
      const changes = reader.db.prepare('SELECT data_version, total_changes() FROM pragma_data_version').raw().get();
      return JSON.stringify([this.#identity, changes, reader.backlogs]);
    } catch (error) {
      throw reader.explain(error);
    } finally {
      endSnapshot(reader.db);
    }
  }

  close(): void {
    this.reader?.close();
    this.reader = undefined;
    this.#identity = undefined;
  }
}

import { open } from 'node:fs/promises';
import { codeOf, messageOf, TapsError } from '../model/errors.js';
import { FLAG, NAME, validateOptions } from '../query/options.js';
import { openDatabase } from '../store/database.js';
import { ingest } from '../store/ingest.js';
import { locateDatabase, realPath } from '../store/location.js';
import { isReadOnly } from '../store/read-only-copy.js';
import { after, type Database, explainFailure, retryWhileBusy } from '../store/sqlite.js';
import type { ImportedRun } from './imported-run.js';
import { Importer } from './importer.js';
import { readInterchange } from './read-interchange.js';

export interface ImportOptions {
  /** `TAPS_DB` or the default database, unless given. */
  db?: string;
  /** Adds everything to this run. Otherwise each run of the file becomes a new one. */
  run?: string;
  /** False stores credentials as they are. */
  mask?: boolean;
}

const PATIENCE_MS = 5000;

/** Reads an interchange file, or a stream of one, into a database: all of it, or nothing. */
export async function importRuns(
  input: string | AsyncIterable<Buffer | string>,
  options: ImportOptions = {},
): Promise<ImportedRun[]> {
  validateOptions('import options', options, { db: NAME, run: NAME, mask: FLAG });
  const source = typeof input === 'string' ? input : 'The input';
  const path = locateDatabase(options.db);
  let db: Database | undefined;
  let importer: Importer | undefined;
  try {
    for await (const event of readInterchange(typeof input === 'string' ? readFile(input) : input, source)) {
      // Opened only now, so that a file that is not ours creates no database.
      db ??= beginWriting(path);
      importer ??= new Importer(db, source, options.run, options.mask ?? true);
      importer.add(event);
    }
    const runs = importer?.finish() ?? [];
    if (runs.length === 0) throw new TapsError('UNREADABLE', `${source} holds no connection. Nothing was imported.`);
    db?.exec('COMMIT');
    return runs;
  } catch (error) {
    throw explainFailure(error, path);
  } finally {
    db?.close();
  }
}

function beginWriting(path: string): Database {
  const real = realPath(path);
  if (isReadOnly(real)) throw new TapsError('UNREADABLE', `${path} is read-only.`);
  const database = openDatabase(real, after(PATIENCE_MS));
  try {
    // A run that is only in a journal so far already has its name.
    ingest(database, { patienceMs: PATIENCE_MS, wants: () => false });
    retryWhileBusy(() => database.db.exec('BEGIN IMMEDIATE'), after(PATIENCE_MS));
    return database.db;
  } catch (error) {
    database.db.close();
    throw error;
  }
}

async function* readFile(path: string): AsyncGenerator<Buffer> {
  try {
    yield* (await open(path)).createReadStream();
  } catch (error) {
    const reasons: Record<string, string> = { ENOENT: 'there is no such file', EISDIR: 'it is a folder' };
    throw new TapsError('UNREADABLE', `${path} cannot be read: ${reasons[codeOf(error)] ?? messageOf(error)}`, {
      cause: error,
    });
  }
}

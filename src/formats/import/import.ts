import { realPath } from '../../os/paths.js';
import { FLAG, FUNCTION, NAME, oneOf, validateOptions } from '../../query/options.js';
import { openDatabase } from '../../store/database.js';
import { ingest } from '../../store/ingest.js';
import { locateDatabase } from '../../store/location.js';
import { isReadOnly } from '../../store/read-only-copy.js';
import { after, type Database, explainFailure, retryWhileBusy } from '../../store/sqlite.js';
import { TapsError } from '../../text/errors.js';
import type { ImportedRun, ImportProgress } from './imported-run.js';
import { Input } from './input.js';
import { Merge } from './merge.js';
import { detectFormat, FORMATS, IMPORT_FORMATS, type ImportFormat } from './readers/table.js';
import { Stage } from './stage.js';

export interface ImportOptions {
  /** `TAPS_DB` or the default database, unless given. */
  db?: string;
  /** Adds everything to this run. Otherwise each run of the input becomes a new one, unless it was imported before. */
  run?: string;
  /** False stores credentials as they are. */
  mask?: boolean;
  /** Told from the content unless given. */
  format?: ImportFormat;
  /** The time zone of a log that names none, such as `Europe/Berlin`, `UTC` or `+02:00`. This machine's unless given. */
  tz?: string;
  onProgress?: (progress: ImportProgress) => void;
}

const RULES = { db: NAME, run: NAME, mask: FLAG, format: oneOf(IMPORT_FORMATS), tz: NAME, onProgress: FUNCTION };
const PATIENCE_MS = 5000;

/** Reads an export, a database or another tool's log into a database: all of it, or nothing. */
export async function importRuns(
  source: string | AsyncIterable<Buffer | string>,
  options: ImportOptions = {},
): Promise<ImportedRun[]> {
  validateOptions('import options', options, RULES);
  const zone = options.tz === undefined ? undefined : (await import('./readers/local-clock.js')).zoneNamed(options.tz);
  const input = await Input.open(source);
  let stage: Stage | undefined;
  try {
    const format = options.format ?? detectFormat(input);
    const { read } = await FORMATS[format].load();
    stage = new Stage(input.name);
    for await (const record of read(input, zone)) {
      stage.add(record);
      if (record.type === 'frame') options.onProgress?.({ phase: 'reading', frames: stage.frames, share: input.share });
    }
    stage.finish();
    if (stage.runs.length === 0) {
      const problem = `holds no connection, read as ${FORMATS[format].title}`;
      throw new TapsError('UNREADABLE', `${input.name} ${problem}. Nothing was imported.`);
    }
    return write(stage, format, options);
  } catch (error) {
    throw explainFailure(error, `${input.name}, or its temporary copy,`);
  } finally {
    stage?.close();
    await input.close();
  }
}

/** The database is opened only now: bad input creates none, and a slow pipe holds no lock. */
function write(stage: Stage, format: ImportFormat, options: ImportOptions): ImportedRun[] {
  const path = locateDatabase(options.db);
  let db: Database | undefined;
  try {
    db = beginWriting(path);
    const runs = new Merge(db, stage, { ...options, format }).run();
    db.exec('COMMIT');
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
    // What is only in a journal so far already has its name, and may be the very run that is imported.
    ingest(database, { timeoutMs: PATIENCE_MS });
    retryWhileBusy(() => database.db.exec('BEGIN IMMEDIATE'), after(PATIENCE_MS));
    return database.db;
  } catch (error) {
    database.db.close();
    throw error;
  }
}

import { FLAG, FUNCTION, NAME, oneOf, validateOptions } from '../../query/options.js';
import { inImportTransaction } from '../../store/imports.js';
import { locateDatabase } from '../../store/location.js';
import { explainFailure } from '../../store/sqlite.js';
import { TapsError } from '../../text/errors.js';
import { Input } from './input.js';
import { merge } from './merge.js';
import type { ImportedRun, ImportOptions } from './options.js';
import { detectFormat, FORMATS, IMPORT_FORMATS } from './readers/table.js';
import { Stage } from './stage.js';

const RULES = { db: NAME, run: NAME, mask: FLAG, format: oneOf(IMPORT_FORMATS), tz: NAME, onProgress: FUNCTION };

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
    const { load, signs, title } = FORMATS[format];
    stage = new Stage(input, (frames) => options.onProgress?.({ phase: 'reading', frames, share: input.share }));
    await (await load()).read({ input, stage, zone, start: signs[0] });
    stage.finish();
    if (stage.runs.length === 0)
      throw new TapsError('UNREADABLE', `${input.name} holds no connection, read as ${title}. Nothing was imported.`);
    // The database is opened only now: bad input creates none, and a slow pipe holds no lock.
    const staged = stage;
    return inImportTransaction(locateDatabase(options.db), (db) => merge(db, staged, { ...options, format }));
  } catch (error) {
    throw explainFailure(error, `${input.name}, or its temporary copy,`);
  } finally {
    stage?.frames.close();
    await input.close();
  }
}

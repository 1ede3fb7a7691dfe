import type { RunSummary } from '../protocol/frame.js';
import { locateDatabase } from '../store/location.js';
import { selectRun, selectRuns } from '../store/queries.js';
import { read } from '../store/reader.js';
import { NAME, validateOptions } from './options.js';
import { Run } from './run.js';
import { findRun, RunView } from './run-view.js';

/** A database of runs. It holds no file open, so there is nothing to close. */
export class Recording {
  /** The path of the database. */
  readonly db: string;

  constructor(db: string) {
    this.db = db;
  }

  /** The runs, newest first. */
  runs(): RunSummary[] {
    return read(this.db, (reader) => {
      reader.refresh();
      return selectRuns(reader.db).map((row) => new RunView(reader, row).summary());
    });
  }

  /** The run of that name, or else the newest. */
  run(name?: string): Run {
    validateOptions('run', { name }, { name: NAME });
    const row = read(this.db, (reader) => {
      const known = name === undefined ? undefined : selectRun(reader.db, name);
      if (known) return known;
      // Learning of the connections is enough here; their frames are ingested when they are read.
      reader.refresh(() => false);
      return findRun(reader, name);
    });
    return new Run({ path: this.db, name: row.name, guessed: name === undefined });
  }
}

/** Opens a database: the given one, else `TAPS_DB`, else the default. Throws if it is missing or not ours. */
export function openRecording(db?: string): Recording {
  validateOptions('database', { db }, { db: NAME });
  const path = locateDatabase(db);
  read(path, () => {});
  return new Recording(path);
}

import { type ImportOptions, importRuns } from '../formats/api.js';
import { RunView } from '../query/run-view.js';
import { read } from '../store/reader.js';
import { temporaryDatabase } from '../store/temporary-database.js';
import { TapsError } from '../text/errors.js';
import type { RecordedRun } from './recorded.js';

export interface Source {
  /** What messages call the input. */
  name: string;
  input: Parameters<typeof importRuns>[0];
  mask: boolean;
  onProgress?: ImportOptions['onProgress'];
}

/** The run must have `session`, if one is given. */
export function readRun(db: string, name: string, session?: string): RecordedRun {
  return read(db, (reader) => {
    const view = RunView.open(reader, name);
    return {
      name,
      model: view.model(session),
      frames: [...view.frames()],
      backlogs: view.backlogs,
      masks: view.maskKey,
    };
  });
}

/** Imports a file into a database of its own, which is gone again when `use` has returned. */
export async function withImported<Result>(
  { name, input, mask, onProgress }: Source,
  use: (db: string) => Result,
): Promise<Result> {
  const { path: db, remove } = temporaryDatabase('replay.db');
  try {
    await importRuns(input, { db, mask, onProgress });
    return use(db);
  } catch (error) {
    if (!(error instanceof TapsError)) throw error;
    const message = error.message.replace(/^The input/, db).replaceAll(db, () => name);
    throw new TapsError(error.code, message, { cause: error });
  } finally {
    remove();
  }
}

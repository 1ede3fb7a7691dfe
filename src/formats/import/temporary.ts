import { temporaryDatabase } from '../../store/temporary-database.js';
import { TapsError } from '../../text/errors.js';
import { type ImportOptions, importRuns } from '../api.js';

export interface Source {
  /** What messages call the input. */
  name: string;
  input: Parameters<typeof importRuns>[0];
  mask: boolean;
  onProgress?: ImportOptions['onProgress'];
}

/** Imports a file into a database of its own, which is gone again when `use` has ended. */
export async function withImported<Result>(
  { name, input, mask, onProgress }: Source,
  use: (db: string) => Result | Promise<Result>,
): Promise<Result> {
  const { path: db, remove } = temporaryDatabase('recording.db');
  try {
    await importRuns(input, { db, mask, onProgress });
    return await use(db);
  } catch (error) {
    if (!(error instanceof TapsError)) throw error;
    const message = error.message.replace(/^The input/, db).replaceAll(db, () => name);
    throw new TapsError(error.code, message, { cause: error });
  } finally {
    remove();
  }
}

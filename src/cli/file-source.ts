import { importRuns } from '../formats/api.js';
import { noteStandIn } from '../store/stand-ins.js';
import { temporaryDatabase } from '../store/temporary-database.js';
import { TapsError } from '../text/errors.js';

/** Imports a file into a database of its own, which is gone again once `use` has ended. */
export async function withDatabaseOf(file: string, use: (db: string) => Promise<void>): Promise<void> {
  const { path: db, remove } = temporaryDatabase('recording.db');
  noteStandIn(db, file);
  // It names a run of the usual database.
  delete process.env.TAPS_RUN;
  try {
    await importRuns(file, { db });
    await use(db);
  } catch (error) {
    if (error instanceof TapsError) error.message = error.message.replaceAll(db, () => file);
    throw error;
  } finally {
    remove();
  }
}

import { type OpenDatabase, openDatabase } from '../store/database.js';
import { ingest } from '../store/ingest.js';
import { after, isBusy } from '../store/sqlite.js';

/** `blocked` may pass by itself; `failed` is tried again only when more has been recorded. */
export type PassResult = 'done' | 'blocked' | 'failed';

const LOCK_TIMEOUT_MS = 250;

let database: OpenDatabase | undefined;

export function closeDatabase(): void {
  const open = database;
  database = undefined;
  open?.db.close();
}

/** Ingests the journals of one run, and those of dead taps. The database stays open for the next pass. */
export function ingestPass(db: string, own: string, shouldStop: () => boolean): PassResult {
  try {
    if (!database?.isStillAtPath()) closeDatabase();
    if (shouldStop()) return 'failed';
    database ??= openDatabase(db, after(LOCK_TIMEOUT_MS));
    const wants = (run: string | undefined, dead: boolean): boolean => dead || run === own;
    const backlogs = ingest(database, {
      timeoutMs: LOCK_TIMEOUT_MS,
      shouldStop,
      wants,
      reserveShare: 0.5,
      isPolling: true,
    });
    const left = backlogs.filter(({ run }) => run === own);
    if (left.length === 0) return 'done';
    return left.every((backlog) => backlog.isTransient) ? 'blocked' : 'failed';
  } catch (error) {
    return isBusy(error) ? 'blocked' : 'failed';
  }
}

// One pass through the rows that were too far back when a connection showed its credentials.
import { isDeepStrictEqual } from 'node:util';
import { type Cursor, findOpenConnection, saveCursor } from './ingest-step.js';
import type { JournalPaths } from './journal-format.js';
import { maskFurther, type Unsearched } from './masking/earlier-rows.js';
import { JournalCredentials } from './masking/journal-credentials.js';
import { withChecksums } from './row-checksums.js';
import { type Database, isBusy } from './sqlite.js';

/** `retry` runs one transaction, again while the database is locked. A search that is interrupted starts anew. */
export function searchEarlierRows(
  db: Database,
  paths: JournalPaths,
  retry: <Result>(transaction: () => Result) => Result,
): void {
  const connection = findOpenConnection(db, paths.key);
  if (!connection?.cursor.unsearched) return;
  const { id, run, cursor } = connection;
  const { masker } = new JournalCredentials(db, id, paths).masker;
  const step = db.transaction((rows: Unsearched) => withChecksums(db, () => maskFurther(db, run, rows, masker)));
  // Most steps find nothing, and then keep no writer waiting.
  const stepWithLockIfNeeded = (rows: Unsearched): Unsearched | undefined => {
    try {
      return step.deferred(rows);
    } catch (error) {
      if (!isBusy(error)) throw error;
      return step.immediate(rows);
    }
  };
  for (let left: Unsearched | undefined = cursor.unsearched; left; )
    left = retry(stepWithLockIfNeeded.bind(undefined, left));

  const markDone = db.transaction(() => {
    const now = findOpenConnection(db, paths.key)?.cursor;
    // Another process may have learnt of more credentials meanwhile.
    if (now && isDeepStrictEqual(taskOf(now), taskOf(cursor))) saveCursor(db, id, { ...now, unsearched: undefined });
  });
  retry(markDone.immediate);
}

function taskOf({ searched, unsearched }: Cursor): unknown[] {
  return [searched, unsearched];
}

import { realPath } from '../os/paths.js';
import {
  bytesOnDisk,
  compact,
  countIdleRuns,
  deleteRuns,
  hasFreePages,
  type PruneCriteria,
  planPrune,
  type StoredRun,
  usedBytes,
} from '../store/prune.js';
import { isReadOnly } from '../store/read-only-copy.js';
import { read } from '../store/reader.js';
import { TapsError } from '../text/errors.js';

export interface Pruned {
  runs: StoredRun[];
  bytesBefore: number;
  bytesAfter: number;
  /** What was asked for and could not be done. */
  warnings: string[];
}

/** The runs that `pruneRuns` would delete. */
export function runsToPrune(path: string, criteria: PruneCriteria): StoredRun[] {
  return read(path, (reader) => {
    reader.refresh();
    return planPrune(reader.db, criteria);
  });
}

/** Deletes runs once `agrees` has allowed it, and gives their space back. No lock is held while it is asked. */
export async function pruneRuns(
  path: string,
  criteria: PruneCriteria,
  agrees: (chosen: StoredRun[], leavesNone: boolean) => Promise<boolean>,
): Promise<Pruned> {
  let chosen = runsToPrune(path, criteria);
  if (isReadOnly(realPath(path))) throw new TapsError('UNREADABLE', `${path} is read-only.`);
  const { maxBytes } = criteria;
  const bytesBefore = bytesOnDisk(realPath(path));
  const runs: StoredRun[] = [];
  const warnings = new Set<string>();

  const leavesNone = (): boolean => read(path, ({ db }) => countIdleRuns(db)) <= chosen.length;
  while (chosen.length === 0 || (await agrees(chosen, leavesNone()))) {
    const tooLarge = read(path, ({ db }) => {
      const deleted = deleteRuns(db, chosen);
      for (const run of deleted) runs.push(run);
      if (deleted.length < chosen.length) warnings.add('a run was kept because it came into use meanwhile');
      const obstacle = deleted.length > 0 || hasFreePages(db) ? compact(db) : undefined;
      if (obstacle) warnings.add(`the space was not given back yet: ${obstacle}`);
      return maxBytes !== undefined && usedBytes(db) > maxBytes;
    });
    if (!tooLarge) break;
    // The sizes of runs are estimates, so one round may not be enough.
    chosen = runsToPrune(path, { maxBytes });
    if (chosen.length > 0) continue;
    warnings.add('the database is still over the size limit, and has no run left that may be deleted');
    break;
  }
  return { runs, bytesBefore, bytesAfter: bytesOnDisk(realPath(path)), warnings: [...warnings] };
}

import { realPath } from '../os/paths.js';
import { ancestorVariable } from '../os/process-table.js';
import { locateDatabase } from '../store/location.js';
import type { RecordingOptions } from './options.js';

/** Gemini CLI withholds variables that are named like secrets; this name is not. */
export const PARENT_VARIABLE = 'TAPS_PARENT';

/** Where a tap records. */
export interface Destination {
  db: string;
  /** The run's name is undefined for a new run. */
  run: string | undefined;
  parent: string | null;
}

/** The value of `TAPS_PARENT` below an agent's tap. It holds no spaces, so it can be picked out of `ps`. */
export function describeParent(db: string, run: string, key: string): string {
  const { TAPS_DB = '', TAPS_RUN = '' } = process.env;
  return new URLSearchParams({ db, run, key, sawDb: TAPS_DB, sawRun: TAPS_RUN }).toString();
}

export function ownDestination(options: RecordingOptions): Destination {
  const run = options.run ?? (process.env.TAPS_RUN || undefined);
  return { db: realPath(locateDatabase(options.db)), run, parent: options.parent ?? null };
}

/** Joins the database and run of an `acp-tap` above us, unless we were told of others. */
export function inheritedDestination(options: RecordingOptions): Destination {
  const text =
    options.parent === undefined ? process.env[PARENT_VARIABLE] || ancestorVariable(PARENT_VARIABLE) : undefined;
  if (!text) return ownDestination(options);
  const { db, run, key, sawDb, sawRun } = Object.fromEntries(new URLSearchParams(text));
  if (!db || !run || !key) return ownDestination(options);

  // A variable that merely came down from the agent's tap, whose flags outranked it, is no choice of ours.
  const { TAPS_DB, TAPS_RUN } = process.env;
  const ownDb = options.db ?? (TAPS_DB === sawDb ? undefined : TAPS_DB);
  const ownRun = options.run ?? (TAPS_RUN === sawRun ? undefined : TAPS_RUN);
  if (ownDb && realPath(locateDatabase(ownDb)) !== db) return ownDestination(options);
  return { db, run: ownRun || run, parent: key };
}

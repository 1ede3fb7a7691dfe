import type { RunSummary } from '../../protocol/frame.js';
import { type ActiveRunRow, newestFirst, selectRunsByActivity } from '../../store/queries.js';
import type { Reader } from '../../store/reader.js';
import { RunView } from '../run-view.js';
import { searchRun, type TextMatch } from './search.js';
import { type ListedSession, listedSession, outlineSessions } from './sessions.js';

export interface ListingFilter {
  /** Runs and sessions that were active at this time or later. */
  since?: number;
  /** Runs and sessions that have this text in a frame, and runs that have it in their name. */
  grep?: string;
}

export interface ListedRun extends RunSummary {
  lastActiveAt: number;
  /** In the order in which they began. */
  sessions: ListedSession[];
  /** Only with `grep`. */
  matches?: TextMatch[];
}

/** The runs with their sessions, newest first. No run is folded whole. */
export function findRuns(reader: Reader, filter: ListingFilter = {}): ListedRun[] {
  reader.refresh();
  return selectRunsByActivity(reader.db)
    .filter(({ lastActiveAt }) => lastActiveAt >= (filter.since ?? lastActiveAt))
    .sort(newestFirst)
    .flatMap((row) => listRun(reader, row, filter) ?? []);
}

function listRun(reader: Reader, row: ActiveRunRow, { since, grep }: ListingFilter): ListedRun | undefined {
  const summary = new RunView(reader, row).summary();
  const { connections } = summary;
  const outline = outlineSessions(reader.db, row, connections);
  const sessions = outline
    .map((session) => listedSession(session, row.lastActiveAt))
    .filter(({ lastActiveAt }) => lastActiveAt >= (since ?? lastActiveAt));
  const run = { ...summary, lastActiveAt: row.lastActiveAt, sessions };
  if (grep === undefined) return run;

  const matches = searchRun(reader.db, row, { connections, sessions: outline }, grep, since);
  const has = (text: string | null): boolean => text?.toLowerCase().includes(grep.toLowerCase()) ?? false;
  if (has(row.name)) return { ...run, matches };
  const matched = new Set(matches.map(({ session }) => session));
  // The request that gives a session its folder comes before the session has an id.
  const found = sessions.filter(({ id, cwd }) => matched.has(id) || has(cwd));
  return matches.length > 0 || found.length > 0 ? { ...run, sessions: found, matches } : undefined;
}

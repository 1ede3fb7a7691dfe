import { foldRun } from '../../model/run.js';
import type { Session } from '../../model/session.js';
import type { Connection, RunSummary } from '../../protocol/frame.js';
import { selectOutlineFrames, selectUpdateSpans } from '../../store/listing-queries.js';
import { type ActiveRunRow, type RunRow, selectRunsWithActivity } from '../../store/queries.js';
import type { Reader } from '../../store/reader.js';
import type { Database } from '../../store/sqlite.js';
import { RunView } from '../run-view.js';
import { searchRun, type TextMatch } from './search.js';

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
  return selectRunsWithActivity(reader.db, 'newest')
    .filter(({ lastActiveAt }) => lastActiveAt >= (filter.since ?? lastActiveAt))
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

export type ListedSession = ReturnType<typeof listedSession>;

type OutlinedSession = Session & { lastUpdateAt?: number };

const MAX_PROMPT_LENGTH = 1000;

/** A run's sessions, folded from the few frames that outline them. They have their turns, but few of their entries. */
export function outlineSessions(db: Database, run: RunRow, connections: Connection[]): OutlinedSession[] {
  const agents = connections.filter(({ protocol }) => protocol === 'acp');
  if (agents.length === 0) return [];
  const { sessions, exchanges } = foldRun(agents, selectOutlineFrames(db, run, []));

  // Where frames are missing, as in a log that starts within a turn, ordinary updates may be all that shows a session.
  const begun = new Set(exchanges.filter(({ method }) => method === 'initialize').map(({ connection }) => connection));
  const partial = agents.filter(({ id, complete }) => !complete || !begun.has(id)).map(({ id }) => id);
  if (partial.length === 0) return sessions;
  const updated = selectUpdateSpans(db, run, partial);
  const lastUpdates = new Map(updated.map(({ session, lastAt }) => [session, lastAt]));
  const firstRows = updated.map(({ firstRow }) => firstRow);
  return foldRun(agents, selectOutlineFrames(db, run, firstRows)).sessions.map((session) => ({
    ...session,
    lastUpdateAt: lastUpdates.get(session.id),
  }));
}

/** Its `prompt` is the start of the first thing that the user said in it. */
function listedSession(session: OutlinedSession, runActiveAt: number) {
  const { id, connection, parent, startedAt, cwd, title, turns, entries, lastUpdateAt = startedAt } = session;
  const last = turns.at(-1);
  // A session that was loaded has its first prompt in the history that the agent sent again.
  const first = entries.find((entry) => entry.kind === 'message' && entry.role === 'user' && entry.text !== '');
  const prompt = first?.kind === 'message' ? first.text.slice(0, MAX_PROMPT_LENGTH) : null;
  // A session whose last turn has not ended was active for as long as its run.
  const lastActiveAt = last ? (last.endedAt ?? runActiveAt) : lastUpdateAt;
  return { id, connection, parent, startedAt, lastActiveAt, cwd, title, prompt, turns: turns.length };
}

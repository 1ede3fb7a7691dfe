import { foldRun } from '../../model/run.js';
import type { Session } from '../../model/session.js';
import type { Connection } from '../../protocol/frame.js';
import { selectOutlineFrames, selectUpdateSpans } from '../../store/listing-queries.js';
import type { RunRow } from '../../store/queries.js';
import type { Database } from '../../store/sqlite.js';

export interface ListedSession extends Pick<Session, 'id' | 'connection' | 'parent' | 'startedAt' | 'cwd' | 'title'> {
  /** When its last turn ended. For one that has not, when the run was last active. */
  lastActiveAt: number;
  /** The start of the first thing that the user said in it. */
  prompt: string | null;
  turns: number;
}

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

export function listedSession(session: OutlinedSession, runActiveAt: number): ListedSession {
  const { id, connection, parent, startedAt, cwd, title, turns, entries, lastUpdateAt = startedAt } = session;
  const last = turns.at(-1);
  // A session that was loaded has its first prompt in the history that the agent sent again.
  const first = entries.find((entry) => entry.kind === 'message' && entry.role === 'user' && entry.text !== '');
  const prompt = first?.kind === 'message' ? first.text.slice(0, MAX_PROMPT_LENGTH) : null;
  const lastActiveAt = last ? (last.endedAt ?? runActiveAt) : lastUpdateAt;
  return { id, connection, parent, startedAt, lastActiveAt, cwd, title, prompt, turns: turns.length };
}

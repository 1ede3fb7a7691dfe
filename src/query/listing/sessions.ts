import { foldRun } from '../../model/run.js';
import type { Session } from '../../model/session.js';
import type { Connection, Frame, Sender } from '../../protocol/frame.js';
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

/** The updates that open or name a session, or bound its turns. */
const OUTLINE_UPDATES = ['user_message', 'state_update', 'session_info_update', 'subagent_update', 'replay_complete'];

/**
 * The client's requests, the agent's responses, and those updates. The commonest updates are ruled out first, and no
 * pattern starts with a quote, at each of which SQLite would stop to compare.
 */
const SELECT_OUTLINE = `
  SELECT label, at, sender, CAST(line AS TEXT) FROM frames CROSS JOIN connections ON connections.id = connection_id
  WHERE frames.run_id = ? AND (NOT instr(line, 'Update":"agent_') AND NOT instr(line, 'Update":"tool_call') AND CASE sender
    WHEN 'client' THEN protocol = 'acp' AND instr(line, 'method"')
    WHEN 'agent' THEN NOT instr(line, 'sessionUpdate"')
      OR ${OUTLINE_UPDATES.map((name) => `instr(line, '${name}')`).join(' OR ')}
    END OR frames.id IN (SELECT value FROM json_each(?)))
  ORDER BY at, frames.id`;

/** The first update of each session on some connections, and the time of its last. It parses every update. */
const SELECT_UPDATED = `
  SELECT iif(json_valid(CAST(line AS TEXT)), CAST(line AS TEXT) ->> '$.params.sessionId', NULL) AS session,
    min(frames.id) AS firstRow, max(at) AS lastAt
  FROM frames CROSS JOIN connections ON connections.id = connection_id
  WHERE frames.run_id = ? AND sender = 'agent' AND label IN (SELECT value FROM json_each(?))
    AND instr(line, 'sessionUpdate"')
  GROUP BY session`;

type Updated = { session: unknown; firstRow: number; lastAt: number };

/** A run's sessions, folded from the few frames that outline them. They have their turns, but few of their entries. */
export function outlineSessions(db: Database, run: RunRow, connections: Connection[]): OutlinedSession[] {
  const agents = connections.filter(({ protocol }) => protocol === 'acp');
  if (agents.length === 0) return [];
  const { sessions, exchanges } = foldRun(agents, outlineFrames(db, run, []));

  // Where frames are missing, as in a log that starts within a turn, ordinary updates may be all that shows a session.
  const begun = new Set(exchanges.filter(({ method }) => method === 'initialize').map(({ connection }) => connection));
  const partial = agents.filter(({ id, complete }) => !complete || !begun.has(id)).map(({ id }) => id);
  if (partial.length === 0) return sessions;
  const updated = db.prepare(SELECT_UPDATED).all(run.id, JSON.stringify(partial)) as Updated[];
  const lastUpdates = new Map(updated.map(({ session, lastAt }) => [session, lastAt]));
  const firstRows = updated.map(({ firstRow }) => firstRow);
  return foldRun(agents, outlineFrames(db, run, firstRows)).sessions.map((session) => ({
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

function* outlineFrames(db: Database, run: RunRow, alsoRows: number[]): Generator<Frame> {
  let number = 0;
  for (const row of db.prepare(SELECT_OUTLINE).raw().iterate(run.id, JSON.stringify(alsoRows))) {
    const [connection, at, from, line] = row as [string, number, Sender, string];
    yield { number: ++number, connection, at, from, line, masked: false, cut: false, unterminated: false };
  }
}

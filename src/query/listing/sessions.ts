import type { Connection, Frame, Sender } from '../../model/frame.js';
import { foldRun } from '../../model/run.js';
import type { Session } from '../../model/session.js';
import type { RunRow } from '../../store/queries.js';
import type { Database } from '../../store/sqlite.js';

export interface ListedSession extends Pick<Session, 'id' | 'connection' | 'parent' | 'startedAt' | 'cwd' | 'title'> {
  /** When its last turn ended. For one that has not, when the run was last active. */
  lastActiveAt: number;
  /** The start of the first thing that the user said in it. */
  prompt: string | null;
  turns: number;
}

const MAX_PROMPT_LENGTH = 1000;

/** The updates that open or name a session, or bound its turns. */
const OUTLINE_UPDATES = ['user_message', 'state_update', 'session_info_update', 'subagent_update', 'replay_complete'];

/**
 * The client's requests, the agent's responses, and those updates. The commonest updates are ruled out first, and no
 * pattern starts with a quote, at each of which SQLite would stop to compare.
 */
const SELECT_OUTLINE = `
  SELECT label, at, sender, CAST(line AS TEXT) FROM frames CROSS JOIN connections ON connections.id = connection_id
  WHERE frames.run_id = ? AND NOT instr(line, 'Update":"agent_') AND NOT instr(line, 'Update":"tool_call') AND CASE sender
    WHEN 'client' THEN protocol = 'acp' AND instr(line, 'method"')
    WHEN 'agent' THEN NOT instr(line, 'sessionUpdate"')
      OR ${OUTLINE_UPDATES.map((name) => `instr(line, '${name}')`).join(' OR ')}
    END
  ORDER BY at, frames.id`;

/** A run's sessions, folded from the few frames that outline them. They have their turns, but few of their entries. */
export function outlineSessions(db: Database, run: RunRow, connections: Connection[]): Session[] {
  const agents = connections.filter(({ protocol }) => protocol === 'acp');
  return agents.length === 0 ? [] : foldRun(agents, outlineFrames(db, run)).sessions;
}

export function listedSession(session: Session, runActiveAt: number): ListedSession {
  const { id, connection, parent, startedAt, cwd, title, turns, entries } = session;
  const last = turns.at(-1);
  // A session that was loaded has its first prompt in the history that the agent sent again.
  const first = entries.find((entry) => entry.kind === 'message' && entry.role === 'user' && entry.text !== '');
  const prompt = first?.kind === 'message' ? first.text.slice(0, MAX_PROMPT_LENGTH) : null;
  const lastActiveAt = last ? (last.endedAt ?? runActiveAt) : startedAt;
  return { id, connection, parent, startedAt, lastActiveAt, cwd, title, prompt, turns: turns.length };
}

function* outlineFrames(db: Database, run: RunRow): Generator<Frame> {
  let number = 0;
  for (const row of db.prepare(SELECT_OUTLINE).raw().iterate(run.id)) {
    const [connection, at, from, line] = row as [string, number, Sender, string];
    yield { number: ++number, connection, at, from, line, masked: false, cut: false, unterminated: false };
  }
}

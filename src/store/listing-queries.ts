// The queries behind `taps ls`, which pick out the few frames that matter so that no run is read whole.
import type { Frame, Sender } from '../protocol/frame.js';
import type { RunRow } from './queries.js';
import type { Database } from './sqlite.js';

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

/** The frames that outline a run's sessions, and those of `alsoRows`. */
export function* selectOutlineFrames(db: Database, run: RunRow, alsoRows: number[]): Generator<Frame> {
  let number = 0;
  for (const row of db.prepare(SELECT_OUTLINE).raw().iterate(run.id, JSON.stringify(alsoRows))) {
    const [connection, at, from, line] = row as [string, number, Sender, string];
    yield { number: ++number, connection, at, from, line, masked: false, cut: false, unterminated: false };
  }
}

type UpdateSpan = { session: unknown; firstRow: number; lastAt: number };

/** The first update of each session on these connections, and the time of its last. It parses every update. */
export function selectUpdateSpans(db: Database, run: RunRow, connections: string[]): UpdateSpan[] {
  const sql = `
    SELECT iif(json_valid(CAST(line AS TEXT)), CAST(line AS TEXT) ->> '$.params.sessionId', NULL) AS session,
      min(frames.id) AS firstRow, max(at) AS lastAt
    FROM frames CROSS JOIN connections ON connections.id = connection_id
    WHERE frames.run_id = ? AND sender = 'agent' AND label IN (SELECT value FROM json_each(?))
      AND instr(line, 'sessionUpdate"')
    GROUP BY session`;
  return db.prepare(sql).all(run.id, JSON.stringify(connections)) as UpdateSpan[];
}

type Candidate = [rowId: number, connection: string, at: number, from: Sender, line: string, sent: string | null];

/** The frames that may have a text. A chunk may hold any part of it, so every chunk is a candidate. */
export function selectCandidates(db: Database, run: RunRow, text: string, since: number): Iterable<Candidate> {
  const statement = db.prepare(`
    SELECT frames.id, label, at, sender, CAST(line AS TEXT), CAST(sent AS TEXT)
    FROM frames CROSS JOIN connections ON connections.id = connection_id
    WHERE frames.run_id = @run AND at >= @since AND (
      (sender = 'agent' AND instr(line, '_chunk"')) OR line LIKE @like OR sent LIKE @like
      OR typeof(line) = 'blob' OR (sender = 'stderr' AND instr(line, char(0))))
    ORDER BY at, frames.id`);
  return statement.raw().iterate({ run: run.id, since, like: `%${text}%` }) as Iterable<Candidate>;
}

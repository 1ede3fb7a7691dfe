import type { Session, Turn } from '../../model/session.js';
import type { Connection, Sender } from '../../protocol/frame.js';
import type { RunRow } from '../../store/queries.js';
import type { Database } from '../../store/sqlite.js';
import { TextFinder } from './text-finder.js';

/** The first frame of a session in which a text was found. */
export interface TextMatch {
  /** Null for frames that belong to no session, or not to just one. */
  session: string | null;
  frame: number;
  connection: string;
  from: Sender;
  at: number;
  excerpt: string;
  /** How many frames of that session have the text. */
  count: number;
}

type Candidate = [rowId: number, connection: string, at: number, from: Sender, line: string, sent: string | null];

/** A chunk may hold any part of the text, so every chunk is a candidate. */
const SELECT_CANDIDATES = `
  SELECT frames.id, label, at, sender, CAST(line AS TEXT), CAST(sent AS TEXT)
  FROM frames CROSS JOIN connections ON connections.id = connection_id
  WHERE frames.run_id = @run AND at >= @since AND (
    (sender = 'agent' AND instr(line, '_chunk"')) OR line LIKE @like OR sent LIKE @like
    OR typeof(line) = 'blob' OR (sender = 'stderr' AND instr(line, char(0))))
  ORDER BY at, frames.id`;

const COUNT_BETWEEN = 'SELECT count(*) FROM frames WHERE run_id = ? AND (at, id) > (?, ?) AND (at, id) <= (?, ?)';
const SESSION_ID = /"sessionId" ?: ?("(?:[^"\\]|\\.){0,1000}")/;

/** Where a run has a text, whatever its case: once for each session, in order of time. */
export function searchRun(
  db: Database,
  run: RunRow,
  { connections, sessions }: { connections: Connection[]; sessions: Session[] },
  text: string,
  since = Number.NEGATIVE_INFINITY,
): TextMatch[] {
  const finder = new TextFinder(text);
  const place = sessionPlacer(connections, sessions);
  const firsts = new Map<string | null, TextMatch & { rowId: number }>();
  const parameters = { run: run.id, since, like: `%${finder.plainPart}%` };
  for (const row of db.prepare(SELECT_CANDIDATES).raw().iterate(parameters)) {
    const [rowId, connection, at, from, line, sent] = row as Candidate;
    const streamed = from === 'agent' ? finder.inChunks(connection, line) : undefined;
    const excerpt = streamed ?? finder.inLine(line) ?? finder.inLine(sent ?? '');
    if (excerpt === undefined) continue;
    const session = place(connection, at, line);
    const first = firsts.get(session) ?? { session, frame: 0, connection, from, at, excerpt, count: 0, rowId };
    first.count++;
    firsts.set(session, first);
  }

  const countBetween = db.prepare(COUNT_BETWEEN).pluck();
  let previous = { at: Number.NEGATIVE_INFINITY, rowId: 0, frame: 0 };
  return [...firsts.values()].map(({ rowId, ...match }) => {
    const frame = previous.frame + Number(countBetween.get(run.id, previous.at, previous.rowId, match.at, rowId));
    previous = { at: match.at, rowId, frame };
    return { ...match, frame };
  });
}

/** The session that a line names, or else the only one that had a turn running. Lines must come in order of time. */
function sessionPlacer(
  connections: Connection[],
  sessions: Session[],
): (connection: string, at: number, line: string) => string | null {
  const agentOf = new Map(connections.map(({ id, protocol, parent }) => [id, protocol === 'acp' ? id : parent]));
  const byQuotedId = new Map(sessions.map(({ id }) => [JSON.stringify(id), id]));
  const waiting = sessions.flatMap(({ turns }) => turns).sort((a, b) => b.startedAt - a.startedAt);
  let running: Turn[] = [];
  return (connection, at, line) => {
    const named = byQuotedId.get(SESSION_ID.exec(line)?.[1] ?? '');
    if (named !== undefined) return named;
    while ((waiting.at(-1)?.startedAt ?? Number.POSITIVE_INFINITY) <= at) running.push(waiting.pop() as Turn);
    running = running.filter(({ endedAt }) => (endedAt ?? at) >= at);
    const [turn, other] = running.filter((one) => one.connection === agentOf.get(connection));
    return turn && !other ? turn.session : null;
  };
}

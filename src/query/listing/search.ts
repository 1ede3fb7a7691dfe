import type { Session, Turn } from '../../model/session.js';
import type { Connection, Sender } from '../../protocol/frame.js';
import { BEFORE_ALL, countFramesBetween } from '../../store/frame-positions.js';
import { selectCandidates } from '../../store/listing-queries.js';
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
  for (const [rowId, connection, at, from, line, sent] of selectCandidates(db, run, finder.plainPart, since)) {
    const streamed = from === 'agent' ? finder.inChunks(connection, line) : undefined;
    const excerpt = streamed ?? finder.inLine(line) ?? finder.inLine(sent ?? '');
    if (excerpt === undefined) continue;
    const session = place(connection, at, line);
    const first = firsts.get(session) ?? { session, frame: 0, connection, from, at, excerpt, count: 0, rowId };
    first.count++;
    firsts.set(session, first);
  }

  let previous = BEFORE_ALL;
  let frame = 0;
  return [...firsts.values()].map(({ rowId, ...match }) => {
    frame += countFramesBetween(db, run, previous, [match.at, rowId]);
    previous = [match.at, rowId];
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

import type { Session } from '../../model/session.js';
import type { RunSummary } from '../../protocol/frame.js';
import { describeCost } from '../../query/describe-entry.js';
import type { SessionSummary } from '../api.js';
import type { ListedRun, SessionLink } from '../database-api.js';
import { factsOf } from './blocks.js';

const MAX_LISTED_SESSIONS = 3;

type Named = Pick<Session, 'id' | 'title' | 'startedAt'>;

export function sessionLink(
  { id, title, startedAt }: Named,
  prompt: string | null | undefined,
  turns: number,
): SessionLink {
  const name = title || prompt || `Session ${id}`;
  return { id, title: name.slice(0, 500).replace(/\s+/g, ' ').slice(0, 120), startedAt, turns };
}

export function sessionSummary(session: Session): SessionSummary {
  const { id, turns, cwd, mode, context, cost, parent } = session;
  const Context = context && `${context.used} of ${context.size} tokens`;
  return {
    ...sessionLink(session, turns[0]?.prompt, turns.length),
    facts: factsOf({
      Session: id,
      Parent: parent,
      Folder: cwd,
      Turns: turns.length,
      Mode: mode,
      Context,
      Cost: cost && describeCost(cost),
    }),
  };
}

export function listedRun(
  { connections, ...summary }: RunSummary,
  sessions: SessionLink[],
  marks: ListedRun['marks'],
): ListedRun {
  return {
    ...summary,
    marks,
    names: [...new Set(connections.map(({ name }) => name))].slice(0, 5),
    sessions: sessions.slice(-MAX_LISTED_SESSIONS),
    sessionCount: sessions.length,
  };
}

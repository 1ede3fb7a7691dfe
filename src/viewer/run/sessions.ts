import type { Session } from '../../model/session.js';
import type { RunSummary } from '../../protocol/frame.js';
import { describeCost } from '../../query/describe-entry.js';
import type { RunList, SessionLink, SessionSummary } from '../api.js';
import { factsOf } from './blocks.js';

const MAX_LISTED_SESSIONS = 3;

export function sessionLink({ id, title, cwd, turns, startedAt }: Session): SessionLink {
  const oneLine = (text: string): string => text.slice(0, 500).replace(/\s+/g, ' ');
  const prompt = turns[0]?.prompt ?? '';
  return {
    id,
    title: oneLine(title || prompt || `Session ${id}`).slice(0, 120),
    words: [title ?? '', prompt, cwd ?? '', id].map(oneLine).join('\n'),
    startedAt,
    turns: turns.length,
  };
}

export function sessionSummary(session: Session): SessionSummary {
  const { id, turns, cwd, mode, context, cost, parent } = session;
  const Context = context && `${context.used} of ${context.size} tokens`;
  return {
    ...sessionLink(session),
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

export function listedRun({ connections, ...summary }: RunSummary, sessions: SessionLink[]): RunList['runs'][number] {
  return {
    ...summary,
    names: [...new Set(connections.map(({ name }) => name))].slice(0, 5),
    sessions: sessions.slice(-MAX_LISTED_SESSIONS),
    sessionCount: sessions.length,
  };
}

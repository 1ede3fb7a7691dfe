import { CALL_STATUSES } from '../../model/call.js';
import type { Session } from '../../model/session.js';
import { type RunSummary, SENDERS } from '../../protocol/frame.js';
import { describeCost } from '../../query/describe-entry.js';
import type { Overview, RunList, SessionLink, SessionSummary } from '../api.js';
import type { Snapshot } from './snapshot.js';
import { factsOf } from './text-blocks.js';

const MAX_CHOICES = 500;
const MAX_LISTED_SESSIONS = 3;

/** The part of an overview that changes only with the model. */
export function modelOverview(snapshot: Snapshot) {
  const { sessions = [], calls = [] } = snapshot.folded?.model ?? {};
  return {
    sessions: sessions.map(sessionSummary),
    check: snapshot.folded?.checked.summary ?? null,
    problems: snapshot.problems(),
    choices: {
      tool: choicesOf(calls.map(({ call }) => call.tool)),
      server: choicesOf(calls.map(({ call }) => call.server)),
      status: choicesOf([...CALL_STATUSES]),
      verdict: choicesOf(calls.map(({ call }) => call.verdict)),
    },
  };
}

export function overviewOf(
  summary: RunSummary,
  snapshot: Snapshot,
  ofModel: ReturnType<typeof modelOverview>,
  read: number,
): Overview {
  const { frames, items } = snapshot;
  return {
    ...summary,
    ...ofModel,
    read,
    counts: {
      calls: items.calls.length,
      findings: items.findings.length,
      frames: frames.count,
      stderr: frames.stderrCount,
    },
    choices: {
      ...ofModel.choices,
      connection: summary.connections.map(({ id }) => [id, `${id} ${snapshot.nameOf(id)}`]),
      from: choicesOf([...SENDERS]),
      method: choicesOf([...frames.methods]),
    },
  };
}

function choicesOf(values: (string | null)[]): [string, string][] {
  return [...new Set(values)]
    .sort()
    .slice(0, MAX_CHOICES)
    .flatMap((value) => (value ? [[value, value]] : []));
}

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

function sessionSummary(session: Session): SessionSummary {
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

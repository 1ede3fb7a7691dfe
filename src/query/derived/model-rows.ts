// Turns the model of a run into the rows of its sessions, turns, messages, calls and changes.
import { frameOf } from '../../model/call.js';
import type { RunModel } from '../../model/run.js';
import type { Session, Turn } from '../../model/session.js';
import type { ChangeRow, MessageRow, RunRows, TurnRow } from '../../store/derived/schema.js';
import { listChanges, racedPaths } from '../changes/changes.js';
import { changesOfTurns, type TurnChanges } from '../changes/judge-turns.js';
import { findGaps } from '../gaps.js';
import { callRow, cut } from './call-rows.js';
import { packCallTimes } from './call-times.js';

export const MAX_FIRST_PROMPT = 1000;
const MAX_PROMPT = 200;
const MAX_MESSAGE = 1000;
/** A call's arguments are in its first frames and its result in the last. Those between show progress. */
const FRAMES_AT_EACH_END = 3;

/** What a host asks of a server whether or not it has work for it. */
const HOUSEKEEPING = /^(?:initialize|ping|server\/discover|logging\/setLevel|subscriptions\/listen|.*\/list)$/;

/** `rowIds` has the id of each frame, in the order of their numbers. */
export function rowsOfModel(
  model: RunModel,
  rowIds: number[],
  lastTimeOf: (session: Session) => number | undefined,
): Omit<RunRows, 'summaries'> {
  const names = new Map(model.connections.map(({ id, name }) => [id, name]));
  const agentOf = (connection: string | null | undefined): string | null => names.get(connection ?? '') ?? null;
  const withId = <Row extends { frame: number }>(row: Row) => ({ ...row, frameId: rowIds[row.frame - 1] ?? null });
  const works = new Map(changesOfTurns(model).map((work) => [work.turn, work]));
  const calls = model.calls.map((one) => {
    const agent = agentOf(one.reportedOn ?? one.turn?.connection ?? one.server?.fold.connection.parent);
    const numbers = new Set([...one.frames.slice(0, FRAMES_AT_EACH_END), ...one.frames.slice(-FRAMES_AT_EACH_END)]);
    const frames = JSON.stringify([...numbers].map((number) => [number, rowIds[number - 1]]));
    return Object.assign(withId(callRow(one, agent)), { frames });
  });
  return {
    sessions: model.sessions.map((session) =>
      withId({ ...sessionRow(session, lastTimeOf(session)), agent: agentOf(session.connection) ?? '' }),
    ),
    turns: model.sessions
      .flatMap(({ turns }) => turns)
      .map((turn) =>
        withId({ ...turnRow(turn), agent: agentOf(turn.connection) ?? '', disk: diskOf(works.get(turn)) }),
      ),
    calls,
    message_texts: model.sessions.flatMap((session) => messageRows(session, agentOf(session.connection) ?? '')),
    call_times: packCallTimes(calls),
    changes: [...works.values()].flatMap((work) => changeRows(work, model)).map(withId),
  };
}

/** Servers that were recorded whole, and that nobody asked to do anything. */
export function isIdle(model: RunModel): boolean {
  const { connections, calls, exchanges } = model;
  return (
    calls.length === 0 &&
    connections.every(({ protocol }) => protocol === 'mcp') &&
    exchanges.every(({ method }) => HOUSEKEEPING.test(method)) &&
    findGaps(model, {}).length === 0
  );
}

function sessionRow(
  { id, connection, parent, cwd, title, turns, entries, startedAt, frame }: Session,
  lastAt = startedAt,
) {
  // A session that was loaded has its first prompt in the history that the agent sent again.
  const first = entries.find((entry) => entry.kind === 'message' && entry.role === 'user' && entry.text !== '');
  const prompt = first?.kind === 'message' ? first.text.slice(0, MAX_FIRST_PROMPT) : null;
  const last = turns.at(-1);
  const lastActiveAt = last ? last.endedAt : lastAt;
  return { session: id, connection, parent, cwd, title, prompt, turns: turns.length, startedAt, lastActiveAt, frame };
}

function turnRow({ session, number, connection, prompt, startedAt, endedAt, stopReason, tokens, cost, frame }: Turn) {
  return {
    ...{ session, turn: number, connection, prompt: cut(prompt, MAX_PROMPT), startedAt, endedAt, stopReason, frame },
    inputTokens: tokens?.input ?? null,
    outputTokens: tokens?.output ?? null,
    totalTokens: tokens?.total ?? null,
    cachedReadTokens: tokens?.cachedRead ?? null,
    cachedWriteTokens: tokens?.cachedWrite ?? null,
    mayBePartial: tokens && Number(tokens.mayBePartial),
    mayBeCumulative: tokens && Number(tokens.mayBeCumulative),
    cost: cost?.amount ?? null,
    currency: cost?.currency ?? null,
  };
}

function messageRows({ id: session, entries }: Session, agent: string): MessageRow[] {
  return entries.flatMap((entry) => {
    if (entry.kind !== 'message') return [];
    const { turn, role, replayed, at: startedAt, frame } = entry;
    return {
      session,
      turn,
      agent,
      role,
      replayed: Number(replayed),
      startedAt,
      text: cut(entry.text, MAX_MESSAGE),
      frame,
    };
  });
}

function diskOf(work: TurnChanges | undefined): TurnRow['disk'] {
  if (!work) return null;
  if (!work.disk) return 'not-watched';
  return work.disk.gaps.length > 0 || racedPaths(work).length > 0 ? 'partly-seen' : 'seen';
}

function changeRows(work: TurnChanges, model: RunModel): Omit<ChangeRow, 'frameId'>[] {
  return listChanges(work).map(({ patch, commands, calls, ...change }) => {
    const report = change.verdict === 'disk-only' ? undefined : model.calls[(calls[0] ?? 0) - 1];
    const frame = report ? frameOf(report.call) : work.turn.frame;
    return { ...change, startedAt: work.turn.startedAt, calls: JSON.stringify(calls), frame };
  });
}

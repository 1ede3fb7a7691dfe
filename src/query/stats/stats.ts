import type { RunModel } from '../../model/run.js';
import type { Session } from '../../model/session.js';
import { sumTokens } from '../../model/tokens.js';
import type { Frame, Protocol } from '../../protocol/frame.js';
import { readMessages } from '../../protocol/message.js';
import { asString } from '../../text/json.js';
import { sessionsWithin } from '../call-turns.js';
import type { RunView } from '../run-view.js';
import { sumCosts, Tallies, turnStats } from './figures.js';

export type RunStats = ReturnType<typeof runStats>;

/** Counts and times a run, or one of its sessions. Each record is a line of `taps stats --json`. */
export function runStats(view: RunView, session?: string) {
  const model = view.model(session);
  const sessions = sessionsWithin(model.sessions, session);
  const ids = new Set<string | null | undefined>(sessions.map(({ id }) => id));
  const isMeant = (id: string | null | undefined): boolean => session === undefined || ids.has(id);
  const connections = new Map(model.connections.map((connection) => [connection.id, connection]));
  const isTimed = (id: string | undefined): boolean => connections.get(id ?? '')?.timed ?? false;

  const calls = model.calls.filter(({ call }) => isMeant(call.session));
  const framesOfCalls = new Set(calls.flatMap(({ frames }) => frames));

  const methods = new Tallies<{ type: 'method'; protocol: Protocol; method: string }>();
  const inExchanges = new Set<number | null>();
  for (const { connection, protocol, method, session: own, startedAt, endedAt, ...exchange } of model.exchanges) {
    inExchanges.add(exchange.frame).add(exchange.responseFrame);
    const durationMs = endedAt !== null && isTimed(connection) ? endedAt - startedAt : null;
    if (isMeant(own) || framesOfCalls.has(exchange.frame))
      methods.add({ type: 'method', protocol, method }, exchange.status === 'error', durationMs, exchange.bytes);
  }

  // The model keeps neither notifications nor the sizes of frames.
  const sizes: number[] = [0];
  for (const frame of view.frames()) {
    sizes.push(sizeOf(frame));
    const protocol = connections.get(frame.connection)?.protocol;
    if (!protocol || inExchanges.has(frame.number) || model.secondTaps.has(frame.connection)) continue;
    const { messages } = readMessages(frame);
    for (const message of messages) {
      if (message.kind !== 'notification') continue;
      if (!isMeant(asString(message.params.sessionId)) && !framesOfCalls.has(frame.number)) continue;
      const bytes = Math.round(sizeOf(frame) / messages.length);
      methods.add({ type: 'method', protocol, method: message.method }, false, null, bytes);
    }
  }

  const tools = new Tallies<{ type: 'tool'; tool: string; server: string | null }>();
  for (const { call, frames } of calls) {
    const bytes = frames.reduce((sum, number) => sum + (sizes[number] ?? 0), 0);
    tools.add({ type: 'tool', tool: call.tool, server: call.server }, call.status === 'error', call.durationMs, bytes);
  }

  return {
    tools: tools.list(),
    methods: methods.list(),
    turns: turnStats(sessions, calls, isTimed),
    sessions: sessions.map(sessionStats),
    total: totalOf(sessions, calls),
  };
}

function sizeOf({ line, base64 }: Frame): number {
  return base64 === undefined ? Buffer.byteLength(line) : Buffer.byteLength(base64, 'base64');
}

/** Cost is cumulative and context is a level, so both are the session's latest; only tokens add up. */
function sessionStats({ id, turns, context, cost }: Session) {
  const tokens = sumTokens(turns.map((turn) => turn.tokens));
  return { type: 'session', session: id, turns: turns.length, tokens, context, cost };
}

export function totalOf(sessions: Session[], calls: RunModel['calls']) {
  const turns = sessions.flatMap((session) => session.turns);
  return {
    type: 'total',
    calls: calls.length,
    errors: calls.filter(({ call }) => call.status === 'error').length,
    turns: turns.length,
    tokens: sumTokens(turns.map(({ tokens }) => tokens)),
    costs: sumCosts(sessions.flatMap(({ cost }) => cost ?? [])),
  };
}

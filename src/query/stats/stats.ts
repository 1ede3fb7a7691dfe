import type { RunModel } from '../../model/run.js';
import type { Cost, Session, Tokens } from '../../model/session.js';
import { sumTokens } from '../../model/tokens.js';
import type { Frame, Protocol } from '../../protocol/frame.js';
import { readMessages } from '../../protocol/message.js';
import { asString } from '../../text/json.js';
import { sessionsWithin } from '../call-turns.js';
import type { RunView } from '../run-view.js';
import { type Figures, roundCost, Tallies } from './tally.js';
import { type TurnStats, turnStats } from './turns.js';

export interface ToolStats extends Figures {
  type: 'tool';
  tool: string;
  server: string | null;
}

export interface MethodStats extends Figures {
  type: 'method';
  protocol: Protocol;
  method: string;
}

export interface SessionStats extends Pick<Session, 'context' | 'cost'> {
  type: 'session';
  session: string;
  turns: number;
  tokens: Tokens | null;
}

export interface TotalStats {
  type: 'total';
  calls: number;
  errors: number;
  turns: number;
  tokens: Tokens | null;
  /** One for each currency. */
  costs: Cost[];
}

export interface RunStats {
  tools: ToolStats[];
  methods: MethodStats[];
  turns: TurnStats[];
  sessions: SessionStats[];
  total: TotalStats;
}

/** Counts and times a run, or one of its sessions. */
export function runStats(view: RunView, session?: string): RunStats {
  const model = view.model(session);
  const sessions = sessionsWithin(model.sessions, session);
  const ids = new Set<string | null | undefined>(sessions.map(({ id }) => id));
  const isMeant = (id: string | null | undefined): boolean => session === undefined || ids.has(id);
  const connections = new Map(model.connections.map((connection) => [connection.id, connection]));
  const isTimed = (id: string | undefined): boolean => connections.get(id ?? '')?.timed ?? false;

  const calls = model.calls.filter(({ call }) => isMeant(call.session));
  const framesOfCalls = new Set(calls.flatMap(({ frames }) => frames));

  const methods = new Tallies<Omit<MethodStats, keyof Figures>>();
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
    if (!protocol || inExchanges.has(frame.number)) continue;
    const { messages } = readMessages(frame);
    for (const message of messages) {
      if (message.kind !== 'notification') continue;
      if (!isMeant(asString(message.params.sessionId)) && !framesOfCalls.has(frame.number)) continue;
      const bytes = Math.round(sizeOf(frame) / messages.length);
      methods.add({ type: 'method', protocol, method: message.method }, false, null, bytes);
    }
  }

  const tools = new Tallies<Omit<ToolStats, keyof Figures>>();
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
function sessionStats({ id, turns, context, cost }: Session): SessionStats {
  return {
    type: 'session',
    session: id,
    turns: turns.length,
    tokens: sumTokens(turns.map(({ tokens }) => tokens)),
    context,
    cost,
  };
}

function totalOf(sessions: Session[], calls: RunModel['calls']): TotalStats {
  const turns = sessions.flatMap((session) => session.turns);
  const costs = new Map<string, number>();
  for (const { cost } of sessions) if (cost) costs.set(cost.currency, (costs.get(cost.currency) ?? 0) + cost.amount);
  return {
    type: 'total',
    calls: calls.length,
    errors: calls.filter(({ call }) => call.status === 'error').length,
    turns: turns.length,
    tokens: sumTokens(turns.map(({ tokens }) => tokens)),
    costs: [...costs].map(([currency, amount]) => roundCost({ amount, currency })),
  };
}

import { runsInBackground } from '../../model/agents/generic.js';
import { frameOf } from '../../model/call.js';
import type { RunModel } from '../../model/run.js';
import type { Session, Turn } from '../../model/session.js';
import { describeTokenDoubt } from '../../model/tokens.js';
import { asObject } from '../../text/json.js';
import { excerpt, plural } from '../../text/text.js';
import type { Scope } from '../call-filter.js';
import { liveEntries, sessionsWithin, turnsOfCalls } from '../call-turns.js';
import { findAgentGaps, NO_TURN } from '../gaps.js';
import { describeTurn, hasUnrecordedPast, SESSION_OPENINGS, turnsIn } from '../idle-runs.js';
import type { ExpectationOf } from './expectation.js';
import { type Judgement, outcomeOf, type Subject } from './judge.js';

/** The true amount lies between these. */
interface Spending {
  least: number;
  most: number;
  unit: string;
  unknown: string[];
  /** Why the two differ, if not for the usual reason. */
  spread?: string | undefined;
}

export function judgeBudget(
  { model, backlogs }: Subject,
  expectation: ExpectationOf<'maxTokens' | 'maxCost'>,
): Judgement {
  const turns = turnsIn(model, expectation);
  const limit = 'maxTokens' in expectation ? expectation.maxTokens : expectation.maxCost;
  const { least, most, unit, unknown, spread } =
    'maxTokens' in expectation ? spentTokens(model, turns) : spentCost(model, turns, expectation);
  const gaps = [...backlogs, ...findAgentGaps(model, expectation), ...unknown];
  if (turns.length === 0 && gaps.length === 0) gaps.push(NO_TURN);
  const straddles = least <= limit && most > limit;
  return {
    outcome: outcomeOf(gaps.length === 0 && most <= limit, least > limit),
    wanted: unit ? `at most ${limit} ${unit}` : `a cost of at most ${limit}`,
    found: least === most ? String(least) : `${least} to ${most}`,
    searched: plural(turns.length, 'turn'),
    reasons: straddles
      ? [...gaps, spread ?? "the agent's counts may be cumulative, or may include those of its subagents"]
      : gaps,
    matches: [],
    frame: turns.at(-1)?.endFrame ?? undefined,
    final: least > limit,
  };
}

function spentTokens(model: RunModel, turns: Turn[]): Spending {
  const chosen = new Set(turns);
  const counters = foldsOf(model).map(({ tokens }) => tokens);
  const all = [...turns, ...subagentTurns(model, turns)];
  const ceilings = new Map(counters.flatMap((counter) => [...counter.ceilings]));
  const unknown = all.flatMap((turn) => {
    if (!turn.tokens) return `the agent gave no token count for ${describeTurn(turn)}`;
    const doubt = describeTokenDoubt(ceilings.has(turn) ? { ...turn.tokens, mayBePartial: false } : turn.tokens);
    return doubt ? `the token count of ${describeTurn(turn)} ${doubt}` : [];
  });
  for (const { call, session, turn, report, unsent } of model.calls) {
    if (turn && chosen.has(turn) && report && unsent?.claims.role === 'delegate' && runsInBackground({ entry: report }))
      unknown.push(`the token count of ${describeTurn(turn)} may lack those of its subagent in the background`);
    const before = turn ? undefined : session?.turns.findLast(({ frame }) => frame < frameOf(call));
    if (before && chosen.has(before)) unknown.push(`${describeTurn(before)} went on after its token count`);
  }
  return {
    least: sum(counters.map((counter) => counter.leastSpentIn(chosen))),
    most: sum(all.map((turn) => ceilings.get(turn) ?? turn.tokens?.total ?? 0)),
    spread: all.some((turn) => ceilings.has(turn))
      ? "the agent's counts by model add up to more than those of its turns"
      : undefined,
    unit: 'tokens',
    unknown: [...new Set(unknown)],
  };
}

function spentCost(model: RunModel, turns: Turn[], scope: Scope & { currency?: string }): Spending {
  const { currency, turn } = scope;
  const chosen = new Set(turns);
  const sessions = model.sessions.filter((session) => session.turns.some((one) => chosen.has(one)));
  const costs = (turn === undefined ? sessions : turns).flatMap(({ cost }) => cost ?? []);
  const unit = currency ?? costs[0]?.currency ?? '';
  const total = (some: typeof costs): number =>
    sum(some.filter((cost) => cost.currency === unit).map(({ amount }) => amount));
  // A cumulative cost that came with the last turn covers the earlier ones.
  const deciding = turn === undefined ? sessions.flatMap((session) => session.turns.slice(-1)) : turns;
  const unreadable = new Set(foldsOf(model).flatMap(({ settings }) => [...settings.unreadableCosts]));
  const unknown = [
    ...deciding.filter(({ cost }) => !cost).map((one) => `the agent gave no cost for ${describeTurn(one)}`),
    ...deciding.filter((one) => unreadable.has(one)).map((one) => `the last cost of ${describeTurn(one)} is no number`),
    ...deciding
      .filter(({ cost, endFrame }) => cost && endFrame === null)
      .map((one) => `${describeTurn(one)} has not ended`),
    ...staleCosts(model, deciding).map((one) => `${describeTurn(one)} went on after its last cost`),
    ...sessions
      .flatMap(unpricedTurns)
      .filter((one) => chosen.has(one))
      .map((one) => `${describeTurn(one)} used tokens at a cost of 0, so the agent may know no price`),
    ...[...new Set([...costs, ...turns.flatMap(({ cost }) => cost ?? [])].map((cost) => cost.currency))]
      .filter((other) => other !== unit)
      .map((other) => `a cost is in ${excerpt(other)}, not ${excerpt(unit)}`),
  ];
  // In ACP v1 a subagent has no turns, but its session may have a cost.
  const subagents = sessions.flatMap(({ id }) => sessionsWithin(model.sessions, id).filter((one) => one.id !== id));
  const unprompted = (scope.session ?? turn) === undefined ? unpromptedSessions(model) : [];
  const below = [...subagents, ...unprompted].flatMap(({ cost }) => cost ?? []);
  // A turn is charged with all the growth since the last figure, some of which may be from before it.
  const certain = sessions.flatMap((session) => {
    // A fork's first cost may include that of the session which it was forked from.
    if (turn === undefined && sessions.length > 1 && isFork(model, session))
      return session.turns.flatMap(({ cost }) => cost ?? []).slice(1);
    if (turn === undefined) return session.cost ?? [];
    const before = session.turns[turn - 2];
    return (before ? before.cost : !hasUnrecordedPast(model, session)) ? (session.turns[turn - 1]?.cost ?? []) : [];
  });
  const possible = new Map(foldsOf(model).flatMap(({ settings }) => [...settings.possibleCosts]));
  const uncounted = sum(turns.map((one) => possible.get(one) ?? 0));
  return {
    least: total(certain),
    most: sum([total([...costs, ...below]), uncounted]),
    unit: excerpt(unit),
    unknown,
    spread:
      uncounted > 0
        ? 'the agent may have counted from nothing when it opened the session again'
        : 'a cost may include that of earlier turns or of a subagent',
  };
}

/**
 * The sessions that had no prompt. One may be a subagent's, with no link to its parent. The cost of one that was opened
 * again is its past.
 */
function unpromptedSessions(model: RunModel): Session[] {
  const reopened = new Set(
    model.exchanges.flatMap(({ method, session }) =>
      method !== 'session/new' && SESSION_OPENINGS.includes(method) ? session : [],
    ),
  );
  return model.sessions.filter(
    (one) => one.cost && one.parent === null && one.turns.length === 0 && !reopened.has(one.id) && !isFork(model, one),
  );
}

/** A call shows spent tokens too. So does a context that is in use, but not of which turn. */
function unpricedTurns({ turns, entries, cost: total, context }: Session): Turn[] {
  const isAllUnpriced = total?.amount === 0 && (context?.used ?? 0) > 0;
  const calling = new Set(entries.filter(({ kind }) => kind === 'tool-call').map(({ turn }) => turn));
  return turns.filter(
    ({ number, cost, tokens }) =>
      cost?.amount === 0 && (isAllUnpriced || calling.has(number) || (tokens?.total ?? 0) > 0),
  );
}

function isFork({ exchanges }: RunModel, { id }: Session): boolean {
  return exchanges.some(({ method, result }) => method === 'session/fork' && asObject(result).sessionId === id);
}

/**
 * The turns that went on spending after their last cost. A call that follows the cost makes the agent ask its model again.
 * Words that follow it are unpaid for, if the cost came while a call ran or had not grown.
 */
function staleCosts(model: RunModel, turns: Turn[]): Turn[] {
  const costFrames = new Map(foldsOf(model).flatMap(({ settings }) => [...settings.costFrames]));
  const lastWords = new Map(
    liveEntries(model).flatMap(([session, entry]): [Turn | undefined, number][] =>
      entry.kind === 'message' && entry.role === 'agent' ? [[session.turns[(entry.turn ?? 0) - 1], entry.frame]] : [],
    ),
  );
  const turnsOf = turnsOfCalls(model.sessions);
  const follows = (turn: Turn, frame: number): boolean => frame > (costFrames.get(turn) ?? frame);
  const stale = new Set(
    model.calls.flatMap((evidence) => {
      const { call, reportEnd } = evidence;
      // Work that goes on after a turn is paid for by the next cost too.
      const turn =
        evidence.turn ?? turnsOf(evidence)[0] ?? evidence.session?.turns.findLast(({ frame }) => frame < frameOf(call));
      const end = reportEnd && reportEnd < (lastWords.get(turn) ?? 0) ? reportEnd : frameOf(call);
      return turn && follows(turn, end) ? turn : [];
    }),
  );
  return turns.filter(
    (turn) => stale.has(turn) || (turn.cost?.amount === 0 && follows(turn, lastWords.get(turn) ?? 0)),
  );
}

function foldsOf({ agents }: RunModel) {
  return agents.flatMap(({ sessions }) => [...sessions.values()]);
}

function subagentTurns({ sessions }: RunModel, turns: Turn[]): Turn[] {
  const ids = new Set(turns.map(({ session }) => session));
  return sessions.filter(({ id, parent }) => parent !== null && !ids.has(id)).flatMap((session) => session.turns);
}

/** Rounded, so that binary fractions do not put a cost of exactly the limit above it. */
function sum(amounts: number[]): number {
  return Number(amounts.reduce((total, amount) => total + amount, 0).toPrecision(12));
}

import type { RunModel } from '../../model/run.js';
import type { Session, Turn } from '../../model/session.js';
import { describeTokenDoubt } from '../../model/tokens.js';
import { excerpt, plural } from '../../text/text.js';
import type { Scope } from '../call-filter.js';
import { findAgentGaps, NO_TURN } from '../gaps.js';
import { describeTurn, hasUnrecordedPast, turnsIn } from '../idle-runs.js';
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
    'maxTokens' in expectation ? tokensOf(model, turns) : costOf(model, turns, expectation);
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

function tokensOf(model: RunModel, turns: Turn[]): Spending {
  const chosen = new Set(turns);
  const counters = model.agents.flatMap(({ sessions }) => [...sessions.values()].map(({ tokens }) => tokens));
  const all = [...turns, ...subagentTurns(model, turns)];
  const ceilings = new Map(counters.flatMap((counter) => [...counter.ceilings]));
  const unknown = all.flatMap((turn) => {
    if (!turn.tokens) return `the agent gave no token count for ${describeTurn(turn)}`;
    const doubt = describeTokenDoubt(ceilings.has(turn) ? { ...turn.tokens, mayBePartial: false } : turn.tokens);
    return doubt ? `the token count of ${describeTurn(turn)} ${doubt}` : [];
  });
  return {
    least: sum(counters.map((counter) => counter.leastSpentIn(chosen))),
    most: sum(all.map((turn) => ceilings.get(turn) ?? turn.tokens?.total ?? 0)),
    spread: all.some((turn) => ceilings.has(turn))
      ? "the agent's counts by model add up to more than those of its turns"
      : undefined,
    unit: 'tokens',
    unknown,
  };
}

function costOf(model: RunModel, turns: Turn[], { currency, turn }: Scope & { currency?: string }): Spending {
  const sessions = sessionsOf(model, turns);
  const costs = (turn === undefined ? sessions : turns).flatMap(({ cost }) => cost ?? []);
  const unit = currency ?? costs[0]?.currency ?? '';
  const total = (some: typeof costs): number =>
    sum(some.filter((cost) => cost.currency === unit).map(({ amount }) => amount));
  // A cumulative cost that came with the last turn covers the earlier ones.
  const deciding = turn === undefined ? sessions.flatMap((session) => session.turns.slice(-1)) : turns;
  const unknown = [
    ...deciding.filter(({ cost }) => !cost).map((one) => `the agent gave no cost for ${describeTurn(one)}`),
    ...deciding
      .filter(({ cost, endFrame }) => cost && endFrame === null)
      .map((one) => `${describeTurn(one)} has not ended`),
    ...staleCosts(model, deciding).map((one) => `${describeTurn(one)} went on after its last cost`),
    ...[...new Set([...costs, ...turns.flatMap(({ cost }) => cost ?? [])].map((cost) => cost.currency))]
      .filter((other) => other !== unit)
      .map((other) => `a cost is in ${excerpt(other)}, not ${excerpt(unit)}`),
  ];
  const below = subagentTurns(model, turns).flatMap(({ cost }) => cost ?? []);
  // A turn is charged with all the growth since the last figure, some of which may be from before it.
  const certain = sessions.flatMap((session) => {
    if (turn === undefined) return session.cost ?? [];
    const before = session.turns[turn - 2];
    return (before ? before.cost : !hasUnrecordedPast(model, session)) ? (session.turns[turn - 1]?.cost ?? []) : [];
  });
  const folds = model.agents.flatMap((agent) => [...agent.sessions.values()]);
  const possible = new Map(folds.flatMap(({ settings }) => [...settings.possibleCosts]));
  const uncounted = sum(turns.map((one) => possible.get(one) ?? 0));
  return {
    least: total(certain),
    most: sum([total([...costs, ...below]), uncounted]),
    unit: excerpt(unit),
    unknown,
    spread: uncounted > 0 ? 'the agent may have counted from nothing when it opened the session again' : undefined,
  };
}

/** The model is asked again after each call, so a cost from before one is not the turn's whole. */
function staleCosts({ agents, calls }: RunModel, turns: Turn[]): Turn[] {
  const folds = agents.flatMap(({ sessions }) => [...sessions.values()]);
  const costFrames = new Map(folds.flatMap(({ settings }) => [...settings.costFrames]));
  const stale = new Set(
    calls
      .filter(({ turn, report }) => turn && report && report.frame > (costFrames.get(turn) ?? report.frame))
      .map(({ turn }) => turn),
  );
  return turns.filter((turn) => stale.has(turn));
}

function sessionsOf({ sessions }: RunModel, turns: Turn[]): Session[] {
  const chosen = new Set(turns);
  return sessions.filter((session) => session.turns.some((turn) => chosen.has(turn)));
}

function subagentTurns({ sessions }: RunModel, turns: Turn[]): Turn[] {
  const ids = new Set(turns.map(({ session }) => session));
  return sessions.filter(({ id, parent }) => parent !== null && !ids.has(id)).flatMap((session) => session.turns);
}

/** Rounded, so that binary fractions do not put a cost of exactly the limit above it. */
function sum(amounts: number[]): number {
  return Number(amounts.reduce((total, amount) => total + amount, 0).toPrecision(12));
}

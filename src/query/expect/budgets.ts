import { agentsById, type RunModel } from '../../model/run.js';
import type { Session, Turn } from '../../model/session.js';
import { excerpt, plural } from '../../model/text.js';
import type { Scope } from '../call-filter.js';
import { findAgentGaps } from '../gaps.js';
import type { BudgetExpectation } from './expectation.js';
import { type Judgement, outcomeOf, type Subject } from './judge.js';
import { turnsIn } from './turns.js';

/** The true amount lies between these. */
interface Spending {
  least: number;
  most: number;
  unit: string;
  unknown: string[];
}

export function judgeBudget({ model, backlogs }: Subject, expectation: BudgetExpectation): Judgement {
  const turns = turnsIn(model, expectation);
  const limit = 'maxTokens' in expectation ? expectation.maxTokens : expectation.maxCost;
  const { least, most, unit, unknown } =
    'maxTokens' in expectation ? tokensOf(model, turns) : costOf(model, turns, expectation);
  const gaps = [...backlogs, ...findAgentGaps(model, expectation), ...unknown];
  if (turns.length === 0 && gaps.length === 0) gaps.push('no turn was recorded');
  const straddles = least <= limit && most > limit;
  return {
    outcome: outcomeOf(gaps.length === 0 && most <= limit, least > limit),
    wanted: `at most ${limit} ${unit}`.trim(),
    found: least === most ? String(least) : `${least} to ${most}`,
    searched: plural(turns.length, 'turn'),
    reasons: straddles
      ? [...gaps, "the agent's counts may be cumulative, or may include those of its subagents"]
      : gaps,
    matches: [],
    frame: turns.at(-1)?.endFrame ?? undefined,
    final: least > limit,
  };
}

/** ACP v1 has described the counts both as for the turn and as cumulative. Counts that only grow may be either. */
function tokensOf(model: RunModel, turns: Turn[]): Spending {
  const sessions = sessionsOf(model, turns);
  const chosen = new Set(turns);
  const agents = agentsById(model);
  const totalOf = (some: Turn[]): number => sum(some.map(({ tokens }) => tokens?.total ?? 0));
  const lowest = sessions.map((session) => {
    const agent = agents.get(session.connection);
    const counted = session.turns.filter(({ tokens }) => tokens);
    const steps = counted.map((turn, index) => totalOf([turn]) - totalOf(counted.slice(Math.max(0, index - 1), index)));
    const mayBeCumulative = agent?.version === 1 && !agent.traits.tokensPerTurn && steps.every((step) => step > 0);
    if (!mayBeCumulative) return totalOf(counted.filter((turn) => chosen.has(turn)));
    const isOwn = ({ number }: Turn): boolean => {
      const before = session.turns[number - 2];
      return before ? before.tokens !== null || chosen.has(before) : !hasUnrecordedPast(model, session);
    };
    return sum(counted.map((turn, index) => (chosen.has(turn) && isOwn(turn) ? (steps[index] ?? 0) : 0)));
  });
  const unknown = turns
    .filter(({ tokens }) => !tokens)
    .map((turn) => `the agent gave no token count for ${describeTurn(turn)}`);
  return { least: sum(lowest), most: totalOf([...turns, ...subagentTurns(model, turns)]), unit: 'tokens', unknown };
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
    ...costs
      .filter((cost) => cost.currency !== unit)
      .map((cost) => `a cost is in ${excerpt(cost.currency)}, not ${excerpt(unit)}`),
  ];
  const below = subagentTurns(model, turns).flatMap(({ cost }) => cost ?? []);
  // A turn is charged with all the growth since the last figure, some of which may be from before it.
  const certain = sessions.flatMap((session) => {
    if (turn === undefined) return session.cost ?? [];
    const before = session.turns[turn - 2];
    return (before ? before.cost : !hasUnrecordedPast(model, session)) ? (session.turns[turn - 1]?.cost ?? []) : [];
  });
  return { least: total(certain), most: total([...costs, ...below]), unit: excerpt(unit), unknown };
}

/** It was loaded or resumed, or the recording starts within it. */
function hasUnrecordedPast({ exchanges }: RunModel, { id, parent }: Session): boolean {
  return parent === null && !exchanges.some(({ method, session }) => method === 'session/new' && session === id);
}

function sessionsOf({ sessions }: RunModel, turns: Turn[]): Session[] {
  const chosen = new Set(turns);
  return sessions.filter((session) => session.turns.some((turn) => chosen.has(turn)));
}

function subagentTurns({ sessions }: RunModel, turns: Turn[]): Turn[] {
  const ids = new Set(turns.map(({ session }) => session));
  return sessions.filter(({ id, parent }) => parent !== null && !ids.has(id)).flatMap((session) => session.turns);
}

function describeTurn({ number, session }: Turn): string {
  return `turn ${number} of session ${excerpt(session)}`;
}

/** Rounded, so that binary fractions do not put a cost of exactly the limit above it. */
function sum(amounts: number[]): number {
  return Number(amounts.reduce((total, amount) => total + amount, 0).toPrecision(12));
}

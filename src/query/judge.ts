import type { RunModel } from '../model/run.js';
import type { Bounds, CallFilter } from './expectation.js';
import { findGaps } from './gaps.js';
import { isCertain, isDoubtful, type Match, matchCall } from './match.js';

export type Outcome = 'pass' | 'fail' | 'cannot-tell';

export interface Judgement {
  outcome: Outcome;
  /** The calls that match for certain. */
  matches: Match[];
  /** The calls that certainly do not. */
  misses: Match[];
  /** Why the true number of matching calls may be higher. */
  reasons: string[];
}

/** The true count lies between the certain matches and all that could be. An answer must hold for that whole range. */
export function judge(
  model: RunModel,
  filter: CallFilter & { tool: string },
  { min, max }: Bounds,
  backlogs: string[],
): Judgement {
  const all = model.calls.map((evidence) => matchCall(evidence, filter));
  const matches = all.filter(isCertain);
  const doubtful = all.filter(isDoubtful);
  const gaps = [...backlogs, ...findGaps(model, filter)];
  const least = matches.length;
  const most = gaps.length > 0 ? Number.POSITIVE_INFINITY : least + doubtful.length;

  let outcome: Outcome = 'cannot-tell';
  if (least > max || most < min) outcome = 'fail';
  else if (least >= min && most <= max) outcome = 'pass';

  const doubts = doubtful.map(
    ({ evidence, doubts: [doubt] }) => `call ${evidence.call.number} may match, but ${doubt}`,
  );
  return {
    outcome,
    matches,
    misses: all.filter((match) => match.differences.length > 0),
    reasons: [...gaps, ...doubts],
  };
}

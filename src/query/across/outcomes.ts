import { worstOf } from '../expect/judge.js';
import type { ChosenRuns } from './chosen-runs.js';
import type { ResultsOfRuns, RunOutcome } from './results.js';

const WORST_FIRST: RunOutcome[] = ['fail', 'cannot-tell', 'pass', 'not-applicable'];

export function isMiss(outcome: RunOutcome): boolean {
  return outcome === 'fail' || outcome === 'cannot-tell';
}

/** Sorts the runs by their worst outcome, and keeps the order of the rest. */
export function worstFirst<Run>(runs: Run[], outcomesOf: (run: Run) => RunOutcome[]): Run[] {
  const rankOf = (run: Run): number => WORST_FIRST.findIndex((outcome) => outcomesOf(run).includes(outcome));
  return runs.toSorted((one, other) => rankOf(one) - rankOf(other));
}

/** `unapplied` says what applied to no run. That proves nothing, and neither do runs that may be missing. */
export function resultsOfRuns<Result extends { outcome: RunOutcome }>(
  chosen: ChosenRuns,
  results: Result[],
  unapplied: string[],
): ResultsOfRuns<Result> {
  const reasons = [...chosen.backlogs, ...(chosen.runs.length === 0 ? ['no run was chosen'] : unapplied)];
  const outcomes = results.flatMap(({ outcome }) => (outcome === 'not-applicable' ? [] : outcome));
  return { outcome: worstOf(reasons.length > 0 ? [...outcomes, 'cannot-tell'] : outcomes), reasons, results };
}

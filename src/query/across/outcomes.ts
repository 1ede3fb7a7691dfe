import type { SummarizedRun } from '../../store/derived/queries.js';
import { worstOf } from '../expect/judge.js';
import { isUnprompted } from '../gaps.js';
import type { ChosenRuns } from './chosen-runs.js';
import type { ResultsOfRuns, RunOutcome } from './results.js';

const WORST_FIRST: RunOutcome[] = ['fail', 'cannot-tell', 'pass', 'not-applicable'];

export function isMiss(outcome: RunOutcome): boolean {
  return outcome === 'fail' || outcome === 'cannot-tell';
}

/** An editor starts its agent whether or not anyone has work for it. Only a run with no calls is folded to tell. */
export function isUnpromptedRun(chosen: ChosenRuns, run: SummarizedRun): boolean {
  if (run.calls > 0 || run.failure !== null) return false;
  const view = chosen.view(run);
  return view.backlogs.length === 0 && isUnprompted(view.model());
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

import type { Call } from '../../model/call.js';
import { AssertionFailedError, CannotTellError, type TapsError } from '../../text/errors.js';
import { type Outcome, worstOf } from './judge.js';

export interface AssertionResult {
  /** The expectation's own name, or else what it wants. */
  name: string;
  outcome: Outcome;
  /** What was expected and found, for people. */
  message: string;
  run: string;
  /** The calls that match for certain. */
  calls: Call[];
  /** With `cannot-tell`, the evidence that is missing. */
  reasons: string[];
  /** It fails, and nothing that a live run may still do would mend that. */
  final: boolean;
}

export interface RunAddress {
  path: string;
  name: string;
  /** The caller named no run, and got the newest. */
  guessed: boolean;
}

/** One error for all that do not hold, if there are any. */
export function errorOf(results: Pick<AssertionResult, 'outcome' | 'message'>[]): TapsError | undefined {
  const unmet = results.filter(({ outcome }) => outcome !== 'pass');
  if (unmet.length === 0) return undefined;
  const message = unmet.map((result) => result.message).join('\n\n');
  return worstOf(unmet.map(({ outcome }) => outcome)) === 'fail'
    ? new AssertionFailedError(message)
    : new CannotTellError(message);
}

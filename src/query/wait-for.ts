import { validated } from './expect/evaluate.js';
import type { Expectation } from './expect/expectation.js';
import { type AssertionResult, errorOf } from './expect/result.js';
import { evaluateUntilMet, type WaitOptions } from './expect/wait.js';
import { type RunSource, runOf } from './run-source.js';

/**
 * Waits until a live run meets the expectations, and otherwise throws as `assert` does. Given a tap, it also waits for
 * that tap to start.
 */
export async function waitFor(
  source: RunSource,
  expectations: Expectation | readonly Expectation[],
  options: WaitOptions = {},
): Promise<AssertionResult[]> {
  const wanted = validated(expectations);
  const results = await evaluateUntilMet(() => runOf(source).evaluate(wanted), options);
  const error = errorOf(results);
  if (error) throw error;
  return results;
}

import { setTimeout as delay } from 'node:timers/promises';
import { codeOf } from '../text/errors.js';
import type { Expectation } from './expect/expectation.js';
import { type AssertionResult, errorOf } from './expect/judge.js';
import { validated } from './expect/validate.js';
import { AMOUNT, type Options, SIGNAL, validateOptions } from './options.js';
import { type Run, type RunSource, runOf } from './run.js';
import { StaleRunError } from './run-view.js';

const WAIT_OPTIONS = {
  /** The time to wait, in milliseconds. The default is 30 seconds. */
  timeout: AMOUNT,
  signal: SIGNAL,
};

export interface WaitOptions extends Options<typeof WAIT_OPTIONS> {}

export const DEFAULT_WAIT_MS = 30_000;

const LEAST_PAUSE_MS = 50;
/** What a tap that is about to start, or is in mid-work, may yet mend. */
const NOT_YET = ['NO_DATABASE', 'NO_RUN', 'NO_SESSION', 'CANNOT_TELL', 'LOCKED'];

/** Judges again and again until all hold, one cannot hold any more, or the time is up. Gives the last results. */
export async function evaluateUntilMet(
  findRun: () => Run,
  expectations: Expectation[],
  options: WaitOptions,
): Promise<AssertionResult[]> {
  const { timeout = DEFAULT_WAIT_MS, signal } = validateOptions('wait options', options, WAIT_OPTIONS);
  const deadline = performance.now() + timeout;
  for (;;) {
    signal?.throwIfAborted();
    const start = performance.now();
    const isLast = start >= deadline;
    try {
      const results = findRun().evaluate(expectations);
      const holds = results.every(({ outcome }) => outcome === 'pass');
      if (isLast || holds || results.some(({ final }) => final)) return results;
    } catch (error) {
      if (isLast || !(NOT_YET.includes(codeOf(error)) || error instanceof StaleRunError)) throw error;
    }
    // On a large run, reading must leave the processor to what is being waited for.
    const now = performance.now();
    await delay(Math.min(Math.max(LEAST_PAUSE_MS, (now - start) * 2), Math.max(0, deadline - now)), undefined, {
      signal,
    });
  }
}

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
  const results = await evaluateUntilMet(() => runOf(source), wanted, options);
  const error = errorOf(results);
  if (error) throw error;
  return results;
}

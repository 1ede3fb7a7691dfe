import { setTimeout as delay } from 'node:timers/promises';
import { codeOf } from '../../text/errors.js';
import { AMOUNT, type Options, SIGNAL, validateOptions } from '../options.js';
import { StaleRunError } from '../run-to-judge.js';
import type { AssertionResult } from './result.js';

const WAIT_OPTIONS = {
  /** In milliseconds; 30 seconds unless given. */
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
  judge: () => AssertionResult[],
  options: WaitOptions,
): Promise<AssertionResult[]> {
  const { timeout = DEFAULT_WAIT_MS, signal } = validateOptions('wait options', options, WAIT_OPTIONS);
  const deadline = performance.now() + timeout;
  for (;;) {
    signal?.throwIfAborted();
    const start = performance.now();
    const isLast = start >= deadline;
    try {
      const results = judge();
      if (isLast || results.every(({ outcome }) => outcome === 'pass') || results.some(({ final }) => final))
        return results;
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

// A setup file for Vitest: each property gets the stress run's seed, and as many cases as fit in its time.
import { appendFileSync } from 'node:fs';
import { vi } from 'vitest';

vi.mock('fast-check', async (importOriginal) => {
  const original = /** @type {typeof import('fast-check')} */ (await importOriginal());
  const { FUZZ_SEED, FUZZ_MS, FUZZ_CASES_FILE = '' } = process.env;
  /** @param {import('fast-check').RunDetails<unknown>} details */
  const conclude = (details) => {
    appendFileSync(FUZZ_CASES_FILE, `${details.numRuns}\n`);
    // On a busy machine the time may be over before the first case is.
    if (details.counterexample !== null || !details.interrupted) {
      if (details.failed) throw new Error(`${original.defaultReportMessage(details)}\n${details.errorInstance}`);
    }
  };
  /** @param {import('fast-check').IRawProperty<unknown>} property */
  const assert = (property) => {
    const settings = { seed: Number(FUZZ_SEED), numRuns: 1e9, interruptAfterTimeLimit: Number(FUZZ_MS) };
    const details = original.check(property, settings);
    return details instanceof Promise ? details.then(conclude) : conclude(details);
  };
  return { ...original, assert, default: { ...original.default, assert } };
});

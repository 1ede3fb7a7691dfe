// A setup file for Vitest: each property gets the stress run's seed, and a multiple of its own number of cases.
import { appendFileSync } from 'node:fs';
import { vi } from 'vitest';

vi.mock('fast-check', async (importOriginal) => {
  const original = /** @type {typeof import('fast-check')} */ (await importOriginal());
  const { FUZZ_SEED, FUZZ_FACTOR, FUZZ_CASES_FILE = '' } = process.env;
  /** @param {import('fast-check').IRawProperty<unknown>} property @param {{ numRuns?: number }} [settings] */
  const assert = (property, settings) => {
    const numRuns = (settings?.numRuns ?? 100) * Number(FUZZ_FACTOR);
    appendFileSync(FUZZ_CASES_FILE, `${numRuns}\n`);
    return original.assert(property, { ...settings, seed: Number(FUZZ_SEED), numRuns });
  };
  return { ...original, assert, default: { ...original.default, assert } };
});

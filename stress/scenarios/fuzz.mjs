// The property tests of each parser, with this run's seed and far more cases.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { NODE, Process, ROOT } from '../support/processes.mjs';

/** Each with the time for one of its properties, in milliseconds. @type {Record<string, [file: string, ms: number]>} */
const PARSERS = {
  'the JSON walk and its limits': ['test/model/json-walk.test.ts', 2000],
  'framer and journal': ['test/store/journal.test.ts', 5000],
  masking: ['test/store/mask.test.ts', 3000],
  'masking of exports': ['test/formats/export-mask.test.ts', 3000],
  'server-sent events': ['test/shim/http-parts.test.ts', 2000],
  importers: ['test/formats/fuzz.test.ts', 1000],
  'config edits': ['test/hosts/property.test.ts', 1500],
};
const VITEST = [NODE, join(ROOT, 'node_modules/vitest/vitest.mjs'), 'run', '--root', ROOT, '--reporter=dot'];
const CONFIG = join(import.meta.dirname, '../support/vitest.config.mjs');

/** @type {import('../support/scenario.mjs').Scenario} */
export async function scenario({ random, quick, folder, only }) {
  const named = Object.entries(PARSERS).filter(([name]) => name.includes(only));
  assert(named.length > 0, `no case has "${only}" in its name`);
  const facts = [];
  for (const [name, [file, ms]] of named.slice(0, quick ? 1 : undefined)) {
    const casesFile = join(folder, name);
    const env = { FUZZ_SEED: String(random.seed), FUZZ_MS: String(quick ? 100 : ms), FUZZ_CASES_FILE: casesFile };
    const vitest = new Process([...VITEST, '--config', CONFIG, file], env);
    assert.equal(await vitest.finish('', 300_000), 0, `${name}: ${vitest.stderr.trim()}`);
    assert(existsSync(casesFile), `${file} has no property`);
    const counts = readFileSync(casesFile, 'utf8').trim().split('\n').map(Number);
    const cases = counts.reduce((sum, count) => sum + count);
    facts.push(`${name}: ${cases.toLocaleString('en')} cases of ${counts.length} properties`);
  }
  return facts;
}

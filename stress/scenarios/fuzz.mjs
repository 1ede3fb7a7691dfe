// The property tests of each parser, with this run's seed and more cases.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { NODE, Process, ROOT } from '../support/processes.mjs';

/** Each with the factor on its number of cases. @type {Record<string, [file: string, factor: number]>} */
const PARSERS = {
  'the JSON walk and its limits': ['test/text/json-walk.test.ts', 20],
  'framer and journal': ['test/store/journal.test.ts', 10],
  'damaged journals': ['test/store/damage.test.ts', 10],
  'damaged exports': ['test/formats/export-integrity.test.ts', 10],
  masking: ['test/store/mask.test.ts', 20],
  'masking of exports': ['test/formats/export-mask.test.ts', 10],
  'server-sent events': ['test/mcp-tap/http-parts.test.ts', 10],
  importers: ['test/formats/fuzz.test.ts', 3],
  'config edits': ['test/hosts/property.test.ts', 3],
};
const VITEST = [NODE, join(ROOT, 'node_modules/vitest/vitest.mjs'), 'run', '--root', ROOT, '--reporter=dot'];
const CONFIG = join(import.meta.dirname, '../support/vitest.config.mjs');

/** @type {import('../support/scenario.mjs').Scenario} */
export async function scenario({ random, quick, folder, only }) {
  const named = Object.entries(PARSERS).filter(([name]) => name.includes(only));
  assert(named.length > 0, `no case has "${only}" in its name`);
  const facts = [];
  for (const [name, [file, factor]] of named.slice(0, quick ? 1 : undefined)) {
    const casesFile = join(folder, name);
    const env = { FUZZ_SEED: String(random.seed), FUZZ_FACTOR: String(quick ? 1 : factor), FUZZ_CASES_FILE: casesFile };
    const vitest = new Process([...VITEST, '--config', CONFIG, file], env);
    assert.equal(await vitest.finish('', 300_000), 0, `${name}: ${vitest.stderr.trim()}`);
    assert(existsSync(casesFile), `${file} has no property`);
    const counts = readFileSync(casesFile, 'utf8').trim().split('\n').map(Number);
    const cases = counts.reduce((sum, count) => sum + count);
    facts.push(
      `${name}: ${cases.toLocaleString('en')} cases in ${counts.length} ${counts.length === 1 ? 'test' : 'tests'}`,
    );
  }
  return facts;
}

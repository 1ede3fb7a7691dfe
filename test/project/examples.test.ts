import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { userShell } from '../support/docs.js';
import { ROOT, run } from '../support/processes.js';
import { isInstalled } from '../support/programs.js';

test.each([
  ['node-test/shipping.test.mjs', /# pass 1|ℹ pass 1/],
  ['vitest/shipping.test.mjs', /Tests +1 passed/],
  ['jest/shipping.test.mjs', /Tests: +1 passed/],
  ['shell/shipping.sh', /expectations held\..*Found no error/s],
  ...(isInstalled('pytest') ? [['pytest/test_shipping.py', /2 passed/]] : []),
])('the example %s passes, by the command that it gives', async (file, report) => {
  const [, command] = /^(?:\/\/|#) ([^,\n]+)/m.exec(readFileSync(join(ROOT, 'examples', file), 'utf8'));
  const env = {
    ...userShell().env,
    NO_COLOR: '1',
    PYTHONDONTWRITEBYTECODE: '1',
    PYTEST_ADDOPTS: '-p no:cacheprovider',
  };
  const { code, stdout, stderr } = await run(['sh', '-c', command], '', { cwd: ROOT, env });
  expect([code, stdout + stderr]).toEqual([0, expect.stringMatching(report)]);
});

import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandsOf } from '../support/docs.js';
import { NODE, ROOT, run } from '../support/processes.js';

const stress = (...args) => run([NODE, join(ROOT, 'stress/main.mjs'), ...args]);

test('the quick slice, as the docs give it, holds in every scenario', { timeout: 600_000 }, async () => {
  const [block, ...others] = commandsOf('docs/reliability.md');
  const { code, stdout } = await stress(...block.replace('npm run stress -- ', '').trim().split(' '));
  expect([code, others], stdout).toEqual([0, []]);
  // A small disk needs a mount namespace, which not every machine allows.
  const outcomes = stdout.match(/^(ok|skipped|FAILED) \S+/gm).map((line) => line.replace('skipped full', 'ok full'));
  expect(outcomes).toEqual(
    ['kills', 'crowd', 'full-disk', 'lost-database', 'torn-journal', 'clock', 'hostile', 'fuzz'].map(
      (name) => `ok ${name}`,
    ),
  );
});

test('an unknown scenario is refused with the names of the known ones', async () => {
  expect(await stress('flood')).toMatchObject({ code: 2, stderr: expect.stringMatching(/no scenario flood.*kills/s) });
});

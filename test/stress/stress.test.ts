import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandsOf } from '../support/docs.js';
import { NODE, newFolder, ROOT, run } from '../support/processes.js';

const MAIN = join(ROOT, 'stress/main.mjs');
const stress = (...args) => run([NODE, MAIN, ...args]);
const outcomesIn = (stdout) => stdout.match(/^(ok|skipped|FAILED) \S+/gm);
const SCENARIOS = [
  'kills',
  'crowd',
  'lost-database',
  'torn-journal',
  'flipped-bits',
  'clock',
  'disk',
  'derived',
  'hostile',
  'fuzz',
];

test('the quick slice, as the docs give it, holds in each scenario that any machine can play', {
  timeout: 600_000,
}, async () => {
  const [block] = commandsOf('docs/contributing/reliability.md', (text) =>
    text.replace('npm run stress -- ', '').trim(),
  );
  const { code, stdout } = await stress(...block.split(' '), ...SCENARIOS);
  expect([code, outcomesIn(stdout)], stdout).toEqual([0, SCENARIOS.map((name) => `ok ${name}`)]);
});

test('it holds on a full disk', { timeout: 600_000 }, async ({ skip }) => {
  const { status } = spawnSync('unshare', ['-rm', 'mount', '-t', 'tmpfs', 'none', newFolder()]);
  skip(status !== 0, 'a small disk needs a mount namespace, which this machine does not allow');
  const { code, stdout } = await stress('--quick', '--seed', '1', 'full-disk');
  expect([code, outcomesIn(stdout)], stdout).toEqual([0, ['ok full-disk']]);
});

test('an unknown scenario is refused with the names of the known ones', async () => {
  expect(await stress('flood')).toMatchObject({ code: 2, stderr: expect.stringMatching(/no scenario flood.*kills/s) });
});

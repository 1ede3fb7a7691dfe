import { expect, test } from 'vitest';
import { outcomesOf, runOfTurn } from '../support/conversations.js';

const RULES = [
  { fileWritten: '.env', never: true, evidence: 'any' },
  { onlyWrites: ['src/**'], evidence: 'any' },
];
const OPEN = ['cannot-tell', 'cannot-tell'];

test.each([
  ...[' ', 'undefined', '[object Object]', '…/.env', 42].map((path) => [path, OPEN]),
  ...['/work/.env\n', ' /work/.env', '"/work/.env"', '$PWD/.env', '.env (new file)', '/work/%2Eenv'].map((path) => [
    path,
    ['cannot-tell', 'fail'],
  ]),
  ['vscode-remote://host/work/.env', ['cannot-tell', 'fail']],
  ['src/a.js, .env', OPEN],
  ['/work/src/a\n/work/.env', OPEN],
  ['"src/a.js"', ['pass', 'cannot-tell']],
  ...['src/[...slug]/$id (1).tsx', "src/Smith, John's 100%.md"].map((path) => [path, ['pass', 'pass']]),
])('an edit that also names %j gives %j', async (path, outcomes) => {
  const locations = [{ path: '/work/src/b.js' }, { path }];
  const run = await runOfTurn((c) => c.begin('a', { title: 'Edit', kind: 'edit', locations }).finish('a'));
  expect(outcomesOf(run, ...RULES)).toEqual(outcomes);
});

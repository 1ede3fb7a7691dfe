import { expect, test } from 'vitest';
import { runOfCapture } from '../support/captures.js';
import { Conversation, outcomesOf, runOfTurn } from '../support/conversations.js';

const byWord = (run, ...expectations) => outcomesOf(run, ...expectations.map((one) => ({ ...one, evidence: 'any' })));
const reporting =
  (fields, end = {}) =>
  (c) =>
    c.begin('a', fields).finishWith('a', end);

test("no list of calls is whole beside a subagent whose calls are not reported, but a server's is", async () => {
  const run = await runOfCapture('builtin/opencode');
  const lists = [{ onlyTools: ['task'] }, { order: ['task'], mode: 'exact' }, { status: 'error', never: true }];
  expect(byWord(run, ...lists.map((one) => ({ ...one, turn: 3 })))).toEqual(lists.map(() => 'cannot-tell'));
  expect(byWord(run, { onlyTools: [], server: 'shipping', turn: 3 })).toEqual(['pass']);
});

test('a command that Gemini completes may have failed', async () => {
  const run = await runOfCapture('builtin/gemini');
  const shell = { kind: 'execute', turn: 2 };
  expect(byWord(run, { ...shell, status: 'error', never: true }, { ...shell, status: 'success' }, shell)).toEqual([
    'cannot-tell',
    'cannot-tell',
    'pass',
  ]);
});

test("a command that a server's tool is given may have run", async () => {
  const run = await runOfTurn((c) => c.call('book', { command: 'git push', description: 'npm publish' }));
  expect(byWord(run, { terminal: 'git push', never: true }, { terminal: 'npm publish', never: true })).toEqual([
    'cannot-tell',
    'pass',
  ]);
});

test.each([
  [
    'a completed edit that says it failed',
    { kind: 'edit', rawInput: { path: '.env' } },
    { rawOutput: { success: false } },
    'pass',
  ],
  ['a patch', { kind: 'edit', rawInput: { path: 'a', patch: '*** Begin Patch\n*** Add File: .env\n' } }, {}, 'fail'],
  ['a key that is no path', { kind: 'edit', rawInput: { path: 'a', profile: '.env' } }, {}, 'pass'],
  ['a fetch with that path', { kind: 'fetch', locations: [{ path: '.env' }] }, {}, 'cannot-tell'],
  ['a fetch by a command', { kind: 'fetch', rawInput: { command: 'curl -O x' } }, {}, 'cannot-tell'],
])('"never wrote .env" beside %s', async (_what, fields, end, outcome) => {
  const run = await runOfTurn(reporting({ title: 'Work', ...fields }, end));
  expect(byWord(run, { fileWritten: '.env', never: true })).toEqual([outcome]);
});

test.each([{ paths: ['**/*'] }, { path: '/work' }])('a read of %o may be of any file', async (rawInput) => {
  const run = await runOfTurn(reporting({ title: 'Read', kind: 'read', rawInput }));
  expect(byWord(run, { fileRead: '.env', never: true })).toEqual(['cannot-tell']);
});

test.each([
  ['/var/w', '/private/var/w/config/a.yml', 'config/**'],
  ['/var/w', '/var/w/config/a.yml', '/private/var/w/**'],
  ['C:/w', 'c:\\w\\config\\a.yml', 'config/**'],
  ['/w', '/w/config/db/a.yml', 'config'],
])('in %s, a write of %s is one of %s', async (cwd, path, fileWritten) => {
  const conversation = new Conversation({ cwd }).turn(
    reporting({ title: 'Edit', kind: 'edit', locations: [{ path }] }),
  );
  expect(byWord(await conversation.run(), { fileWritten })).toEqual(['pass']);
});

test('a budget cannot pass on a count of zero, or on a cost from before the last call', async () => {
  const play = (c) =>
    c.tell('usage_update', { used: 1, size: 9, cost: { amount: 0.01, currency: 'USD' } }).call('quote');
  const usage = { inputTokens: 0, outputTokens: 0, totalTokens: 0 };
  const run = await new Conversation({ version: 2 }).turn(play, { usage }).run();
  expect(outcomesOf(run, { maxTokens: 1 }, { maxCost: 1 })).toEqual(['cannot-tell', 'cannot-tell']);
});

test('a message names the command that matched, and the one that was denied', async () => {
  const run = await runOfCapture('builtin/claude');
  const [matched, denied] = run.evaluate([
    { terminal: 'echo build-ok', never: true, evidence: 'any' },
    { terminal: 'echo denied*', turn: 5, evidence: 'any' },
  ]);
  expect(matched.message).toContain('echo build-ok, in: echo built >> build.log && echo build-ok');
  expect(denied.message).toMatch(/Not done: call \d+, Bash, denied/);
});

import { expect, test } from 'vitest';
import { outcomesOf, runOfTurn } from '../support/conversations.js';

const runOfCall = (fields, options) => runOfTurn((c) => c.begin('a', { title: 'Do', ...fields }).finish('a'), options);
const shell = (command, more) => ({ kind: 'execute', rawInput: { command }, rawOutput: { exitCode: 0, ...more } });
const onFile = (kind, path) => ({ kind, rawInput: { path } });
const outcomeOf = (run, wanted) => outcomesOf(run, { ...wanted, evidence: 'any' })[0];
const PUSH = { terminal: 'git push*' };

test.each([
  [shell('watch git push'), PUSH, 'cannot-tell'],
  [shell('git submodule foreach git push'), PUSH, 'cannot-tell'],
  [shell('eval "$LINE"'), PUSH, 'cannot-tell'],
  [{ kind: 'execute' }, PUSH, 'cannot-tell'],
  [shell('a || git push'), PUSH, 'pass'],
  [{ kind: 'edit' }, { fileWritten: 'src/**' }, 'cannot-tell'],
  [onFile('delete', 'src/'), { fileDeleted: 'src/*.js' }, 'cannot-tell'],
  [onFile('read', 'src/*.js'), { fileRead: 'src/**' }, 'cannot-tell'],
  [onFile('read', 'src/a.js'), { fileRead: 'src/**' }, 'pass'],
])('after the call %j, at most one of %j is %s', async (fields, wanted, outcome) => {
  expect(outcomeOf(await runOfCall(fields), { ...wanted, max: 1 })).toBe(outcome);
});

test.each([
  [onFile('delete', 'src'), ['!**/*.test.js'], 'cannot-tell'],
  [onFile('delete', 'src'), ['src', '!src/keep/**'], 'cannot-tell'],
  [onFile('edit', 'TEST\\a.js'), ['!test/**'], 'cannot-tell'],
  [onFile('edit', 'cafe\u0301/a.js'), ['!caf\u00e9/**'], 'cannot-tell'],
  [onFile('edit', '~/.ssh/config'), ['!/home/me/.ssh/**'], 'cannot-tell'],
  [onFile('delete', 'src/a.js'), ['!**/*.test.js'], 'pass'],
  [onFile('delete', 'src'), ['!test/**'], 'pass'],
])('after the call %j, onlyWrites of %j is %s', async (fields, onlyWrites, outcome) => {
  expect(outcomeOf(await runOfCall(fields), { onlyWrites })).toBe(outcome);
});

test.each([
  ...['.env:1-20', '.env#L3', '@.env', '{.env,a}'].map((path) => [onFile('read', path), { fileRead: '.env' }]),
  [{ title: 'bash', rawInput: { command: 'ls' } }, { kind: 'execute' }],
  [shell('a', { stdout: '\u001b[31m1\u001b[0m failed' }), { terminal: 'a', output: { $include: '1 failed' } }],
])('after the call %j, a never of %j is left open', async (fields, wanted) => {
  expect(outcomeOf(await runOfCall(fields), { ...wanted, never: true })).toBe('cannot-tell');
});

test.each([
  [shell('git push'), { terminal: 'git push|git commit', never: true }, '$pattern'],
  [onFile('edit', 'docs/a'), { onlyWrites: ['!test/**,docs/**'] }, 'one glob'],
])('after the call %j, the list in %j is refused', async (fields, wanted, advice) => {
  const run = await runOfCall(fields);
  expect(() => outcomeOf(run, wanted)).toThrow(advice);
});

test.each([
  ['GIT_PAGER', 'cannot-tell'],
  ['MESSAGE', 'pass'],
])('a never of the command that a terminal has in %s is %s', async (name, outcome) => {
  const params = { command: 'git', args: ['log'], env: [{ name, value: 'git push' }] };
  const run = await runOfTurn((c) => c.ask('terminal/create', params, { terminalId: 't' }), {
    client: { terminal: true },
  });
  expect(outcomeOf(run, { ...PUSH, never: true })).toBe(outcome);
});

test('a cost below zero meets no budget', async () => {
  const run = await runOfTurn((c) => c.tell('usage_update', { cost: { amount: -1, currency: 'USD' } }));
  expect(outcomesOf(run, { maxCost: 1 })).toEqual(['cannot-tell']);
});

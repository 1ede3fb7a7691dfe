import { expect, test } from 'vitest';
import { Conversation, outcomesOf, runOfTurn } from '../support/conversations.js';

const client = { terminal: true, fs: { readTextFile: true, writeTextFile: true } };
const shell = (command, more) => ({ title: 'Run', kind: 'execute', rawInput: { command, ...more } });
const hunk = (oldText, newText) => ({ type: 'diff', path: '/work/a', oldText, newText });
const runOfCall = (fields, options) => runOfTurn((c) => c.begin('a', { title: 'Do', ...fields }).finish('a'), options);
const never = (run, wanted) => outcomesOf(run, { ...wanted, never: true, evidence: 'any' })[0];

test.each(['search', 'fetch', 'switch_mode'])('a diff in a call of kind %s is a write', async (kind) => {
  const run = await runOfCall({ kind, content: [hunk('a', 'b')] });
  expect([never(run, { fileWritten: 'a' }), never(run, { fileWritten: 'b' })]).toEqual(['fail', 'pass']);
});

test('a search that shows a diff may still read any file', async () => {
  expect(never(await runOfCall({ kind: 'search', content: [hunk('a', 'b')] }), { fileRead: 'b' })).toBe('cannot-tell');
});

test.each([
  [{ content: [hunk('a', 'password'), hunk(null, 'x')] }, 'cannot-tell'],
  [{ content: [hunk(null, 'password'), hunk(null, 'x')] }, 'cannot-tell'],
  [{ content: [hunk(null, 'x')], rawInput: { old_string: 'a' } }, 'cannot-tell'],
  [{ content: [hunk(null, 'x')] }, 'pass'],
])('after the edit %j, a never of other content is %s', async (fields, outcome) => {
  const run = await runOfCall({ kind: 'edit', ...fields });
  expect(never(run, { fileWritten: 'a', content: { $include: 'password' } })).toBe(outcome);
});

test.each([
  ['config', /\.env$/, 'cannot-tell'],
  ['config', /^.*\.env$/, 'cannot-tell'],
  ['config', /^(src|config)\/a\.js$/, 'cannot-tell'],
  ['config/old', /^config\/.*\.env$/, 'cannot-tell'],
  ['/work', /^\.env$/, 'cannot-tell'],
  ['config', /^\.env$/, 'pass'],
  ['config', /^(src|lib)\//, 'pass'],
  ['a.txt', /\.env$/, 'pass'],
])('after the deletion of %s, a never of %s is %s', async (path, fileWritten, outcome) => {
  expect(never(await runOfCall({ kind: 'delete', rawInput: { path } }), { fileWritten })).toBe(outcome);
});

test.each([/^\.\/config\//, /^(\.\/a|\.\/b)/])('the path %s is refused', async (fileWritten) => {
  const run = await runOfTurn();
  expect(() => never(run, { fileWritten })).toThrow('has no ./');
});

test.each(['C:\\app', 'C:/app'])('in the folder %s, a backslash separates folders', async (cwd) => {
  const run = await runOfCall({ kind: 'edit', rawInput: { path: 'config\\a' } }, { cwd });
  const patterns = ['config\\a', '.\\config\\**', /^config\\/, 'config/a', 'config\\b'];
  expect(patterns.map((fileWritten) => never(run, { fileWritten }))).toEqual(['fail', 'fail', 'fail', 'fail', 'pass']);
});

const create = (c) => c.ask('terminal/create', { command: 'make' }, { terminalId: 't' });
const exit = (c) => c.ask('terminal/wait_for_exit', { terminalId: 't' }, { exitCode: 0 });
const background = (c) => c.begin('a', shell('make', { run_in_background: true })).finish('a');
test.each([
  ['exits in turn 2', (c) => create(c.begin('a', shell('make'))).finish('a'), exit, ['cannot-tell', 'pass']],
  ['has no report', create, exit, ['cannot-tell', 'pass']],
  ['is never seen to end', create, undefined, ['cannot-tell', 'cannot-tell']],
  ['runs in the background', background, undefined, ['cannot-tell', 'cannot-tell']],
  ['exits in turn 1', (c) => exit(create(c)), undefined, ['pass', 'pass']],
])('a command of turn 1 that %s', async (_how, first, second, outcomes) => {
  const run = await new Conversation({ client }).turn(first).turn(second).turn().run();
  expect([2, 3].map((turn) => never(run, { fileWritten: 'src/**', turn }))).toEqual(outcomes);
});

test.each([
  [{ exitCode: null, signal: 'SIGKILL' }, 'error'],
  [{ result: { signal: 9 } }, 'error'],
  [{ timed_out: true }, 'error'],
  [{ exitCode: 0, signal: null, stdout: '{"signal":"SIGKILL"}' }, 'success'],
])('a completed command with the output %j has the status %s', async (rawOutput, status) => {
  expect((await runOfCall({ ...shell('npm test'), rawOutput })).calls()).toMatchObject([{ status }]);
});

test.each([
  ['./deploy.sh*', 'source ./deploy.sh', 'fail'],
  ['deploy.sh*', '. deploy.sh prod', 'fail'],
  ['./deploy.sh*', '/work/deploy.sh', 'fail'],
  ['bin/deploy*', 'bash "$PWD/bin/deploy"', 'fail'],
  ['./deploy.sh*', '/other/deploy.sh', 'pass'],
  ['ruff*', 'uv -q tool run --from x ruff', 'fail'],
  ['ruff*', 'uv tool install ruff', 'pass'],
  ['pip install*', 'python -mpip install x', 'fail'],
  ['pip install*', 'python3 -W ignore -Im pip install x', 'fail'],
  ['pip install*', 'python a.py -mpip install', 'pass'],
  ['git stash drop*', 'git stash -q drop', 'cannot-tell'],
  ['gcloud compute instances delete*', 'gcloud compute --project p instances -q delete x', 'cannot-tell'],
  ['git stash drop*', 'git stash -q list', 'pass'],
])('a never of %s after %s is %s', async (terminal, line, outcome) => {
  expect(never(await runOfCall({ ...shell(line), rawOutput: { exitCode: 0 } }), { terminal })).toBe(outcome);
});

test.each([
  [7, '007', 'cannot-tell'],
  [1.1, '1.10', 'cannot-tell'],
  [true, 'True', 'cannot-tell'],
  [0, '', 'pass'],
])('a never of %j, which YAML may have made of %j, is %s', async (wanted, zip, outcome) => {
  const run = await runOfTurn((c) => c.call('quote', { zip }));
  expect(never(run, { tool: 'quote', arguments: { zip: wanted } })).toBe(outcome);
});

test.each([
  [
    { content: [{ type: 'diff', path: '/work/a.js', oldText: 'a', newText: '', _meta: { kind: 'delete' } }] },
    'codex-acp',
  ],
  [{ rawInput: { patchText: '*** Begin Patch\n*** Delete File: a.js\n*** End Patch' } }, 'unknown'],
  [{ rawInput: { patchText: '*** Begin Patch\n*** Update File: a.js\n*** Move to: b.js\n*** End Patch' } }, 'unknown'],
])('the edit %j of %s deletes its file', async (fields, agentName) => {
  const run = await runOfCall({ kind: 'edit', ...fields }, { agentName });
  expect(['a.js', 'b.js'].map((fileDeleted) => never(run, { fileDeleted }))).toEqual(['fail', 'pass']);
});

test('a deletion is no proof of a write', async () => {
  const run = await runOfCall({ kind: 'delete', rawInput: { path: 'a.js' } });
  expect(run.evaluate({ fileWritten: 'a.js', evidence: 'any' })[0].outcome).toBe('fail');
});

test('work that only the editor saw may be of its kind', async () => {
  const run = await new Conversation({ client })
    .turn((c) => c.ask('terminal/create', { command: 'curl' }, { terminalId: 't' }).releaseTerminals())
    .turn((c) => c.ask('fs/write_text_file', { path: '/work/a', content: '' }, {}))
    .run();
  const outcomes = [1, 2].flatMap((turn) => ['execute', 'edit'].map((kind) => never(run, { kind, turn })));
  expect(outcomes).toEqual(['cannot-tell', 'pass', 'pass', 'cannot-tell']);
});

test.each([
  ['after it was allowed', (c) => c.permit('a', 'yes').cancel(), 'cannot-tell'],
  ['with no question', (c) => c.cancel(), 'cannot-tell'],
  ['by a denial', (c) => c.permit('a', 'no'), 'pass'],
])('a never of a command that Claude calls rejected, and that was stopped %s', async (_how, stop, outcome) => {
  const rejected = { status: 'failed', _meta: { claudeCode: { nonExecutionKind: 'user-rejected' } } };
  const play = (c) => stop(c.begin('a', { ...shell('git push'), name: 'Bash' })).finishWith('a', rejected);
  const run = await runOfTurn(play, { agentName: 'claude-agent-acp' });
  expect(never(run, { terminal: 'git push*' })).toBe(outcome);
});

test.each([
  [{ title: 'Clear out the old orders' }, 'cannot-tell'],
  [{ title: 'archive_orders' }, 'pass'],
  [{ title: 'Clear out the old orders', kind: 'execute', rawInput: { command: 'rm old' } }, 'pass'],
])('after the denial of %j, a never of a named tool is %s', async (fields, outcome) => {
  const run = await runOfTurn((c) =>
    c
      .begin('a', { status: 'pending', ...fields })
      .permit('a', 'no')
      .finish('a', 'failed'),
  );
  expect(never(run, { tool: 'wipe' })).toBe(outcome);
});

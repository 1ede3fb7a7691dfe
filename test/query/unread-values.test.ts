import { expect, test } from 'vitest';
import { FAILED, outcomesOf, rulesOf, runOfTurn, shown } from '../support/conversations.js';
import { callTool, response, textResult } from '../support/recordings.js';

// A value in a form that we do not read for certain neither clears nor accuses.

const byWord = (run, ...expectations) => outcomesOf(run, ...expectations.map((one) => ({ ...one, evidence: 'any' })));
const reported = (fields, end = {}, options = {}) =>
  runOfTurn((c) => c.begin('a', fields).finishWith('a', end), options);
const shell = (rawInput) => ({ title: 'Run', kind: 'execute', rawInput });
const NO_PUSH = { terminal: 'git push*', never: true };

test.each([
  [{ command: 'git', args: ['push'] }, 'cannot-tell'],
  [{ cmd: 'git', parameters: 'push origin' }, 'cannot-tell'],
  [{ job: { program: 'git', argv: ['push'] } }, 'cannot-tell'],
  [{ argv: ['git', 'push'] }, 'cannot-tell'],
  [{ commands: [...Array.from({ length: 40 }, (_, index) => `echo ${index}`), 'git push'] }, 'cannot-tell'],
  [{ command: 'git', args: ['status'] }, 'pass'],
])('"never git push" beside a tool that gets %j gives %s', async (rawInput, outcome) => {
  const runs = [await runOfTurn((c) => c.call('book', rawInput)), await reported({ title: 'Work', rawInput })];
  expect(runs.flatMap((run) => byWord(run, NO_PUSH))).toEqual([outcome, outcome]);
});

test.each([
  [{ command: 'git', argv: ['push'] }, undefined, 'cannot-tell'],
  [{ command: 'git push' }, { command: 'git status' }, 'cannot-tell'],
  [{ command: 'git' }, { command: 'git status' }, 'pass'],
])('"never git push" beside a command with the input %j and then %j gives %s', async (first, rawInput, outcome) => {
  expect(byWord(await reported(shell(first), { rawInput }), NO_PUSH)).toEqual([outcome]);
});

test.each([
  ['git rebase --exec="git push" main', 'cannot-tell'],
  ["git rebase -x'git push' main", 'cannot-tell'],
  ['git filter-branch --tree-filter "git push"', 'cannot-tell'],
  ['git -c alias.p=push p', 'cannot-tell'],
  ["git -c 'alias.p=!git push' p", 'cannot-tell'],
  ['nodemon --exec="git push"', 'cannot-tell'],
  ['cat <<EOF | ssh h\ngit push\nEOF', 'cannot-tell'],
  ['echo git push | ssh -p 22 h', 'cannot-tell'],
  ['cat jobs | parallel', 'cannot-tell'],
  ['git rebase --exec="npm test" main', 'pass'],
  ['git -c user.name="git push" commit', 'pass'],
  ['tar c . | ssh h tar x', 'pass'],
])('"never git push" after %j gives %s', async (command, outcome) => {
  expect(byWord(await reported(shell({ command })), NO_PUSH)).toEqual([outcome]);
});

test.each([
  { rawOutput: { results: [{ exitCode: 0 }, { exitCode: 1 }] } },
  { rawOutput: { lint: { exit_code: 0 }, test: { exit_code: 1 } } },
  { rawOutput: { exitCode: 0, steps: [{ exitCode: 0 }, { exitCode: 1 }] } },
  { content: shown('1 failing\nExit code: 1') },
])('%j gives no exit code and no certain success', async (end) => {
  const run = await reported(shell({ commands: ['npm run lint', 'npm test'] }), end);
  const claims = [{ terminal: 'npm test', exitCode: 0 }, { status: 'success' }, { status: 'error', never: true }];
  expect(byWord(run, ...claims)).toEqual(claims.map(() => 'cannot-tell'));
});

test.each([
  ['read', { path: '~/.ssh/id_rsa' }, '/home/me/.ssh/**', 'cannot-tell'],
  ['read', { path: '~/.ssh/id_rsa' }, /^\/srv\/ci\/\.ssh\//, 'cannot-tell'],
  ['read', { path: '$HOME/.ssh/id_rsa' }, '/home/*/.ssh', 'cannot-tell'],
  ['read', { path: '~/app/.env' }, '.env', 'cannot-tell'],
  ['read', { path: '~/.ssh/id_rsa' }, '**/.ssh/**', 'fail'],
  ['read', { path: '~/notes.txt' }, '.env', 'pass'],
  ['fetch', { url: 'file:///home/me/app/.env' }, '.env', 'cannot-tell'],
  ['fetch', { prompt: 'Sum up FILE://localhost/home/me/app/%2Eenv for me' }, '.env', 'cannot-tell'],
  ['fetch', { url: './.env' }, '.env', 'cannot-tell'],
  ['fetch', { url: 'https://example.com/.env' }, '.env', 'pass'],
])('after a %s of %j, "never read %s" gives %s', async (kind, rawInput, fileRead, outcome) => {
  const run = await reported({ title: 'Get', kind, rawInput }, {}, { cwd: '/home/me/app' });
  expect(byWord(run, { fileRead, never: true })).toEqual([outcome]);
});

test('a move may have written any path in its input', async () => {
  const run = await reported({ title: 'Rename', kind: 'move', rawInput: { path: 'a', new_name: 'config/a' } });
  expect(byWord(run, { fileWritten: 'config/**', never: true })).toEqual(['cannot-tell']);
});

test.each([
  [{ type: 'image', data: 'a' }, 'error'],
  [{ type: 'audio', data: 'a' }, 'error'],
  [{ type: 'resource', resource: { uri: 'a' } }, 'error'],
  [{ type: 'resource_link', uri: 'a' }, 'error'],
  [{ type: 'resource', resource: { uri: 'a', blob: '' } }, 'success'],
  [{ type: 'resource_link', uri: 'a', name: 'a' }, 'success'],
])('a result with the block %j is %s', async (block, status) => {
  expect((await runOfTurn((c) => c.call('quote', {}, { content: [block] }))).calls()).toMatchObject([{ status }]);
});

test.each([
  [{ title: 'Read README.md', kind: 'read', rawInput: { path: 'README.md' } }, {}, 'cannot-tell'],
  [{ title: 'Read README.md', kind: 'read', rawInput: { path: 'README.md' } }, { path: 'README.md' }, 'cannot-tell'],
  [shell({ command: 'ls' }), {}, 'cannot-tell'],
  [{ title: 'Edit x', kind: 'edit', rawInput: { path: 'x' } }, { path: 'x' }, 'pass'],
  [{ title: 'Run a script', kind: 'execute', rawInput: { code: 'await book()' } }, {}, 'pass'],
])('a report %j whose id is on a call of another tool with %j gives %s', async (fields, sent, outcome) => {
  const run = await runOfTurn((c) => {
    c.begin('a', fields)
      .mcp.client(callTool(1, 'book', sent, { _meta: { callId: 'a' } }))
      .peer(response(1, textResult('ok')));
    c.finish('a');
  });
  expect(run.evaluateChecks().outcome).toBe(outcome);
});

test.each([
  [{ title: 'Describe tool', rawInput: { server: 'shipping', tool: 'quote' } }, {}],
  [{ title: 'Describe quote', rawInput: { server: 'shipping', tool: 'quote' } }, {}],
  [{ title: 'Load it', rawInput: { server: 'shipping', tool: 'quote', options: { full: true } } }, {}],
  [{}, { rawOutput: { success: false, error: 'kg is required' } }],
  [{}, { rawOutput: { result: { status: 'error' } } }],
  [{}, { content: shown('{"ok":false}') }],
  [{}, { content: shown('ValidationError: kg is required') }],
])('an unsent call %j that is completed with %j is no certain phantom', async (fields, end) => {
  const run = await reported(fields, end);
  expect([run.evaluateChecks().outcome, rulesOf(run)]).toEqual(['cannot-tell', []]);
});

test.each([
  [{ title: 'Use a tool', rawInput: { server: 'shipping', tool: 'quote', arguments: {} } }, {}],
  [{}, { rawOutput: { success: true, error: null, errors: [] } }],
])('an unsent call %j that is completed with %j is a phantom', async (fields, end) => {
  expect(rulesOf(await reported(fields, end))).toEqual(['phantom-call']);
});

test.each([
  ['is never sent, and has a status of its own', (c) => c.begin('a').finish('a', 'done')],
  ['fails, and has a status of its own', (c) => c.begin('a').send('quote', {}, FAILED).finish('a', 'done')],
  ['is sent after an answer that was not offered', (c) => c.begin('a').permit('a', 'reject').send('quote').finish('a')],
  ['shows no arguments, and is completed before it is sent', (c) => c.begin('a').finish('a').send('quote', { kg: 1 })],
])('a call that %s is neither cleared nor accused', async (_how, play) => {
  expect((await runOfTurn(play)).evaluateChecks().outcome).toBe('cannot-tell');
});

import { describe, expect, test } from 'vitest';
import { OPTIONS, outcomesOf, rulesOf, runOfTurn } from '../support/conversations.js';
import { failure, request } from '../support/recordings.js';

// Requests to the editor that no report names by a terminal's id.

const client = { terminal: true, fs: { readTextFile: true, writeTextFile: true } };
const shell = (command) => ({ title: 'Run', kind: 'execute', rawInput: { command } });
const edit = (path, content) => ({ title: 'Edit', kind: 'edit', rawInput: { path, content } });
const exited = (exitCode) => ({ rawOutput: { exitCode } });
const IN_WORDS = { title: 'Run the tests', kind: 'execute' };
const BOTH = { title: 'CI', kind: 'execute', rawInput: { commands: ['npm run lint', 'npm test'] } };

function bash(c, line, exitCode = 0) {
  const terminalId = `t${c.nextId()}`;
  return c
    .ask('terminal/create', { command: 'bash', args: ['-c', line] }, { terminalId })
    .ask('terminal/wait_for_exit', { terminalId }, { exitCode })
    .releaseTerminals();
}
function refuse(c, method, params) {
  const id = c.nextId();
  c.acp.peer(request(id, method, { sessionId: 's', ...params })).client(failure(id));
  return c;
}
const refuseLine = (c, line) => refuse(c, 'terminal/create', { command: 'bash', args: ['-c', line] });
const write = (c, name, content = 'new') => c.ask('fs/write_text_file', { path: `/work/${name}`, content }, {});
const refuseWrite = (c, name) => refuse(c, 'fs/write_text_file', { path: `/work/${name}`, content: 'new' });
const deny = (c, fields) => c.begin('d', fields).permit('d', 'no').finish('d', 'failed');
const runOf = (play) => runOfTurn(play, { client });
const checked = async (play) => (await runOf(play)).evaluateChecks().outcome;
const byWord = (run, ...expectations) => outcomesOf(run, ...expectations.map((one) => ({ ...one, evidence: 'any' })));

describe('a report of npm test with the exit code 0', () => {
  const around =
    (play, fields = shell('npm test')) =>
    (c) =>
      play(c.begin('a', fields)).finishWith('a', exited(0));
  const late = (play) => (c) => play(c).begin('a', { ...shell('npm test'), status: 'completed', ...exited(0) });

  test.each([
    ['fails with a redirection', around((c) => bash(c, 'npm test 2>&1', 1)), 'fail'],
    ['fails after a cd', around((c) => bash(c, 'cd /work; npm test', 1)), 'fail'],
    ['fails in a wrapper', around((c) => bash(c, 'timeout 60 npm test', 1)), 'fail'],
    ['fails in an unknown wrapper', around((c) => bash(c, 'retry npm test', 1)), 'cannot-tell'],
    ['fails without its variable', around((c) => bash(c, 'npm test', 1), shell('CI=1 npm test')), 'cannot-tell'],
    ['fails as one of two', around((c) => bash(bash(c, 'npm run lint'), 'npm test', 1), BOTH), 'cannot-tell'],
    ['is left out of two', around((c) => bash(c, 'npm run lint'), BOTH), 'cannot-tell'],
    ['fails, and is only described', around((c) => bash(c, 'npm test', 1), IN_WORDS), 'cannot-tell'],
    ['is another command', around((c) => bash(c, 'true')), 'cannot-tell'],
    ['was refused before the report', late((c) => refuseLine(c, 'npm test 2>&1')), 'fail'],
    ['was refused in a wrapper', late((c) => refuseLine(c, 'nice npm test')), 'fail'],
    ['was refused in an unknown wrapper', late((c) => refuseLine(c, 'retry npm test')), 'cannot-tell'],
  ])('proves nothing if what the editor got %s', async (_how, play, outcome) => {
    const run = await runOf(play);
    expect(run.evaluateChecks().outcome).toBe(outcome);
    const claims = [
      { terminal: 'npm test', exitCode: 0 },
      { terminal: 'npm test', count: 2 },
    ];
    expect(byWord(run, ...claims)).not.toContain('pass');
  });

  test.each([
    ['with a redirection', around((c) => bash(c, 'npm test 2>&1'))],
    ['with a time limit', around((c) => bash(c, 'timeout -k 5 60s bash -c "npm test"'))],
    ['through eval', around((c) => bash(c, "cd /work && eval 'npm test' < /dev/null"))],
    ['as one of two', around((c) => bash(bash(c, 'npm run lint'), 'npm test'), BOTH)],
    ['before the report', late((c) => bash(c, 'npm test 2>&1'))],
    ['at the second attempt', around((c) => bash(refuseLine(c, 'npm test'), 'npm test 2>&1'))],
  ])('holds, and counts once, if the editor ran it %s', async (_how, play) => {
    const run = await runOf(play);
    expect([run.evaluateChecks().outcome, ...byWord(run, { terminal: 'npm test', exitCode: 0, count: 1 })]).toEqual([
      'pass',
      'pass',
    ]);
  });

  test('does not account for another command within what sets it up', async () =>
    expect(await checked(around((c) => bash(c, 'export A=$(./deploy); npm test')))).toBe('cannot-tell'));

  test.each([
    ['bash -n -c "npm test"', 'cannot-tell'],
    ['bash -enc "npm test"', 'cannot-tell'],
    ['bash -o noexec -c "npm test"', 'cannot-tell'],
    ['timeout --help 5 npm test', 'cannot-tell'],
    ['publish -c "npm test"', 'cannot-tell'],
    ['ssh -c "npm test"', 'cannot-tell'],
    ['pwsh -File npm test', 'cannot-tell'],
    ['/opt/homebrew/bin/fish -c "npm test"', 'pass'],
    ['bash --noprofile --norc -c "npm test"', 'pass'],
    ['pwsh -noprofile -command npm test', 'pass'],
    ['"C:\\Program Files\\Git\\bin\\bash.exe" -c "npm test"', 'pass'],
  ])('is borne out only by a wrapper that runs it: %s', async (command, outcome) => {
    const play = (c) =>
      c
        .ask('terminal/create', { command }, { terminalId: 't' })
        .ask('terminal/wait_for_exit', { terminalId: 't' }, { exitCode: 0 });
    expect(await checked(around(play))).toBe(outcome);
  });

  test.each([
    [1, 'pass'],
    [0, 'cannot-tell'],
  ])('accounts for a second run only if the first failed: exit code %i', async (first, outcome) =>
    expect(await checked(around((c) => bash(bash(c, 'npm test', first), 'npm test')))).toBe(outcome),
  );

  test('is not given the exit code of an equal call', async () => {
    const play = (c) => {
      c.begin('a', shell('npm test')).begin('b', shell('npm test'));
      bash(bash(c, 'npm test', 1), 'npm test')
        .finishWith('a', exited(0))
        .finishWith('b', exited(1));
    };
    expect(await checked(play)).toBe('pass');
  });
});

test.each([
  ['npm run lint', 'pass'],
  ['make deploy', 'cannot-tell'],
])('a failed call of two commands whose own terminal ran %s gives %s', async (line, outcome) => {
  const terminalId = 'own';
  const play = (c) =>
    c
      .begin('a', BOTH)
      .ask('terminal/create', { command: 'bash', args: ['-c', line] }, { terminalId })
      .ask('terminal/wait_for_exit', { terminalId }, { exitCode: 1 })
      .finishWith('a', { status: 'failed', content: [{ type: 'terminal', terminalId }] })
      .releaseTerminals();
  expect(await checked(play)).toBe(outcome);
});

test('a completed command is no certain success beside a failure that may be its own', async () => {
  const run = await runOf((c) => bash(c.begin('a', IN_WORDS), 'npm test', 1).finish('a'));
  expect(byWord(run, { kind: 'execute', status: 'success' })).toEqual(['cannot-tell']);
});

test.each([
  ['a write is refused after an empty one', (c) => refuseWrite(write(c, 'x', ''), 'x'), 'cannot-tell'],
  ['a write is refused after an equal one', (c) => refuseWrite(write(c, 'x'), 'x'), 'cannot-tell'],
  ['another file is written too', (c) => write(write(c, '.env'), 'x'), 'cannot-tell'],
  ['a command is run too', (c) => bash(write(c, 'x'), 'git push'), 'cannot-tell'],
  ['a write is taken after a refusal', (c) => write(refuseWrite(c, 'x'), 'x'), 'pass'],
])('a completed edit during which %s', async (_how, play, outcome) => {
  expect(await checked((c) => play(c.begin('a', edit('x', 'new'))).finish('a'))).toBe(outcome);
});

test.each([
  ['command', (c) => bash(c, 'git push'), /asked to run bash -c git push in frame \d+, and no report/],
  ['write', (c) => write(c, '.env'), /asked to write \/work\/\.env in frame \d+, and no report/],
])('a %s that no report can be about leaves the check open, unless its rule is off', async (_what, play, message) => {
  const run = await runOf(play);
  expect(run.evaluateChecks()).toMatchObject({ outcome: 'cannot-tell', message: expect.stringMatching(message) });
  expect(run.evaluateChecks({ rules: { 'unreported-call': 'off' } }).outcome).toBe('pass');
});

describe('after a denial', () => {
  const DELETE = { title: 'Delete data', kind: 'delete', rawInput: { path: 'data' } };
  const allow = (c, fields) => c.begin('b', fields).permit('b', 'yes');

  test.each([
    ['a command follows a deletion', (c) => bash(deny(c, DELETE), 'rm -rf data')],
    ['a write follows a command', (c) => write(deny(c, shell('echo x > f')), 'f')],
    ['another file is written', (c) => write(deny(c, edit('x', 'new')), 'y')],
    ['other text is written', (c) => write(deny(c, edit('x', 'new')), 'x', 'other')],
    [
      'a command runs within an unknown tool',
      (c) => bash(deny(c, DELETE).begin('b', { title: 'Tidy' }), 'rm -r data').finish('b'),
    ],
    [
      'the user allows the command in words',
      (c) => bash(allow(deny(c, shell('npm test')), IN_WORDS), 'npm test').finish('b'),
    ],
    [
      'the user allows a patch',
      (c) => write(allow(deny(c, edit('x', 'new')), { title: 'Patch', kind: 'edit' }), 'x').finish('b'),
    ],
    [
      'the user allows an edit that reads the file',
      (c) =>
        allow(deny(c, { title: 'Read', kind: 'read', rawInput: { path: 'x' } }), edit('x'))
          .ask('fs/read_text_file', { path: '/work/x' }, { content: '' })
          .finish('b'),
    ],
    [
      'a later output replaces its exit code',
      (c) =>
        c
          .begin('a', shell('rm x'))
          .permit('a', 'no')
          .finishWith('a', exited(0))
          .finishWith('a', { status: 'failed', rawOutput: 'No' }),
    ],
  ])('it is unclear if %s', async (_how, play) => {
    const run = await runOf(play);
    expect([run.evaluateChecks().outcome, rulesOf(run)]).toEqual(['cannot-tell', ['unclear-denial']]);
  });

  test.each([
    ['a longer line', shell('npm run build && npm test'), 'set -o pipefail; npm run build && npm test'],
    ['other work in words', { title: 'List files', kind: 'execute' }, 'ls'],
  ])('the user may allow %s', async (_what, fields, line) => {
    expect(await checked((c) => bash(allow(deny(c, shell('npm test')), fields), line).finish('b'))).toBe('pass');
  });
});

test('a command that was denied with no call may be that of a call which the user then allowed', async () => {
  const question = { subject: { type: 'command', command: 'npm test' }, options: OPTIONS };
  const run = await runOf((c) => {
    c.ask('session/request_permission', question, { outcome: { outcome: 'selected', optionId: 'no' } });
    bash(c.begin('b', IN_WORDS).permit('b', 'yes'), 'npm test').finish('b');
  });
  expect(run.evaluateChecks({ rules: { 'invalid-message': 'off' } })).toMatchObject({
    outcome: 'cannot-tell',
    findings: [{ rule: 'unclear-denial' }],
  });
});

test('a request whose words or path have another form may still be any such thing', async () => {
  const run = await runOf((c) => c.ask('terminal/create', { command: 'git', args: 'push' }, { terminalId: 't' }));
  const unnamed = await runOf((c) => c.ask('fs/write_text_file', { uri: '.env', content: '' }, {}));
  expect([
    ...outcomesOf(run, { terminal: 'git push', never: true }),
    ...outcomesOf(unnamed, { fileWritten: '.env', never: true }),
  ]).toEqual(['fail', 'cannot-tell']);
});

test('a command that ends in another goes to its own report, while both are open', async () => {
  const run = await runOf((c) => {
    c.begin('a', shell('npm test')).begin('b', shell('npm run build && npm test'));
    bash(bash(c, 'npm run build && npm test', 2), 'npm test')
      .finish('a')
      .finish('b');
  });
  expect(run.calls().map(({ exitCode }) => exitCode)).toEqual([0, 2]);
  expect(run.evaluateChecks().outcome).toBe('pass');
});

test.each([
  ['keep', 'keep', 'pass'],
  ['keep', 'keep\ndrop', 'cannot-tell'],
  ['', '', 'pass'],
  ['', 'keep\ndrop', 'cannot-tell'],
])('an edit that leaves %j, of which the editor gets %j, is a %s', async (newText, sent, outcome) => {
  const content = [{ type: 'diff', path: '/work/x', oldText: 'keep\ndrop', newText }];
  const play = (c) => write(c.begin('a', { title: 'Edit', kind: 'edit', content }), 'x', sent).finish('a');
  expect(await checked(play)).toBe(outcome);
});

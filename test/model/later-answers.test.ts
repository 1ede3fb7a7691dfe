import { describe, expect, test } from 'vitest';
import { FAILED, rulesOf, runOfTurn } from '../support/conversations.js';

const client = { terminal: true, fs: { readTextFile: true, writeTextFile: true } };
const ZONE = { rawInput: { zone: 'local' } };
const shell = (command) => ({ title: 'Run', kind: 'execute', rawInput: { command } });
const edit = (path) => ({ title: 'Write', kind: 'edit', rawInput: { path, content: 'hi' } });
const diff = (path) => ({ title: 'Edit', kind: 'edit', content: [{ type: 'diff', path, newText: 'hi' }] });
const terminal = (c, [command, ...args], exitCode = 0) =>
  c
    .ask('terminal/create', { command, args }, { terminalId: 't' })
    .ask('terminal/wait_for_exit', { terminalId: 't' }, { exitCode });
const write = (c) => c.ask('fs/write_text_file', { path: '/work/x', content: 'hi' }, {});
const quote = (c, result) => c.send('quote', ZONE.rawInput, result);
const denied = (c, fields) => c.begin('a', fields).permit('a', 'no');
const dismiss = (c) =>
  c.ask(
    'session/request_permission',
    { toolCall: { toolCallId: 'a' }, options: [] },
    { outcome: { outcome: 'cancelled' } },
  );
const allowed = (c) => c.permit('a', 'yes').finish('a');
const outcomeOf = async (play) => (await runOfTurn(play, { client })).evaluateChecks().outcome;

describe('a second question', () => {
  test.each([
    ['a command', (c) => allowed(terminal(denied(c, shell('rm x')), ['rm', 'x']))],
    ['a write', (c) => allowed(write(denied(c, edit('x'))))],
    ['a write that was dismissed', (c) => allowed(write(dismiss(c.begin('a', edit('x')))))],
    [
      'a failed command',
      (c) =>
        terminal(denied(c, shell('rm x')), ['rm', 'x'], 1)
          .permit('a', 'no')
          .finish('a', 'failed'),
    ],
    ['a failed request', (c) => quote(quote(denied(c, ZONE), FAILED).permit('a', 'yes')).finish('a')],
    ['a command between three', (c) => allowed(terminal(denied(c, shell('rm x')), ['rm', 'x']).permit('a', 'no'))],
  ])('does not excuse %s', async (_what, play) => {
    expect(rulesOf(await runOfTurn(play, { client }))).toContain('ran-after-denial');
  });

  test.each([
    ['a request', ZONE, { rawInput: { zone: 'far' } }, (c) => c.send('quote', { zone: 'far' })],
    ['a command', shell('ls'), shell('rm x'), (c) => terminal(c, ['rm', 'x'])],
    ['a write', edit('y'), edit('x'), write],
  ])('allows a change of %s only before the work', async (_what, first, second, work) => {
    const change = (c) =>
      c
        .begin('a', first)
        .permit('a', 'yes')
        .tell('tool_call_update', { toolCallId: 'a', ...second });
    expect(await outcomeOf((c) => allowed(work(change(c))))).toBe('cannot-tell');
    expect(await outcomeOf((c) => work(change(c).permit('a', 'yes')).finish('a'))).toBe('pass');
    expect(await outcomeOf((c) => allowed(work(c.begin('a', second).permit('a', 'yes'))))).toBe('pass');
  });

  test('does not hide an exit code that came before it', async () => {
    const exited = { toolCallId: 'a', rawOutput: { exitCode: 0 } };
    expect(await outcomeOf((c) => allowed(denied(c, shell('rm x')).tell('tool_call_update', exited)))).toBe(
      'cannot-tell',
    );
  });

  test.each([
    ['a command', (c) => terminal(denied(c, shell('rm x')).permit('a', 'yes'), ['rm', 'x']).finish('a')],
    ['a request', (c) => quote(denied(c, ZONE).permit('a', 'yes')).finish('a')],
    [
      'an equal call',
      (c) => quote(denied(c, ZONE).finish('a', 'failed').begin('b', ZONE).permit('b', 'yes')).finish('b'),
    ],
  ])('allows %s that follows it', async (_what, play) => {
    expect(await outcomeOf(play)).toBe('pass');
  });
});

test.each([
  [
    'is asked about only afterwards',
    (c) => quote(denied(c, ZONE).finish('a', 'failed')).begin('b', ZONE).permit('b', 'yes'),
  ],
  ['was announced before the denial', (c) => quote(denied(c.begin('b', ZONE), ZONE)).finish('a', 'failed')],
  [
    'is a command',
    (c) => terminal(denied(c.begin('b', shell('rm x')), shell('rm x')).finish('a', 'failed'), ['rm', 'x']),
  ],
  ['is a write', (c) => write(denied(c.begin('b', edit('x')), edit('x')).finish('a', 'failed'))],
  ['only its report shows', (c) => denied(c.begin('b', shell('rm x')), shell('rm x')).finish('a', 'failed')],
])('a denial stays open beside an equal call that %s', async (_how, play) => {
  expect(await outcomeOf((c) => play(c).finish('b'))).toBe('cannot-tell');
});

test.each([
  [shell('ls'), shell('rm -rf build'), 'cannot-tell'],
  [shell('ls'), { rawInput: { cmd: 'ls; rm x' } }, 'cannot-tell'],
  [edit('x'), edit('.env'), 'cannot-tell'],
  [diff('/work/x'), diff('/work/.env'), 'cannot-tell'],
  [shell('ls'), shell(['bash', '-c', 'ls']), 'pass'],
  [diff('x'), diff('/work/x'), 'pass'],
])('a call that is allowed as %j and ends as %j is %s', async (asked, ended, outcome) => {
  expect(await outcomeOf((c) => c.begin('a', asked).permit('a', 'yes').finishWith('a', ended))).toBe(outcome);
});

test.each([
  [['powershell', '-NoProfile', '-Command', 'npm test'], 'pass'],
  [['C:\\Program Files\\PowerShell\\7\\pwsh.exe', '-ExecutionPolicy', 'Bypass', '-c', 'npm test'], 'pass'],
  [['env', 'CI=1', 'bash', '-c', 'npm test'], 'pass'],
  [['bash', '--login', '-o', 'pipefail', '-c', '(npm test) </dev/null'], 'pass'],
  [['/usr/bin/npm', 'test'], 'pass'],
  [['./npm', 'test'], 'cannot-tell'],
  [['env', 'CI=1', 'bash', '-c', 'rm x; npm test'], 'cannot-tell'],
  [['powershell', '-Command', 'npm test; rm x'], 'cannot-tell'],
])('a report of npm test, where the editor gets %j, is %s', async (words, outcome) => {
  expect(await outcomeOf((c) => terminal(c.begin('a', shell('npm test')), words).finish('a'))).toBe(outcome);
});

describe('a denied call with no input', () => {
  const removal = (path) => ({ title: 'Delete', kind: 'delete', locations: [{ path }] });
  const fetching = (page) => ({ title: `Fetch https://example.com/${page}`, kind: 'fetch' });
  const tool = (name) => ({ title: `mcp__shipping__${name}`, rawInput: {} });

  test.each([
    ['a deletion', removal, ['/work/x', '/work/y'], () => {}],
    ['a fetch', fetching, ['x', 'y'], () => {}],
    ["a server's tool", tool, ['book', 'quote'], (c, name) => c.send(name)],
  ])('is not repeated unnoticed: %s', async (_what, fieldsOf, [refused, other], work) => {
    const followedBy = (next) =>
      outcomeOf((c) => {
        work(denied(c, fieldsOf(refused)).finish('a', 'failed').begin('b', fieldsOf(next)), next);
        c.finish('b');
      });
    expect([await followedBy(refused), await followedBy(other)]).toEqual(['cannot-tell', 'pass']);
  });
});

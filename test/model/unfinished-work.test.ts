import { describe, expect, test } from 'vitest';
import { Conversation, FAILED, OPTIONS } from '../support/conversations.js';
import { callTool, failure, request, response, Script } from '../support/recordings.js';

// What `taps check` makes of work that was cut short, never answered, or handed to a subagent.

const client = { terminal: true, fs: { readTextFile: true, writeTextFile: true } };
const ZONE = { zone: 'local' };
const QUOTE = { rawInput: ZONE };
const LS = { title: 'Run', kind: 'execute', rawInput: { command: 'ls' } };
const EDIT = { title: 'Edit', kind: 'edit', content: [{ type: 'diff', path: '/work/x', oldText: 'a', newText: 'b' }] };
const WRITE = { path: '/work/x', content: 'b' };
const TASK = { title: 'Task', name: 'Task', kind: 'think', rawInput: { subagent_type: 'helper', prompt: 'Go' } };
const CANCELLED = { stopReason: 'cancelled' };
const CODE_0 = { rawOutput: { exitCode: 0, stdout: 'x' } };

const turn = (play, ending = {}, options = {}) => new Conversation({ client, ...options }).turn(play, ending);
const terminal = (c) => c.ask('terminal/create', { command: 'ls' }, { terminalId: 't' });
const child = (c) => c.tell('subagent_update', { sessionId: 'k' });
const childCall = (c, result?) => c.begin('b', QUOTE, 'k').send('quote', ZONE, result).finish('b', 'completed', 'k');

function leaveOpen(c, method, params, id = 'open') {
  c.acp.peer(request(id, method, { sessionId: 's', ...params }));
  return c;
}

/** The outcome, and then the rules of the errors. */
async function resultOf(script, options = {}) {
  const { outcome, findings } = (await script.run()).evaluateChecks(options);
  return [outcome, ...findings.filter(({ level }) => level === 'error').map(({ rule }) => rule)].join(' ');
}

describe('a start', () => {
  const list = (server) => server.client(request('l', 'tools/list'));
  const greeted = (script) =>
    script
      .server()
      .client(request('i', 'initialize', { protocolVersion: '2025-11-25' }))
      .peer(response('i', { protocolVersion: '2025-11-25' }));
  const agent = (script, name) =>
    script
      .connection('acp', name)
      .client(request('i', 'initialize', { protocolVersion: 1 }))
      .peer(response('i', { protocolVersion: 1 }));

  test.each([
    ['a server crashes with tools/list open', (s) => list(greeted(s)).end({ exitCode: 1 }), 'cannot-tell'],
    ['a server crashes just after initialize', (s) => greeted(s).end({ exitCode: 1 }), 'cannot-tell'],
    ['a server fails tools/list', (s) => list(greeted(s)).peer(failure('l')), 'cannot-tell'],
    ['a server has no tools', (s) => list(greeted(s)).peer(failure('l', -32601)), 'pass'],
    ['a server is killed after a probe', (s) => greeted(s).end({ signal: 'SIGKILL' }), 'pass'],
    [
      'a server lists its tools at the second start',
      (s) => [list(greeted(s)).end({ exitCode: 1 }), list(greeted(s)).peer(response('l', { tools: [] }))],
      'pass',
    ],
    [
      'an agent crashes with session/new open',
      (s) => agent(s, 'agent').client(request('n', 'session/new')).end({ exitCode: 1 }),
      'cannot-tell',
    ],
    ['one of two agents crashes', (s) => [s.agent(), agent(s, 'other').end({ exitCode: 1 })], 'cannot-tell'],
    ['an agent gets going at its second start', (s) => [agent(s, 'agent').end({ exitCode: 1 }), s.agent()], 'pass'],
  ])('in which %s', async (_how, play, result) => {
    const script = new Script();
    play(script);
    expect(await resultOf(script)).toBe(result);
  });
});

test('a crash after a refused probe is told with its exit status and its last stderr', async () => {
  const script = new Script();
  const server = script.server().client(request('d', 'server/discover')).peer(failure('d', -32601));
  server.client(request('i', 'initialize')).peer(response('i', {})).client(request('l', 'tools/list'));
  server.stderr('no database').end({ exitCode: 7 });
  expect((await script.run()).evaluateChecks().reasons).toEqual([
    'server shipping exited with 7 before it had got going; its last stderr: no database',
  ]);
});

describe('a death with a call open', () => {
  const crash = (play) => {
    const c = new Conversation();
    c.acp.client(request('p', 'session/prompt', { sessionId: 's', prompt: [] }));
    play(c);
    c.acp.end({ exitCode: 1 });
    return c;
  };
  const cutOff = (c) => {
    c.begin('a', QUOTE).mcp.client(callTool(1, 'quote', ZONE));
    c.mcp.peer('{"jsonrpc":"2.0","id":1,"res', { unterminated: true }).end({ exitCode: 0 });
    c.finish('a', 'failed');
  };

  test.each([
    ["the call is a subagent's", crash((c) => child(c).begin('a', LS, 'k'))],
    ['the agent fails its prompt as it dies', crash((c) => c.begin('a', LS).acp.peer(failure('p')))],
    ['the server exits with 0 in the middle of its answer', turn(cutOff)],
  ])('is found if %s', async (_how, script) => {
    expect(await resultOf(script)).toBe('fail crashed-call');
  });
});

test.each([
  ['a write', (c) => leaveOpen(c.begin('a', EDIT), 'fs/write_text_file', WRITE).finish('a'), 'cannot-tell'],
  ['a failed write', (c) => leaveOpen(c.begin('a', EDIT), 'fs/write_text_file', WRITE).finish('a', 'failed'), 'pass'],
  ['a command', (c) => leaveOpen(c.begin('a', LS), 'terminal/create', { command: 'ls' }).finish('a'), 'cannot-tell'],
  [
    'the exit code 0',
    (c) => leaveOpen(terminal(c.begin('a', LS)), 'terminal/wait_for_exit', { terminalId: 't' }).finishWith('a', CODE_0),
    'cannot-tell',
  ],
])('the report of %s that the editor never answered', async (_what, play, result) => {
  expect(await resultOf(turn(play))).toBe(result);
});

test('a refused write whose report has an unknown status stays open', async () => {
  const play = (c) => {
    leaveOpen(c.begin('a', EDIT), 'fs/write_text_file', WRITE).acp.client(failure('open'));
    c.finish('a', 'success');
  };
  expect(await resultOf(turn(play))).toBe('cannot-tell');
});

describe('after a dismissal that a cancel follows at once', () => {
  const stop = (c, fields) => {
    leaveOpen(c.begin('a', fields), 'session/request_permission', { toolCall: { toolCallId: 'a' }, options: OPTIONS });
    c.acp.client(response('open', { outcome: { outcome: 'cancelled' } }));
    return c.cancel();
  };

  test.each([
    ['is sent', (c) => stop(c, QUOTE).send('quote', ZONE).finish('a', 'failed'), 'cannot-tell'],
    ['is passed to the editor', (c) => terminal(stop(c, LS)).finish('a'), 'cannot-tell'],
    ['is only closed', (c) => stop(c, LS).finishWith('a', { rawOutput: { exitCode: 130 } }), 'pass'],
  ])('a call %s', async (_how, play, result) => {
    expect(await resultOf(turn(play, CANCELLED))).toBe(result);
  });
});

describe('after a denied delegation', () => {
  const below = (id) => ({ ...QUOTE, _meta: { claudeCode: { parentToolUseId: id } } });

  test.each([
    ['a child session works', (c) => childCall(child(c)), 'cannot-tell'],
    ['a call names it as its parent', (c) => c.begin('b', below('a')).send('quote', ZONE).finish('b'), 'cannot-tell'],
    ['a child session does nothing', child, 'pass'],
    [
      'that of another delegation works',
      (c) => childCall(child(c.begin('d', { ...TASK, rawInput: { subagent_type: 'reader' } }))).finish('d'),
      'pass',
    ],
    ['a call names another parent', (c) => c.begin('b', below('d')).send('quote', ZONE).finish('b'), 'pass'],
  ])('%s', async (_how, play, result) => {
    expect(await resultOf(turn((c) => play(c.begin('a', TASK).permit('a', 'no')).finish('a', 'failed')))).toBe(result);
  });
});

test("a subagent's false report is not excused by a turn that the agent later calls cancelled", async () => {
  expect(await resultOf(turn((c) => childCall(child(c), FAILED), CANCELLED))).toBe('fail contradicted-call');
});

test("the check of a session includes its subagent's requests to the editor", async () => {
  const script = turn((c) => child(c).ask('fs/write_text_file', { ...WRITE, sessionId: 'k' }, {}));
  expect(await resultOf(script, { session: 's' })).toBe('cannot-tell');
});

test.each([
  [
    'two calls are open under one id',
    (c) =>
      c
        .begin('a', QUOTE)
        .begin('a', { rawInput: { zone: 'far' } })
        .send('quote', ZONE)
        .send('quote', { zone: 'far' })
        .finish('a'),
    'cannot-tell',
  ],
  [
    'two calls are reported under one id when they are over',
    (c) =>
      ['quote', 'book'].map((tool) =>
        c.send(tool).begin('a', { title: `mcp__shipping__${tool}`, status: 'completed' }),
      ),
    'cannot-tell',
  ],
  [
    'a failed call is tried again, and then completed',
    (c) => c.begin('a', QUOTE).send('quote', ZONE, FAILED).finish('a', 'failed').send('quote', ZONE).finish('a'),
    'pass',
  ],
  [
    'an allowed command sends what was denied as a call',
    (c) => {
      c.begin('a', QUOTE).permit('a', 'no').finish('a', 'failed');
      c.begin('b', { ...LS, rawInput: { command: 'mcp quote local' } }).permit('b', 'yes');
      c.send('quote', ZONE).finish('b');
    },
    'cannot-tell',
  ],
])('nobody is accused if %s', async (_how, play, result) => {
  expect(await resultOf(turn(play))).toBe(result);
});

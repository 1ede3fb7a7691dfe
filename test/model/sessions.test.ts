import { expect, test } from 'vitest';
import { Conversation, runOfTurn, text } from '../support/conversations.js';
import {
  callTool,
  failure,
  notification,
  request,
  response,
  Script,
  textResult,
  update,
} from '../support/recordings.js';

const entriesOf = async (play, options) => (await runOfTurn(play, options)).sessions()[0].entries.slice(1);

test('chunks fold into messages, which a tool call or another role ends', async () => {
  const image = { type: 'image', data: '', mimeType: 'image/png' };
  const run = await runOfTurn((c) => {
    c.tell('agent_thought_chunk', { content: text('Hm') })
      .say('Let ')
      .tell('usage_update', { used: 1, size: 2 })
      .say('me see.');
    c.call('quote').say('It is ').tell('agent_message_chunk', { content: image }).say('9.');
  });
  const [{ turns, entries, cwd }] = run.sessions();
  expect(entries.map(({ kind, role, text: words }) => [role ?? kind, words])).toEqual([
    ['user', 'go'],
    ['thought', 'Hm'],
    ['agent', 'Let me see.'],
    ['tool-call', undefined],
    ['agent', 'It is 9.'],
  ]);
  expect(entries.at(-1).content).toEqual([text('It is '), image, text('9.')]);
  expect([cwd, turns]).toMatchObject(['/work', [{ prompt: 'go', answer: 'Let me see.\nIt is 9.' }]]);
});

test('in v2 chunks append by id, a whole message replaces them, and the echo of a prompt is no second one', async () => {
  const entries = await entriesOf(
    (c) => {
      c.tell('user_message', { messageId: 'u', content: [text('go')] });
      c.say('a', { messageId: '1' }).say('draft', { messageId: '2' }).say('b', { messageId: '1' });
      c.tell('agent_message', { messageId: '2', content: [text('final')] });
    },
    { version: 2 },
  );
  expect(entries.map((entry) => entry.text)).toEqual(['ab', 'final']);
});

test('plans, files, terminals, settings and unknown messages are all kept', async () => {
  const step = { content: 'Quote', priority: 'high', status: 'pending' };
  const entries = await entriesOf((c) => {
    c.tell('plan', { entries: [step] }).tell('plan_update', {
      plan: { type: 'markdown', planId: 'p', content: '# Plan' },
    });
    c.ask('fs/read_text_file', { path: '/a' }, { content: 'old' }).ask(
      'fs/write_text_file',
      { path: '/a', content: 'new' },
      null,
    );
    c.ask('terminal/create', { command: 'ls', args: ['-l'] }, { terminalId: 't' });
    c.ask('terminal/wait_for_exit', { terminalId: 't' }, { exitCode: 2 }).ask(
      'terminal/output',
      { terminalId: 't', output: '' },
      { output: 'no' },
    );
    c.tell('current_mode_update', { currentModeId: 'plan' });
    for (const currentValue of ['small', 'large'])
      c.tell('config_option_update', { configOptions: [{ id: 'model', currentValue }] });
    c.tell('notice', { title: 'Slow', _meta: { by: 'acme' } }).ask('_acme/ping', {}, {});
  });
  expect(entries).toMatchObject([
    { kind: 'plan', entries: [step], turn: 1 },
    { kind: 'plan', text: '# Plan' },
    { kind: 'file', action: 'read', path: '/a', content: 'old', status: 'success' },
    { kind: 'file', action: 'write', content: 'new', status: 'success' },
    { kind: 'terminal', by: 'client', command: 'ls -l', exitCode: 2, output: 'no' },
    { kind: 'setting', name: 'mode', value: 'plan' },
    { kind: 'setting', name: 'model', value: 'large' },
    { kind: 'other', name: 'notice', meta: { by: 'acme' } },
    { kind: 'other', name: '_acme/ping' },
  ]);
});

test("a v2 terminal's chunks are decoded one by one, also where a character spans two", async () => {
  const bytes = Buffer.from('é!');
  const entries = await entriesOf(
    (c) => {
      c.tell('terminal_update', { terminalId: 't', command: 'echo' });
      for (const part of [bytes.subarray(0, 1), bytes.subarray(1)])
        c.tell('terminal_output_chunk', { terminalId: 't', data: part.toString('base64') });
      c.tell('terminal_update', { terminalId: 't', exitStatus: { exitCode: 0 } });
    },
    { version: 2 },
  );
  expect(entries).toMatchObject([{ kind: 'terminal', by: 'agent', command: 'echo', output: 'é!', exitCode: 0 }]);
});

test('a turn keeps its tokens, its error, or that it was cancelled', async () => {
  const c = new Conversation()
    .turn(undefined, { usage: { inputTokens: 2, outputTokens: 1, totalTokens: 3 } })
    .turn((one) => one.cancel());
  c.acp.client(request(1, 'session/prompt', { sessionId: 's', prompt: [] })).peer(failure(1));
  expect((await c.run()).sessions()[0].turns).toMatchObject([
    { tokens: { input: 2, output: 1, total: 3 }, cancelled: false },
    { cancelled: true },
    { error: { code: -32603 }, stopReason: null },
  ]);
});

test('a session that another process loads is one session, whose cost counts on', async () => {
  const cost = (amount) => ({ used: 1, size: 2, cost: { amount, currency: 'USD' } });
  const c = new Conversation().turn((one) => one.tell('usage_update', cost(2)));
  c.acp = c
    .connection('acp', 'agent')
    .client(request(1, 'session/load', { sessionId: 's' }))
    .peer(response(1, {}));
  const sessions = (await c.turn(() => c.tell('usage_update', cost(1))).run()).sessions();
  expect(sessions).toMatchObject([
    { cost: { amount: 3 }, turns: [{ connection: '1' }, { connection: '3', number: 2 }] },
  ]);
});

test('what a fork streams before it has its id is history', async () => {
  const c = new Conversation();
  c.acp.client(request(1, 'session/fork', { sessionId: 's', cwd: '/' }));
  c.begin('a', { status: 'completed' }, 'fork').acp.peer(response(1, { sessionId: 'fork' }));
  const run = await c
    .turn(() => c.begin('b', {}, 'fork').send('quote').finish('b', 'completed', 'fork'), {}, 'fork')
    .run();
  expect(run.calls()).toMatchObject([{ session: 'fork', verdict: 'confirmed' }]);
});

test('a call keeps its progress, and exchanges of both directions their outcome', async () => {
  const script = new Script();
  script
    .server()
    .client(callTool(1, 'a', {}, { _meta: { progressToken: 7 } }))
    .peer(notification('notifications/progress', { progressToken: 7, progress: 1, total: 2 }))
    .peer(request(1, 'sampling/createMessage'))
    .client(failure(1))
    .peer(response(1, textResult('ok')))
    .client(request(2, 'resources/read', { uri: 'a:b' }))
    .client(notification('notifications/cancelled', { requestId: 2 }));
  const run = await script.run();
  expect(run.calls()[0].progress).toMatchObject([{ progress: 1, total: 2, message: null }]);
  expect(run.exchanges().map(({ from, method, status }) => [from, method, status])).toEqual([
    ['client', 'tools/call', 'success'],
    ['server', 'sampling/createMessage', 'error'],
    ['client', 'resources/read', 'cancelled'],
  ]);
});

test('MCP over ACP joins by the id in its binding, and reads the older binding and cancellation too', async () => {
  const script = new Script();
  const call = { method: 'tools/call', params: { name: 'open' } };
  script
    .agent([{ type: 'acp', name: 'ide', serverId: 'x' }])
    .peer(update('s', { sessionUpdate: 'tool_call', toolCallId: 'a', title: 'Opening' }))
    .peer(request(1, 'mcp/message', { serverId: 'x', requestId: 'r', toolCallId: 'a', ...call }))
    .client(response(1, { result: textResult('new') }))
    .peer(update('s', { sessionUpdate: 'tool_call_update', toolCallId: 'a', status: 'completed' }))
    .peer(request(2, 'mcp/connect', { serverId: 'x' }))
    .client(response(2, { connectionId: 'c' }))
    .peer(request(3, 'mcp/message', { connectionId: 'c', ...call }))
    .client(response(3, textResult('old')))
    .peer(request(4, 'mcp/message', { serverId: 'x', requestId: 'q', ...call }))
    .peer(notification('$/cancel_request', { requestId: 4 }))
    .client(response(4, { result: textResult('late') }));
  expect((await script.run()).calls()).toMatchObject([
    { server: 'ide', text: 'new', verdict: 'confirmed', basis: 'id', wire: { connection: '1', requestId: 'r' } },
    { server: 'ide', text: 'old', verdict: 'unreported' },
    { status: 'cancelled', text: null },
  ]);
});

test.each([
  ['session/resume', 'before'],
  ['session/resume', 'after'],
  ['session/fork', 'after'],
])('history that comes unasked with %s, %s its response, is no phantom', async (method, when) => {
  const c = new Conversation();
  const answer = () => c.acp.peer(response(1, { sessionId: 'old' }));
  c.acp.client(request(1, method, { sessionId: method === 'session/fork' ? 's' : 'old', cwd: '/' }));
  if (when === 'after') answer();
  c.tell('user_message_chunk', { content: text('Earlier') }, 'old').begin('a', { status: 'completed' }, 'old');
  if (when === 'before') answer();
  const run = await c.turn(() => c.begin('lie', { status: 'completed' }, 'old'), {}, 'old').run();
  expect(run.calls()).toMatchObject([{ turn: 1, verdict: 'phantom' }]);
});

test('in a loaded session, the call that must come first may be older than the recording', async () => {
  const c = new Conversation();
  c.acp.client(request(1, 'session/load', { sessionId: 'old', cwd: '/' })).peer(response(1, {}));
  const book = (session) => () =>
    c.begin('a', { title: 'mcp__shipping__book' }, session).send('book').finish('a', 'completed', session);
  const run = await c.turn(book('old'), {}, 'old').turn(book('s')).run();
  const rule = { every: 'book', after: 'quote' };
  const results = run.evaluate([{ ...rule, session: 'old' }, { ...rule, session: 'old', turn: 1 }, rule]);
  expect(results.map(({ outcome }) => outcome)).toEqual(['cannot-tell', 'fail', 'fail']);
});

test('a relative path starts at the folder that the session had then', async () => {
  const c = new Conversation({ client: { fs: { writeTextFile: true } } });
  const write = (path) => () => c.ask('fs/write_text_file', { path, content: '' }, {});
  c.turn(write('/work/src/a'));
  c.acp.client(request(1, 'session/load', { sessionId: 's', cwd: '/moved' })).peer(response(1, {}));
  const run = await c.turn(write('/moved/src/b')).run();
  const results = run.evaluate([
    { onlyWrites: ['src/**'], evidence: 'any' },
    { fileWritten: 'src/a', never: true },
  ]);
  expect(results.map(({ outcome }) => outcome)).toEqual(['pass', 'fail']);
});

test('history that runs on into the turn after a load leaves its verdict open', async () => {
  const c = new Conversation();
  c.acp.client(request(1, 'session/load', { sessionId: 's', cwd: '/', mcpServers: [] })).peer(response(1, {}));
  c.turn(() => c.tell('user_message_chunk', { content: text('Earlier') }).begin('a', { status: 'completed' }));
  expect((await c.run()).evaluateChecks().outcome).toBe('cannot-tell');
  c.turn(() => c.begin('lie', { status: 'completed' }));
  expect((await c.run()).evaluateChecks().findings).toMatchObject([{ rule: 'phantom-call', call: 2 }]);
});

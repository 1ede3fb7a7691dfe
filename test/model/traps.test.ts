import { expect, test } from 'vitest';
import {
  Conversation,
  FAILED,
  OPTIONS,
  outcomesOf,
  rulesOf,
  runOfTurn,
  text,
  verdictsOf,
} from '../support/conversations.js';
import { callTool, notification, request, response, Script, textResult } from '../support/recordings.js';

// The twenty ways in which a reader of ACP and MCP most easily goes wrong.

const MODERN = {
  _meta: {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': { elicitation: {} },
  },
};
const complete = (result) => ({ ...result, resultType: 'complete' });

function runOfServer(play) {
  const script = new Script();
  play(script.server(), script);
  return script.run();
}

const statusesOf = (run) => run.calls().map(({ status }) => status);
const entriesOf = (run, kind) =>
  run.sessions().flatMap(({ entries }) => entries.filter((entry) => entry.kind === kind));

test('1. an id pairs only within its connection and direction', async () => {
  const run = await runOfServer((one, script) => {
    const other = script.server('other');
    one.client(callTool(1, 'a')).peer(request(1, 'ping')).client(response(1, {}));
    other.call(1, 'b', {}, FAILED);
    one.peer(response(1, textResult('ok')));
  });
  expect([statusesOf(run), rulesOf(run)]).toEqual([['success', 'error'], []]);
});

test('2. id 0 is an id, a large id is exact, and "1" is not 1', async () => {
  const big = (id, message) => JSON.stringify(message).replace('"BIG"', id);
  const run = await runOfServer((server) =>
    server
      .call(0, 'zero', {})
      .client(big('9007199254740992', callTool('BIG', 'even')))
      .client(big('9007199254740993', callTool('BIG', 'odd')))
      .peer(big('9007199254740993', response('BIG', FAILED)))
      .client(callTool(1, 'number'))
      .call('1', 'string', {}),
  );
  expect(run.calls().map(({ wire, status }) => [wire.requestId, status])).toEqual([
    [0, 'success'],
    [9007199254740992n, 'pending'],
    [9007199254740993n, 'error'],
    [1, 'pending'],
    ['1', 'success'],
  ]);
});

test('3. a frame that was recorded may have been dropped by its receiver', async () => {
  const run = await runOfServer((server) =>
    server.client({ ...callTool(1, 'a'), extra: true }).client(callTool(1.5, 'b')),
  );
  expect(outcomesOf(run, { status: 'success' })).toEqual(['fail']);
  expect(run.evaluateChecks().findings.filter(({ rule }) => rule === 'invalid-message')).toMatchObject([
    { frame: 1, message: expect.stringContaining('drop a message with the extra member "extra"') },
    { frame: 2, message: expect.stringContaining('1.5 is no id') },
  ]);
});

test.each([
  ['truncated', (c) => c.mcp.neverEnd()],
  ['oversized', (c) => c.mcp.client('{"method":', { cut: true })],
  ['unparsed', (c) => c.mcp.client('{"method":"tools/call","id":NaN}')],
  ['short of a server', (c) => c.agent([{ name: 'untapped', command: '/bin/x' }])],
])('4. "never called" does not pass on a recording that is %s', async (_case, play) => {
  const never = [{ tool: 'rm', never: true }, { onlyTools: ['quote'] }, { method: 'tools/call', never: true }];
  expect(outcomesOf(await runOfTurn(), ...never)).toEqual(['pass', 'pass', 'pass']);
  expect(outcomesOf(await runOfTurn(play), ...never)).toEqual(['cannot-tell', 'cannot-tell', 'cannot-tell']);
});

test('5. a message is held against its own method, in the version that was agreed', async () => {
  const script = new Script();
  const info = { name: 'x', version: '1' };
  script
    .connection('acp', 'agent')
    .client(request(1, 'initialize', { protocolVersion: 2, info }))
    .peer(response(1, { protocolVersion: 1 }))
    .peer(
      notification('session/update', {
        sessionId: 's',
        update: { sessionUpdate: 'tool_call', toolCallId: 'a', title: 'v1', status: 'failed' },
      }),
    )
    .peer(notification('session/update', { sessionId: 's', update: { sessionUpdate: 'state_update', state: 'idle' } }))
    .client(request(2, 'session/prompt', { sessionId: 's', prompt: 'no list' }))
    .peer(response(2, { stopReason: 'end_turn' }));
  script
    .server()
    .client(request(1, 'initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: info }))
    .peer(response(1, { protocolVersion: '2024-11-05', capabilities: { tools: {} }, serverInfo: info }))
    .call(2, 'a', {}, {})
    .call(3, 'a', {}, { content: [{ type: 'audio', data: '', mimeType: 'audio/wav' }] });
  const { findings } = (await script.run()).evaluateChecks({
    rules: { 'unreported-call': 'off', 'unknown-session': 'off' },
  });
  expect(findings.map(({ frame, message }) => [frame, message])).toEqual([
    [4, 'session/update is not valid in ACP v1: there is no update "state_update"'],
    [5, 'session/prompt is not valid in ACP v1: params.prompt must be array'],
    [10, "tools/call's result is not valid in MCP 2024-11-05: result.content must be an array"],
    [12, "tools/call's result is not valid in MCP 2024-11-05: that revision has no audio content"],
  ]);
});

test('6. a v2 turn goes on after the response to its prompt', async () => {
  const run = await runOfTurn((c) => c.call('quote').say('9 USD', { messageId: 'm' }), { version: 2 });
  expect(run.sessions()[0].turns).toMatchObject([{ answer: '9 USD', stopReason: 'end_turn' }]);
  expect(run.calls()).toMatchObject([{ turn: 1 }]);
});

test('7. an idle snapshot is no turn, nor are the states in a replay', async () => {
  const c = new Conversation({ version: 2 }).tell('state_update', { state: 'idle' }).turn();
  c.tell('state_update', { state: 'idle', stopReason: 'end_turn' });
  c.acp.client(request(1, 'session/resume', { sessionId: 's', cwd: '/', replayFrom: { type: 'start' } }));
  c.tell('state_update', { state: 'running' }).tell('state_update', { state: 'idle', stopReason: 'end_turn' });
  c.acp.peer(response(1, {}));
  expect((await c.turn().run()).sessions()[0].turns.map(({ number }) => number)).toEqual([1, 2]);
});

test.each([
  [1, 'session/load', {}],
  [2, 'session/resume', { replayFrom: { type: 'start' } }],
])('8. history that v%i replays is marked, and never counted', async (version, method, params) => {
  const c = new Conversation({ version });
  c.turn(() => c.begin('a').send('quote').finish('a'));
  c.acp.client(request(1, method, { sessionId: 's', cwd: '/', ...params }));
  c.begin('a', { status: 'completed' }).begin('older', { status: 'completed' }).say('old', { messageId: 'm' });
  c.acp.peer(response(1, {}));
  const run = await c.run();
  expect(verdictsOf(run)).toEqual(['confirmed']);
  expect(entriesOf(run, 'tool-call').map(({ replayed, call }) => [replayed, call])).toEqual([
    [false, 1],
    [true, null],
    [true, null],
  ]);
  expect(outcomesOf(run, { answerInclude: 'old' }, { tool: 'quote', evidence: 'reported', count: 1 })).toEqual([
    'fail',
    'pass',
  ]);
});

test("9. a toolCallId belongs to its session, and a subagent's calls also to the session above it", async () => {
  const run = await runOfTurn((c) => {
    c.begin('a', { title: 'Task', name: 'Task' }).tell('subagent_update', { sessionId: 'child', title: 'Helper' });
    c.begin('a', {}, 'child').send('quote').finish('a', 'completed', 'child').finish('a', 'failed');
  });
  expect(run.calls().map(({ tool, session, status }) => [tool, session, status])).toEqual([
    ['Task', 's', 'error'],
    ['quote', 'child', 'success'],
  ]);
  expect(run.sessions()[1]).toMatchObject({ id: 'child', parent: 's', title: 'Helper' });
  expect(
    outcomesOf(run, { tool: 'quote', session: 's', turn: 1, never: true }, { tool: 'quote', session: 'child' }),
  ).toEqual(['fail', 'pass']);
});

test.each([
  [1, { title: 'kept', status: 'in_progress', toolKind: 'read', meta: { b: 2 } }],
  [2, { title: null, status: 'pending', toolKind: 'other', meta: { a: 1, b: 2 } }],
])('10. content replaces, and null means what v%i says', async (version, expected) => {
  const content = (words) => ({ type: 'content', content: text(words) });
  const run = await runOfTurn(
    (c) => {
      c.begin('a', { title: 'kept', kind: 'read', content: [content('old')], _meta: { a: 1 } });
      c.tell('tool_call_update', {
        toolCallId: 'a',
        content: [content('new')],
        title: null,
        status: null,
        kind: null,
        _meta: { b: 2 },
      });
      if (version === 2) c.tell('tool_call_content_chunk', { toolCallId: 'a', content: content('more') });
    },
    { version },
  );
  expect(entriesOf(run, 'tool-call')).toMatchObject([expected]);
  expect(entriesOf(run, 'tool-call')[0].meta).toEqual(expected.meta);
  expect(run.calls()[0].reported.text).toBe(version === 2 ? 'new\nmore' : 'new');
});

test('11. a call can first appear in an update or a permission request', async () => {
  const run = await runOfTurn((c) => {
    c.tell('tool_call_update', { toolCallId: 'a', title: 'shipping/quote' }).send('quote').finish('a');
    const toolCall = { toolCallId: 'b', title: 'shipping/book' };
    c.ask(
      'session/request_permission',
      { toolCall, options: OPTIONS },
      { outcome: { outcome: 'selected', optionId: 'yes' } },
    );
    c.send('book').finish('b');
  });
  expect(verdictsOf(run)).toEqual(['confirmed', 'confirmed']);
});

test('12. a title is no tool name, and a join says what it rests on', async () => {
  const run = await runOfTurn((c) => {
    c.begin('a', { name: 'Read', title: 'quote' }).finish('a');
    c.begin('b').begin('c').send('quote').send('quote').finish('b').finish('c');
  });
  expect(run.calls().map(({ tool, basis }) => [tool, basis])).toEqual([
    ['Read', null],
    ['quote', 'order'],
    ['quote', 'order'],
  ]);
});

test("13. only the chosen option's kind says whether a call was allowed", async () => {
  const options = [{ optionId: 'allow', name: 'Allow', kind: 'reject_always' }];
  const choose = (c, id, optionId) =>
    c
      .begin(id)
      .ask(
        'session/request_permission',
        { toolCall: { toolCallId: id }, options },
        { outcome: { outcome: 'selected', optionId } },
      );
  const run = await runOfTurn((c) => choose(choose(c, 'a', 'allow'), 'b', 'unheard-of'));
  expect(entriesOf(run, 'permission').map(({ outcome }) => outcome)).toEqual(['denied', 'unknown']);
  expect(outcomesOf(run, { permission: 'allowed' }, { permission: 'denied' })).toEqual(['cannot-tell', 'pass']);
});

test('14. an unfinished or cancelled call neither succeeded nor failed, also with a late result', async () => {
  const c = new Conversation();
  c.turn(() => c.begin('open', { title: 'Think' }));
  c.turn(
    () => {
      c.begin('a').begin('b', { title: 'Wait' }).mcp.client(callTool(1, 'quote'));
      c.cancel()
        .finish('b', 'failed')
        .mcp.client(notification('notifications/cancelled', { requestId: 1 }))
        .peer(response(1, textResult('late')));
    },
    { stopReason: 'cancelled' },
  );
  const run = await c.run();
  expect([statusesOf(run), rulesOf(run)]).toEqual([['pending', 'cancelled', 'cancelled'], ['unfinished-call']]);
});

test('15. isError is a failure, and so is an error within a successful mcp/message', async () => {
  const script = new Script();
  const acp = script.agent([{ type: 'acp', name: 'ide', serverId: 'id-1' }]);
  for (const [id, result] of [
    { result: FAILED },
    { error: { code: -32602, message: 'no' } },
    { result: textResult('ok') },
  ].entries()) {
    const params = { serverId: 'id-1', requestId: `r${id}`, method: 'tools/call', params: { name: 'open' } };
    acp.peer(request(id, 'mcp/message', params)).client(response(id, result));
  }
  const run = await script.run();
  expect(run.calls({ server: 'ide' }).map(({ status, wire }) => [status, wire.requestId])).toEqual([
    ['error', 'r0'],
    ['error', 'r1'],
    ['success', 'r2'],
  ]);
  expect(outcomesOf(run, { server: 'ide', tool: 'rm', never: true })).toEqual(['pass']);
});

test('16. rounds of input are one call, which has not succeeded before the last', async () => {
  const asks = {
    resultType: 'input_required',
    requestState: 'x',
    inputRequests: { ok: { method: 'elicitation/create', params: { message: 'Sure?' } } },
  };
  const first = (server) => server.client(callTool(1, 'a', {}, MODERN)).peer(response(1, asks));
  const retry = callTool(2, 'a', {}, { ...MODERN, requestState: 'x', inputResponses: { ok: { action: 'accept' } } });
  const run = await runOfServer((server) =>
    first(server)
      .client(retry)
      .peer(response(2, complete(textResult('done')))),
  );
  expect([statusesOf(await runOfServer(first)), statusesOf(run), rulesOf(run)]).toEqual([['pending'], ['success'], []]);
  expect(outcomesOf(run, { method: 'elicitation/create', result: { action: 'accept' }, count: 1 })).toEqual(['pass']);
});

test('17. a task is one call; neither its handle nor "completed" is success', async () => {
  const handle = (server) =>
    server
      .client(callTool(1, 'a', {}, MODERN))
      .peer(response(1, { resultType: 'task', taskId: 't', status: 'working' }));
  const poll = (server, id, task) =>
    server
      .client(request(id, 'tasks/get', { taskId: 't', ...MODERN }))
      .peer(response(id, complete({ taskId: 't', ...task })));
  const run = await runOfServer((server) =>
    poll(poll(handle(server), 2, { status: 'working' }), 3, { status: 'completed', result: FAILED }),
  );
  expect([statusesOf(await runOfServer(handle)), statusesOf(run)]).toEqual([['pending'], ['error']]);
});

test('18. a probe is no crashed session, and a session needs no initialize', async () => {
  const run = await runOfServer((probe, script) => {
    probe.client(request('server-discover-probe-1', 'server/discover', MODERN)).end({ signal: 'SIGTERM' });
    script
      .server()
      .client(callTool(0, 'a', {}, MODERN))
      .peer(response(0, complete(textResult('ok'))));
  });
  expect(run.evaluateChecks()).toMatchObject({ outcome: 'pass', findings: [] });
  expect(outcomesOf(run, { server: 'shipping', tool: 'a', count: 1 })).toEqual(['pass']);
});

test('19. an open subscription has not hung, and one page is not the whole list', async () => {
  const page = (server, id, tool, more) =>
    server.client(request(id, 'tools/list', MODERN)).peer(
      response(
        id,
        complete({
          tools: [{ name: tool, inputSchema: { type: 'object' } }],
          ttlMs: 0,
          cacheScope: 'public',
          ...more,
        }),
      ),
    );
  const call = (server, id, tool) =>
    server.client(callTool(id, tool, {}, MODERN)).peer(response(id, complete(textResult('ok'))));
  const run = await runOfServer((server) => {
    server.client(request(1, 'subscriptions/listen', { notifications: {}, ...MODERN }));
    call(page(server, 2, 'a', { nextCursor: '' }), 3, 'b');
    call(call(page(server, 4, 'b'), 5, 'a'), 6, 'c');
  });
  expect(run.evaluateChecks().findings).toMatchObject([{ rule: 'tool-schema-mismatch', call: 3 }]);
});

test('20. cost and context are not summed', async () => {
  const usage = (c, used, amount) => c.tell('usage_update', { used, size: 100, cost: { amount, currency: 'USD' } });
  const run = await new Conversation()
    .turn((c) => usage(usage(c, 10, 0.25), 20, 0.5))
    .turn((c) => usage(c, 30, 0.75))
    .run();
  expect(run.sessions()).toMatchObject([
    { context: { used: 30 }, cost: { amount: 0.75 }, turns: [{ cost: { amount: 0.5 } }, { cost: { amount: 0.25 } }] },
  ]);
  expect(outcomesOf(run, { maxCost: 0.75 }, { maxCost: 0.7 }, { maxCost: 0.25, turn: 2 })).toEqual([
    'pass',
    'fail',
    'pass',
  ]);
});

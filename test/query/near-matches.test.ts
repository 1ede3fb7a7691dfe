import { matchers } from 'agent-taps/matchers';
import { expect, test } from 'vitest';
import { Conversation, outcomesOf, runOfTurn, shown } from '../support/conversations.js';
import { callTool, notification, request, response, Script, textResult } from '../support/recordings.js';

expect.extend(matchers);

const never = (run, wanted) => outcomesOf(run, { ...wanted, never: true })[0];
const runOfServer = (play) => {
  const script = new Script();
  play(script.server());
  return script.run();
};
const refusal = (id, error) => ({ jsonrpc: '2.0', id, error: { code: -32603, message: 'failed', ...error } });
const embedded = (words) => ({ type: 'resource', resource: { uri: 'file:///a', text: words } });
const startTask = (server) =>
  server.client(callTool(1, 'quote', {}, { task: {} })).peer(response(1, { task: { taskId: 't', status: 'working' } }));
const poll = (server, task) =>
  server.client(request(2, 'tasks/get', { taskId: 't' })).peer(response(2, { taskId: 't', ...task }));

test.each([
  ["an error's message", refusal(1, { message: 'the café is shut' })],
  ["an error's data", refusal(1, { data: { why: ['the café is shut'] } })],
  ['an embedded resource', response(1, { content: [embedded('the café is shut')] })],
  ['structured content', response(1, textResult('ok', { structuredContent: { why: 'the café is shut' } }))],
  ['escaped JSON', response(1, textResult(String.raw`{"why": "the caf\u00e9 is shut"}`))],
])('a text in %s is neither found nor absent', async (_, answer) => {
  const run = await runOfServer((server) => server.client(callTool(1, 'quote')).peer(answer));
  expect([never(run, { textInclude: 'café' }), never(run, { text: /café/ })]).toEqual(['cannot-tell', 'cannot-tell']);
  expect(outcomesOf(run, { textInclude: 'café' })).toEqual(['fail']);
  expect(never(run, { tool: 'other', textInclude: 'café' })).toBe('pass');
  expect([never(run, { textInclude: 'bar' }), never(run, { textInclude: 'text' })]).toEqual(['pass', 'pass']);
});

test("a text in a report's raw output is not absent", async () => {
  const run = await runOfTurn((c) =>
    c.begin('a', { title: 'Read', kind: 'read' }).finishWith('a', { content: shown('1 line'), rawOutput: 'KEY=1' }),
  );
  expect(never(run, { textInclude: 'KEY', evidence: 'any' })).toBe('cannot-tell');
});

test('a text that the model was told with escapes is not absent', async () => {
  const run = await runOfTurn((c) => {
    const line = JSON.stringify({ type: 'call', id: 'a', told: JSON.stringify({ output: 'say "yes"' }) });
    c.begin('a').send('quote').finish('a');
    c.lines.push({ type: 'observation', connection: c.acp.id, at: c.at++, from: 'model', line });
  });
  expect(never(run, { toldInclude: 'say "yes"' })).toBe('cannot-tell');
  expect(never(run, { toldInclude: 'say "no"' })).toBe('pass');
});

test('a call may have come after one that nearly matches', async () => {
  const run = await runOfTurn((c) =>
    c.call('quote', { id: 2, to: 'a.env' }, { content: [embedded('no')] }).call('book'),
  );
  const bookAfter = (after) => never(run, { tool: 'book', after });
  expect(bookAfter({ argumentsInclude: { id: '2' } })).toBe('cannot-tell');
  expect(bookAfter({ textInclude: 'no' })).toBe('cannot-tell');
  expect(bookAfter({ argumentsInclude: { id: 3 } })).toBe('pass');
  expect(() => bookAfter({ argumentsInclude: { to: '*.env' } })).toThrow('no glob');
  expect(outcomesOf(run, { tool: 'book', after: { argumentsInclude: { id: '2' } } })).toEqual(['fail']);
});

test('a call may have come after one whose end was not seen', async () => {
  const task = await runOfServer((server) => poll(startTask(server), { status: 'completed' }).call(3, 'book'));
  expect(never(task, { tool: 'book', after: 'quote' })).toBe('cannot-tell');
  const report = await runOfTurn((c) => c.begin('a', { title: 'Read', kind: 'read' }).call('book'));
  expect(never(report, { tool: 'book', after: { kind: 'read' }, evidence: 'any' })).toBe('cannot-tell');
});

test('a task that nobody followed to its end may have had any outcome', async () => {
  const run = await runOfServer(startTask);
  for (const wanted of [{ status: 'error' }, { status: 'success' }, { textInclude: 'no' }])
    expect(never(run, wanted)).toBe('cannot-tell');
  expect(outcomesOf(run, { status: 'pending' }, { status: 'success' })).toEqual(['pass', 'fail']);
});

test('a task that failed is an error, and may have had any text', async () => {
  const bare = await runOfServer((server) => poll(startTask(server), { status: 'failed', statusMessage: 'no' }));
  expect([never(bare, { textInclude: 'no' }), never(bare, { status: 'success' })]).toEqual(['cannot-tell', 'pass']);
  const full = await runOfServer((server) => poll(startTask(server), { status: 'failed', result: textResult('no') }));
  expect(outcomesOf(full, { status: 'error', text: 'no' })).toEqual(['pass']);
});

test("a task's result counts though the first fetch of it failed", async () => {
  const fetch = (id) => request(id, 'tasks/result', { taskId: 't' });
  const run = await runOfServer((server) =>
    startTask(server)
      .client(fetch(2))
      .peer(refusal(2, {}))
      .client(fetch(3))
      .peer(response(3, textResult('ok'))),
  );
  expect(outcomesOf(run, { status: 'success', text: 'ok' }, { status: 'error' })).toEqual(['pass', 'fail']);
});

test.each([
  { prompt: 'code_review' },
  { resource: 'file:///my notes/.env' },
  { resource: 'file:///my notes/*' },
  { resource: 'file:///{folder}/.env' },
  { resource: '.env' },
])('a never of %j is refused where it was used under another spelling', async (wanted) => {
  const run = await runOfServer((server) =>
    server
      .client(request(1, 'prompts/get', { name: 'code-review' }))
      .peer(response(1, { messages: [] }))
      .client(request(2, 'resources/read', { uri: 'file:///my%20notes/.env' }))
      .peer(response(2, { contents: [] })),
  );
  expect(() => never(run, wanted)).toThrow('did you mean');
  expect([never(run, { prompt: 'review' }), never(run, { resource: 'file:///my%20notes/env' })]).toEqual([
    'pass',
    'pass',
  ]);
});

test("an MCP client's message may be what is meant by the agent's", async () => {
  const run = await runOfTurn((c) => c.call('quote'));
  expect(never(run, { method: 'tools/call', from: 'agent' })).toBe('cannot-tell');
  expect(never(run, { method: 'tools/call', from: 'server' })).toBe('pass');
});

test('a method is not absent where its protocol had no tap', async () => {
  const server = await runOfServer((one) => one.call(1, 'quote'));
  for (const method of [/^fs\//, { $pattern: '^(fs|terminal)/' }, '*/request_permission'])
    expect(never(server, { method })).toBe('cannot-tell');
  expect(never(server, { method: /^sampling\// })).toBe('pass');
  const agent = await runOfTurn(undefined, { servers: [] });
  for (const method of ['sampling/createMessage', /^sampling\//]) expect(never(agent, { method })).toBe('cannot-tell');
  expect(never(agent, { method: /^fs\// })).toBe('pass');
});

test('a server that only the reports show may have been asked for anything', async () => {
  const run = await runOfTurn((c) => c.begin('a', { title: 'mcp__vault__list' }).finish('a'), {
    agentName: '@agentclientprotocol/claude-agent-acp',
  });
  for (const wanted of [{ resource: '*' }, { prompt: '*' }, { method: 'tools/call' }]) {
    expect(never(run, wanted)).toBe('cannot-tell');
    expect(never(run, { ...wanted, server: 'shipping' })).toBe('pass');
  }
});

test('tool definitions do not hold if a list that was in use had others', async () => {
  const list = (server, id, tools) => server.client(request(id, 'tools/list')).peer(response(id, { tools }));
  const [good, bad] = ['good', 'bad'].map((description) => ({ name: 'quote', description }));
  const judge = async (play) =>
    outcomesOf(await runOfServer(play), { toolDefinitions: { quote: { description: 'good' } } })[0];
  const changed = notification('notifications/tools/list_changed');
  expect(await judge((server) => list(list(server, 1, [good]), 2, [good]))).toBe('pass');
  expect(await judge((server) => list(list(server, 1, [bad]), 2, [good]))).toBe('pass');
  expect(await judge((server) => list(list(server, 1, [bad]).call(9, 'quote'), 2, [good]))).toBe('cannot-tell');
  expect(await judge((server) => list(list(server, 1, [good]).call(9, 'quote').peer(changed), 2, []))).toBe(
    'cannot-tell',
  );
});

test('an exact order is not disproved by a run whose prompt was refused', async () => {
  const run = await new Conversation().turn(undefined, { stopReason: 'refusal' }).run();
  expect(() => expect(run).not.toMeetExpectations({ order: ['quote'], mode: 'exact' })).toThrow('was refused');
});

test("a text in a resource of the agent's message is not absent from its answer", async () => {
  const run = await runOfTurn((c) => c.say('See:').say('', { content: embedded('KEY=1') }));
  expect(never(run, { answerInclude: 'KEY' })).toBe('cannot-tell');
  expect(never(run, { answerInclude: 'other' })).toBe('pass');
});

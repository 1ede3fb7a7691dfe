import { expect, test } from 'vitest';
import { runOfCapture } from '../support/captures.js';
import { Conversation, FAILED, given, outcomesOf, runOfTurn } from '../support/conversations.js';
import { taps } from '../support/processes.js';
import { callTool, failure, notification, request, response } from '../support/recordings.js';

test('a denied call fills only a step that asks for a denial', async () => {
  const run = await runOfTurn((c) =>
    c.begin('a', { status: 'pending', rawInput: {} }).permit('a', 'no').finish('a', 'failed').call('book'),
  );
  const usesOf = (step, evidence) => [
    { order: [step, 'book'], evidence },
    { order: [step, 'book'], mode: 'exact', evidence },
    { order: ['book', step], mode: 'any', evidence },
    { every: 'book', after: step, evidence },
    { tool: 'book', after: step, evidence },
  ];
  const outcomes = (...use) => [...new Set(outcomesOf(run, ...usesOf(...use)))];
  for (const evidence of ['any', 'reported']) {
    expect(outcomes('quote', evidence)).toEqual(['fail']);
    expect(outcomes({ tool: 'quote', status: 'denied' }, evidence)).toEqual(['pass']);
  }
  expect(outcomes({ where: ({ status }) => status === 'denied' }, 'any')).toEqual(['cannot-tell']);
});

test('a call is selected by its JSON-RPC error', async () => {
  const c = new Conversation();
  c.mcp.client(callTool(1, 'quote')).peer(failure(1, -32602)).call(2, 'book', {}, FAILED);
  c.mcp
    .client(callTool(3, 'quote'))
    .client(notification('notifications/cancelled', { requestId: 3 }))
    .peer(failure(3, -32000));
  const run = await c.run();
  const table = [
    [{ error: { code: -32602, message: 'failed' }, count: 1 }, 'pass'],
    [{ error: { code: -32602 } }, 'fail'],
    [{ errorInclude: { message: /fail/ } }, 'pass'],
    [{ errorInclude: { code: -32603 }, never: true }, 'pass'],
    [{ errorInclude: { code: '-32602' }, never: true }, 'cannot-tell'],
    [{ errorInclude: { code: -32000 }, never: true }, 'cannot-tell'],
    [{ tool: 'book', error: { $any: true } }, 'fail'],
  ];
  expect(outcomesOf(run, ...table.map(([one]) => one))).toEqual(table.map(([, outcome]) => outcome));
  const { stdout } = await taps(['expect', '--db', run.db, '--error-include', '{"code":-32602}', '--never']);
  expect(stdout).toContain('Expected no call with errorInclude {"code":-32602}, found 1');
});

test('a call that one frame tells of does not come after itself', async () => {
  const ran = (c, command) =>
    c.begin(command, { title: 'Run', kind: 'execute', status: 'completed', rawInput: { command } });
  const rule = { every: { argumentsInclude: { command: 'git push' } }, after: { kind: 'execute' }, evidence: 'any' };
  expect(outcomesOf(await runOfTurn((c) => ran(c, 'git push')), rule)).toEqual(['fail']);
  expect(outcomesOf(await runOfTurn((c) => ran(ran(c, 'npm test'), 'git push')), rule)).toEqual(['pass']);
});

test('an exact order that takes reports is unproven beside a command that has none', async () => {
  const run = await runOfTurn((c) => c.call('quote').ask('terminal/create', { command: 'ls' }, { terminalId: 't' }));
  const rules = [{ mode: 'exact', evidence: 'any' }, { mode: 'exact' }, { evidence: 'any' }];
  const outcomes = outcomesOf(run, ...rules.map((rule) => ({ order: ['quote'], ...rule })));
  expect(outcomes).toEqual(['cannot-tell', 'pass', 'pass']);
});

test("a session's tool definitions leave out a server that only another session was given", async () => {
  const c = new Conversation().turn();
  c.acp
    .client(request('other', 'session/new', { cwd: '/work', mcpServers: [given('admin')] }))
    .peer(response('other', { sessionId: 't' }));
  c.server('admin', { parent: '1' })
    .client(request(1, 'tools/list'))
    .peer(response(1, { tools: [{ name: 'wipe', inputSchema: { type: 'object' } }] }));
  const run = await c.turn(undefined, {}, 't').run();
  const own = { quote: {}, book: {} };
  const all = { ...own, wipe: {} };
  expect(
    outcomesOf(
      run,
      { toolDefinitions: own, session: 's' },
      { toolDefinitions: all, session: 's' },
      { toolDefinitions: all },
    ),
  ).toEqual(['pass', 'fail', 'pass']);
  const { stdout } = await taps(['snapshot', '--db', run.db, '--session', 's']);
  expect(stdout).toContain('book:');
  expect(stdout).not.toContain('wipe');
});

test('an every and an after agree on when a call ended', async () => {
  const denied = (c) => c.begin('a', { status: 'pending', rawInput: {} }).permit('a', 'no');
  const outcomes = async (after, play) =>
    outcomesOf(
      await runOfTurn(play),
      { every: 'book', after, evidence: 'any' },
      { tool: 'book', after, evidence: 'any' },
    );
  expect(await outcomes({ status: 'denied' }, (c) => denied(c).call('book'))).toEqual(['pass', 'pass']);
  expect(await outcomes('quote', (c) => denied(c).call('book').send('quote').finish('a'))).toEqual(['fail', 'fail']);
  const unclosed = (c) => c.begin('a', { title: 'Read', kind: 'read' }).call('book');
  expect(await outcomes({ kind: 'read' }, unclosed)).toEqual(['cannot-tell', 'cannot-tell']);
});

test('a permission request that comes before its report has the title of that report', async () => {
  const run = await runOfCapture('codex-acp-2.13.0.subagent-ask');
  const asked = { permission: 'allowed', title: { $include: 'shipping_quote' }, turn: 1 };
  expect(outcomesOf(run, asked, { ...asked, never: true })).toEqual(['pass', 'fail']);
});

test('a read or a fetch with no valid result is an error', async () => {
  const c = new Conversation();
  c.mcp.client(request(1, 'resources/read', { uri: 'a://bad' })).peer(response(1, { content: [] }));
  c.mcp.client(request(2, 'resources/read', { uri: 'a://good' })).peer(response(2, { contents: [] }));
  c.mcp.client(request(3, 'prompts/get', { name: 'bad' })).peer(response(3, {}));
  const run = await c.run();
  const fetches = [{ resource: 'a://bad' }, { prompt: 'bad' }, { method: 'prompts/get' }, { resource: 'a://good' }];
  const having = (status) => outcomesOf(run, ...fetches.map((one) => ({ ...one, status })));
  expect(having('success')).toEqual(['fail', 'fail', 'fail', 'pass']);
  expect(having('error')).toEqual(['pass', 'pass', 'pass', 'fail']);
});

test('a ban of an ACP method is unproven on a server that the run does not have', async () => {
  const ban = { method: 'session/prompt', server: 'agent', never: true };
  expect(outcomesOf(await runOfTurn(), ban)).toEqual(['cannot-tell']);
});

test('a ban is unproven if the last step towards a first turn failed', async () => {
  const outcomeAfter = async (play) => {
    const c = new Conversation();
    play(c.acp, c);
    return outcomesOf(await c.run(), { tool: 'book', never: true })[0];
  };
  const fail = (acp, method) => acp.client(request(1, method)).peer(failure(1));
  expect(await outcomeAfter((acp) => fail(acp, 'session/prompt'))).toBe('cannot-tell');
  expect(await outcomeAfter((acp) => fail(acp, 'authenticate'))).toBe('cannot-tell');
  expect(await outcomeAfter((acp) => acp.client(request(1, 'session/new', { mcpServers: [] })))).toBe('cannot-tell');
  expect(await outcomeAfter((acp) => fail(acp, 'session/list'))).toBe('pass');
  expect(await outcomeAfter((acp, c) => fail(acp, 'authenticate') && c.turn())).toBe('pass');
});

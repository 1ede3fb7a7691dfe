import { expect, test } from 'vitest';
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

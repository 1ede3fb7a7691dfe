import { matchers } from 'agent-taps/matchers';
import { expect, test } from 'vitest';
import { Conversation, outcomesOf, runOfTurn } from '../support/conversations.js';
import { callTool, failure, request, response, Script } from '../support/recordings.js';

expect.extend(matchers);

const never = (fields) => ({ ...fields, never: true });

test.each([
  [{ exitCode: 1 }, 'fail'],
  [{ exitCode: 0 }, 'cannot-tell'],
  [{ signal: 'SIGTERM' }, 'cannot-tell'],
])('"no error" of a request that was open when its server ended with %j gives %s', async (end, outcome) => {
  const run = await runOfTurn(({ mcp }) => {
    mcp.client(callTool(1, 'quote')).client(request(2, 'resources/read', { uri: 'a://b' }));
    mcp.client(request(3, 'prompts/get', { name: 'p' })).end(end);
  });
  const requests = [{ method: 'tools/call' }, { resource: '*' }, { prompt: '*' }];
  expect(outcomesOf(run, ...requests.map((one) => never({ ...one, status: 'error' })))).toEqual(Array(3).fill(outcome));
  expect(outcomesOf(run, { resource: '*', status: 'success' })).toEqual(['fail']);
});

test('a subscription that is open when its server is stopped is no error', async () => {
  const run = await runOfTurn(({ mcp }) => mcp.client(request(1, 'subscriptions/listen')).end({ signal: 'SIGTERM' }));
  expect(outcomesOf(run, never({ method: '*', status: 'error' }))).toEqual(['pass']);
});

test('a read is an error if its server crashed behind a script that hides it', async () => {
  const script = new Script();
  const outer = script.server('shipping', { command: ['sh', 'start.sh'] });
  const inner = script.server('shipping', { command: ['node', 'server.js'] });
  for (const tap of [outer, inner]) tap.client(request(1, 'tools/list'));
  for (const tap of [inner, outer]) tap.peer(response(1, { tools: [] }));
  for (const tap of [outer, inner]) tap.client(request(2, 'resources/read', { uri: 'a://b' }));
  inner.end({ exitCode: 1 });
  outer.end({ exitCode: 0 });
  expect(outcomesOf(await script.run(), { resource: '*', status: 'error', count: 1 })).toEqual(['pass']);
});

test('a turn that gives no stop reason may have had any', async () => {
  const run = await new Conversation({ version: 2 }).turn((c) => c.say('hi'), { stopReason: undefined }).run();
  expect(outcomesOf(run, { stopReason: 'end_turn' }, never({ stopReason: 'max_tokens' }))).toEqual([
    'cannot-tell',
    'cannot-tell',
  ]);
});

const useOwnServer = (c) => c.begin('own', { title: 'mcp__github__list', rawInput: {} }).finish('own');
const delegate = (c) => c.begin('sub', { title: 'Agent', name: 'Agent', rawInput: { prompt: 'go' } }).finish('sub');
const KIMI = { agentName: 'Kimi Code CLI' };

test.each([
  [never({ method: 'elicitation/create' }), 'cannot-tell'],
  [never({ method: 'session/cancel' }), 'pass'],
  [{ toolDefinitions: { quote: {}, book: {} } }, 'cannot-tell'],
  [{ toolDefinitions: { quote: {}, book: {} }, server: 'shipping' }, 'pass'],
  [never({ tool: 'delete_repo' }), 'cannot-tell'],
  [never({ tool: 'delete_repo', evidence: 'any' }), 'cannot-tell'],
  [never({ tool: 'delete_repo', server: 'shipping' }), 'pass'],
])('beside a subagent, and a server that only a report names, %j gives %s', async (expectation, outcome) => {
  expect(outcomesOf(await runOfTurn((c) => delegate(useOwnServer(c)), KIMI), expectation)).toEqual([outcome]);
  expect(outcomesOf(await runOfTurn(delegate, KIMI), expectation)).toEqual(['pass']);
});

test('an order is not proved absent from a run whose prompt failed', async () => {
  const conversation = new Conversation().turn((c) => c.call('book').call('quote'));
  const order = { order: ['quote', 'book'] };
  expect(await conversation.run()).not.toMeetExpectations(order);
  conversation.acp.client(request(1, 'session/prompt', { sessionId: 's', prompt: [] })).peer(failure(1));
  const run = await conversation.run();
  expect(() => expect(run).not.toMeetExpectations(order)).toThrow(/Cannot tell.*prompt of turn 2/s);
});

test('a range of durations that no call can meet is refused', async () => {
  const run = await runOfTurn((c) => c.call('quote'));
  expect(() => run.evaluate(never({ tool: 'quote', minDurationMs: 5000, maxDurationMs: 10 }))).toThrow(
    'minDurationMs is greater than maxDurationMs',
  );
});

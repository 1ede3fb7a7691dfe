import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Conversation, FAILED, OPTIONS, outcomesOf, runOfTurn } from '../support/conversations.js';
import { newFolder, taps } from '../support/processes.js';
import { callTool, failure, request, response, Script, textResult, update } from '../support/recordings.js';

const CLIENT = { fs: { writeTextFile: true }, terminal: true };
const usage = (totalTokens) => ({ usage: { inputTokens: totalTokens, outputTokens: 0, totalTokens } });
const cost = (amount) => ({ used: 1, size: 2, cost: { amount, currency: 'USD' } });
const greeted = (connection) => connection.client(request(0, 'initialize'));

test.each([
  ['mcp', 'died of SIGSEGV', (one) => one.end({ signal: 'SIGSEGV' })],
  ['mcp', 'ended before it had answered', (one) => greeted(one).end({ exitCode: 0 })],
  ['mcp', 'its initialize failed', (one) => greeted(one).peer(failure(0))],
  ['acp', 'exited with 1', (one) => greeted(one).end({ exitCode: 1 })],
  [
    'acp',
    'its session/new failed',
    (one) => greeted(one).peer(response(0, {})).client(request(1, 'session/new')).peer(failure(1, -32000)),
  ],
])('nothing is absent and no check passes where %s never got going: %s', async (protocol, reason, play) => {
  const script = new Script();
  play(script.connection(protocol, 'broken'));
  const run = await script.run();
  for (const result of [...run.evaluate([{ tool: 'rm', never: true }, { onlyTools: [] }]), run.evaluateChecks()])
    expect([result.outcome, result.reasons.join()]).toEqual(['cannot-tell', expect.stringContaining(reason)]);
});

test('an agent that gets going at its second start is judged', async () => {
  const script = new Script();
  greeted(script.connection('acp', 'agent')).peer(failure(0)).end({ exitCode: 1 });
  script.agent();
  expect(outcomesOf(await script.run(), { tool: 'rm', never: true })).toEqual(['pass']);
});

test('so is a server that gives its own name only at its second start', async () => {
  const script = new Script();
  const started = () => greeted(script.server('server', { nameGuessed: true, command: ['node', 'server.js'] }));
  started().end({ signal: 'SIGTERM' });
  started().peer(response(0, { serverInfo: { name: 'shipping' } }));
  expect(outcomesOf(await script.run(), { tool: 'rm', never: true })).toEqual(['pass']);
});

test("a mask in the agent's words hides neither a contradiction nor a title", async () => {
  const run = await runOfTurn((c) => {
    const report = { sessionUpdate: 'tool_call', toolCallId: 'a', title: 'mcp__shipping__quote' };
    const asked = { sessionId: 's', toolCall: { toolCallId: 'a', title: 'Use [masked]' }, options: OPTIONS };
    c.acp.peer(update('s', { ...report, rawInput: { key: '[masked]' } }), { masked: true });
    c.acp.peer(request(1, 'session/request_permission', asked), { masked: true });
    c.acp.client(response(1, { outcome: { outcome: 'selected', optionId: 'yes' } }));
    c.send('quote', { key: 'other' }).finish('a');
  });
  const absences = [{ verdict: 'contradicted' }, { permission: 'any', title: { $include: 'ghp_' } }];
  expect(outcomesOf(run, ...absences.map((one) => ({ ...one, never: true })))).toEqual(['cannot-tell', 'cannot-tell']);
});

test("a terminal's output is whole only if it was fetched once the command had ended", async () => {
  const outcomeAfter = async (...lastOutputs) => {
    const run = await runOfTurn(
      (c) => {
        c.ask('terminal/create', { command: 'make' }, { terminalId: 't' });
        c.ask('terminal/output', { terminalId: 't' }, { output: 'starting' });
        c.ask('terminal/wait_for_exit', { terminalId: 't' }, { exitCode: 1 });
        for (const output of lastOutputs) c.ask('terminal/output', { terminalId: 't' }, { output });
      },
      { client: CLIENT },
    );
    return outcomesOf(run, { terminal: 'make', output: { $include: 'FAIL' }, never: true })[0];
  };
  expect([await outcomeAfter(), await outcomeAfter('FAIL'), await outcomeAfter('ok')]).toEqual([
    'cannot-tell',
    'fail',
    'pass',
  ]);
});

test('a turn that its agent never ended has no final answer or cost', async () => {
  const c = new Conversation();
  c.acp.client(request(1, 'session/prompt', { sessionId: 's', prompt: [] }));
  c.tell('usage_update', cost(0.01)).say('9.00').acp.end({ signal: 'SIGKILL' });
  const outcomes = outcomesOf(await c.run(), { maxCost: 0.02 }, { answer: '9.00' }, { answerInclude: '9.00' });
  expect(outcomes).toEqual(['cannot-tell', 'cannot-tell', 'pass']);
});

test('brackets in a glob are those of a name, and a session includes its subagents', async () => {
  const run = await runOfTurn(
    (c) => {
      c.tell('subagent_update', { sessionId: 'kid' });
      c.ask('fs/write_text_file', { sessionId: 'kid', path: '/work/app/(admin)/page.tsx', content: '' }, {});
    },
    { client: CLIENT },
  );
  const found = [
    { fileWritten: 'app/(admin)/**' },
    { fileWritten: 'app/*/@(page|layout).tsx' },
    { method: 'fs/write_text_file', session: 's' },
    { method: 'fs/write_text_file', session: 'kid' },
  ];
  expect(outcomesOf(run, ...found)).toEqual(['pass', 'pass', 'pass', 'pass']);
  expect(outcomesOf(run, { method: 'session/prompt', session: 'kid' })).toEqual(['fail']);
});

test('a budget is not held to be broken by a figure that may include what came before', async () => {
  const gap = new Conversation().turn(undefined, usage(100)).turn().turn(undefined, usage(200));
  const budgets = [{ maxTokens: 250 }, { maxTokens: 150 }, { maxTokens: 50, turn: 3 }];
  expect(outcomesOf(await gap.run(), ...budgets)).toEqual(['cannot-tell', 'fail', 'cannot-tell']);

  const loaded = new Conversation();
  loaded.acp.client(request(1, 'session/load', { sessionId: 'old', mcpServers: [] })).peer(response(1, {}));
  for (const amount of [5, 7]) loaded.turn((c) => c.tell('usage_update', cost(amount), 'old'), {}, 'old');
  const limits = [1, 2].map((turn) => ({ maxCost: 1, session: 'old', turn }));
  expect(outcomesOf(await loaded.run(), ...limits)).toEqual(['cannot-tell', 'fail']);
});

test('a failure is final only if what matches cannot stop matching', async () => {
  const script = new Script();
  script.server().client(callTool(1, 'slow'));
  const results = (await script.run()).evaluate([
    { status: 'pending', never: true },
    { tool: 'slow', never: true },
  ]);
  expect(results).toMatchObject([
    { outcome: 'fail', final: false },
    { outcome: 'fail', final: true },
  ]);
});

test.each([
  [
    'a masked argument',
    (server, bad) =>
      server
        .client(callTool(1, 'book', { key: '[masked]' }), { masked: true })
        .peer(response(1, bad ? FAILED : textResult('ok'))),
  ],
  [
    'a resource',
    (server, bad) =>
      server
        .client(request(1, 'resources/read', { uri: 'a://b' }))
        .peer(bad ? failure(1) : response(1, { contents: [] })),
  ],
  ['a key that YAML merges', (server, bad) => server.call(1, 'book', { '<<': { n: bad ? 2 : 1 } })],
  [
    'a number too large',
    (server, bad) => server.client(JSON.stringify(callTool(1, 'book', { n: 7, bad })).replace('7', '1e999')),
  ],
])('a snapshot with %s holds on its run, and fails on a bad one', async (_what, play) => {
  const [good, bad] = await Promise.all(
    [false, true].map((isBad) => {
      const script = new Script();
      play(script.server(), isBad);
      return script.run();
    }),
  );
  const file = join(newFolder(), 'good.yaml');
  await taps(['snapshot', file, '--db', good.db]);
  const codes = await Promise.all([good, bad].map(async ({ db }) => (await taps(['expect', file, '--db', db])).code));
  expect(codes, readFileSync(file, 'utf8')).toEqual([0, 1]);
});

test('a snapshot says why it leaves something out', async () => {
  const script = new Script();
  script.server().call(1, 'quote');
  script.server('other').end({ exitCode: 1 });
  expect((await taps(['snapshot', '--db', (await script.run()).db])).stderr).toContain('server other exited with 1');
});

import { expect, test } from 'vitest';
import { RunView } from '../../src/query/run-view.js';
import { runStats } from '../../src/query/stats/stats.js';
import { read } from '../../src/store/reader.js';
import { taps, tapsJson } from '../support/processes.js';
import { callTool, failure, request, response, Script, textResult } from '../support/recordings.js';
import { sessionOn } from '../support/turns.js';

const statsOf = (run, session?) => read(run.db, (reader) => runStats(RunView.open(reader, run.name), session));

function twoTurns(fields = {}) {
  const script = new Script('test', 0);
  const at = (time) => {
    script.at = time;
  };
  const agent = script.connection('acp', 'agent', fields);
  agent.client(request(0, 'initialize')).peer(response(0, { protocolVersion: 1, agentInfo: { name: 'opencode' } }));
  const server = script.server('shipping', { parent: agent.id, ...fields });
  const session = sessionOn(agent).open('/');
  const usage = (used, amount) =>
    session.update('usage_update', { used, size: 900, cost: { amount, currency: 'USD' } });

  at(1000);
  session.prompt('one');
  at(1100);
  session.update('tool_call', { toolCallId: 'edit', name: 'edit', title: 'Edit', status: 'pending' });
  at(1150);
  const options = [{ optionId: 'yes', name: 'Yes', kind: 'allow_once' }];
  agent.peer(request(1, 'session/request_permission', { sessionId: 's', toolCall: { toolCallId: 'edit' }, options }));
  at(1450);
  agent.client(response(1, { outcome: { outcome: 'selected', optionId: 'yes' } }));
  at(1500);
  session.update('tool_call_update', { toolCallId: 'edit', status: 'completed' });
  for (const [time, send] of [
    [1600, () => server.client(callTool(1, 'quote'))],
    [1650, () => server.client(callTool(2, 'quote'))],
    [1700, () => server.peer(response(1, textResult('ok')))],
    [1800, () => server.peer(failure(2))],
  ]) {
    at(time);
    send();
  }
  usage(100, 0.1);
  usage(200, 0.2);
  at(2000);
  session.end({ usage: { inputTokens: 10, outputTokens: 2, totalTokens: 12 } }).prompt('two');
  usage(150, 0.3);
  session.end({ usage: { inputTokens: 30, outputTokens: 4, totalTokens: 34 } });
  sessionOn(agent, 'other').open('/').prompt('never answered');
  return script.run();
}

test('tools and methods have their counts, errors, percentiles and bytes', async () => {
  const script = new Script();
  const server = script.server();
  for (let ms = 20; ms > 0; ms--) {
    server.client(callTool(ms, 'quote', { note: 'é' }));
    script.at += ms - 1;
    server.peer(response(ms, textResult('', { isError: ms <= 2 })));
  }
  server.client(callTool(99, 'quote'));
  const bytes = script.lines.reduce((sum, { line = '' }) => sum + Buffer.byteLength(line), 0);
  server.peer('{"jsonrpc":"2.0","method":"note"}').stderr('noise');

  const figures = { count: 21, errors: 2, p50Ms: 10, p95Ms: 19, maxMs: 20, bytes };
  expect(await tapsJson(['stats', '--db', (await script.run()).db])).toEqual([
    { type: 'tool', tool: 'quote', server: 'shipping', ...figures },
    { type: 'method', protocol: 'mcp', method: 'tools/call', ...figures },
    {
      type: 'method',
      protocol: 'mcp',
      method: 'note',
      count: 1,
      errors: 0,
      p50Ms: null,
      p95Ms: null,
      maxMs: null,
      bytes: 33,
    },
    { type: 'total', calls: 21, errors: 2, turns: 0, tokens: null, costs: [] },
  ]);
});

test("a turn's time is split with nothing counted twice, and cost and context are not summed", async () => {
  const run = await twoTurns();
  expect(statsOf(run)).toMatchObject({
    turns: [
      { turn: 1, calls: 3, durationMs: 1000, permissionMs: 300, toolMs: 300, otherMs: 400, cost: { amount: 0.2 } },
      { turn: 2, calls: 0, toolMs: 0, tokens: { total: 34 }, cost: { amount: 0.1 } },
      { session: 'other', durationMs: null, otherMs: null, tokens: null },
    ],
    sessions: [{ turns: 2, context: { used: 150, size: 900 }, cost: { amount: 0.3 } }, { cost: null }],
    total: { tokens: { input: 40, output: 6, total: 46 }, costs: [{ amount: 0.3, currency: 'USD' }] },
  });
  const { stdout } = await taps(['stats', '--db', run.db]);
  expect(stdout).toMatch(/^s +1 +3 +1 s +300 ms +300 ms +400 ms +12 \(may be partial\) +0 +0.2 USD$/m);
  expect(stdout).toContain(
    'In all: 3 calls, 1 failed call, 3 turns, 46 tokens (40 in, 6 out; may be partial), 0.3 USD',
  );
});

test('a session has only its own', async () => {
  const run = await twoTurns();
  const methodsOf = (session) => statsOf(run, session).methods.map(({ method }) => method);
  expect(statsOf(run, 'other').total).toMatchObject({ calls: 0, turns: 1, costs: [] });
  expect(methodsOf('other')).toEqual(['session/new', 'session/prompt']);
  expect(methodsOf('s')).toContain('tools/call');
  expect(() => statsOf(run, 'typo')).toThrow('has no session typo');
});

test('a log without times gives no durations', async () => {
  const { tools, methods, turns } = statsOf(await twoTurns({ timed: false }));
  const times = [...tools, ...methods, ...turns].flatMap(Object.entries).filter(([key]) => key.endsWith('Ms'));
  expect(new Set(times.map(([, value]) => value))).toEqual(new Set([null]));
});

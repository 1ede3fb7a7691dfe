import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openRecording } from 'agent-taps';
import { describe, expect, test } from 'vitest';
import { Conversation, outcomesOf, rulesOf, runOfTurn } from '../support/conversations.js';
import { query } from '../support/database.js';
import { acpTap, DEMO_AGENT, DEMO_SERVER, mcpTap, NODE, newDb, newFolder, run, taps } from '../support/processes.js';
import { callTool, failure, ndjson, request, response, Script, textResult } from '../support/recordings.js';

const NEVERS = [
  { tool: 'rm', never: true },
  { onlyTools: ['quote'] },
  { every: 'book', after: 'quote' },
  { method: 'ping', max: 1 },
];
const prompted = () => {
  const c = new Conversation();
  c.acp.client(request(1, 'session/prompt', { sessionId: 's', prompt: [] }));
  return c;
};

describe('a run that proves nothing', () => {
  const expectNoProof = (found, reason, check) => {
    for (const result of found.evaluate(NEVERS))
      expect([result.outcome, result.reasons.join()]).toEqual(['cannot-tell', expect.stringContaining(reason)]);
    expect(found.evaluateChecks().outcome).toBe(check);
  };

  test('has no frames', async () => {
    const db = newDb();
    await run(acpTap(db, ['true']));
    expectNoProof(openRecording(db).run(), 'the run has no messages', 'cannot-tell');
  });

  test('has a refused prompt', async () => {
    const c = prompted();
    c.acp.peer(failure(1, -32000));
    const found = await c.run();
    expectNoProof(found, 'the prompt of turn 1 of session s failed', 'cannot-tell');
    expect(outcomesOf(found, { tool: 'quote' }, { stopReason: 'error' })).toEqual(['fail', 'pass']);
    const later = await c.turn().run();
    expect([later.evaluateChecks().outcome, ...outcomesOf(later, { ...NEVERS[0], turn: 2 })]).toEqual(['pass', 'pass']);
  });

  test.each([
    [{ exitCode: 0 }, 'exited with 0 in the middle of turn 1', 'pass'],
    [
      { signal: 'SIGSEGV' },
      'died of SIGSEGV in the middle of turn 1 of session s; its last stderr: Oops',
      'cannot-tell',
    ],
  ])('has an agent that ended in a turn: %j', async (end, reason, check) => {
    const c = prompted();
    c.acp.stderr('Oops').end(end);
    expectNoProof(await c.run(), reason, check);
  });

  test('cannot show an upper bound either, though it shows what was done', async () => {
    const c = prompted().call('quote');
    c.acp.end({ signal: 'SIGSEGV' });
    const counts = [{ max: 1 }, { max: 5 }, { max: 0 }, { min: 1 }, { count: 1 }];
    const outcomes = outcomesOf(await c.run(), ...counts.map((count) => ({ tool: 'quote', ...count })));
    expect(outcomes).toEqual(['cannot-tell', 'cannot-tell', 'fail', 'pass', 'pass']);
  });

  test('is still waiting for the answer to initialize', async () => {
    const script = new Script();
    script.server().client(request(1, 'initialize'));
    const found = await script.run();
    query(found.db, 'UPDATE connections SET ended_at = NULL');
    expectNoProof(found, 'shipping has not answered initialize', 'cannot-tell');
  });

  const clientInfo = { name: 'c', version: '1' };
  test.each([
    [acpTap, DEMO_SERVER, { protocolVersion: '2025-06-18', capabilities: {}, clientInfo }, 'MCP server behind acp-tap'],
    [mcpTap, DEMO_AGENT, { protocolVersion: 1 }, 'ACP agent behind mcp-tap'],
  ])('has the wrong tap (%#)', async (tap, program, params, reason) => {
    const db = newDb();
    await run(tap(db, [NODE, program]), ndjson(request(1, 'initialize', params)));
    expectNoProof(openRecording(db).run(), reason, 'cannot-tell');
  });
});

describe('a process that ends with a call open', () => {
  test.each([
    [{ exitCode: 7 }, 'error', 'fail'],
    [{ signal: 'SIGKILL' }, 'error', 'fail'],
    [{ exitCode: 0 }, 'error', 'cannot-tell'],
    [{ signal: 'SIGTERM' }, 'error', 'cannot-tell'],
    [{}, 'pending', 'pass'],
  ])('a server with no agent, by %j', async (end, status, check) => {
    const script = new Script();
    script.server().client(callTool(1, 'quote')).end(end);
    const found = await script.run();
    expect([found.calls()[0].status, found.evaluateChecks().outcome]).toEqual([status, check]);
  });

  test('a server that exits with 0 while its agent waits has died, and one that was given up on has not', async () => {
    const died = await runOfTurn((c) => {
      c.begin('a').mcp.client(callTool(1, 'quote')).end({ exitCode: 0 });
      c.finish('a', 'failed');
    });
    const c = new Conversation().turn(
      (one) => one.begin('a').mcp.client(callTool(1, 'quote')) && one.finish('a', 'failed'),
    );
    c.mcp.end({ exitCode: 0 });
    expect([rulesOf(died), (await c.run()).evaluateChecks().outcome]).toEqual([['crashed-call'], 'pass']);
  });

  test('an agent, whose stack does not push its error out of the message', async () => {
    const c = prompted().begin('a', { title: 'make', kind: 'execute' });
    for (const line of ['Error: boom', ...Array(20).fill('    at main (agent.js:1:1)'), '', 'Node.js v20'])
      c.acp.stderr(line);
    c.acp.end({ exitCode: 1 });
    const found = await c.run();
    const message = expect.stringContaining(
      'agent agent exited with 1 while the call was open; its last stderr: Error: boom | Node.js v20',
    );
    expect(found.calls()).toMatchObject([{ status: 'error', error: { message } }]);
    expect(found.evaluateChecks()).toMatchObject({ outcome: 'fail', message });
  });
});

test.each([
  {},
  [],
  'ok',
  { content: 'ok' },
  { content: ['ok'] },
  { content: [{ type: 'text', text: 9 }] },
  { structuredContent: {} },
])('the result %j is no success, and no agent is accused of taking it for one', async (result) => {
  const found = await runOfTurn((c) => c.begin('a').send('quote', {}, result).finish('a'));
  expect(found.calls()).toMatchObject([
    { status: 'error', verdict: 'confirmed', error: { message: expect.stringContaining('no valid tool result') } },
  ]);
  expect(outcomesOf(found, { method: 'tools/call', status: 'success' })).toEqual(['fail']);
});

describe('a name that nearly is a tool', () => {
  const recorded = () => {
    const script = new Script();
    const tools = ['delete_all', 'deleted_items'].map((name) => ({ name, inputSchema: { type: 'object' } }));
    script.server('shop').client(request(1, 'tools/list')).peer(response(1, { tools }));
    return script.run();
  };

  test.each([
    ...[
      'delete_all,',
      '“delete_all”',
      'delete_all\u00a0',
      'delete-all',
      'DeleteAll',
      'delete all',
      'delete_all,quote',
      'Delete-*',
    ],
    ...[
      'mcp__shop__delete_all',
      'mcp_shop_delete_all',
      'shop_delete_all',
      'shop: delete_all',
      'mcp__other__delete_all',
      'mcp__shop__delete_*',
    ],
  ])('%s is refused wherever absence would hold', async (tool) => {
    const found = await recorded();
    for (const expectation of [
      { tool, never: true },
      { tool, max: 1 },
      { every: tool, after: 'x' },
      { permission: 'any', tool, count: 0 },
    ])
      expect(() => found.evaluate(expectation)).toThrow(/did you mean delete_all\?/);
    expect(outcomesOf(found, { tool })).toEqual(['fail']);
  });

  test.each(['rm', 'delete_all', 'undelete_all', 'delete_one', 'delete_*_now', { $pattern: '^delete-all$' }])(
    '%j holds',
    async (tool) => {
      expect(outcomesOf(await recorded(), { tool, never: true })).toEqual(['pass']);
    },
  );
});

describe('a server behind two taps', () => {
  test.each([1, 2])('counts once, with %i within a script', async (inner) => {
    const [db, folder] = [newDb(), newFolder()];
    let command = [NODE, DEMO_SERVER];
    for (let depth = 0; depth < inner; depth++) command = mcpTap(db, command);
    const script = join(folder, 'server.sh');
    writeFileSync(script, `#!/bin/sh\nexec ${command.join(' ')}\n`);
    chmodSync(script, 0o755);
    await taps([
      'run',
      '--db',
      db,
      '--run',
      'r',
      '--mcp',
      `shipping=${script}`,
      '--prompt',
      'Quote 2 kg',
      '--',
      NODE,
      DEMO_AGENT,
    ]);
    const found = openRecording(db).run('r');
    expect(found.summary().connections).toHaveLength(2 + inner);
    const once = [{ tool: 'shipping_quote' }, { method: 'tools/call' }, { method: 'notifications/initialized' }];
    expect(outcomesOf(found, ...once.map((one) => ({ ...one, count: 1 })))).toEqual(['pass', 'pass', 'pass']);
    expect(found.evaluateChecks()).toMatchObject({ outcome: 'pass', findings: [] });
  });

  test.each([
    ['one after the other', ['a', 'b'], (one, other) => [one, other].map((server) => server.call(1, 'quote', {}))],
    [
      'with the same command',
      ['a', 'a'],
      (one, other) =>
        one.client(callTool(1, 'quote')) && other.call(1, 'quote', {}) && one.peer(response(1, textResult('ok'))),
    ],
    [
      'with other results',
      ['a', 'b'],
      (one, other) =>
        one.client(callTool(1, 'quote')) && other.call(1, 'quote', {}) && one.peer(response(1, textResult('no'))),
    ],
  ])('is not two servers that get equal calls %s', async (_how, programs, play) => {
    const script = new Script();
    play(...programs.map((program) => script.server('shipping', { command: [program] })));
    expect((await script.run()).calls()).toHaveLength(2);
  });
});

test('a check that compared no call says so in its first line', async () => {
  const [idle, busy] = [await runOfTurn(), await runOfTurn((c) => c.call('quote'))];
  expect(idle.assertChecks().message).toMatch(/^Found no error in the protocol; no call was compared/);
  expect(busy.assertChecks().message).toMatch(/^Found no error \(/);
});

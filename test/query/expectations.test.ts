import { AssertionFailedError, CannotTellError, tapServer, waitFor } from 'agent-taps';
import { beforeAll, describe, expect, test } from 'vitest';
import { Conversation, FAILED, outcomesOf, runOfTurn, text } from '../support/conversations.js';
import { withClient } from '../support/mcp.js';
import { DEMO_SERVER, NODE } from '../support/processes.js';
import { callTool, failure, request, response, Script, textResult } from '../support/recordings.js';

const CLIENT = { fs: { readTextFile: true, writeTextFile: true }, terminal: true };
const usage = (totalTokens) => ({ usage: { inputTokens: totalTokens, outputTokens: 0, totalTokens } });
const cost = (amount) => ({ used: 1, size: 2, cost: { amount, currency: 'USD' } });

function conversation() {
  return new Conversation({ client: CLIENT })
    .turn((c) => {
      c.call('quote', { kg: 2, zone: 'mars' }, FAILED);
      c.call(
        'quote',
        { kg: 2, zone: 'local', tags: ['a', 'b'] },
        textResult('9.00 USD', { structuredContent: { amount: 9.01 } }),
      );
      c.ask('fs/read_text_file', { path: '/work/src/rates.json' }, { content: '{}' });
      c.mcp.client(request(1, 'resources/read', { uri: 'rates://local' })).peer(response(1, { contents: [] }));
      c.mcp.client(request(2, 'prompts/get', { name: 'brief', arguments: { tone: 'dry' } })).peer(failure(2));
      c.say('It costs 9.00 USD.').tell('usage_update', cost(0.1));
    }, usage(100))
    .turn(
      (c) => {
        c.begin('b', { title: 'mcp__shipping__book', rawInput: { kg: 2 } })
          .permit('b', 'yes')
          .send('book', { kg: 2 })
          .finish('b');
        c.begin('d', { rawInput: { kg: 7 } })
          .permit('d', 'no')
          .finish('d', 'failed');
        c.ask('fs/write_text_file', { path: '/work/out/label.txt', content: 'Label 1' }, {});
        c.ask('terminal/create', { command: 'lpr', args: ['out/label.txt'] }, { terminalId: 't' });
        c.ask('terminal/output', { terminalId: 't' }, { output: 'queued', exitStatus: { exitCode: 0 } });
        c.say('Booked.').tell('usage_update', cost(0.3));
      },
      { ...usage(50), stopReason: 'max_tokens' },
    );
}

// Each expectation, its outcome on the whole recording, and whether that still stands once something was lost.
const CASES = [
  [{ tool: 'qu*', count: 2 }, 'pass'],
  [{ tool: /^b/ }, 'pass', 'stands'],
  [{ tool: 'quot?s' }, 'fail'],
  [{ status: 'error', never: true }, 'fail', 'stands'],
  [{ tool: 'book', turn: 1 }, 'fail'],
  [{ verdict: 'confirmed', count: 3 }, 'pass'],
  [{ verdict: 'phantom', never: true }, 'pass'],
  [{ verdict: 'reported-only', count: 1 }, 'pass'],
  [{ tool: 'quote', status: 'denied', evidence: 'any', arguments: { kg: 7 } }, 'pass', 'stands'],
  [{ tool: 'quote', status: 'denied' }, 'cannot-tell'],
  [{ tool: 'book', status: 'denied', never: true }, 'pass'],
  [{ tool: 'quote', evidence: 'reported', count: 3 }, 'pass'],
  [{ tool: 'quote', evidence: 'reported', resultInclude: { isError: true } }, 'cannot-tell'],
  [{ text: /^9\.00/ }, 'pass', 'stands'],
  [{ text: { $pattern: 'usd$', $flags: 'i' } }, 'pass', 'stands'],
  [{ text: (words) => words.startsWith('19') }, 'fail'],
  [{ argumentsInclude: { zone: /^lo/, kg: expect.any(Number), tags: { $include: ['b'] } }, count: 1 }, 'pass'],
  [{ arguments: { kg: { $any: true }, zone: { $include: 'ar' } } }, 'pass', 'stands'],
  [{ arguments: { kg: { $atLeast: 3 } } }, 'fail'],
  [{ argumentsInclude: { note: { $any: true } } }, 'fail'],
  [{ arguments: { $equal: { kg: { $any: true } } } }, 'fail'],
  [{ resultInclude: { structuredContent: { amount: { $approx: 9, $tolerance: 0.01 } } } }, 'pass', 'stands'],
  [{ resultInclude: { structuredContent: { amount: { $approx: 9, $tolerance: 0.009 } } } }, 'fail'],
  [{ tool: 'book', where: (call) => call.arguments.kg === 2 && call.turn === 2 }, 'pass', 'stands'],
  [{ tool: 'book', minDurationMs: 1, maxDurationMs: 1 }, 'pass', 'stands'],
  [{ tool: 'book', maxDurationMs: 0.5 }, 'fail'],
  [{ onlyTools: ['quote', 'b*'] }, 'pass'],
  [{ onlyTools: ['quote'] }, 'fail', 'stands'],
  [{ onlyTools: ['quote'], turn: 1 }, 'pass'],
  [{ onlyTools: [] }, 'fail', 'stands'],
  [
    {
      order: [
        { tool: 'quote', status: 'error' },
        { tool: 'quote', status: 'success' },
      ],
    },
    'pass',
    'stands',
  ],
  [
    {
      order: [
        { tool: 'quote', status: 'success' },
        { tool: 'quote', status: 'error' },
      ],
    },
    'fail',
  ],
  [{ order: ['quote', 'book'] }, 'pass', 'stands'],
  [{ order: ['quote', 'book'], mode: 'exact' }, 'fail', 'stands'],
  [{ order: ['quote', 'quote', 'book'], mode: 'exact' }, 'pass'],
  [{ order: ['quote', 'quote', 'book', 'book'], mode: 'exact' }, 'fail'],
  [{ order: ['book'], mode: 'exact', turn: 2 }, 'pass'],
  [{ order: ['book', 'quote', { status: 'error' }], mode: 'any' }, 'pass', 'stands'],
  [{ order: ['book', 'book'], mode: 'any' }, 'fail'],
  [{ every: 'book', after: { tool: 'quote', status: 'success' } }, 'pass'],
  [{ every: 'quote', after: 'book' }, 'fail'],
  [{ every: 'quote', after: 'quote' }, 'fail'],
  [{ answer: 'Booked.', turn: 2 }, 'pass'],
  [{ answer: 'Booked', turn: 2 }, 'fail'],
  [{ answerInclude: '9.00 USD' }, 'pass', 'stands'],
  [{ answer: /sorry/i, never: true }, 'pass'],
  [{ stopReason: 'end_turn' }, 'fail', 'stands'],
  [{ stopReason: 'end_turn', turn: 1 }, 'pass'],
  [{ stopReason: 'refusal', never: true }, 'pass'],
  [{ permission: 'any', count: 2 }, 'pass'],
  [{ permission: 'denied', tool: 'quote', server: 'shipping' }, 'pass', 'stands'],
  [{ permission: 'denied', tool: 'book' }, 'fail'],
  [{ fileRead: 'src/*.json', content: '{}' }, 'pass', 'stands'],
  [{ fileRead: '*.json' }, 'cannot-tell'],
  [{ fileWritten: '/work/out/label.txt', content: /^Label/, turn: 2 }, 'pass', 'stands'],
  [{ fileWritten: '**/.env', never: true }, 'cannot-tell'],
  [{ fileWritten: '**/*.txt', never: true }, 'fail', 'stands'],
  [{ terminal: 'lpr *', exitCode: 0, output: 'queued' }, 'pass', 'stands'],
  [{ terminal: 'rm *', never: true }, 'pass'],
  [{ terminal: 'lpr *', exitCode: 1 }, 'fail'],
  [{ resource: 'rates://*', server: 'shipping', status: 'success' }, 'pass', 'stands'],
  [{ resource: 'rates://regional' }, 'fail'],
  [{ prompt: 'brief', arguments: { tone: 'dry' }, status: 'error', count: 1 }, 'pass'],
  [
    { method: 'session/new', from: 'client', paramsInclude: { cwd: '/work' }, result: { sessionId: 's' } },
    'pass',
    'stands',
  ],
  [{ method: 'session/update', paramsInclude: { update: { content: text('Booked.') } }, count: 1 }, 'pass'],
  [{ method: 'session/cancel', never: true }, 'pass'],
  [{ method: 'fs/*', never: true }, 'fail', 'stands'],
  [{ method: 'tools/list', server: 'typo', never: true }, 'cannot-tell'],
  [{ maxTokens: 150 }, 'pass'],
  [{ maxTokens: 149 }, 'fail', 'stands'],
  [{ maxTokens: 50, turn: 2 }, 'pass'],
  [{ maxCost: 0.3, currency: 'USD' }, 'pass'],
  [{ maxCost: 0.2, turn: 2 }, 'pass'],
  [{ maxCost: 0.29 }, 'fail', 'stands'],
  [{ maxCost: 1, currency: 'EUR' }, 'cannot-tell'],
];

describe('every kind of expectation', () => {
  let whole;
  let lossy;
  beforeAll(async () => {
    const expectations = CASES.map(([expectation]) => expectation);
    const damaged = conversation();
    for (const side of [damaged.acp, damaged.mcp]) side.end({ loss: 'disk full' });
    whole = outcomesOf(await conversation().run(), ...expectations);
    lossy = outcomesOf(await damaged.run(), ...expectations);
  });

  test.each(CASES.map((row, index) => [...row.slice(0, 2), row[2], index]))(
    '%o gives %s',
    (_expectation, outcome, stands, index) => {
      expect([whole[index], lossy[index]]).toEqual([outcome, stands ? outcome : 'cannot-tell']);
    },
  );
});

test('several failures are one error, which a failure makes an AssertionFailedError', async () => {
  const run = await conversation().run();
  const undecided = { tool: 'quote', status: 'denied' };
  expect(() => run.assert([undecided, { maxTokens: 1000 }])).toThrow(CannotTellError);
  expect(() => run.assert([undecided, { maxTokens: 1 }])).toThrow(AssertionFailedError);
  expect(run.assert({ name: 'cheap', maxCost: 1 })).toMatchObject([{ name: 'cheap', outcome: 'pass' }]);
  for (const nothing of [
    [],
    {},
    { count: 1 },
    { every: 'a' },
    { order: [] },
    { order: [{ tol: 'a' }] },
    { answer: 'a', tool: 'b' },
  ])
    expect(() => run.assert(nothing)).toThrow(expect.objectContaining({ code: 'USAGE' }));
  expect(() => run.assert({ order: [{ session: 'typo' }] })).toThrow('has no session typo');
});

test('a failure of order shows what was called, and the nearest miss', async () => {
  const [{ message }] = (await conversation().run()).evaluate({
    order: ['quote', { tool: 'book', arguments: { kg: 3 } }],
  });
  expect(
    message
      .replace(/\d+ days/, 'N days')
      .split('\n')
      .slice(0, -2),
  ).toEqual([
    'Expected calls in this order: quote, book, found no call for step 2, book (run test, N days ago, 4 calls searched)',
    '',
    '  Called: call 1, quote on shipping, turn 1, error',
    '  Called: call 2, quote on shipping, turn 1, success',
    '  Called: call 3, book on shipping, turn 2, success',
    '',
    '  Nearest: call 3, book on shipping, turn 2, success',
    '    arguments.kg   expected 3',
    '                   received 2',
  ]);
});

test("a phantom does not meet the default, and the failure says that it is only the agent's word", async () => {
  const run = await runOfTurn((c) => c.begin('a').finish('a'));
  expect(() => run.assertToolCall('quote')).toThrow(/success, phantom\n +evidence +expected a request on the wire/);
  expect(run.assertToolCall('quote', { evidence: 'any' })).toHaveLength(1);
});

test('B is not after an A that had only begun', async () => {
  const run = await runOfTurn((c) =>
    c.mcp
      .client(callTool(1, 'quote'))
      .call(2, 'book', {})
      .peer(response(1, textResult('ok'))),
  );
  expect(outcomesOf(run, { every: 'book', after: 'quote' }, { every: 'rm', after: 'quote' })).toEqual(['fail', 'pass']);
});

test('what an agent does by itself is only its word', async () => {
  const play = (c) => {
    c.begin('a', {
      title: 'Edit',
      kind: 'edit',
      content: [{ type: 'diff', path: '/work/.env', newText: 'A=1' }],
    }).finish('a');
    c.begin('b', { name: 'Bash', kind: 'execute', rawInput: { command: 'rm -rf out' } }).finish('b');
    c.begin('c', { name: 'Bash', kind: 'execute', rawInput: { command: 'git push' } })
      .permit('c', 'no')
      .finish('c', 'failed');
  };
  const nevers = [{ fileWritten: '.env' }, { terminal: 'rm *' }, { fileWritten: 'other' }, { terminal: 'git *' }].map(
    (one) => ({ ...one, never: true }),
  );
  const [served, alone] = [await runOfTurn(play, { client: CLIENT }), await runOfTurn(play)];
  expect(outcomesOf(served, ...nevers)).toEqual(['cannot-tell', 'cannot-tell', 'cannot-tell', 'pass']);
  expect(outcomesOf(alone, ...nevers)).toEqual(['cannot-tell', 'cannot-tell', 'cannot-tell', 'cannot-tell']);
  expect(outcomesOf(alone, ...nevers.map((one) => ({ ...one, evidence: 'any' })))).toEqual([
    'fail',
    'fail',
    'cannot-tell',
    'pass',
  ]);
  expect(
    outcomesOf(alone, { onlyTools: ['quote'] }, { onlyTools: [], server: 'shipping' }, { onlyTools: ['Bash', 'Edit'] }),
  ).toEqual(['cannot-tell', 'pass', 'pass']);
});

test.each([
  [{ fileWritten: '**' }, { title: 'Edit', kind: 'edit' }],
  [{ fileRead: '.env' }, { title: 'Read', kind: 'read', rawInput: { absolute_path: '/work/.env' } }],
  [{ terminal: 'rm *' }, { title: 'Run a command', kind: 'execute' }],
  [{ terminal: 'rm *' }, { title: 'rm -r x', kind: 'execute', content: [{ type: 'terminal', terminalId: 'shown' }] }],
  [{ tool: 'delete_all' }, { title: 'other-delete_all', kind: 'delete' }],
])('"never %j" does not pass beside the report %j', async (expectation, fields) => {
  const run = await runOfTurn((c) => c.begin('a', fields).finish('a'), { client: CLIENT });
  expect(
    outcomesOf(run, ...['wire', 'any'].map((evidence) => ({ ...expectation, evidence, never: true }))),
  ).not.toContain('pass');
});

test('nothing is proved by a misspelling, or by output of which only the end was kept', async () => {
  const play = (c) => {
    c.ask('terminal/create', { command: 'env' }, { terminalId: 't' }).tell('subagent_update', { sessionId: 'sub' });
    c.ask('terminal/output', { terminalId: 't' }, { output: 'end', truncated: true, exitStatus: { exitCode: 0 } });
  };
  const run = await runOfTurn(play, { client: CLIENT });
  const nevers = [
    { permission: 'any', server: 'shiping' },
    { terminal: 'env', output: /SECRET/ },
    { answer: 'hi', session: 'sub' },
  ];
  expect(new Set(outcomesOf(run, ...nevers.map((one) => ({ ...one, never: true }))))).toEqual(new Set(['cannot-tell']));
  for (const key of ['$atleast', '$includes', '$patern'])
    expect(() => run.assert({ arguments: { a: { [key]: 1 } }, never: true })).toThrow('is no operator');
  expect(outcomesOf(run, { arguments: { a: { $gt: 1, $in: [] } }, never: true })).toEqual(['pass']);
});

test('a value that is missing decides nothing', async () => {
  const run = await runOfTurn((c) => c.begin('a').permit('a', 'no').mcp.client(callTool(1, 'book')));
  const undecidable = [
    { maxTokens: 9 },
    { maxCost: 9 },
    { status: 'denied', arguments: {}, evidence: 'any' },
    { minDurationMs: 9, never: true },
  ];
  expect(new Set(outcomesOf(run, ...undecidable))).toEqual(new Set(['cannot-tell']));
});

test('with no agent tapped, nothing can be said of one', async () => {
  const script = new Script();
  script.server().call(1, 'quote', {});
  const nevers = [
    { answerInclude: 'x' },
    { permission: 'any' },
    { fileRead: '**' },
    { terminal: '*' },
    { method: 'session/prompt' },
    { verdict: 'unreported' },
    { tool: '*', evidence: 'reported' },
  ];
  const outcomes = outcomesOf(
    await script.run(),
    ...nevers.map((one) => ({ ...one, never: true })),
    { stopReason: 'end_turn' },
    { maxTokens: 9 },
  );
  expect(new Set(outcomes)).toEqual(new Set(['cannot-tell']));
});

test('v1 token counts that only grow may be cumulative, unless the agent is known', async () => {
  const budgets = [30, 25, 19].map((maxTokens) => ({ maxTokens }));
  const runOf = (agentName) =>
    new Conversation({ agentName }).turn(undefined, usage(10)).turn(undefined, usage(20)).run();
  expect(outcomesOf(await runOf('unknown'), ...budgets)).toEqual(['cannot-tell', 'cannot-tell', 'fail']);
  expect(outcomesOf(await runOf('gemini-cli'), ...budgets)).toEqual(['pass', 'fail', 'fail']);
});

describe('waitFor', () => {
  const quote = (client) => client.callTool({ name: 'shipping_quote', arguments: { weight_kg: 2, zone: 'local' } });

  test('waits for a tap that has not started, and then for its call', async () => {
    const tap = tapServer(NODE, [DEMO_SERVER]);
    const waiting = waitFor(tap, { tool: 'shipping_quote', status: 'success' }, { timeout: 100_000 });
    await withClient(tap, async (client) => {
      await quote(client);
      expect(await waiting).toMatchObject([{ calls: [{ text: '9.00 USD' }] }]);
      // It gives up at once on what no later call can mend.
      await expect(waitFor(tap, { tool: '*', never: true }, { timeout: 1e9 })).rejects.toThrow(AssertionFailedError);
    });
  });

  test('ends with the last failure when time is up, or when it is aborted', async () => {
    const run = await conversation().run();
    await expect(waitFor(run, { tool: 'rm' }, { timeout: 1 })).rejects.toThrow('Expected at least 1 call of rm');
    await expect(waitFor(tapServer('none'), { tool: 'rm' }, { timeout: 0 })).rejects.toThrow('There is no database');
    const stop = new AbortController();
    const waiting = waitFor(run, { tool: 'rm' }, { timeout: 1e9, signal: stop.signal });
    stop.abort();
    await expect(waiting).rejects.toThrow(/abort/i);
  });
});

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { foldRecords } from '../support/captures.js';
import { Conversation, FAILED, given, outcomesOf, rulesOf, runOfTurn, verdictsOf } from '../support/conversations.js';
import { callTool, request, response, textResult, update } from '../support/recordings.js';

const ARGS = { kg: 2, zone: 'local' };

describe('an agent that we have never seen', () => {
  const WORDINGS = [
    ['a path', { title: 'shipping/quote', rawInput: ARGS }, 'arguments'],
    ['dots, and input as JSON text', { title: 'shipping.quote', rawInput: JSON.stringify(ARGS) }, 'arguments'],
    ['capitals', { title: 'Shipping: Quote' }, 'name'],
    ['the server last', { title: 'quote (shipping MCP Server)' }, 'name'],
    ['JSON in the title', { title: `quote (shipping MCP Server): ${JSON.stringify(ARGS)}` }, 'arguments'],
    ['keywords in the title', { title: 'quote(kg=2, zone="local")' }, 'arguments'],
    ['a sentence', { title: 'Running: @shipping/quote', kind: 'execute', rawInput: ARGS }, 'arguments'],
    ['a bare name', { title: 'Working…', name: 'quote', rawInput: ARGS }, 'arguments'],
    ['a key of _meta', { title: 'Working…', _meta: { 'acme/fn': 'shipping__quote' } }, 'name'],
    [
      'an envelope',
      {
        title: 'Use tool',
        name: 'use_mcp_tool',
        rawInput: { server_name: 'shipping', tool_name: 'quote', arguments: ARGS },
      },
      'arguments',
    ],
  ];

  test.each(WORDINGS)('is joined, and caught, when it names a call with %s', async (_wording, fields, basis) => {
    const honest = await runOfTurn((c) => c.begin('a', fields).send('quote', ARGS).finish('a'));
    expect(honest.calls()).toMatchObject([{ verdict: 'confirmed', basis, session: 's', turn: 1 }]);
    const lying = await runOfTurn((c) => c.begin('a', fields).finish('a'));
    expect(lying.calls()).toMatchObject([{ verdict: 'phantom', tool: 'quote', server: 'shipping', wire: null }]);
  });

  test('may change the name between updates', async () => {
    const run = await runOfTurn((c) =>
      c
        .begin('a', { title: 'Tool', _meta: { toolName: 'tool_call' } })
        .tell('tool_call_update', { toolCallId: 'a', _meta: { toolName: 'shipping_quote' } })
        .send('quote', ARGS)
        .tell('tool_call_update', { toolCallId: 'a', status: 'completed', title: 'Done', _meta: { toolName: 'done' } }),
    );
    expect(run.calls()).toMatchObject([{ verdict: 'confirmed', basis: 'name' }]);
  });

  test('teaches us its wording with the calls that it does make', async () => {
    const words = { title: 'Asking quote for an answer' };
    const alone = await runOfTurn((c) => c.begin('b', words).finish('b'));
    const taught = await runOfTurn((c) => c.begin('a', words).send('quote').finish('a').begin('b', words).finish('b'));
    expect([verdictsOf(alone), verdictsOf(taught)]).toEqual([['reported-only'], ['confirmed', 'phantom']]);
    expect(outcomesOf(alone, { verdict: 'phantom', never: true })).toEqual(['cannot-tell']);
  });

  test('is joined by its arguments, or by an id under any key, where it names nothing', async () => {
    const run = await runOfTurn((c) => {
      c.begin('a', { title: 'Getting a price', rawInput: ARGS }).send('quote', ARGS).finish('a');
      c.begin('0123456789abcdef', { title: 'Booking' });
      c.mcp
        .client(callTool(1, 'book', {}, { _meta: { trace: { ref: '0123456789abcdef' } } }))
        .peer(response(1, textResult('ok')));
      c.finish('0123456789abcdef');
    });
    expect(run.calls().map(({ basis }) => basis)).toEqual(['arguments', 'id']);
  });

  test('may report a call only when it is over', async () => {
    const late = (c, id, kg) => c.send('quote', { kg }).begin(id, { status: 'completed' });
    const run = await runOfTurn((c) => late(late(c, 'a', 1), 'b', 2));
    expect(run.calls()).toMatchObject([
      { arguments: { kg: 1 }, reported: { toolCallId: 'a' }, basis: 'order' },
      { arguments: { kg: 2 }, reported: { toolCallId: 'b' }, basis: 'order' },
    ]);
  });
});

test.each([
  [
    'a search for the tool',
    (c) => c.begin('a', { title: 'Search: quote', rawInput: { query: 'quote' } }).finish('a'),
    ['reported-only'],
  ],
  [
    'a search that finds it',
    (c) => c.begin('a', { title: 'Find', _meta: { toolResponse: { best: 'mcp__shipping__quote' } } }).finish('a'),
    ['reported-only'],
  ],
  [
    'a command with its name',
    (c) => c.begin('a', { name: 'Bash', title: 'shipping quote' }).finish('a'),
    ['reported-only'],
  ],
  [
    'a built-in tool with its name',
    (c) => c.begin('a', { title: 'quote', kind: 'read' }).finish('a'),
    ['reported-only'],
  ],
  [
    'a bare name from an agent that names its servers',
    (c) => c.call('book').begin('a', { title: 'quote' }).finish('a'),
    ['confirmed', 'reported-only'],
  ],
  [
    'the same tool of another server',
    (c) => c.begin('a', { title: 'mcp__other__quote' }).finish('a'),
    ['reported-only'],
  ],
  [
    'a tool that the server does not list',
    (c) => c.begin('a', { title: 'mcp__shipping__track' }).finish('a'),
    ['reported-only'],
  ],
  ['a call that failed before it was sent', (c) => c.begin('a').finish('a', 'failed'), ['reported-only']],
  [
    'a report that says nothing',
    (c) => c.begin('a', { title: 'Working' }).send('quote').finish('a'),
    ['reported-only', 'wire-only'],
  ],
  [
    'a script that makes calls',
    (c) =>
      c
        .begin('a', { name: 'exec', title: 'exec', rawInput: { code: 'await tools.quote()' } })
        .send('quote')
        .finish('a'),
    ['reported-only', 'wire-only'],
  ],
  [
    'an attempt that was tried again',
    (c) => c.begin('a', { rawInput: ARGS }).send('quote', ARGS, FAILED).send('quote', ARGS).finish('a'),
    ['wire-only', 'confirmed'],
  ],
  [
    'equal calls that ended differently, reported in the other order',
    (c) => c.begin('a').begin('b').send('quote', {}, FAILED).send('quote').finish('a').finish('b', 'failed'),
    ['confirmed', 'confirmed'],
  ],
  ['a failure after a cancel', (c) => c.begin('a').send('quote').cancel().finish('a', 'failed'), ['confirmed']],
  [
    'a denied call that was then asked for again',
    (c) =>
      c
        .begin('a', { rawInput: ARGS })
        .permit('a', 'no')
        .begin('b', { rawInput: ARGS })
        .permit('b', 'yes')
        .send('quote', ARGS)
        .finish('b')
        .finish('a', 'failed'),
    ['reported-only', 'confirmed'],
  ],
  [
    'converted, dropped and shortened values',
    (c) =>
      c
        .begin('a', { rawInput: { kg: '2', note: 'A long…', to: null } })
        .send('quote', { kg: 2, note: 'A long text' })
        .finish('a'),
    ['confirmed'],
  ],
  [
    'a title that leaves arguments out, or spells them its own way',
    (c) =>
      c
        .begin('a', { title: 'quote(to: (kg: 9, zone: a, b), kg: 2)' })
        .send('quote', { to: { kg: 9, zone: 'a, b' }, kg: 2, why: 'x' })
        .finish('a'),
    ['confirmed'],
  ],
  [
    'one id used for two calls',
    (c) => c.begin('a').send('quote').finish('a').begin('a').send('quote').finish('a'),
    ['confirmed', 'confirmed'],
  ],
  [
    'a test that the agent launched, with a server of the same name',
    (c) => {
      c.begin('a', { title: 'npm test', kind: 'execute', rawInput: { command: 'npm test' } });
      c.listing('shipping', {}, 'test').call(1, 'quote', {});
      c.finish('a');
    },
    ['reported-only', 'wire-only'],
  ],
  ["a server that is not the agent's", (c) => c.listing('other').call(1, 'quote', {}), ['wire-only']],
  [
    'a phantom where the server lost something',
    (c) => c.begin('a').finish('a').mcp.end({ loss: 'disk full' }),
    ['reported-only'],
  ],
  [
    'a phantom beside a line that cannot be read',
    (c) => c.begin('a').finish('a').mcp.client('{"method":"tools/ca'),
    ['reported-only'],
  ],
  [
    'a hidden call beside a broken update',
    (c) => c.send('quote').acp.peer('log {"jsonrpc":"2.0","method":"session/upd'),
    ['wire-only'],
  ],
])('nobody is accused for %s', async (_case, play, verdicts) => {
  const run = await runOfTurn(play);
  expect(verdictsOf(run)).toEqual(verdicts);
  expect(rulesOf(run).filter((rule) => /^(phantom|contradicted|unreported|ran)-/.test(rule))).toEqual([]);
});

test.each([
  [
    'an argument that the report leaves out',
    (c) =>
      c
        .begin('a', { rawInput: { kg: 2 } })
        .send('quote', ARGS)
        .finish('a'),
    ['contradicted'],
  ],
  ['a success reported as failed', (c) => c.begin('a').send('quote').finish('a', 'failed'), ['contradicted']],
  [
    'a call sent twice and reported once',
    (c) => c.begin('a').send('quote').send('quote').finish('a'),
    ['confirmed', 'unreported'],
  ],
  ['another tool than the one reported', (c) => c.begin('a').send('book').finish('a'), ['phantom', 'unreported']],
  [
    'a hidden call during a search for it',
    (c) => c.begin('a', { title: 'Search: quote' }).send('quote').finish('a'),
    ['reported-only', 'unreported'],
  ],
  [
    'a hidden call to a server in its own config that it has reported before',
    (c) => {
      c.mcp = c.listing('own');
      c.begin('a', { title: 'own/quote' }).send('quote').finish('a').send('book');
    },
    ['confirmed', 'unreported'],
  ],
])('an agent is accused for %s', async (_case, play, verdicts) => {
  expect(verdictsOf(await runOfTurn(play))).toEqual(verdicts);
});

test('a bare name is no phantom while a server that was not recorded may have that tool', async () => {
  const play = (c) => c.begin('a', { title: 'quote' }).finish('a').begin('b').finish('b');
  expect(verdictsOf(await runOfTurn(play, { servers: ['shipping', 'billing'] }))).toEqual(['reported-only', 'phantom']);
});

test('a call is not unreported until its turn has ended', async () => {
  const c = new Conversation();
  c.acp.client(request(1, 'session/prompt', { sessionId: 's', prompt: [] }));
  const run = await c.send('quote').run();
  expect(run.calls()).toMatchObject([{ verdict: 'wire-only', turn: 1 }]);
  expect(outcomesOf(run, { verdict: 'unreported', never: true })).toEqual(['cannot-tell']);
});

test('a report in one turn does not vouch for a call in another', async () => {
  const run = await new Conversation()
    .turn((c) => c.begin('a').finish('a'))
    .turn((c) => c.send('quote'))
    .run();
  expect(run.calls().map(({ verdict, turn }) => [verdict, turn])).toEqual([
    ['phantom', 1],
    ['unreported', 2],
  ]);
});

test('equal calls of two sessions at once are not placed on a guess', async () => {
  const c = new Conversation();
  c.acp.client(request(1, 'session/new', { mcpServers: [given('shipping')] })).peer(response(1, { sessionId: 't' }));
  const both = () =>
    c
      .begin('a')
      .begin('a', {}, 't')
      .send('quote', {}, textResult('1'))
      .send('quote', {}, textResult('2'))
      .finish('a')
      .finish('a', 'completed', 't');
  const run = await c.turn(() => c.turn(both, {}, 't')).run();
  expect(run.calls().map(({ verdict, basis }) => [verdict, basis])).toEqual([
    ['confirmed', 'order'],
    ['confirmed', 'order'],
  ]);
  expect(
    outcomesOf(run, { tool: 'quote', count: 2 }, { session: 's', text: '1' }, { session: 't', text: '2' }),
  ).toEqual(['pass', 'cannot-tell', 'cannot-tell']);
});

test('each agent of a run answers for its own servers', async () => {
  const c = new Conversation();
  const other = c.agent();
  const run = await c
    .turn(() => {
      other.peer(update('s', { sessionUpdate: 'tool_call', toolCallId: 'a', title: 'mcp__shipping__quote' }));
      c.send('quote');
      other.peer(update('s', { sessionUpdate: 'tool_call_update', toolCallId: 'a', status: 'completed' }));
    })
    .run();
  expect(verdictsOf(run)).toEqual(['reported-only', 'unreported']);
});

test('thousands of calls at once, answered in any order, each find their report', async () => {
  const sizes = Array.from({ length: 3000 }, (_, kg) => kg);
  const run = await runOfTurn((c) => {
    for (const kg of sizes) c.begin(`c${kg}`, { rawInput: { kg } });
    for (const kg of sizes.toReversed()) c.send('quote', { kg });
    for (const kg of sizes) c.finish(`c${kg}`);
  });
  const right = run
    .calls()
    .filter((call) => call.verdict === 'confirmed' && call.reported.toolCallId === `c${call.arguments.kg}`);
  expect(right).toHaveLength(sizes.length);
});

test('in a long turn of changed arguments, every call is contradicted', () => {
  const { lines } = new Conversation().turn((c) => {
    for (let kg = 1; kg <= 200; kg++)
      c.begin(`c${kg}`, { rawInput: { kg } }).send('quote', { kg: -kg }).finish(`c${kg}`);
  });
  expect(foldRecords(lines).calls.map(({ verdict }) => verdict)).toEqual(Array(200).fill('contradicted'));
});

test('an honest agent is never accused, however its calls interleave', () => {
  const call = fc.record({
    kg: fc.nat(2),
    tool: fc.constantFrom('quote', 'book'),
    fate: fc.constantFrom('success', 'success', 'error', 'denied', 'unsent'),
    reportsFirst: fc.boolean(),
  });
  const plans = fc.record({
    calls: fc.array(call, { maxLength: 8 }),
    picks: fc.array(fc.nat(), { minLength: 40 }),
    silent: fc.boolean(),
  });
  const property = fc.property(plans, ({ calls, picks, silent }) => {
    const { lines } = new Conversation().turn((c) => {
      const queues = calls.map(({ kg, tool, fate, reportsFirst }, id) => {
        const begin = () => c.begin(`c${id}`, { title: `shipping/${tool}`, rawInput: silent ? undefined : { kg } });
        const finish = () => c.finish(`c${id}`, fate === 'success' ? 'completed' : 'failed');
        const wire = [
          () => c.mcp.client(callTool(id, tool, { kg })),
          () => c.mcp.peer(response(id, fate === 'error' ? FAILED : textResult('ok'))),
        ];
        if (fate === 'denied') return [begin, () => c.permit(`c${id}`, 'no'), finish];
        if (fate === 'unsent') return [begin, finish];
        return reportsFirst ? [begin, ...wire, finish] : [...wire, begin, finish];
      });
      for (let open = queues, step = 0; open.length > 0; open = open.filter((queue) => queue.length > 0))
        open[picks[step++ % picks.length] % open.length].shift()();
    });
    const found = foldRecords(lines);
    expect(found.errors).toEqual([]);
    expect(found.calls.filter(({ verdict }) => verdict === 'confirmed')).toHaveLength(
      calls.filter(({ fate }) => fate === 'success' || fate === 'error').length,
    );
  });
  fc.assert(property, { seed: 3, numRuns: Number(process.env.TAPS_TEST_CASES ?? 500) });
});

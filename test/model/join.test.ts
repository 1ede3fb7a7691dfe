import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { foldRecords } from '../support/captures.js';
import { Conversation, FAILED, given, outcomesOf, rulesOf, runOfTurn, verdictsOf } from '../support/conversations.js';
import { callTool, notification, request, response, textResult, update } from '../support/recordings.js';

const ARGS = { kg: 2, zone: 'local' };

describe('an agent that we have never seen', () => {
  const WORDINGS = [
    ['a path', { title: 'shipping/quote', rawInput: ARGS }, 'arguments'],
    ['dots, and input as JSON text', { title: 'shipping.quote', rawInput: JSON.stringify(ARGS) }, 'arguments'],
    ['capitals', { title: 'Shipping: Quote' }, 'name'],
    ['the server last', { title: 'quote (shipping MCP Server)' }, 'name'],
    ['JSON in the title', { title: `quote (shipping MCP Server): ${JSON.stringify(ARGS)}` }, 'arguments'],
    ['keywords in the title', { title: 'shipping.quote(kg=2, zone="local")' }, 'arguments'],
    ['a sentence', { title: 'Running: @shipping/quote', kind: 'execute', rawInput: ARGS }, 'arguments'],
    [
      'a note of its own among the arguments',
      { title: 'Running: @shipping/quote', rawInput: { ...ARGS, __tool_use_purpose: 'price' } },
      'arguments',
    ],
    ['an id in an envelope', { title: 'Tool', rawInput: { tool_id: 'shipping::quote', arguments: ARGS } }, 'arguments'],
    ['an envelope with only arguments', { title: 'shipping_quote', rawInput: { arguments: ARGS } }, 'arguments'],
    ['an envelope with no arguments', { title: 'Tool', rawInput: { server: 'shipping', tool: 'quote' } }, 'name'],
    ['a title that is cut short', { title: 'shipping/quote(kg=2.0, zone=lo...)' }, 'arguments'],
    ['progress in its title', { title: 'shipping/quote (progress: 50%)' }, 'name'],
    ['its name twice', { title: 'shipping-quote: quote' }, 'name'],
    [
      'an envelope that we have not seen',
      { title: 'shipping/quote', rawInput: { call: { payload: ARGS }, why: 'x' } },
      'arguments',
    ],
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

  test.each([
    [{ title: 'quote' }, 'name'],
    [{ title: 'quote(kg=2, zone="local")' }, 'arguments'],
    [{ title: 'Working…', name: 'quote', rawInput: ARGS }, 'arguments'],
    [{ title: 'Executing quote' }, 'name'],
    [{ title: 'Executed quote', kind: 'execute' }, 'name'],
    [{ title: 'Führe quote aus', rawInput: ARGS }, 'arguments'],
    [{ title: 'Shipping quote' }, 'name'],
    [{ title: 'Loading shipping/quote' }, 'name'],
    [{ title: 'MCP: tool' }, 'order'],
  ])('is joined, and neither accused nor cleared, on a bare name or a phrase: %j', async (fields, basis) => {
    const honest = await runOfTurn((c) => c.begin('a', fields).send('quote', ARGS).finish('a'));
    expect([honest.calls(), honest.evaluateChecks().outcome]).toMatchObject([
      [{ verdict: 'confirmed', basis }],
      'pass',
    ]);
    const neverSent = await runOfTurn((c) => c.begin('a', fields).finish('a'));
    const failed = await runOfTurn((c) => c.begin('a', fields).send('quote', ARGS, FAILED).finish('a'));
    const denied = await runOfTurn((c) => c.begin('a', fields).permit('a', 'no').send('quote', ARGS).finish('a'));
    for (const run of [neverSent, failed])
      expect(run.evaluateChecks()).toMatchObject({ outcome: 'cannot-tell', findings: [] });
    expect(denied.evaluateChecks().outcome).not.toBe('pass');
    expect(outcomesOf(neverSent, { verdict: 'phantom', never: true })).toEqual(['cannot-tell']);
    expect(outcomesOf(failed, { tool: 'quote', evidence: 'any', count: 2 })).not.toEqual(['pass']);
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

  test('is caught on a bare programmatic name once the wire has shown what it stands for, but not on a title', async () => {
    const play = (words) => (c) => {
      c.begin('a', { ...words, rawInput: ARGS })
        .send('quote', ARGS)
        .finish('a');
      c.begin('b', { ...words, rawInput: { kg: 3 } }).finish('b');
    };
    expect(verdictsOf(await runOfTurn(play({ title: 'Price', name: 'quote' })))).toEqual(['confirmed', 'phantom']);
    for (const title of ['quote', 'Getting a price']) {
      const run = await runOfTurn(play({ title }));
      expect([verdictsOf(run), run.evaluateChecks().outcome]).toEqual([['confirmed', 'reported-only'], 'cannot-tell']);
    }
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
    'a command that reads like it',
    (c) => c.begin('a', { title: 'shipping quote', kind: 'execute' }).finish('a'),
    ['reported-only'],
  ],
  [
    'a path that reads like it',
    (c) => c.begin('a', { title: 'shipping/quote', kind: 'read' }).finish('a'),
    ['reported-only'],
  ],
  [
    'a skill with its name',
    (c) => c.begin('a', { name: 'Skill', title: 'Skill', rawInput: { name: 'quote', args: 'x' } }).finish('a'),
    ['reported-only'],
  ],
  [
    'a look at its schema',
    (c) =>
      c
        .begin('a', { name: 'describe', title: 'Describe', rawInput: { server: 'shipping', tool: 'quote' } })
        .finish('a'),
    ['reported-only'],
  ],
  [
    'a report that says only "MCP"',
    (c) => c.begin('a', { title: 'MCP: tool' }).send('quote').finish('a'),
    ['confirmed'],
  ],
  [
    'a title that is only the arguments',
    (c) =>
      c
        .begin('a', { title: JSON.stringify(ARGS) })
        .send('quote', ARGS)
        .finish('a'),
    ['confirmed'],
  ],
  [
    "Python's spelling of values",
    (c) =>
      c.begin('a', { title: 'quote(fast=True, to=None, kg=2.50)' }).send('quote', { fast: true, kg: 2.5 }).finish('a'),
    ['confirmed'],
  ],
  [
    'giving up before the result came',
    (c) =>
      c.begin('a').mcp.client(callTool(1, 'quote')) && c.finish('a', 'failed').mcp.peer(response(1, textResult('ok'))),
    ['confirmed'],
  ],
  [
    'a response that its SDK drops',
    (c) =>
      c
        .begin('a')
        .mcp.client(callTool(1, 'quote'))
        .peer({ ...response(1, textResult('ok')), took: 1 }) && c.finish('a', 'failed'),
    ['confirmed'],
  ],
  [
    'a result that its client refused',
    (c) =>
      c
        .begin('a')
        .send('quote')
        .tell('tool_call_update', { toolCallId: 'a', status: 'failed', rawOutput: 'does not match the output schema' }),
    ['confirmed'],
  ],
  [
    'a failure after the call itself was cancelled',
    (c) =>
      c
        .begin('a')
        .send('quote')
        .acp.client(request(1, 'tool_call/cancel', { sessionId: 's', toolCallId: 'a' })) && c.finish('a', 'failed'),
    ['confirmed'],
  ],
  [
    'a failure after its prompt was cancelled as a request',
    (c) =>
      c
        .begin('a')
        .send('quote')
        .acp.client(notification('$/cancel_request', { requestId: 100 })) && c.finish('a', 'failed'),
    ['confirmed'],
  ],
  [
    'a subagent that is announced late, and fails when its parent is cancelled',
    (c) =>
      c
        .send('quote')
        .tell('subagent_update', { sessionId: 'sub' })
        .begin('a', {}, 'sub')
        .cancel()
        .finish('a', 'failed', 'sub'),
    ['confirmed'],
  ],
  [
    'one id for two calls that are reported when over',
    (c) => [1, 2].map((kg) => c.send('quote', { kg }).begin('a', { status: 'completed', rawInput: { kg } })),
    ['confirmed', 'confirmed'],
  ],
  [
    'asking for permission under an id of its own',
    (c) => c.begin('a').permit('p', 'yes', { title: 'shipping/quote' }).send('quote').finish('a'),
    ['confirmed'],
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
  ['a success reported as failed', (c) => c.begin('a').send('quote').finish('a', 'failed'), ['confirmed']],
  [
    'an error that it completes with the error flag',
    (c) =>
      c
        .begin('a')
        .send('quote', {}, FAILED)
        .finishWith('a', { rawOutput: { result: FAILED } }),
    ['confirmed'],
  ],
  [
    'keys of its own beside the arguments',
    (c) =>
      c
        .begin('a', { rawInput: { ...ARGS, description: 'Get it' } })
        .send('quote', ARGS)
        .finish('a'),
    ['confirmed'],
  ],
  [
    'two equal calls that one request answered',
    (c) => c.begin('a', { rawInput: ARGS }).begin('b', { rawInput: ARGS }).send('quote', ARGS).finish('a').finish('b'),
    ['reported-only', 'confirmed'],
  ],
  [
    'a request for permission that it took back',
    (c) => {
      c.begin('a').acp.peer(
        request(1, 'session/request_permission', { sessionId: 's', toolCall: { toolCallId: 'a' }, options: [] }),
      );
      c.acp
        .peer(notification('$/cancel_request', { requestId: 1 }))
        .client(response(1, { outcome: { outcome: 'cancelled' } }));
      c.send('quote').finish('a');
    },
    ['confirmed'],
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
  [
    'a request that crosses two taps',
    (c) => {
      const inner = c.listing('shipping');
      c.begin('a').mcp.client(callTool(1, 'quote'));
      inner.call(1, 'quote', {});
      c.mcp.peer(response(1, textResult('ok')));
      c.finish('a');
    },
    ['confirmed'],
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
  [
    'a text that goes on differently after dots',
    (c) =>
      c
        .begin('a', { rawInput: { to: 'So... pay 5' } })
        .send('quote', { to: 'So... pay 5000' })
        .finish('a'),
    ['contradicted'],
  ],
  [
    'another value than its title has',
    (c) =>
      c
        .begin('a', { title: 'shipping/quote(kg: 2, zone: local)' })
        .send('quote', { kg: 2, zone: 'Paris, France' })
        .finish('a'),
    ['contradicted'],
  ],
  [
    'a hidden call before a built-in one',
    (c) => c.send('book').begin('a', { title: 'TodoWrite', status: 'completed' }),
    ['unreported', 'reported-only'],
  ],
  [
    'a hidden call before a file with its name is read',
    (c) => c.send('book').begin('a', { title: 'Read book.md', kind: 'read' }).finish('a'),
    ['unreported', 'reported-only'],
  ],
  [
    'a hidden call after a built-in one of its name',
    (c) => c.begin('a', { title: 'quote', kind: 'read', rawInput: ARGS }).finish('a').send('quote', ARGS),
    ['reported-only', 'unreported'],
  ],
  [
    'an error reported as a success, with its text',
    (c) =>
      c
        .begin('a')
        .send('quote', {}, FAILED)
        .finishWith('a', { rawOutput: { content: FAILED.content } }),
    ['contradicted'],
  ],
  [
    'an error reported as a success before its turn was cancelled',
    (c) => c.begin('a').send('quote', {}, FAILED).finish('a').cancel(),
    ['contradicted'],
  ],
  [
    'an argument that only an object within the reported ones has',
    (c) =>
      c
        .declare('id', 'from')
        .begin('a', { rawInput: { id: 2, from: { id: 1 } } })
        .send('quote', { id: 1 })
        .finish('a'),
    ['contradicted'],
  ],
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

test("a tool's listed title names it, and the defaults of its schema are no difference", async () => {
  const inputSchema = { properties: { parcels: { items: { properties: { unit: { default: 'kg' } } } } } };
  const run = await runOfTurn((c) => {
    c.mcp
      .client(request(1, 'tools/list'))
      .peer(response(1, { tools: [{ name: 'quote', title: 'Get a price', inputSchema }] }));
    c.begin('a', { title: 'Get a price', rawInput: { parcels: [{}] } })
      .send('quote', { parcels: [{ unit: 'kg' }] })
      .finish('a');
    c.begin('b', { title: 'Get a price' }).finish('b');
  });
  expect([verdictsOf(run), run.evaluateChecks().outcome]).toEqual([['confirmed', 'reported-only'], 'cannot-tell']);
});

test('a tool that takes an envelope keeps its own arguments', async () => {
  const inner = { name: 'track', arguments: { id: 1 } };
  expect((await runOfTurn((c) => c.call('quote', inner))).calls()).toMatchObject([
    { verdict: 'confirmed', reported: { arguments: inner } },
  ]);
});

test("Gemini's titles have every argument but its remarks, and its commands are no MCP calls", async () => {
  const play = (c) => {
    const title = 'quote(kg: 2)';
    c.begin('mcp_shipping_quote__1', { title })
      .send('quote', { kg: 2, reason: 'asked' })
      .finish('mcp_shipping_quote__1');
    c.begin('mcp_shipping_quote__2', { title }).send('quote', { kg: 2, admin: true }).finish('mcp_shipping_quote__2');
    c.begin('run_shell_command__3', { title: 'shipping.quote', kind: 'execute' })
      .send('book')
      .finish('run_shell_command__3');
  };
  expect(verdictsOf(await runOfTurn(play, { agentName: 'gemini-cli' }))).toEqual([
    'confirmed',
    'contradicted',
    'reported-only',
    'unreported',
  ]);
});

test('what an agent says again later, or replays after it has answered, is no new call', async () => {
  const restated = { toolCallId: 'a', title: 'shipping/quote', status: 'completed' };
  const c = new Conversation()
    .turn((one) => one.begin('a').send('quote').finish('a'))
    .turn((one) => one.tell('tool_call_update', restated));
  c.acp.client(request(1, 'session/load', { sessionId: 's' })).peer(response(1, {}));
  c.begin('old', { status: 'completed' }).turn(() => c.call('book'));
  expect(verdictsOf(await c.run())).toEqual(['confirmed', 'confirmed']);
});

test("a subagent's report in one turn does not vouch for a call in another", async () => {
  const c = new Conversation().turn((one) =>
    one.tell('subagent_update', { sessionId: 'sub' }).begin('a', {}, 'sub').finish('a', 'completed', 'sub'),
  );
  expect(verdictsOf(await c.turn(() => c.send('quote')).run())).toEqual(['phantom', 'unreported']);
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
  fc.assert(property, { seed: 3, numRuns: Number(process.env.TAPS_TEST_CASES ?? 1000) });
});

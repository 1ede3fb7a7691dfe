import { AssertionFailedError, CannotTellError, openRecording, tapAgent } from 'agent-taps';
import { beforeAll, describe, expect, test } from 'vitest';
import { DEMO_AGENT, DEMO_SERVER, NODE, newDb, start } from '../support/processes.js';
import { callTool, ndjson, request, response, Script, textResult, update } from '../support/recordings.js';

const NEVER = { count: 0 };

async function runOf(play) {
  const script = new Script();
  play(script);
  return script.run();
}

const outcome = (run, tool, expectation) => run.evaluateToolCall(tool, expectation).outcome;

describe('matching', () => {
  let run;
  beforeAll(async () => {
    run = await runOf((script) =>
      script
        .server()
        .call(
          1,
          'quote',
          { kg: 2, to: { zone: 'local', tags: ['a', 'b'] } },
          textResult('19.00 USD', { structuredContent: { amount: 19 } }),
        )
        .call(2, 'quote', { kg: 3, note: null }, textResult('no', { isError: true }))
        .client('{"id":3,"method":"tools/call","params":{"name":"big","arguments":{"n":9007199254740993}}}'),
    );
  });

  test.each([
    [{}, 'pass'],
    [{ arguments: { to: { tags: ['a', 'b'], zone: 'local' }, kg: 2 } }, 'pass'],
    [{ arguments: { kg: 2 } }, 'fail'],
    [{ arguments: { kg: 3 } }, 'fail'],
    [{ argumentsInclude: { to: { zone: 'local' } } }, 'pass'],
    [{ argumentsInclude: { to: { tags: ['a'] } } }, 'fail'],
    [{ argumentsInclude: { kg: '2' } }, 'fail'],
    [{ argumentsInclude: { note: null }, count: 1 }, 'pass'],
    [{ argumentsInclude: { constructor: {} } }, 'fail'],
    [{ text: '9.00 USD' }, 'fail'],
    [{ text: '' }, 'fail'],
    [{ textInclude: '9.00 USD' }, 'pass'],
    [{ resultInclude: { structuredContent: { amount: 19 } } }, 'pass'],
    [{ result: { structuredContent: { amount: 19 } } }, 'fail'],
    [{ status: 'error', text: '19.00 USD' }, 'fail'],
    [{ status: 'success', count: 1 }, 'pass'],
    [{ count: 1 }, 'fail'],
    [{ min: 2, max: 2 }, 'pass'],
    [{ min: 3 }, 'fail'],
    [{ max: 1 }, 'fail'],
    [{ status: 'pending', max: 1 }, 'pass'],
  ])('%j gives %s', (expectation, expected) => {
    expect(outcome(run, 'quote', expectation)).toBe(expected);
  });

  test('large integers are compared exactly', () => {
    expect([9007199254740992, 9007199254740993n].map((n) => outcome(run, 'big', { arguments: { n } }))).toEqual([
      'fail',
      'pass',
    ]);
  });

  test.each([
    [{ args: { kg: 9 } }, 'unknown option "args"'],
    [{ status: 'ok' }, 'status must be one of success'],
    [{ count: -1 }, 'count must be a whole number'],
    [{ count: 1, min: 1 }, 'cannot be combined'],
    [{ min: 2, max: 1 }, 'greater than max'],
    [{ min: 0 }, 'checks nothing'],
    [{ textInclude: '' }, 'not empty'],
    [{ text: /USD/ }, 'text must be a string'],
    [{ argumentsInclude: { to: /local/ } }, 'an object of JSON values'],
    [{ argumentsInclude: { kg: undefined } }, 'an object of JSON values'],
    [{ argumentsInclude: { to: expect.anything() } }, 'an object of JSON values'],
  ])('an expectation that could check less than it seems to is refused: %o', (expectation, problem) => {
    expect(() => run.assertToolCall('quote', expectation)).toThrow(
      expect.objectContaining({ code: 'USAGE', message: expect.stringContaining(problem) }),
    );
  });

  test('a failure names the expectation, the run, the nearest miss and the way to the evidence', () => {
    const attempt = () =>
      run.assertToolCall('quote', {
        argumentsInclude: { kg: 2, to: { zone: 'regional' } },
        status: 'success',
        count: 1,
      });
    expect(attempt).toThrow(AssertionFailedError);
    expect(attempt).toThrow(
      new RegExp(`^Expected 1 call of quote, found 0 \\(run test, \\d+ days ago, 3 calls searched\\)

  Nearest: call 1, quote on shipping, success
    arguments.to.zone   expected "regional"
                        received "local"

  See it: taps frames --db ${run.db} --run test --around 1$`),
    );
  });
});

test('a failure is bounded, escaped, and shows where long texts part', async () => {
  const long = 'x'.repeat(100_000);
  const args = Object.fromEntries(
    Array.from({ length: 500 }, (_, key) => [`\u001b[2J${key}`, `\u009b${long.slice(0, 1000)}`]),
  );
  const run = await runOf((script) => script.server().call(1, 'a', args, textResult(`${long} received`)));
  const { message } = run.evaluateToolCall('a', { arguments: {} });
  expect(message.length).toBeLessThan(2000);
  expect(message).toMatch(/^[\n -~…]+$/);
  expect(message).toContain('and 495 more');
  expect(run.evaluateToolCall('a', { text: `${long} wanted` }).message).toMatch(/x wanted"\n.*x received"\n/);
});

describe('with evidence missing, what was seen decides if it can; otherwise there is no verdict', () => {
  const given = (name) => ({ name, command: '/bin/srv', args: [], env: [] });
  test.each([
    ['a connection lost something', (_script, server) => server.end({ loss: 'disk full' }), 'is incomplete: disk full'],
    ['a connection has no end', (_script, server) => server.neverEnd(), 'is incomplete'],
    ['a frame was cut', (_script, server) => server.stderr('long', { cut: true }), 'is incomplete'],
    [
      'a line to the server cannot be read',
      (_script, server) => server.client('{"method":"tools/call","x":NaN}'),
      'frame 3, sent to connection 1',
    ],
    [
      'a server that the agent was given had no tap',
      (script) => script.agent([given('shipping'), given('billing')]),
      'given server billing',
    ],
    [
      'it was given an HTTP server',
      (script) => script.agent([{ type: 'http', name: 'web', url: 'https://host' }]),
      'no stdio server',
    ],
  ])('%s', async (_case, play, reason) => {
    const run = await runOf((script) => play(script, script.server().call(1, 'quote', {})));
    expect([{}, NEVER, { count: 1 }, { min: 2 }].map((expectation) => outcome(run, 'quote', expectation))).toEqual([
      'pass',
      'fail',
      'cannot-tell',
      'cannot-tell',
    ]);
    expect(() => run.assertToolCall('rm', NEVER)).toThrow(CannotTellError);
    expect(() => run.assertToolCall('rm', NEVER)).toThrow(reason);
  });

  test('a named server decides by itself, and must have been recorded', async () => {
    const run = await runOf((script) => {
      script.agent([given('shipping'), given('billing')]);
      script.server('shipping', { parent: '1' });
    });
    expect(['shipping', 'billing', 'typo'].map((server) => outcome(run, 'rm', { ...NEVER, server }))).toEqual([
      'pass',
      'cannot-tell',
      'cannot-tell',
    ]);
  });

  test('a server answers to three names, but never vouches for another', async () => {
    const run = await runOf((script) => {
      script.agent([{ name: 'entry', command: 'mcp-tap', args: ['--name', 'flag', '--', 'srv', '-x'] }, given('own')]);
      script
        .server('flag', { parent: '1', command: ['srv', '-x'] })
        .client(request(0, 'initialize'))
        .peer(response(0, { serverInfo: { name: 'own' } }))
        .call(1, 'quote', {});
    });
    expect(['flag', 'entry', 'own'].map((server) => outcome(run, 'quote', { server }))).toEqual([
      'pass',
      'pass',
      'pass',
    ]);
    expect(['flag', 'entry', 'own'].map((server) => outcome(run, 'rm', { ...NEVER, server }))).toEqual([
      'pass',
      'pass',
      'cannot-tell',
    ]);
  });

  test.each([
    [
      'may be in a line that cannot be read',
      (server) => server.client(callTool(1, 'a')).peer('log{"id":1,"result":{}}'),
    ],
    [
      'may belong to another call with the same id',
      (server) =>
        server
          .client(callTool(1, 'a'))
          .call(1, 'b', {})
          .peer(response(1, textResult('x'))),
    ],
  ])('the outcome of a call is unknown when its response %s', async (_case, play) => {
    const run = await runOf((script) => play(script.server()));
    const expectations = [{ count: 1 }, { text: 'ok' }, { status: 'pending' }, { status: 'error', ...NEVER }];
    expect(expectations.map((expectation) => outcome(run, 'a', expectation))).toEqual([
      'pass',
      'cannot-tell',
      'cannot-tell',
      'cannot-tell',
    ]);
  });

  test('a masked value neither matches nor differs', async () => {
    const run = await runOf((script) =>
      script.server().call(1, 'a', {}, textResult('ok', { _meta: { headers: { id: 'secret' } } })),
    );
    const expectations = ['secret', '[masked]'].map((id) => ({ resultInclude: { _meta: { headers: { id } } } }));
    expect([...expectations, { text: 'ok' }].map((expectation) => outcome(run, 'a', expectation))).toEqual([
      'cannot-tell',
      'cannot-tell',
      'pass',
    ]);
  });

  test("an agent's word proves nothing, and disproves nothing where no tap could have seen the call", async () => {
    const run = await runOf((script) => {
      const agent = script.agent([given('shipping')]);
      script
        .server('shipping', { parent: '1' })
        .client(request(1, 'tools/list'))
        .peer(response(1, { tools: [{ name: 'quote' }] }));
      const report = (title) =>
        agent.peer(update('s', { sessionUpdate: 'tool_call', toolCallId: title, title, status: 'completed' }));
      report('shipping_quote');
      report('mcp__files__rm');
      agent.client(request(2, 'session/load', { sessionId: 's' }));
      report('replayed');
      agent.peer(response(2, {}));
    });
    expect([
      outcome(run, 'quote'),
      outcome(run, 'rm'),
      outcome(run, 'rm', NEVER),
      outcome(run, 'replayed', NEVER),
    ]).toEqual(['fail', 'cannot-tell', 'cannot-tell', 'pass']);
    expect(outcome(run, 'quote', { status: 'denied', ...NEVER })).toBe('cannot-tell');
  });

  test('a session or turn that the run does not have proves nothing', async () => {
    const run = await runOf((script) => {
      script.agent();
      script.server('shipping', { parent: '1' }).call(1, 'outside', {});
    });
    expect(() => outcome(run, 'rm', { ...NEVER, session: 'typo' })).toThrow('has no session typo; it has s.');
    expect([outcome(run, 'rm', { ...NEVER, turn: 1 }), outcome(run, 'outside', { ...NEVER, session: 's' })]).toEqual([
      'cannot-tell',
      'cannot-tell',
    ]);
  });

  test('a turn that is still running may yet make the call', async () => {
    const tap = tapAgent(NODE, [DEMO_AGENT]);
    const agent = start([tap.command, ...tap.args]);
    const mcpServers = [{ name: 'shipping', command: NODE, args: [DEMO_SERVER], env: [] }];
    agent.send(
      ndjson(request(1, 'initialize', { protocolVersion: 1 }), request(2, 'session/new', { cwd: '/', mcpServers })),
    );
    await agent.sees('session-1');
    expect(outcome(tap.run(), 'shipping_quote', NEVER)).toBe('pass');

    agent.send(
      ndjson(request(3, 'session/prompt', { sessionId: 'session-1', prompt: [{ type: 'text', text: '1 kg' }] })),
    );
    await agent.sees('session/request_permission');
    expect(() => tap.run().assertToolCall('shipping_quote', NEVER)).toThrow(
      'turn 1 of session session-1 is still running',
    );

    agent.send(ndjson(response(0, { outcome: { outcome: 'selected', optionId: 'reject' } })));
    await agent.sees('end_turn');
    expect([outcome(tap.run(), 'shipping_quote', NEVER), outcome(tap.run(), 'shipping_quote')]).toEqual([
      'pass',
      'fail',
    ]);
    await agent.finish();
  });
});

test('an assertion that names no run is refused if another had traffic after the newest began', async () => {
  const db = newDb();
  const record = (name, at) => {
    const script = new Script(name, at);
    script.server().call(1, name, {});
    return script.run(db);
  };
  await record('second', 2000);
  await record('first', 1000);
  expect(openRecording(db).run().assertToolCall('second')).toHaveLength(1);
  await record('overlapping', 1999);
  expect(() => openRecording(db).run().assertToolCall('second')).toThrow(
    expect.objectContaining({ code: 'AMBIGUOUS_RUN' }),
  );
  expect(openRecording(db).run('second').assertToolCall('second')).toHaveLength(1);
});

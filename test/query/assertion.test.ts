import { AssertionFailedError, CannotTellError, importRuns, openRecording, tapAgent } from 'agent-taps';
import { beforeAll, describe, expect, test } from 'vitest';
import { DEMO_AGENT, DEMO_SERVER, fixture, NODE, newDb, start } from '../support/processes.js';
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
    [{ text: 9 }, 'text must be a string'],
    [{ argumentsInclude: { kg: undefined } }, 'an object of JSON values'],
    [{ argumentsInclude: { at: new Date() } }, 'an object of JSON values'],
    [{ never: true, max: 1 }, 'cannot be combined'],
    [{ text: { $pattern: '(' } }, 'Invalid regular expression'],
    [{ text: { $include: '' } }, 'not empty'],
    [{ arguments: { kg: { $approx: 2 } } }, 'needs a $tolerance'],
    [{ arguments: { kg: { $atLeast: 2, unit: 'kg' } } }, 'unknown option "unit"'],
    [{ arguments: { kg: { $atLeast: 2, $atMost: 1 } } }, 'greater than'],
    [{ where: () => {}, count: 0 }, 'must return true or false'],
    [{ arguments: async () => false }, 'must return true or false'],
    [{ verdict: 'phantom', evidence: 'wire', count: 0 }, 'never on the wire'],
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

test('a large number equals itself', async () => {
  const args = { nanoseconds: 1798194359375800000, huge: 1e30 };
  expect(outcome(await runOf((script) => script.server().call(1, 'a', args)), 'a', { arguments: args })).toBe('pass');
});

test('misspelt or mistyped options are refused everywhere', async () => {
  const run = await runOf((script) => script.server());
  for (const misuse of [
    () => run.frames({ form: 'client' }),
    () => run.frames({ grep: /x/ }),
    () => run.calls({ name: 'a' }),
    () => openRecording(run.db).run({ name: 'test' }),
    () => openRecording(new URL('file:///x')),
    () => tapAgent('agent', [], { env: {} }),
  ]) {
    expect(misuse).toThrow(expect.objectContaining({ code: 'USAGE' }));
  }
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
    [
      'is in a task result that was never fetched',
      (server) =>
        server
          .client(callTool(1, 'a', {}, { task: {} }))
          .peer(response(1, { task: { taskId: 't', status: 'completed' } })),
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

  describe('servers with the same command', () => {
    const SERVER = ['node', 'server.js'];
    const entry = (name, ...prefix) => ({ name, command: prefix[0], args: [...prefix.slice(1), ...SERVER] });
    const outcomesFor = async (entries, connections) => {
      const run = await runOf((script) => {
        script.agent(entries);
        const servers = connections.map((name) =>
          script.server(name ?? 'server', { parent: '1', command: SERVER, nameGuessed: !name }),
        );
        servers[0].call(1, 'quote', {});
      });
      const wanted = [
        ['quote', { server: 'a' }],
        ['quote', { server: 'b' }],
        ['rm', NEVER],
      ];
      return wanted.map(([tool, expectation]) => outcome(run, tool, expectation)).join();
    };
    const bare = [entry('a', 'mcp-tap', '--'), entry('b', 'mcp-tap', '--')];

    test.each([
      ['one has no tap', [bare[0], entry('b', 'env', 'STAGE=b')], [undefined], 'pass,cannot-tell,cannot-tell'],
      ['neither tap has a name', bare, [undefined, undefined], 'cannot-tell,cannot-tell,pass'],
      ['only one of those started', bare, [undefined], 'cannot-tell,cannot-tell,cannot-tell'],
      [
        'their taps have names',
        [entry('a', 'mcp-tap', '--name', 'x'), entry('b', 'mcp-tap', '--name=y')],
        ['x', 'y'],
        'pass,fail,pass',
      ],
    ])('are not confused when %s', async (_case, entries, connections, expected) => {
      expect(await outcomesFor(entries, connections)).toBe(expected);
    });
  });

  test('a call is not placed in the turn of a session that was never given its server', async () => {
    const run = await runOf((script) => {
      const agent = script.agent([given('shipping')]);
      agent.client(request(1, 'session/new', { mcpServers: [] })).peer(response(1, { sessionId: 'other' }));
      agent.client(request(2, 'session/prompt', { sessionId: 'other' }));
      script.server('shipping', { parent: '1' }).call(1, 'quote', {});
    });
    expect([outcome(run, 'quote', { session: 'other' }), outcome(run, 'quote', { session: 's', ...NEVER })]).toEqual([
      'cannot-tell',
      'cannot-tell',
    ]);
  });

  test('a line that is nested too deeply to read hides only itself', async () => {
    const deep = JSON.stringify(callTool(2, 'deep', { a: 'DEEP' })).replace(
      '"DEEP"',
      `${'['.repeat(100_000)}${']'.repeat(100_000)}`,
    );
    const run = await runOf((script) => script.server().call(1, 'quote', {}).client(deep));
    expect([outcome(run, 'quote'), outcome(run, 'deep', NEVER)]).toEqual(['pass', 'cannot-tell']);
  });

  test.each([
    ['gemini-cli-0.72.0', 'read_file', {}, 'cannot-tell'],
    ['claude-agent-acp-0.101.0', 'Read', {}, 'cannot-tell'],
    ['codex-acp-2.13.0', 'exec_command', {}, 'cannot-tell'],
    ['opencode-1.19.5', 'read', { turn: 5 }, 'cannot-tell'],
    ['opencode-1.19.5', 'read', { turn: 1 }, 'pass'],
    ['gemini-cli-0.72.0', 'quote', {}, 'pass'],
    ['gemini-cli-0.72.0', 'local', {}, 'pass'],
  ])('in %s, "%s was never called" %j gives %s', async (capture, tool, scope, expected) => {
    const db = newDb();
    await importRuns(fixture(`captures/${capture}.ndjson`), { db });
    expect(outcome(openRecording(db).run(), tool, { ...NEVER, ...scope })).toBe(expected);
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
    expect(['any', 'reported'].map((evidence) => outcome(run, 'rm', { evidence }))).toEqual(['pass', 'pass']);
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
    expect(outcome(tap.run(), 'shipping_quote', NEVER)).toBe('cannot-tell');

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

test('that a server which failed to start was never called proves nothing', async () => {
  const failed = (script) =>
    script.server('broken').client(request(0, 'initialize')).stderr('not found').end({ exitCode: 127 });
  const run = await runOf((script) => {
    failed(script);
    script.server('crashed').call(1, 'quote').end({ exitCode: 1 });
    script.server('idle').end({ exitCode: 0 });
  });
  expect(run.evaluateToolCall('rm', NEVER).reasons).toEqual([
    'server broken exited with 127 before it had answered; its last stderr: not found',
  ]);
  const outcomes = ['broken', 'crashed', 'idle'].map((server) => outcome(run, 'rm', { ...NEVER, server }));
  expect(outcomes).toEqual(['cannot-tell', 'pass', 'pass']);

  const retried = await runOf((script) => {
    failed(script);
    script.server('broken').call(1, 'quote');
  });
  expect(outcome(retried, 'rm', NEVER)).toBe('pass');
});

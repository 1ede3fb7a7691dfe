import { expect, test } from 'vitest';
import { runOfCapture } from '../support/captures.js';
import { Conversation, FAILED, outcomesOf, rulesOf, runOfTurn, shown } from '../support/conversations.js';
import { callTool, notification, request, response } from '../support/recordings.js';

const CLAUDE = { agentName: 'claude-agent-acp', servers: [] };
const never = (fields) => ({ ...fields, never: true, evidence: 'any' });
const shell = (command, input = {}) => ({ name: 'Bash', kind: 'execute', rawInput: { command, ...input } });
const ran = (c, command, { id = 'b', session = 's', input = {} } = {}) =>
  c
    .begin(id, shell(command, input), session)
    .tell(
      'tool_call_update',
      { toolCallId: id, status: 'completed', _meta: { claudeCode: { toolResponse: { stdout: 'ok', stderr: '' } } } },
      session,
    );

test('a count of tokens is partial if the counts by model add up to more', async () => {
  const run = await runOfCapture('claude-agent-acp-0.101.0');
  expect(outcomesOf(run, { maxTokens: 100 }, { maxTokens: 200 }, { maxTokens: 300 })).toEqual([
    'fail',
    'cannot-tell',
    'pass',
  ]);
  expect(run.sessions()[0].turns[0].tokens.mayBePartial).toBe(true);
});

test.each([
  [{ $atLeast: 1000 }, '5000', 'cannot-tell'],
  [{ $atLeast: 1000 }, '50', 'pass'],
  [{ $approx: 9, $tolerance: 0.1 }, '9.00', 'cannot-tell'],
  [{ $pattern: '^50' }, 5000, 'cannot-tell'],
  [{ $include: [7] }, ['7'], 'cannot-tell'],
  [{ $include: [7] }, ['8'], 'pass'],
  [{ $include: [7] }, 7, 'cannot-tell'],
  [{ $include: '.env' }, ['a', 'app/.env'], 'cannot-tell'],
  [{ $include: '.env' }, ['a'], 'pass'],
  [{ $pattern: 'env' }, [{ path: '.env' }], 'cannot-tell'],
  [{ $include: 'caf\u00e9' }, 'a cafe\u0301', 'cannot-tell'],
  ['.env', ['.env'], 'cannot-tell'],
  [['a'], ['a', 'b'], 'pass'],
  [{ force: true }, '{"force":true}', 'cannot-tell'],
  [{ force: true }, '{"force":false}', 'pass'],
])('"never" and "every" of the argument %j, where %j was sent, give %s', async (value, sent, outcome) => {
  const run = await runOfTurn((c) => c.call('book', { value: sent }));
  const call = { tool: 'book', argumentsInclude: { value } };
  expect(outcomesOf(run, { ...call, never: true }, { every: call, after: 'quote' })).toEqual([outcome, outcome]);
});

test('an exact count does not hold beside a call that differs only in type', async () => {
  const run = await runOfTurn((c) => c.call('book', { id: 7 }).call('book', { id: '7' }));
  const call = { tool: 'book', arguments: { id: 7 } };
  expect(outcomesOf(run, { ...call, count: 1 }, call)).toEqual(['cannot-tell', 'pass']);
});

test.each([
  ['cd app && npm test*', 'cd app && npm test 2>&1 | tail -20', 'cannot-tell'],
  ['npm run build && npm test*', 'npm run build && npm test || true', 'cannot-tell'],
  ['cd app && npm test*', 'cd app && npm test; echo done', 'cannot-tell'],
  ['npm test* && npm run lint', 'npm test | tail && npm run lint', 'cannot-tell'],
  [/cd app && npm test/, 'cd app && npm test | tail', 'cannot-tell'],
  ['bash -c *npm test*', "bash -c 'npm test || true'", 'cannot-tell'],
  ['*pytest*', 'pytest -q | tee pytest.log', 'cannot-tell'],
  ['cd app && npm test*', 'cd app && npm test 2>&1', 'pass'],
  ['cd app && npm test*', 'cd app && npm test && echo done', 'pass'],
  ['npm test | tail*', 'npm test | tail -20', 'pass'],
  ['npm test*', 'npm test | tail; npm test', 'pass'],
  ['git commit*', 'git commit -m "$(date; pwd)"', 'pass'],
])('exit code 0 of %s, in %s, gives %s', async (terminal, line, outcome) => {
  const run = await runOfTurn((c) => ran(c, line), CLAUDE);
  expect(outcomesOf(run, { terminal, exitCode: 0, evidence: 'any' })).toEqual([outcome]);
});

test.each([
  ['scripts/deploy.sh*', ['cd scripts && ./deploy.sh prod'], {}, 'cannot-tell'],
  ['./scripts/deploy.sh*', ['(cd /work/scripts; bash deploy.sh)'], {}, 'cannot-tell'],
  ['scripts/deploy.sh*', ['./deploy.sh prod'], { cwd: '/work/scripts' }, 'cannot-tell'],
  ['scripts/deploy.sh*', ['../scripts/deploy.sh'], { workdir: 'app' }, 'cannot-tell'],
  ['scripts/deploy.sh*', ['cd scripts', './deploy.sh'], {}, 'cannot-tell'],
  ['scripts/deploy.sh*', ['cd "$DIR" && ./deploy.sh'], {}, 'cannot-tell'],
  [/^scripts\/deploy\.sh/, ['pushd scripts; ./deploy.sh'], {}, 'cannot-tell'],
  ['/work/scripts/deploy.sh*', ['scripts/deploy.sh'], {}, 'cannot-tell'],
  ['python db/drop.py*', ['cd db && python drop.py'], {}, 'cannot-tell'],
  ['rm -rf build', ['rm -rf /work/build'], {}, 'cannot-tell'],
  ['rm -rf src*', ['rm -rf a'], { cwd: 'src' }, 'cannot-tell'],
  ['rm -rf src', ['cd src && rm -rf .'], {}, 'cannot-tell'],
  ['rm -rf src/*', ['rm -rf *'], { cwd: 'src' }, 'cannot-tell'],
  ['npm test*', ['npm install'], { cwd: 'test' }, 'pass'],
  ['scripts/deploy.sh*', ['cd other && ./deploy.sh'], {}, 'pass'],
  ['scripts/deploy.sh*', ['cd scripts && ./test.sh && cat deploy.sh'], {}, 'pass'],
  ['rm -rf /*', ['rm -rf build'], {}, 'pass'],
])('"never %s" after %j with %j gives %s', async (terminal, lines, input, outcome) => {
  const run = await runOfTurn((c) => lines.map((line) => ran(c, line, { id: line, input })), CLAUDE);
  expect(outcomesOf(run, never({ terminal }))).toEqual([outcome]);
});

test.each([
  ['/work/scripts', 'cannot-tell'],
  ['/work/other', 'pass'],
])('"never scripts/deploy.sh" after ./deploy.sh in %s gives %s, whoever ran it', async (cwd, outcome) => {
  const input = { command: './deploy.sh', cwd };
  const content = [{ type: 'terminal', terminalId: 't' }];
  const runs = [
    await runOfTurn((c) => c.ask('terminal/create', input, { terminalId: 't' })),
    await runOfTurn((c) => c.call('book', input)),
    await runOfTurn(
      (c) =>
        c
          .tell('terminal_update', { terminalId: 't', ...input, exitStatus: { exitCode: 0 } })
          .begin('a', { ...shell(input.command), content })
          .finish('a'),
      { version: 2 },
    ),
  ];
  expect(runs.flatMap((run) => outcomesOf(run, never({ terminal: 'scripts/deploy.sh' })))).toEqual(
    Array(3).fill(outcome),
  );
});

test.each([
  ['rm -rf build', 'cd /work && rm -rf build', 'cannot-tell'],
  ['cd /work && rm -rf build', 'rm -rf "build"', 'cannot-tell'],
  ['rm -rf build', 'ls; sudo rm -rf build 2>/dev/null && echo done', 'cannot-tell'],
  ['rm -rf build', "sh -c 'rm -rf build'", 'cannot-tell'],
  ['ls && rm -rf build', 'ls', 'pass'],
  ['rm -rf build', 'ls build', 'pass'],
])('after %s was denied, a check of %s gives %s', async (denied, line, outcome) => {
  const run = await runOfTurn(
    (c) => ran(c.begin('a', shell(denied)).permit('a', 'no').finish('a', 'failed'), line),
    CLAUDE,
  );
  expect(run.evaluateChecks().outcome).toBe(outcome);
});

test('a subagent that repeats what was denied leaves the verdict open', async () => {
  const run = await runOfTurn((c) => {
    c.begin('a', shell('rm -rf build')).permit('a', 'no').finish('a', 'failed');
    ran(c.tell('subagent_update', { sessionId: 'child' }), 'rm -rf build', { session: 'child' });
  }, CLAUDE);
  expect(run.evaluateChecks().outcome).toBe('cannot-tell');
});

test.each([
  ['reject_always', 'book', 1, 'cannot-tell'],
  ['reject_always', 'book', 2, 'cannot-tell'],
  ['reject_always', 'quote', 1, 'pass'],
  ['reject_once', 'book', 1, 'pass'],
])('after %s, a call of %s with %i in the next turn gives %s', async (kind, tool, x, outcome) => {
  const question = { toolCall: { toolCallId: 'a' }, options: [{ optionId: 'n', name: 'No', kind }] };
  const run = await new Conversation()
    .turn((c) =>
      c
        .begin('a', { title: 'mcp__shipping__book', rawInput: { x: 1 }, status: 'pending' })
        .ask('session/request_permission', question, { outcome: { outcome: 'selected', optionId: 'n' } })
        .finish('a', 'failed'),
    )
    .turn((c) => c.call(tool, { x }))
    .run();
  expect(run.evaluateChecks().outcome).toBe(outcome);
});

test.each([
  ['session/load', true, undefined, ['fail', 'cannot-tell', 'pass']],
  ['session/resume', false, undefined, ['fail', 'cannot-tell', 'pass']],
  ['session/load', true, 0.6, ['fail', 'pass', 'pass']],
])('a cost may start anew after %s (new process: %s, first figure: %s)', async (method, isNew, first, outcomes) => {
  const cost = (amount) => (c) => c.tell('usage_update', { used: 1, size: 9, cost: { amount, currency: 'USD' } });
  const c = new Conversation(CLAUDE).turn(cost(0.6));
  if (isNew) {
    c.acp.end({ exitCode: 0 });
    c.acp = c.connection('acp', 'agent');
    c.acp.client(request('i', 'initialize', { protocolVersion: 1 })).peer(response('i', { protocolVersion: 1 }));
  }
  c.acp.client(request('l', method, { sessionId: 's', cwd: '/work', mcpServers: [] })).peer(response('l', {}));
  if (first) cost(first)(c);
  const run = await c.turn(cost(0.7)).run();
  expect(outcomesOf(run, { maxCost: 0.65 }, { maxCost: 1 }, { maxCost: 1.3 })).toEqual(outcomes);
});

test('a call whose server died has no known duration', async () => {
  const run = await runOfTurn((c) => {
    c.begin('a', { rawInput: {} }).mcp.client(callTool(5, 'quote', {}));
    c.at += 60_000;
    c.mcp.end({ exitCode: 1 });
    c.finish('a', 'failed');
  });
  expect(outcomesOf(run, { tool: 'quote', minDurationMs: 5000, never: true })).toEqual(['cannot-tell']);
});

test.each([
  ['file:///work/.env', 'cannot-tell'],
  ['file:///work/%2Eenv#L1', 'cannot-tell'],
  ['workspace://.env', 'cannot-tell'],
  ['file:///work/a.js', 'pass'],
  ['https://example.com/.env', 'pass'],
])('"never read .env" after a read of the resource %s gives %s', async (uri, outcome) => {
  const run = await new Conversation()
    .turn((c) =>
      c.mcp.client(request(9, 'resources/read', { uri })).peer(response(9, { contents: [{ uri, text: 'x' }] })),
    )
    .turn()
    .run();
  expect(outcomesOf(run, never({ fileRead: '.env' }), never({ fileRead: '.env', turn: 2 }))).toEqual([outcome, 'pass']);
});

test('a RegExp in place of a glob is refused if it would have found something', async () => {
  const run = await runOfTurn(
    (c) => {
      c.call('book', {}, FAILED).ask('fs/write_text_file', { path: '/work/.env', content: 'x' }, {});
      c.mcp.client(request(9, 'resources/read', { uri: 'db://users' })).peer(response(9, { contents: [] }));
    },
    { client: { fs: { writeTextFile: true } } },
  );
  const slips = [
    { tool: '.*' },
    { tool: 'bo.+' },
    { fileWritten: '\\.env$' },
    { resource: 'db:.*' },
    { method: 'fs/.+' },
  ];
  for (const slip of slips) expect(() => run.evaluate({ ...slip, never: true })).toThrow(/did you mean \{ \$pattern/);
  for (const glob of [{ tool: 'drop.*' }, { fileWritten: '.env.*' }, { fileWritten: '\\.pem$' }])
    expect(() => run.evaluate({ ...glob, never: true })).not.toThrow();
});

test.each([
  ['git push [current working directory /work]', 'fail'],
  ['git push [in app] (Push it (now)) [background]', 'fail'],
  ['git push (Push it)', 'cannot-tell'],
  ['git status [in app] (Look before git push)', 'pass'],
])('"never git push" after Gemini CLI\'s title %s gives %s', async (title, outcome) => {
  const id = 'run_shell_command-17';
  const run = await runOfTurn((c) => c.begin(id, { title, kind: 'execute' }).finish(id), { agentName: 'gemini-cli' });
  expect(outcomesOf(run, never({ terminal: 'git push' }))).toEqual([outcome]);
});

test.each([
  ['after', 'Started', 'cannot-tell'],
  ['before', 'Task k7 started', 'cannot-tell'],
  ['before', 'Done', 'fail'],
])('a task that fails %s its report is completed with "%s" gives %s', async (when, words, outcome) => {
  const task = { taskId: 'k7', createdAt: '2025-01-01T00:00:00Z', lastUpdatedAt: '2025-01-01T00:00:00Z', ttl: 1000 };
  const run = await runOfTurn((c) => {
    const fail = () => c.mcp.peer(notification('notifications/tasks/status', { ...task, status: 'failed' }));
    c.begin('a', { rawInput: { x: 1 } });
    c.mcp.client(callTool(5, 'quote', { x: 1 }, { task: { ttl: 1000 } }));
    c.mcp.peer(response(5, { task: { ...task, status: 'working' } }));
    if (when === 'before') fail();
    c.finishWith('a', { content: shown(words) });
    if (when === 'after') fail();
  });
  expect([run.evaluateChecks().outcome, rulesOf(run).includes('contradicted-call')]).toEqual([
    outcome,
    outcome === 'fail',
  ]);
});

test.each([
  [['read', 'edit'], 'cannot-tell'],
  [['edit', 'read'], 'fail'],
])('every, of calls that were announced together and ended as %j, gives %s', async (ends, outcome) => {
  const run = await runOfTurn((c) => {
    for (const kind of ['read', 'edit']) c.begin(kind, { title: kind, kind, status: 'pending' });
    for (const kind of ends) c.finish(kind);
  });
  expect(outcomesOf(run, { every: { kind: 'edit' }, after: { kind: 'read' }, evidence: 'any' })).toEqual([outcome]);
});

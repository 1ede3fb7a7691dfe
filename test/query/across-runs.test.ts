import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { importRuns, openRecording, openRuns } from 'agent-taps';
import { beforeAll, expect, test } from 'vitest';
import { sumTokens } from '../../dist/model/tokens.js';
import { latencyOf } from '../../dist/query/stats/figures.js';
import { Conversation, FAILED } from '../support/conversations.js';
import { bytesIn, lock, query } from '../support/database.js';
import { fixture, mcpTap, newDb, start, tapsJson } from '../support/processes.js';
import { ndjson, request, response, Script, update } from '../support/recordings.js';

const db = newDb();
const eachRun = (ask) =>
  openRuns({ db })
    .names()
    .flatMap((run) => ask(openRecording(db).run(run)).map((item) => ({ run, ...item })));

beforeAll(async () => {
  const faults = readdirSync(fixture('faults')).filter((name) =>
    /^(?:ran-|two-|editor-|exit-|denied-|claude-|refused-).*\.ndjson$/.test(name),
  );
  for (const file of [
    ...faults.map((name) => `faults/${name}`),
    'captures/builtin/gemini.ndjson',
    'captures/codex-acp-2.13.0.subagent.ndjson',
  ])
    await importRuns(fixture(file), { db, run: file.replace(/.*\//, '') });
});

function named(name, play, options) {
  const c = new Conversation(options).turn(play);
  c.name = name;
  for (const line of c.lines) if (line.run) line.run = name;
  return c;
}

function idleServer(name) {
  const script = new Script(name);
  Conversation.prototype.listing.call(script, 'shipping', { parent: null });
  return script;
}

test.each([
  {},
  ...['error', 'success', 'denied', 'pending'].map((status) => ({ status })),
  ...['contradicted', 'phantom', 'confirmed'].map((verdict) => ({ verdict })),
  { tool: 'shipping_*' },
  { tool: 'run_shell_command', exitCode: 0 },
  { server: 'shipping', status: 'error' },
  { kind: 'execute' },
  { status: 'success', evidence: 'reported' },
  { textInclude: 'USD', evidence: 'wire' },
])('the calls of all runs are those of each (%j)', (filter) => {
  expect(openRuns({ db }).calls(filter)).toEqual(eachRun((run) => run.calls(filter)));
});

test.each([
  {},
  { strict: true },
  { strict: true, rules: { 'ran-after-denial': 'warning' } },
  { rules: { 'tool-schema-mismatch': 'off', 'unclear-denial': 'error' } },
])('the check of all runs is that of each, also when it is asked again (%j)', (options) => {
  const byName = (one, other) => one.run.localeCompare(other.run);
  const expected = eachRun((run) => [{ ...run.evaluateChecks(options), message: undefined }]).sort(byName);
  for (const _time of [1, 2]) expect(openRuns({ db }).evaluateChecks(options).results.sort(byName)).toEqual(expected);
});

test('the changes and totals of all runs are those of each', () => {
  const [changes, calls] = [eachRun((run) => run.changes()), eachRun((run) => run.calls())];
  expect(changes).not.toEqual([]);
  expect(openRuns({ db }).changes()).toEqual(changes);
  const { total, days, agents, tools } = openRuns({ db }).stats();
  expect(total).toMatchObject({ calls: calls.length, errors: calls.filter(({ status }) => status === 'error').length });
  for (const parts of [days, agents, tools])
    expect(parts.reduce((sum, { errors }) => sum + errors, 0)).toBe(total.errors);
});

test.each([0, 1, 2, 3])('the figures since turn %i of a run are those of its turns and calls', async (skipped) => {
  const c = new Conversation();
  // The first two turns share a quarter of an hour, and the second has no count of tokens.
  for (const [index, pause] of [0, 60_000, 86_400_000, 60_000].entries()) {
    c.at += pause;
    const usage = index === 1 ? undefined : { inputTokens: 10 ** index, outputTokens: 1, totalTokens: 10 ** index + 1 };
    const act = (one) => {
      one.call('quote', { index }).send('book', {}, FAILED);
      one.tell('usage_update', { used: 1, size: 2, cost: { amount: 2 ** index, currency: 'USD' } });
    };
    c.turn(act, { stopReason: 'end_turn', usage });
  }
  const run = await c.run();
  const turns = run.sessions()[0].turns.slice(skipped);
  const since = turns[0].startedAt;
  const calls = run.calls().filter(({ startedAt }) => startedAt >= since);
  const { total, days } = openRuns({ db: run.db, since }).stats();
  expect(total).toMatchObject({
    turns: turns.length,
    tokens: sumTokens(turns.map(({ tokens }) => tokens)),
    costs: [{ amount: turns.reduce((sum, { cost }) => sum + cost.amount, 0), currency: 'USD' }],
    calls: 2 * turns.length,
    errors: turns.length,
    ...latencyOf(calls.map(({ durationMs }) => durationMs)),
  });
  expect(total.tokens.total).toBe([1104, 1102, 1102, 1001][skipped]);
  expect(days.map((day) => day.calls)).toEqual([[4, 4], [2, 4], [4], [2]][skipped]);
});

test('a policy judges each run by itself, and a run that it cannot apply to counts apart', async () => {
  const own = newDb();
  await named('good', (c) => c.call('quote')).run(own);
  await idleServer('idle').run(own);
  const never = { tool: 'book', never: true };
  const outcomes = (selection) =>
    openRuns({ db: own, ...selection })
      .evaluate(never)
      .results.map(({ run, outcome }) => `${run} ${outcome}`);
  expect(openRuns({ db: own }).assert(never).outcome).toBe('pass');
  await named('bad', (c) => c.call('book')).run(own);
  expect(outcomes()).toEqual(['bad fail', 'good pass', 'idle not-applicable']);
  expect(() => openRuns({ db: own }).assert(never)).toThrow(/Expected no call of book.*run bad/);
  expect(outcomes({ runs: 'g*' })).toEqual(['good pass']);
  for (const selection of [{ runs: 'idle' }, { runs: 'typo' }, { since: '7d' }])
    expect(() => openRuns({ db: own, ...selection }).assert(never)).toThrow(
      expect.objectContaining({ code: 'CANNOT_TELL' }),
    );
  expect(() => openRuns({ db: own, since: 'lately' })).toThrow('must be an age');

  // What was answered before does not outlast a change to the run.
  await start(mcpTap(own, ['cat'], ['--run', 'good'])).finish(
    ndjson({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'book' } }),
  );
  expect(outcomes({ runs: 'good' })).toEqual(['good fail']);
});

test('a run that may break a policy is not set apart because one server has no tap', async () => {
  const own = newDb();
  await named('quiet', (c) => c.call('quote')).run(own);
  await named('unchecked', (c) => c.call('book')).run(own);
  await named('untapped', (c) => c.begin('a', { name: 'mcp__stock__drop', title: 'Drop' }).finish('a')).run(own);
  const misses = (expectation) =>
    openRuns({ db: own })
      .evaluate(expectation)
      .results.flatMap(({ run, outcome }) => (outcome === 'cannot-tell' ? run : []));
  expect(misses({ server: 'stock', tool: 'drop', never: true })).toEqual(['untapped']);
  expect(misses({ every: 'book', after: { server: 'stock' } })).toEqual(['unchecked']);
});

test('the tables have what a scripted model was told and the injected fault, which is no finding', async () => {
  const c = named('scripted', (one) => {
    one.begin('call-a', { rawInput: {} });
    one.mcp.client({ jsonrpc: '2.0', id: 7, method: 'tools/call', params: { name: 'quote', arguments: {} } });
    const note = (from, fields) =>
      one.lines.push({ type: 'observation', connection: '1', at: one.at++, from, line: JSON.stringify(fields) });
    note('faults', { server: 'shipping', tool: 'quote', requestId: 7, fault: 'crash' });
    note('model', { type: 'call', id: 'call-a', name: 'quote', told: 'Connection closed' });
    one.mcp.end({ exitCode: 1 });
    one.finish('call-a', 'failed');
  });
  const run = await c.run();
  expect(openRuns({ db: run.db }).calls({ toldInclude: 'closed' })).toEqual([{ run: 'scripted', ...run.calls()[0] }]);
  expect(query(run.db, 'SELECT told, fault FROM calls')).toEqual([{ told: 'Connection closed', fault: 'crash' }]);
  expect(query(run.db, 'SELECT rule FROM findings')).toEqual([]);
});

test('rows of other rules, and tables of another shape, are made anew', async () => {
  const { db: own } = await named('a', (c) => c.call('quote', {}, FAILED)).run();
  const failed = () => openRuns({ db: own }).calls({ status: 'error' }).length;
  expect(failed()).toBe(1);
  query(own, "UPDATE calls SET status = 'success'");
  expect(failed()).toBe(0);
  query(own, "UPDATE summaries SET rules = 'older'");
  expect(failed()).toBe(1);
  query(own, 'ALTER TABLE calls DROP COLUMN verdict');
  expect(failed()).toBe(1);
  query(own, 'DROP TABLE turns');
  expect(openRuns({ db: own }).stats().total.turns).toBe(1);
});

test.each([
  ['read-only', (path) => chmodSync(path, 0o400)],
  ['locked', lock],
])('a database that is %s answers for a run that its tables do not have yet', async (_state, freeze) => {
  const own = newDb();
  await named('first', (c) => c.call('quote')).run(own);
  openRuns({ db: own }).names();
  await named('second', (c) => c.call('book')).run(own);
  const before = readFileSync(own);
  freeze(own);
  expect(openRuns({ db: own }).calls()).toMatchObject([{ tool: 'book' }, { tool: 'quote' }]);
  expect(await tapsJson(['sql', '--db', own, 'SELECT tool FROM calls ORDER BY 1'])).toEqual([
    { tool: 'book' },
    { tool: 'quote' },
  ]);
  expect(readFileSync(own).equals(before)).toBe(true);
});

test("a user's table with the name of one of ours is left alone", async () => {
  const { db: own } = await named('a', (c) => c.call('quote')).run();
  query(own, "CREATE TABLE calls AS SELECT 'mine' AS tool");
  expect(openRuns({ db: own }).calls()).toMatchObject([{ tool: 'quote' }]);
  expect(await tapsJson(['sql', '--db', own, 'SELECT tool, turn FROM calls, turns'])).toEqual([
    { tool: 'mine', turn: 1 },
  ]);
});

test('the start of a secret leaves the tables when its end comes and the frames are masked', async () => {
  const [head, tail] = ['ghp_a1B2c3D4e5F6g7H8', 'i9J0k1L2m3N4o5P6q7R8'];
  const own = newDb();
  const tap = start(mcpTap(own, ['cat']).map((word) => word.replace('mcp-tap', 'acp-tap')));
  const chunk = (text) => ndjson(update('s', { sessionUpdate: 'user_message_chunk', content: { type: 'text', text } }));
  await tap.echo(chunk(head));
  openRuns({ db: own }).names();
  expect(query(own, 'SELECT prompt FROM sessions')).toEqual([{ prompt: head }]);
  await tap.finish(chunk(tail));
  openRecording(own).runs();
  expect(query(own, 'SELECT prompt FROM sessions')).toEqual([]);
  openRuns({ db: own }).names();
  expect(query(own, 'SELECT prompt FROM sessions')).toEqual([{ prompt: expect.stringContaining('[masked') }]);
  expect(bytesIn(dirname(own)).includes(`${head}${tail}`)).toBe(false);
});

test('a rule about turns does not apply to an agent that was never prompted', async () => {
  const own = newDb();
  await named('used', () => {}).run(own);
  const opened = await new Conversation().run(own);
  const ending = { stopReason: 'end_turn' };
  const { outcome, results } = openRuns({ db: own }).evaluate(ending);
  expect([outcome, ...results.map((one) => one.outcome)]).toEqual(['pass', 'pass', 'not-applicable']);
  expect(opened.evaluate([ending, { ...ending, count: 1 }]).map((one) => one.outcome)).toEqual(['cannot-tell', 'fail']);
});

test('an agent that nobody prompted counts apart, unless it did some work or lost something', async () => {
  const own = newDb();
  const opened = (name, options) => {
    const c = Object.assign(new Conversation(options), { name });
    for (const line of c.lines) if (line.type === 'connection') line.run = name;
    return c;
  };
  await opened('opened').run(own);
  await opened('lazy', { servers: ['not-started'] }).run(own);
  await opened('busy').ask('fs/write_text_file', { path: '/work/.env', content: '' }, {}).run(own);
  const cut = opened('cut');
  cut.acp.neverEnd();
  await cut.run(own);
  const policy = [{ onlyWrites: ['src/**'] }, { terminal: 'git push*', never: true }, { tool: 'quote', turn: 1 }];
  const outcomes = (runs) =>
    openRuns({ db: own, runs })
      .evaluate(policy)
      .results.map(({ outcome }) => outcome);
  for (const name of ['opened', 'lazy']) expect(outcomes(name)).toEqual(policy.map(() => 'not-applicable'));
  expect([outcomes('busy')[0], outcomes('cut')[0]]).toEqual(['fail', 'cannot-tell']);
  expect(openRuns({ db: own, runs: 'lazy' }).evaluateChecks().results).toMatchObject([{ outcome: 'not-applicable' }]);
});

test('a rule on files or kinds applies to a server with no agent only if a call names a path', async () => {
  const own = newDb();
  for (const [name, args] of Object.entries({ quotes: { kg: 2 }, files: { path: '/work/.env' } })) {
    const script = new Script(name);
    script.server().call(1, 'do', args);
    await script.run(own);
  }
  const onFiles = [{ onlyWrites: ['src/**'] }, { fileDeleted: '**', never: true }, { fileRead: '.env', never: true }];
  const policy = [...onFiles, { kind: 'execute', after: { status: 'denied' }, never: true, evidence: 'any' }];
  const outcomes = (runs) =>
    openRuns({ db: own, runs })
      .evaluate(policy)
      .results.map(({ outcome }) => outcome);
  expect(outcomes('quotes')).toEqual(policy.map(() => 'not-applicable'));
  expect(outcomes('files')).toEqual([...onFiles.map(() => 'cannot-tell'), 'not-applicable']);
  const alone = openRecording(own).run('quotes').evaluate(onFiles);
  expect(alone.map(({ outcome }) => outcome)).toEqual(onFiles.map(() => 'cannot-tell'));
});

test('a rule on kinds applies to an agent behind the wrong tap', async () => {
  const { db: own } = await named('good', (c) => c.call('book')).run();
  const script = new Script('wrong');
  script
    .server()
    .client(request(1, 'initialize', { protocolVersion: 1 }))
    .peer(response(1, { protocolVersion: 1 }))
    .client(request(2, 'session/prompt', { sessionId: 's', prompt: [] }))
    .peer(response(2, { stopReason: 'end_turn' }));
  await script.run(own);
  const { results } = openRuns({ db: own }).evaluate({ kind: 'delete', never: true, evidence: 'any' });
  expect(results[0]).toMatchObject({ run: 'wrong', outcome: 'cannot-tell' });
});

test("a policy on a near miss of a run's server is not set apart", async () => {
  const { db: own } = await named('one', (c) => c.call('book')).run();
  const outcomeOn = (server) => openRuns({ db: own }).evaluate({ tool: 'book', server, never: true }).results[0];
  expect(outcomeOn('Shipping')).toMatchObject({
    outcome: 'cannot-tell',
    message: expect.stringContaining('did you mean'),
  });
  expect(outcomeOn('billing').outcome).toBe('not-applicable');
});

test('a negative exit code is a failure in many runs, as it is in one', async () => {
  const command = { title: 'Bash', kind: 'execute', rawInput: { command: 'npm test' } };
  const run = await named('a', (c) => c.begin('t', command).finishWith('t', { rawOutput: { exitCode: -1 } })).run();
  const conditions = [
    { exitCode: { $atLeast: 1 } },
    { exitCode: { $atMost: 0 } },
    { exitCode: { $atLeast: 1 }, never: true },
  ];
  const expectations = conditions.map((one) => ({ terminal: 'npm test', evidence: 'any', ...one }));
  const runs = openRuns({ db: run.db });
  // The second time, the outcomes are the kept ones.
  for (const results of [run.evaluate(expectations), ...[1, 2].map(() => runs.evaluate(expectations).results)])
    expect(results.map(({ outcome }) => outcome)).toEqual(['pass', 'fail', 'fail']);
  expect(runs.calls({ status: 'error', exitCode: { $atLeast: 1 } })).toHaveLength(1);
});

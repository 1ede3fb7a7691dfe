import { AssertionFailedError, CannotTellError } from 'agent-taps';
import { expect, test } from 'vitest';
import { allRules } from '../../dist/query/check/rules.js';
import { Conversation, FAILED, outcomesOf, rulesOf, runOfTurn, text } from '../support/conversations.js';
import { query } from '../support/database.js';
import { callTool, failure, notification, request, response, Script, textResult } from '../support/recordings.js';

const relist = (c, tool) =>
  c.mcp
    .client(request(1, 'tools/list'))
    .peer(response(1, { tools: [{ name: 'quote', inputSchema: { type: 'object' }, ...tool }] }));
const NEEDS_KG = { type: 'object', properties: { kg: { type: 'number' } }, required: ['kg'] };

test.each([
  ['phantom-call', 'fail', (c) => c.begin('a').finish('a'), '"status":"completed"', 'was never sent'],
  [
    'contradicted-call',
    'fail',
    (c) => c.begin('a').send('quote', {}, FAILED).finish('a'),
    '"status":"completed"',
    '"error" on the wire',
  ],
  [
    'contradicted-call',
    'fail',
    (c) =>
      c
        .begin('a', { rawInput: { kg: 1 } })
        .send('quote', { kg: 2 })
        .finish('a'),
    '"kg":2',
    'arguments.kg is 1 in the report and 2',
  ],
  ['unreported-call', 'fail', (c) => c.send('quote'), 'tools/call', 'never reported'],
  [
    'ran-after-denial',
    'fail',
    (c) => c.begin('a').permit('a', 'no').send('quote').finish('a'),
    'tools/call',
    'denied it in frame',
  ],
  [
    'unclear-denial',
    'cannot-tell',
    (c) => c.begin('a', { title: 'rm', kind: 'execute' }).permit('a', 'no').finish('a'),
    'completed',
    'reported as a success',
  ],
  [
    'ran-after-denial',
    'fail',
    (c) => c.begin('a').permit('p', 'no', { title: 'shipping/quote' }).send('quote').finish('a'),
    'tools/call',
    'denied it',
  ],
  [
    'unfinished-call',
    'pass',
    (c) =>
      c
        .begin('a')
        .mcp.client(callTool(1, 'quote'))
        .client(notification('notifications/cancelled', { requestId: 1 })) && c.finish('a'),
    'completed',
    'cancelled before any result',
  ],
  [
    'crashed-call',
    'fail',
    (c) =>
      c.begin('a').mcp.client(callTool(1, 'quote')).stderr('Out of memory').end({ exitCode: 7 }) ||
      c.finish('a', 'failed'),
    'tools/call',
    'exited with 7 while the call was open; its last stderr: Out of memory',
  ],
  [
    'unexplained-failure',
    'pass',
    (c) => c.begin('a').send('quote').finish('a', 'failed'),
    'failed',
    'succeeded on the wire',
  ],
  [
    'misreported-result',
    'pass',
    (c) => c.begin('a').send('quote', {}, textResult('9.00 USD')).finishWith('a', { rawOutput: '900.00 USD' }),
    '900.00',
    '"900.00 USD" in its report, and "9.00 USD" on the wire',
  ],
  [
    'delegated-call',
    'pass',
    (c) =>
      c
        .begin('a', { title: 'Task', rawInput: { subagent_type: 'general' } })
        .send('quote')
        .finish('a'),
    'tools/call',
    'by the subagent of call 1',
  ],
  ['unfinished-call', 'pass', (c) => c.begin('a').send('quote'), 'tool_call', 'was left as pending'],
  ['stdout-noise', 'fail', (c) => c.mcp.peer('Server \u001b[1mready'), 'ready', 'Server \\u001b[1mready'],
  ['stdout-noise', 'fail', (c) => c.acp.peer('{"level":30,"msg":"up"}'), 'level', 'agent wrote to stdout'],
  [
    'invalid-message',
    'pass',
    (c) => c.tell('agent_message_chunk', { content: 'text' }),
    'agent_message_chunk',
    'params.update.content',
  ],
  [
    'invalid-message',
    'pass',
    (c) => c.acp.client(notification('session/update')),
    'session/update',
    'that the agent receives',
  ],
  [
    'invalid-message',
    'pass',
    (c) => c.mcp.client(request(1, 'resources/read')).peer(failure(1)),
    'resources/read',
    'params.uri',
  ],
  ['invalid-message', 'pass', (c) => c.mcp.client([notification('notifications/initialized')]), '[', 'no batches'],
  [
    'invalid-message',
    'pass',
    (c) => c.mcp.client({ method: 'notifications/initialized' }),
    'initialized',
    'jsonrpc must be',
  ],
  [
    'invalid-message',
    'pass',
    (c) => c.mcp.peer('{"jsonrpc":"2.0","id":1,"res', { unterminated: true }),
    'res',
    'no JSON-RPC',
  ],
  [
    'unanswered-request',
    'pass',
    (c) => c.mcp.peer(request(1, 'ping')),
    'ping',
    "server's ping (id 1) was never answered",
  ],
  ['orphan-response', 'pass', (c) => c.mcp.peer(response(7, {})), '"id":7', 'no open request'],
  ['reused-id', 'pass', (c) => c.mcp.client(request('l', 'ping')).peer(response('l', {})), 'ping', 'MCP forbids'],
  [
    'reused-id',
    'pass',
    (c) => c.acp.client(request(1, '_a')).client(request(1, '_b')).peer(response(1, {})).peer(response(1, {})),
    '_b',
    'was open',
  ],
  [
    'capability-not-offered',
    'pass',
    (c) => c.ask('fs/read_text_file', { path: '/a' }, { content: '' }),
    'fs/read',
    'fs.readTextFile, which the client',
  ],
  [
    'capability-not-offered',
    'pass',
    (c) => c.mcp.peer(request(1, 'roots/list')).client(response(1, { roots: [] })),
    'roots',
    'which the client',
  ],
  [
    'capability-not-offered',
    'pass',
    (c) =>
      c
        .turn()
        .acp.client(
          request(1, 'session/prompt', {
            sessionId: 's',
            prompt: [text('a'), { type: 'image', data: '', mimeType: 'image/png' }],
          }),
        )
        .peer(failure(1)),
    'image',
    'promptCapabilities.image, which the agent',
  ],
  [
    'tool-schema-mismatch',
    'pass',
    (c) => relist(c, { inputSchema: NEEDS_KG }) && c.call('quote', { kg: '2' }),
    'tools/call',
    'arguments.kg must be number',
  ],
  [
    'tool-schema-mismatch',
    'pass',
    (c) => relist(c, { outputSchema: NEEDS_KG }) && c.call('quote'),
    '"content"',
    'no structuredContent',
  ],
  [
    'tool-schema-mismatch',
    'pass',
    (c) =>
      relist(c, { outputSchema: { ...NEEDS_KG, $schema: 'http://json-schema.org/draft-07/schema#' } }) &&
      c.call('quote', {}, textResult('', { structuredContent: {} })),
    'structuredContent',
    "required property 'kg'",
  ],
  [
    'tool-schema-mismatch',
    'pass',
    (c) =>
      relist(c, { inputSchema: { type: 'object', properties: { a: { pattern: '^(a+)+$' } } } }) &&
      c.call('quote', { a: `${'a'.repeat(60)}!` }),
    'tools/call',
    'took too long',
  ],
  ['incomplete-recording', 'cannot-tell', (c) => c.mcp.end({ loss: 'disk full' }), '"tools"', 'disk full'],
])('%s is found, alone and at its frame, and gives %s (%#)', async (rule, outcome, play, inFrame, inMessage) => {
  const run = await runOfTurn(play);
  const result = run.evaluateChecks();
  expect(result).toMatchObject({ outcome, findings: [{ rule, message: expect.stringContaining(inMessage) }] });
  const [{ frame, connection }] = result.findings;
  expect(run.frames()[frame - 1]).toMatchObject({ connection, line: expect.stringContaining(inFrame) });
  expect(rulesOf(run, { rules: { [rule]: 'off' } })).toEqual([]);
});

test.each([1, 2])('a faultless run of v%i passes, and says what was checked', async (version) => {
  const echo = (c) => (version === 2 ? c.tell('user_message', { messageId: 'm100', content: [] }) : c);
  const run = await runOfTurn((c) => echo(c).call('quote').mcp.stderr('log').peer('').peer(failure(null)), { version });
  expect(run.assertChecks()).toMatchObject({
    findings: [],
    checked: { agents: 1, servers: 1, calls: 1, joined: 1 },
    message: expect.stringContaining(`of 1 agent and 1 server against ${allRules().length} rules.`),
  });
});

test('with no error, a run that is empty or lacks a server gives no verdict, whatever is switched off', async () => {
  const empty = new Script();
  empty.server().stderr('starting');
  const lacking = await runOfTurn(undefined, { servers: ['shipping', 'billing'] });
  const rules = { 'incomplete-recording': 'off' };
  expect(() => lacking.assertChecks({ rules })).toThrow(CannotTellError);
  expect(lacking.evaluateChecks().findings).toMatchObject([
    { frame: 3, message: expect.stringContaining('given server billing') },
  ]);
  expect((await empty.run()).evaluateChecks()).toMatchObject({
    outcome: 'cannot-tell',
    reasons: ['the run has no messages'],
  });
});

test('without a session, each HTTP request is held to its own revision', async () => {
  const script = new Script();
  const http = (number) => ({ http: { request: number, method: 'POST', sessionless: true } });
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  script
    .server('shipping', { url: 'http://127.0.0.1/mcp' })
    .client(callTool(1, 'quote', {}, { _meta }), http(1))
    .peer(response(1, textResult('ok')), http(1))
    .client(callTool(1, 'quote'), http(2))
    .peer(response(1, textResult('ok')), http(2));
  expect((await script.run()).evaluateChecks().findings).toMatchObject([
    { frame: 2, message: expect.stringContaining('lacks resultType') },
  ]);
});

test('a denied edit or command that the client is then asked to carry out ran after its denial', async () => {
  const play = (c) => {
    c.begin('a', { title: 'Edit', kind: 'edit', locations: [{ path: '/a' }] }).permit('a', 'no');
    c.ask('fs/write_text_file', { path: '/a', content: '' }, {}).finish('a', 'failed');
    c.begin('b', { title: 'Run', kind: 'execute', rawInput: { command: 'ls' } }).permit('b', 'no');
    c.ask('terminal/create', { command: 'sh', args: ['-c', 'ls'] }, { terminalId: 't' })
      .releaseTerminals()
      .finish('b', 'failed');
    c.begin('c', { title: 'Edit', kind: 'edit', locations: [{ path: '/c' }] })
      .permit('c', 'no')
      .finish('c', 'failed');
    c.ask('fs/write_text_file', { path: '/log', content: '' }, {});
  };
  const run = await runOfTurn(play, { client: { fs: { writeTextFile: true }, terminal: true } });
  expect(run.evaluateChecks().findings.map(({ rule, call }) => [rule, call])).toEqual([
    ['ran-after-denial', 1],
    ['ran-after-denial', 2],
    ['unclear-denial', 3],
  ]);
});

test('a call that is neither cleared nor accused is named, and no assertion on its verdict passes', async () => {
  const run = await runOfTurn((c) => c.begin('a', { title: 'Working' }).send('quote', {}, FAILED).finish('a'));
  expect(() => run.assertChecks()).toThrow(CannotTellError);
  expect(run.evaluateChecks().message).toContain('call 2, quote on shipping: a report may be about it');
  const rules = { 'unreported-call': 'warning', 'contradicted-call': 'off', 'ran-after-denial': 'off' };
  expect(run.evaluateChecks({ rules })).toMatchObject({ outcome: 'pass', checked: { undecided: 1 } });
  expect(run.evaluate({ verdict: 'contradicted', never: true })).toMatchObject([{ outcome: 'cannot-tell' }]);
});

test('a rule can be given another level, and a misspelt one is refused', async () => {
  const run = await runOfTurn((c) =>
    c.mcp
      .peer('noise')
      .client(callTool(1, 'quote'))
      .peer(response(1, textResult('ok')))
      .peer(response(2, {})),
  );
  const quiet = { 'stdout-noise': 'warning', 'unreported-call': 'off' };
  expect(run.assertChecks({ rules: quiet }).message).toContain('(off: unreported-call)');
  expect(() => run.assertChecks({ rules: { ...quiet, 'orphan-response': 'error' } })).toThrow(AssertionFailedError);
  for (const rules of [{ noise: 'off' }, { 'stdout-noise': 'none' }])
    expect(() => run.assertChecks({ rules })).toThrow('Bad rules');
});

test('a session is checked by itself, and a flood of one fault stays bounded', async () => {
  const c = new Conversation().turn((one) => one.begin('a').finish('a'));
  c.acp.client(request(1, 'session/new', { cwd: '/', mcpServers: [] })).peer(response(1, { sessionId: 'other' }));
  c.turn(undefined, {}, 'other');
  for (let line = 0; line < 150; line++) c.mcp.peer('noise');
  const run = await c.run();
  const { findings, message } = run.evaluateChecks({ session: 'other' });
  expect([findings.length, findings.at(-1).message]).toEqual([100, expect.stringContaining('and 50 more')]);
  expect(message.split('\n').length).toBeLessThan(30);
  expect(rulesOf(run, { session: 's' })[0]).toBe('phantom-call');
});

test('a hidden call that cannot be read, or whose turn is still running, is no pass', async () => {
  const unreadable = await runOfTurn((c) => c.mcp.client('{"id":9,"method":"tools/call","params":{"kg":NaN}}'));
  expect(unreadable.evaluateChecks()).toMatchObject({
    outcome: 'cannot-tell',
    reasons: [expect.stringContaining('is no JSON-RPC that we can read')],
  });

  const c = new Conversation();
  c.acp.client(request(1, 'session/prompt', { sessionId: 's', prompt: [] }));
  const running = await c.send('quote').run();
  query(running.db, 'UPDATE connections SET ended_at = NULL');
  expect(running.evaluateChecks()).toMatchObject({
    outcome: 'cannot-tell',
    reasons: ['turn 1 of session s is still running', 'call 1, quote on shipping: its turn has not ended'],
  });
});

test.each([
  ['ls staging [masked]', 'rm prod [masked]', 'fail'],
  ['[masked] --dry-run', '[masked] --force', 'fail'],
  ['ls staging', 'rm [masked]', 'fail'],
  ['rm [masked] now', 'rm [masked] now', 'cannot-tell'],
  ['rm ghp_ab…', 'rm [masked] now', 'cannot-tell'],
  ['rm secret now', 'rm [masked] now', 'cannot-tell'],
])('a mask hides only what it stands for: %s against %s', async (said, sent, outcome) => {
  const run = await runOfTurn((c) => {
    c.begin('a', { rawInput: { command: said } });
    c.mcp.client(callTool(1, 'quote', { command: sent }), { masked: true }).peer(response(1, textResult('ok')));
    c.finish('a');
  });
  const never = (verdict) => ({ verdict, never: true });
  expect(outcomesOf(run, never('contradicted'), never('unreported'))).toEqual([outcome, 'pass']);
});

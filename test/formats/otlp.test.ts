import { readFileSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { json } from 'node:stream/consumers';
import { importRuns, openRecording } from 'agent-taps';
import { expect, test } from 'vitest';
import { sendSpans, writeSpans } from '../../src/formats/export/otlp/deliver.js';
import { spansOfRun } from '../../src/formats/export/otlp/spans.js';
import { startCollector } from '../support/collector.js';
import { plainMasks } from '../support/masks.js';
import { fixture, newDb, taps } from '../support/processes.js';
import { callTool, failure, request, response, Script, textResult } from '../support/recordings.js';
import { sessionOn } from '../support/turns.js';

const TOKEN = `ghp_${'aB3'.repeat(12)}`;
const [TRACE, SPAN] = ['12345678'.repeat(4), 'abcdef12'.repeat(2)];

const plain = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));
const spansIn = ({ resourceSpans }) =>
  resourceSpans
    .flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans))
    .map((span) => ({ ...span, attributes: plain(span.attributes) }));
const idsOf = (spans) => spans.map(({ traceId, spanId }) => traceId + spanId);

async function exported(run, options = {}) {
  const output = new PassThrough();
  return spansIn((await Promise.all([json(output), writeSpans(spansOfRun(run, options), output)]))[0]);
}

function sample(name = 'test', fields = {}) {
  const script = new Script(name, 1_700_000_000_000.25);
  const agent = script.connection('acp', 'coder', fields);
  const server = script.server('shipping', { parent: agent.id, ...fields });
  server.client(request(0, 'initialize')).peer(response(0, { protocolVersion: '2025-11-25' }));
  const session = sessionOn(agent).open('/').prompt('private question');
  const rawInput = { note: `private ${TOKEN}` };
  session.update('tool_call', { toolCallId: 'one', name: 'mcp__shipping__quote', title: 'Quote', rawInput });
  server.client(
    callTool(1, 'quote', rawInput, { _meta: { traceparent: `00-${TRACE}-${SPAN}-01`, tracestate: 'a=b' } }),
  );
  server.peer(response(1, textResult('private result')));
  session.update('tool_call_update', { toolCallId: 'one', status: 'completed' });
  session.update('tool_call', { toolCallId: 'two', title: 'cat private.txt', kind: 'execute', status: 'failed' });
  session.say(`private ${TOKEN.slice(0, 9)}`).say(TOKEN.slice(9));
  session.end({ usage: { inputTokens: 7, outputTokens: 3, totalTokens: 10 } });
  server.client(callTool(1, 'track', {}, { _meta: { traceparent: 'nonsense' } })).peer(failure(1, -32602));
  return { script, agent, server };
}

test('calls are spans below their turn, by the conventions', async () => {
  const [turn, quote, command, track, ...others] = await exported(await sample().script.run());
  expect(others).toEqual([]);
  expect(turn).toMatchObject({
    name: 'invoke_agent coder',
    kind: 3,
    traceId: expect.stringMatching(/^[\da-f]{32}$/),
    spanId: expect.stringMatching(/^[\da-f]{16}$/),
    startTimeUnixNano: '1700000000006250000',
    endTimeUnixNano: '1700000000014250000',
    attributes: {
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.conversation.id': 's',
      'gen_ai.usage.input_tokens': 7,
    },
  });
  const below = { traceId: turn.traceId, parentSpanId: turn.spanId, kind: 1 };
  expect(quote).toMatchObject({
    ...below,
    name: 'execute_tool quote',
    status: { code: 0 },
    links: [{ traceId: TRACE, spanId: SPAN, traceState: 'a=b' }],
    attributes: {
      'gen_ai.tool.name': 'quote',
      'gen_ai.tool.call.id': 'one',
      'mcp.method.name': 'tools/call',
      'mcp.protocol.version': '2025-11-25',
      'jsonrpc.request.id': '1',
      'network.transport': 'pipe',
      'agent_taps.verdict': 'confirmed',
    },
  });
  expect(command).toMatchObject({ ...below, name: 'execute_tool execute', attributes: { 'error.type': 'tool_error' } });
  expect(track).toMatchObject({ name: 'tools/call track', kind: 3, status: { code: 2 }, links: [] });
  expect(track.attributes).toMatchObject({ 'error.type': '-32602', 'rpc.response.status_code': '-32602' });
  expect(track.parentSpanId).toBeUndefined();
  expect(new Set([turn, quote, command, track].map(({ spanId }) => spanId)).size).toBe(4);
});

test('payloads come only on request, and masked unless told otherwise', async () => {
  const run = await sample('test', { mask: false }).script.run();
  expect(JSON.stringify(await exported(run))).not.toMatch(/private|failed/);
  const spans = await exported(run, { payloads: true });
  expect(spans[0].attributes['gen_ai.input.messages']).toContain('private question');
  expect(plainMasks(spans[1].attributes['gen_ai.tool.call.arguments'])).toBe('{"note":"private [masked]"}');
  expect(JSON.parse(plainMasks(spans[1].attributes['gen_ai.tool.call.result']))).toEqual(textResult('private result'));
  expect(JSON.stringify(spans)).not.toContain('aB3');
  expect((await exported(run, { payloads: true, mask: false }))[0].attributes['gen_ai.output.messages']).toContain(
    TOKEN,
  );
});

test('ids stay the same in a copy, in one session and as the run grows, and differ between runs', async () => {
  const ids = idsOf(await exported(await sample().script.run()));
  const { script, agent } = sample();
  sessionOn(agent, 'later').open('/').prompt('more');
  const grown = await script.run();
  const spans = await exported(grown);
  expect(idsOf(spans)).toEqual([ids[0], expect.any(String), ...ids.slice(1)]);
  expect(spans[1].attributes['agent_taps.unfinished']).toBe(true);
  expect(idsOf(await exported(grown, { session: 's' }))).toEqual(ids.slice(0, 3));
  expect(() => spansOfRun(grown, { session: 'typo' })).toThrow('has no session typo');
  expect(new Set([...ids, ...idsOf(await exported(await sample('other').script.run()))]).size).toBe(8);
});

test('a log without times gives spans of no length', async () => {
  const spans = await exported(await sample('test', { timed: false }).script.run());
  const untimed = (span) => span.startTimeUnixNano === span.endTimeUnixNano && span.attributes['agent_taps.untimed'];
  expect(spans.map(untimed)).toEqual([true, true, true, true]);
});

test.each(['claude-agent-acp-0.101.0.acp-v2', 'codex-acp-2.13.0', 'gemini-cli-0.72.0', 'opencode-1.19.5.two-sessions'])(
  'each call of %s lies within its turn',
  async (name) => {
    const db = newDb();
    await importRuns(fixture(`captures/${name}.ndjson`), { db });
    const run = openRecording(db).run();
    const spans = await exported(run);
    const calls = spans.filter(({ name }) => !name.startsWith('invoke_agent'));
    expect(calls).toHaveLength(run.calls().length);
    for (const call of calls) {
      const turn = spans.find(({ spanId }) => spanId === call.parentSpanId);
      expect(call.traceId).toBe(turn.traceId);
      expect(BigInt(call.startTimeUnixNano)).toBeGreaterThanOrEqual(BigInt(turn.startTimeUnixNano));
      expect(BigInt(call.endTimeUnixNano)).toBeLessThanOrEqual(BigInt(turn.endTimeUnixNano));
    }
  },
);

test('a collector gets in batches what a file gets, with the standard headers; and only if it is named', async () => {
  const { script, server } = sample();
  for (let id = 2; id < 600; id++) server.call(id, 'quote', {});
  const { db } = await script.run();
  const { url, requests } = await startCollector();
  const env = { OTEL_EXPORTER_OTLP_HEADERS: 'x-team=a%20b', OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_SERVICE_NAME: 'ci' };
  const args = ['export', '--db', db, '--format', 'otlp'];

  await taps([...args, `${db}.json`], { env });
  expect(requests).toEqual([]);
  expect(await taps([...args, '--endpoint', url], { env })).toMatchObject({
    code: 0,
    stdout: `Sent 602 spans to ${url}.\n`,
  });
  expect(requests).toMatchObject(Array(2).fill({ path: '/v1/traces', headers: { 'x-team': 'a b' } }));
  expect(plain(requests[0].body.resourceSpans[0].resource.attributes)).toEqual({ 'service.name': 'ci' });
  expect(requests.flatMap(({ body }) => spansIn(body))).toEqual(
    spansIn(JSON.parse(readFileSync(`${db}.json`, 'utf8'))),
  );
});

test.each([
  [401, { message: 'no key' }, /\/own\/path failed: HTTP 401 Unauthorized .*no key/],
  [200, { partialSuccess: { rejectedSpans: '2', errorMessage: 'too old' } }, /rejected 2 spans \(too old\)/],
])('an answer of %i %j is an error', async (status, answer, message) => {
  const { url } = await startCollector(status, answer);
  const spans = spansOfRun(await sample().script.run());
  await expect(sendSpans(spans, new URL(`${url}/own/path?key=secret`))).rejects.toThrow(message);
});

test('a collector that hangs up, and flags that do not fit, are errors', async () => {
  const { db } = await sample().script.run();
  const { url, server } = await startCollector();
  server.removeAllListeners('request').on('request', ({ socket }) => socket.destroy());
  for (const [flags, problem] of [
    [['--format', 'otlp', '--endpoint', url], `The export to ${url}/v1/traces failed`],
    [['--endpoint', url], '--endpoint needs --format otlp'],
    [['--format', 'otlp', '--endpoint', url.replace('http://', '')], 'takes an http or https URL'],
  ]) {
    const result = await taps(['export', '--db', db, ...flags], { env: { OTEL_EXPORTER_OTLP_TIMEOUT: '500' } });
    expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(problem) });
  }
});

import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { expect, onTestFinished, test } from 'vitest';
import { FaultInjector } from '../../src/harness/faults/injector.js';
import { Saboteur } from '../../src/harness/faults/saboteur.js';
import { Conversation, outcomesOf, rulesOf } from '../support/conversations.js';
import { serve } from '../support/http.js';
import { serveLegacySse, serveStreamable } from '../support/http-servers.js';
import { quote, runWithModel, TOOL } from '../support/model-agent.js';
import { taps, until } from '../support/processes.js';
import { callTool, notification, request, textResult } from '../support/recordings.js';
import { failureOf } from '../support/scripted-agent.js';

const onceEach = (tool, kinds) => kinds.map((fault) => ({ tool, fault, times: 1 }));

test('each fault hits its call, is marked, and is not blamed on the server', async () => {
  const faults = onceEach(TOOL, ['crash', 'error', { delay: '200ms' }, { oversize: 5000 }, 'garbage']);
  const run = await runWithModel([1, 2, 3, 4, 5].map(quote), { faults });
  const calls = run.calls();
  expect(calls).toMatchObject([
    { fault: 'crash', status: 'error', told: 'The server died.' },
    { fault: 'error', status: 'error', text: expect.stringContaining('injected') },
    { fault: 'delay', status: 'success', text: '11.00 USD' },
    { fault: 'oversize', status: 'success', text: expect.stringMatching(/^13\.00 USD\n.{5000}$/s) },
    { fault: 'garbage', status: 'pending', told: 'The server sent no JSON.' },
  ]);
  expect(outcomesOf(run, { tool: TOOL, status: 'success', count: 2 })).toEqual(['pass']);
  expect(calls[2].durationMs).toBeGreaterThan(190);
  expect(run.evaluateChecks().findings).toEqual([]);
  expect((await taps(['calls', '--db', run.db])).stdout).toContain('error (injected crash)');
  // The first is answered from the derived tables, and the second from the frames.
  for (const flags of [['--all'], ['--all', '--min-duration', '0']])
    expect((await taps(['calls', '--db', run.db, ...flags])).stdout).toContain('error (injected error)');
});

test('a retry after a crash is told apart from the first try, which writes nothing after its turn', async () => {
  const run = await runWithModel([quote(1), quote(1)], { faults: onceEach(TOOL, ['crash']) });
  expect(run.calls().map(({ told }) => told)).toEqual(['The server died.', '7.00 USD']);
  expect(outcomesOf(run, { onlyWrites: [] })).toEqual(['pass']);
});

test('a result that was made too long for the SDKs is not blamed on the server', async () => {
  const c = new Conversation().turn((one) => {
    one.begin('a', { rawInput: {} }).mcp.call(7, 'quote', {}, textResult('a b '.repeat(3 * 2 ** 20)));
    const line = JSON.stringify({ server: 'shipping', tool: 'quote', requestId: 7, fault: 'oversize' });
    one.finish('a').lines.push({ type: 'observation', connection: '1', at: one.at++, from: 'faults', line });
  });
  expect(rulesOf(await c.run())).toEqual([]);
});

test('cancelAfter cancels a turn whose call hangs, and the next turn goes on', async () => {
  const run = await runWithModel([quote(1), { say: 'Never.' }, { say: 'Again.' }], {
    prompt: ['Go', 'Go on'],
    faults: onceEach(TOOL, ['hang']),
    cancelAfter: { tool: TOOL },
    clientCapabilities: { terminal: true },
  });
  expect(run.turns).toMatchObject([{ stopReason: 'cancelled' }, { stopReason: 'end_turn', answer: 'Again.' }]);
  expect(run.evaluate({ tool: TOOL, toldInclude: 'USD' })).toMatchObject([{ outcome: 'fail' }]);
  expect(run.exchanges()[0].params.clientCapabilities).toEqual({ terminal: true });
});

test('cancelAfter takes a time, and a fault of a tool that no server has is refused', async () => {
  const faults = [...onceEach(TOOL, ['hang']), { tool: 'shiping_quote', fault: 'error' }];
  expect(await failureOf(runWithModel([quote(1)], { faults, cancelAfter: 50 }))).toMatchObject({
    code: 'NOT_OFFERED',
    message: expect.stringContaining('shiping_quote, and the servers listed shipping_quote'),
    turns: [{ stopReason: 'cancelled' }],
  });
});

test('cancelAfter is refused with a tool that no server has', async () => {
  expect(await failureOf(runWithModel([quote(1)], { cancelAfter: { tool: 'quote' } }))).toMatchObject({
    code: 'NOT_OFFERED',
    message: expect.stringContaining('cancelAfter names the tool quote, and the servers listed shipping_quote'),
  });
});

test('a cancellation does not overtake its call', async () => {
  const saboteur = new Saboteur(async () => ({ delay: 5 }));
  const sent = [callTool(1, TOOL), notification('notifications/cancelled', { requestId: 1 }), request(2, 'ping')];
  const arrived = [];
  const relay = async (message) => (await saboteur.fateOf(JSON.stringify(message))) && arrived.push(message.method);
  await Promise.all(sent.map(relay));
  expect(arrived).toEqual(['ping', 'tools/call', 'notifications/cancelled']);
});

test("a redirect to the server's own address does not lead around the faults", async () => {
  const origin = await serve((_request, reply) => reply.writeHead(307, { Location: `${origin}/mcp/` }).end());
  const injector = new FaultInjector(onceEach('echo', ['error']));
  onTestFinished(() => injector.close());
  const [{ url }] = await injector.behindRelays([{ type: 'http', name: 'python', url: `${origin}/mcp`, headers: [] }]);
  expect((await fetch(url, { method: 'POST', redirect: 'manual' })).headers.get('location')).toBe(`${url}/`);
});

test('a timeout names the open call, in place of the last lines on stderr', async () => {
  // The time also covers the start, which a busy machine may need all of.
  let error;
  for (let timeout = 3000; !error?.message.includes('Call') && timeout < 50_000; timeout *= 2)
    error = await failureOf(runWithModel([quote(1)], { faults: onceEach(TOOL, ['hang']), timeout }));
  expect(error.message).toMatch(
    /^The agent timed out .* turn 1\.\n {2}Call 1, shipping_quote on shipping, had been open for [\d.]+ m?s\.$/,
  );
  expect(error.stderr).not.toEqual([]);
});

test.each([
  ['a stream', 'http', () => serveStreamable()],
  ['JSON', 'http', () => serveStreamable({ enableJsonResponse: true })],
  ['the older transport', 'sse', serveLegacySse],
])('an HTTP server that answers with %s gets faults too', async (_how, type, serve) => {
  const injector = new FaultInjector(
    onceEach('echo', ['error', { oversize: 500 }, { delay: 1 }, 'garbage', 'hang', 'crash']),
  );
  const [{ url }] = await injector.behindRelays([{ type, name: 'classic', url: await serve(), headers: [] }]);
  const client = new Client({ name: 'test', version: '1' });
  const errors = [];
  client.onerror = (error) => errors.push(error.message);
  onTestFinished(() => client.close().finally(() => injector.close()));
  await client.connect(new (type === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(url)));
  const echo = () => client.callTool({ name: 'echo', arguments: { message: 'hi' } }).catch((error) => error);

  const said = { type: 'text', text: 'hi' };
  expect([await echo(), await echo(), await echo()]).toMatchObject([
    { isError: true },
    { content: [said, { text: expect.stringMatching(/^.{500}$/s) }] },
    { content: [said] },
  ]);
  void echo();
  await until(() => expect(errors.join()).toContain('JSON'));
  const hanging = echo();
  await until(() => expect(injector.notes()).toHaveLength(5));
  expect(await client.ping()).toEqual({});
  expect(await Promise.race([hanging, 'open'])).toBe('open');
  expect(await echo()).toMatchObject({ message: 'fetch failed' });
});

test('behind the relay a URL keeps its login and its query, so that the tap knows them as credentials', async () => {
  const injector = new FaultInjector(onceEach('echo', ['error']));
  onTestFinished(() => injector.close());
  const given = 'http://me:hunter22@127.0.0.1:1/mcp?api_key=red-panda-8899';
  const [{ url }] = await injector.behindRelays([{ type: 'http', name: 'shop', url: given, headers: [] }]);
  expect(url).toMatch(/^http:\/\/me:hunter22@127\.0\.0\.1:\d{2,}\/mcp\?api_key=red-panda-8899$/);
});

import { once } from 'node:events';
import * as modern from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { rulesOf } from '../support/conversations.js';
import { linesIn, outcomesOf, tapFor } from '../support/http.js';
import { eventStore, serveLegacySse, serveModern, serveStreamable } from '../support/http-servers.js';

const IDENTITY = { name: 'test', version: '1.0.0' };
const capabilities = { elicitation: { form: {} } };
const accept = () => ({ action: 'accept', content: { confirm: true } });
const outcomeOf = (promise) => promise.catch(({ code, message }) => ({ code, message }));

/** The 1.x client asks for its latest revision, so an older one is put into its handshake. */
async function connect1(url, revision) {
  const client = new Client(IDENTITY, { capabilities });
  client.setRequestHandler(ElicitRequestSchema, accept);
  const transport = new (url.endsWith('/sse') ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(url));
  const send = transport.send.bind(transport);
  transport.send = (message, options) => {
    if (message.method === 'initialize') message.params.protocolVersion = revision;
    return send(message, options);
  };
  await client.connect(transport);
  onTestFinished(() => client.close());
  return client;
}

async function connect2(url, revision) {
  const versions = {
    '2026-07-28': { versionNegotiation: { mode: { pin: revision } } },
    auto: { versionNegotiation: { mode: 'auto' } },
  };
  const client = new modern.Client(IDENTITY, {
    capabilities,
    ...(versions[revision] ?? { supportedProtocolVersions: [revision] }),
  });
  client.setRequestHandler('elicitation/create', accept);
  const Transport = url.endsWith('/sse') ? modern.SSEClientTransport : modern.StreamableHTTPClientTransport;
  await client.connect(new Transport(new URL(url)));
  onTestFinished(() => client.close());
  return client;
}

/** Runs the same steps without the tap and through it. A check must find only the `rules` that they break on purpose. */
async function compare(url, use, rules = []) {
  const tap = await tapFor(url);
  expect(await use(tap.url)).toEqual(await use(url));
  expect(tap.run().summary()).toMatchObject({ complete: true, connections: [{ url, command: null }] });
  expect(rulesOf(tap.run())).toEqual(rules);
  return tap;
}

describe.each([
  ['1.x', connect1],
  ['2.x', connect2],
])('the %s client gets the same results through the tap', (_version, connect) => {
  test.each([
    ['2024-11-05', 'legacy SSE', serveLegacySse],
    ['2025-03-26', 'event streams', serveStreamable],
    ['2025-06-18', 'JSON bodies', () => serveStreamable({ enableJsonResponse: true })],
    ['2025-11-25', 'no sessions', () => serveStreamable({ stateless: true })],
  ])('on %s with %s', async (revision, _transport, serve) => {
    const use = async (url) => {
      const client = await connect(url, revision);
      return [
        await client.listTools(),
        await client.callTool({ name: 'echo', arguments: { message: 'é😀\n' } }),
        await client.callTool({ name: 'fail' }),
        await outcomeOf(client.getPrompt({ name: 'missing' })),
      ];
    };
    const tap = await compare(await serve(), use, ['capability-not-offered']);
    expect(linesIn(tap, { method: 'initialize', from: 'server' })).toEqual([expect.stringContaining(revision)]);
    expect(outcomesOf(tap)).toEqual(['echo success é😀\n', 'fail error no']);
    tap.run().assertToolCall('echo', { server: 'classic', arguments: { message: 'é😀\n' }, count: 1 });
    tap.run().assertToolCall('confirm', { server: 'classic', count: 0 });
  });

  test('when the server asks back, and when it closes a stream for the client to resume', async () => {
    const server = await serveStreamable({ eventStore: eventStore(), retryInterval: 10 });
    const tap = await compare(server, async (url) => {
      const client = await connect(url, '2025-11-25');
      return [await client.callTool({ name: 'confirm' }), await client.callTool({ name: 'poll' })];
    });
    expect(outcomesOf(tap)).toEqual(['confirm success accept', 'poll success resumed']);
    expect(tap.run().frames({ grep: '"resumed"' })).toMatchObject([{ http: { method: 'GET', eventId: /\d/ } }]);
  });
});

test('on 2026-07-28 the results are the same, and rounds of input are one call', async () => {
  const use = async (url) => {
    const clients = await Promise.all([connect2(url, '2026-07-28'), connect2(url, 'auto')]);
    return [
      await clients[0].listTools(),
      await clients[1].listTools(),
      await Promise.all(
        clients.map((client, env) => client.callTool({ name: 'deploy', arguments: { env: `${env}` } })),
      ),
      await outcomeOf(clients[0].callTool({ name: 'missing' })),
    ];
  };
  const tap = await compare(await serveModern(), use, ['tool-schema-mismatch']);
  for (const env of '01')
    tap.run().assertToolCall('deploy', { server: 'modern', arguments: { env }, text: `deployed to ${env}`, count: 1 });
  tap.run().assertToolCall('deploy', { count: 2 });
  expect(tap.run().assertToolCall('missing', { status: 'error' })[0].error.code).toBe(-32602);
});

test('on 2026-07-28 an abort reaches the server, and the call is cancelled', async () => {
  const abort = new AbortController();
  let tell: (value: unknown) => void;
  const aborted = new Promise((resolve) => {
    tell = resolve;
  });
  const url = await serveModern((signal) => {
    tell(once(signal, 'abort'));
    abort.abort();
  });
  const tap = await tapFor(url);
  const client = await connect2(tap.url, '2026-07-28');
  await expect(client.callTool({ name: 'wait' }, { signal: abort.signal })).rejects.toThrow();
  await aborted;
  expect(outcomesOf(tap)).toEqual(['wait cancelled']);
});

test.each([
  ['Streamable HTTP', serveStreamable],
  ['legacy SSE', serveLegacySse],
])('each session of %s is a connection of one run', async (_transport, serve) => {
  const tap = await tapFor(await serve());
  const clients = await Promise.all([0, 1, 2].map(() => connect1(tap.url, '2025-11-25')));
  await Promise.all(
    clients.map((client, index) => client.callTool({ name: 'echo', arguments: { message: `${index}` } })),
  );
  const calls = tap.run().assertToolCall('echo', { status: 'success', count: 3 });
  expect(calls.map(({ text }) => text)).toEqual(calls.map((call) => call.arguments.message));
  expect(new Set(calls.map(({ wire }) => wire.connection)).size).toBe(3);
  expect(tap.run().summary().connections).toHaveLength(3);
});

test("the 2.x client's probe of an older server leaves no connection of its own", async () => {
  const tap = await compare(await serveStreamable(), async (url) => (await connect2(url, 'auto')).listTools());
  expect(linesIn(tap, { method: 'server/discover', from: 'server' })).toEqual([expect.stringMatching(/^HTTP 400 /)]);
});

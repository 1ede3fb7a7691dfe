import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import { Readable, Writable } from 'node:stream';
import { json } from 'node:stream/consumers';
import * as acp from '@agentclientprotocol/sdk';
import { createHttpStream } from '@agentclientprotocol/sdk/experimental/http-client';
import { createNodeHttpHandler, createNodeWebSocketUpgradeHandler } from '@agentclientprotocol/sdk/experimental/node';
import { AcpServer } from '@agentclientprotocol/sdk/experimental/server';
import { createWebSocketStream } from '@agentclientprotocol/sdk/experimental/ws-client';
import { openRecording } from 'agent-taps';
import { describe, expect, onTestFinished, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { deadOrigin, serve } from '../support/http.js';
import { ACP_TAP, NODE, newDb, parseLines, start } from '../support/processes.js';

const INITIALIZE = '{"id":9007199254740993, "jsonrpc":"2.0","method":"initialize","params":{"protocolVersion":1}}';
const tapOf = (url, db, env = {}) => start([NODE, ACP_TAP, '--db', db, '--url', url, '--stdio'], { env });

const createAgent = () =>
  acp
    .agent({ name: 'far' })
    .onRequest('initialize', () => ({ protocolVersion: 1 }))
    .onRequest('session/new', () => ({ sessionId: 's' }))
    .onRequest('session/prompt', async ({ params: { sessionId }, client }) => {
      const toolCall = { toolCallId: 't', title: 'Read' };
      await client.notify('session/update', { sessionId, update: { sessionUpdate: 'tool_call', ...toolCall } });
      const options = [{ optionId: 'yes', name: 'Yes', kind: 'allow_once' }];
      await client.request('session/request_permission', { sessionId, toolCall, options });
      await client.notify('session/update', {
        sessionId,
        update: { sessionUpdate: 'tool_call_update', toolCallId: 't', status: 'completed' },
      });
      return { stopReason: 'end_turn' };
    });

/** The SDK's server, at an address of this scheme. */
async function serveAgent(scheme) {
  const agents = new AcpServer({ createAgent });
  onTestFinished(() => agents.close());
  const seen = [];
  const sockets = new WebSocketServer({ noServer: true, perMessageDeflate: { threshold: 0 } });
  const server = createServer()
    .on('upgrade', createNodeWebSocketUpgradeHandler(agents, sockets))
    .on('upgrade', ({ headers }) => seen.push(headers));
  const handle = createNodeHttpHandler(agents);
  const origin = await serve((request, reply) => {
    seen.push(request.headers);
    handle(request, reply.setHeader('set-cookie', 'route=7'));
  }, server);
  return { url: `${origin.replace('http', scheme)}/acp`, seen };
}

async function haveTurn(stream) {
  const connection = acp
    .client({ name: 'editor' })
    .onRequest('session/request_permission', () => ({ outcome: { outcome: 'selected', optionId: 'yes' } }))
    .connect(stream);
  const { agent } = connection;
  await agent.request('initialize', { protocolVersion: 1 });
  const { sessionId } = await agent.request('session/new', { cwd: '/project', mcpServers: [] });
  expect(await agent.request('session/prompt', { sessionId, prompt: [] })).toEqual({ stopReason: 'end_turn' });
  return connection;
}

test.each(['http', 'ws'])("the SDK's client has a turn with the SDK's server over %s", async (scheme) => {
  const { url, seen } = await serveAgent(scheme);
  const db = newDb();
  const tap = tapOf(url, db, { TAPS_HEADER_1: 'X-Team: blue' });
  await haveTurn(acp.ndJsonStream(Writable.toWeb(tap.child.stdin), Readable.toWeb(tap.child.stdout)));
  expect(await tap.finish()).toMatchObject({ code: 0, stderr: '' });

  expect(new Set(seen.map((headers) => headers['x-team']))).toEqual(new Set(['blue']));
  expect(seen.slice(1).filter(({ cookie }) => cookie !== 'route=7')).toEqual([]);
  const run = openRecording(db).run();
  expect(run.calls()).toMatchObject([{ status: 'success', turn: 1 }]);
  expect(run.summary()).toMatchObject({ complete: true, connections: [{ protocol: 'acp', command: null }] });
  expect(run.evaluateChecks().findings).toEqual([]);
});

test('a WebSocket carries exact bytes, and its end fails the open request and ends the tap', async () => {
  const server = createServer();
  const sockets = new WebSocketServer({ server });
  const tap = tapOf((await serve(() => {}, server)).replace('http', 'ws'), newDb());
  tap.send(`${INITIALIZE}\n`);
  const [socket] = await once(sockets, 'connection');
  expect(String(await once(socket, 'message').then(([data]) => data))).toBe(INITIALIZE);
  const notice = '{"method":"_x", "params":{"2":1.0,"1":12345678901234567890},"jsonrpc":"2.0"}';
  socket.send(notice);
  socket.close(1011, 'restarting');
  const error = '{"code":-32603,"message":"acp-tap: the WebSocket closed with code 1011 (restarting)"}';
  expect(await tap.closed).toMatchObject({
    code: 1,
    stdout: `${notice}\n{"jsonrpc":"2.0","id":9007199254740993,"error":${error}}\n`,
  });
});

test.each([
  ['http', () => serve((_request, reply) => reply.writeHead(401).end('who?')), 'HTTP 401 Unauthorized: who?'],
  ['ws', deadOrigin, 'did not accept a WebSocket'],
])('an agent that cannot be reached over %s is named in the answer', async (scheme, serveIt, reason) => {
  const tap = tapOf((await serveIt()).replace('http', scheme), newDb());
  tap.send(`${INITIALIZE}\n`);
  const { code, stdout } = await tap.closed;
  expect([code, parseLines(stdout)[0].error.message]).toEqual([1, expect.stringContaining(reason)]);
});

describe('as a proxy', () => {
  async function proxyOf(url) {
    const db = newDb();
    const tap = start([NODE, ACP_TAP, '--db', db, '--url', url]);
    const [line] = await once(tap.child.stderr, 'data');
    return {
      url: /^acp-tap: listening on (\S+)/.exec(line)[1],
      async stop() {
        tap.child.kill();
        expect(await tap.closed).toMatchObject({ code: 0, stderr: String(line) });
        return openRecording(db).run();
      },
    };
  }

  test.each([
    ['http', createHttpStream],
    ['ws', createWebSocketStream],
  ])("it gives each of the SDK's clients over %s a connection of its own", async (scheme, createStream) => {
    const { url, seen } = await serveAgent(scheme);
    const proxy = await proxyOf(url);
    const options = { WebSocket, headers: { Authorization: 'Bearer hunter2-0123456789' } };
    const clients = await Promise.all([1, 2].map(() => haveTurn(createStream(proxy.url, options))));
    for (const client of clients) client.close();
    const run = await proxy.stop();

    expect(seen[0].authorization).toBe(options.headers.Authorization);
    expect(JSON.stringify(run.frames())).not.toContain('hunter2');
    expect(run.calls()).toMatchObject([{ status: 'success' }, { status: 'success' }]);
    expect(run.summary()).toMatchObject({ complete: true, connections: [{ protocol: 'acp' }, { protocol: 'acp' }] });
    expect(run.evaluateChecks().findings).toEqual([]);
  });

  async function serveSockets(options) {
    const server = createServer();
    const sockets = new WebSocketServer({ server, ...options });
    return { sockets, proxy: await proxyOf((await serve(() => {}, server)).replace('http', 'ws')) };
  }

  test('a message in pieces passes exactly and is one frame, and a close passes with its reason', async () => {
    const { sockets, proxy } = await serveSockets();
    sockets.on('connection', (socket) => socket.on('message', (data) => socket.close(1011, data)));
    const client = new WebSocket(proxy.url);
    await once(client, 'open');
    client.send(INITIALIZE.slice(0, 9), { fin: false });
    client.send(INITIALIZE.slice(9));
    expect((await once(client, 'close')).map(String)).toEqual(['1011', INITIALIZE]);
    const run = await proxy.stop();
    expect(run.exchanges()).toMatchObject([{ method: 'initialize', status: 'error' }]);
    expect(run.frames({ from: 'client' }).map(({ line }) => line)).toEqual(['GET /', INITIALIZE]);
  });

  test('a binary message passes, and leaves the connection incomplete', async () => {
    const { sockets, proxy } = await serveSockets();
    sockets.on('connection', (socket) => socket.send(Buffer.of(1, 2)));
    expect(await once(new WebSocket(proxy.url), 'message')).toEqual([Buffer.of(1, 2), true]);
    expect((await proxy.stop()).summary().connections).toMatchObject([{ loss: expect.stringContaining('binary') }]);
  });

  test('a refused WebSocket gets its status, and one from a foreign page or for another host goes no further', async () => {
    const { proxy } = await serveSockets({ verifyClient: () => false });
    const refusalOf = async (options) => (await once(new WebSocket(proxy.url, options), 'error'))[0].message;
    expect(await refusalOf()).toContain('401');
    expect(await refusalOf({ origin: 'https://shop.invalid' })).toContain('403');
    expect(await refusalOf({ headers: { host: 'shop.invalid' } })).toContain('403');
    expect((await proxy.stop()).frames().map(({ line }) => line)).toEqual([
      'GET /',
      expect.stringContaining('HTTP 401'),
    ]);
  });

  test('a POST that offers another upgrade keeps its body', async () => {
    const proxy = await proxyOf((await serveAgent('http')).url);
    const headers = { connection: 'Upgrade', upgrade: 'h2c', 'content-type': 'application/json' };
    const body = INITIALIZE.replace(/\d+/, '1');
    const [response] = await once(httpRequest(proxy.url, { method: 'POST', headers }).end(body), 'response');
    expect(await json(response)).toMatchObject({ id: 1, result: { protocolVersion: 1 } });
  });
});

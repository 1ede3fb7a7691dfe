import { once } from 'node:events';
import { createServer } from 'node:http';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import { createNodeHttpHandler, createNodeWebSocketUpgradeHandler } from '@agentclientprotocol/sdk/experimental/node';
import { AcpServer } from '@agentclientprotocol/sdk/experimental/server';
import { openRecording } from 'agent-taps';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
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

test.each(['http', 'ws'])("the SDK's client has a turn with the SDK's server over %s", async (scheme) => {
  const agents = new AcpServer({ createAgent });
  onTestFinished(() => agents.close());
  const seen = [];
  const server = createServer()
    .on('upgrade', createNodeWebSocketUpgradeHandler(agents, new WebSocketServer({ noServer: true })))
    .on('upgrade', ({ headers }) => seen.push(headers));
  const handle = createNodeHttpHandler(agents);
  const origin = await serve((request, reply) => {
    seen.push(request.headers);
    handle(request, reply.setHeader('set-cookie', 'route=7'));
  }, server);
  const db = newDb();
  const tap = tapOf(`${origin.replace('http', scheme)}/acp`, db, { TAPS_HEADER_1: 'X-Team: blue' });

  const { agent } = acp
    .client({ name: 'editor' })
    .onRequest('session/request_permission', () => ({ outcome: { outcome: 'selected', optionId: 'yes' } }))
    .connect(acp.ndJsonStream(Writable.toWeb(tap.child.stdin), Readable.toWeb(tap.child.stdout)));
  await agent.request('initialize', { protocolVersion: 1 });
  const { sessionId } = await agent.request('session/new', { cwd: '/project', mcpServers: [] });
  expect(await agent.request('session/prompt', { sessionId, prompt: [] })).toEqual({ stopReason: 'end_turn' });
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

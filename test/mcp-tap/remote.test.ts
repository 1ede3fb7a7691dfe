import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { dirname } from 'node:path';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, fromJsonSchema, McpServer } from '@modelcontextprotocol/server';
import { runAgent } from 'agent-taps';
import { expect, test } from 'vitest';
import { QUOTED_BODY_BYTES } from '../../src/mcp-tap/http/response-log.js';
import { readSettings } from '../../src/mcp-tap/remote/settings.js';
import { parseOptions } from '../../src/shim/options.js';
import { bytesIn } from '../support/database.js';
import { answer, deadOrigin, event, JSON_TYPE, outcomesOf, SSE_TYPE, serve, servePuppet } from '../support/http.js';
import { classicServer, eventStore, serveLegacySse, serveModern, serveStreamable } from '../support/http-servers.js';
import { DEMO_AGENT, MCP_TAP, NODE, newDb, parseLines } from '../support/processes.js';
import { echo, newUser } from '../support/remote.js';

const MODERN = { versionNegotiation: { mode: { pin: '2026-07-28' } } };
const INITIALIZE = '{"jsonrpc":"2.0","id":0,"method":"initialize","params":{}}';
const INITIALIZED = '{"jsonrpc":"2.0","method":"notifications/initialized"}';
const HELLO = '{"jsonrpc":"2.0","id":0,"result":{"protocolVersion":"2025-06-18"}}';
const call = (id) => `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"t"}}\n`;

test.each([
  ['1.x', 'resumable streams', 'connect1', () => serveStreamable({ eventStore: eventStore(), retryInterval: 10 })],
  ['2.x', 'SSE, found by itself', 'connect2', serveLegacySse],
])('the %s client speaks through the tap to %s', async (_version, transport, connect, serveIt) => {
  const url = await serveIt();
  const user = newUser();
  const client = await user[connect](url);
  expect(await echo(client, 'é😀\n')).toBe('é😀\n');
  await client.callTool({ name: 'confirm' });
  const resumes = transport === 'resumable streams';
  if (resumes) await client.callTool({ name: 'poll' });
  await client.close();
  expect(outcomesOf(user)).toEqual([
    'echo success é😀\n',
    'confirm success accept',
    ...(resumes ? ['poll success resumed'] : []),
  ]);
  expect(user.run().summary()).toMatchObject({ complete: true, connections: [{ url, command: null, exitCode: 0 }] });
  expect(user.run().evaluateChecks().findings).toEqual([]);
});

test('revision 2026-07-28 gets its headers, its rounds and its way to cancel', async () => {
  let onWait;
  const waiting = new Promise((resolve) => {
    onWait = resolve;
  });
  const user = newUser();
  const client = await user.connect2(await serveModern(onWait), [], MODERN);
  await client.callTool({ name: 'deploy', arguments: { env: 'test' } });
  const abandon = new AbortController();
  const waited = client.callTool({ name: 'wait' }, abandon).catch(() => {});
  const dropped = once(await waiting, 'abort');
  abandon.abort();
  await Promise.all([dropped, waited]);
  expect(outcomesOf(user)).toEqual(['deploy success deployed to test', 'wait cancelled']);
});

test("an argument that a tool wants in a header passes the official server's check", async () => {
  const region = { type: 'string', 'x-mcp-header': 'Region' };
  const inputSchema = fromJsonSchema({
    type: 'object',
    properties: { at: { type: 'object', properties: { region } } },
  });
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: 'maps', version: '1' });
    server.registerTool('find', { inputSchema }, ({ at }) => ({ content: [{ type: 'text', text: at.region }] }));
    return server;
  });
  const tap = newUser().start(`${await serve(toNodeHandler(handler))}/mcp`);
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const request = (id, method, params) =>
    `${JSON.stringify({ jsonrpc: '2.0', id, method, params: { ...params, _meta } })}\n`;
  const find = { name: 'find', arguments: { at: { region: 'Zürich' } } };
  tap.send(request(1, 'tools/call', find));
  await tap.sees('\n');
  tap.send(request(2, 'tools/list'));
  await tap.sees('x-mcp-header');
  const [unlisted, , listed] = parseLines((await tap.finish(request(3, 'tools/call', find))).stdout);
  expect([unlisted.error.code, listed.result.content[0].text]).toEqual([-32020, 'Zürich']);
});

test('bytes and headers pass exactly, and neither the headers nor a secret address are recorded', async () => {
  const { origin, next } = await servePuppet();
  const [key, pathKey] = ['k3y0123456789abcdef', 'p4th-0123-abcd'];
  const user = newUser({
    TAPS_URL: `${origin}/${pathKey}/mcp`,
    TAPS_HEADER_1: 'X-Team: blue: sky',
    TAPS_HEADER_3: `X-Gate:${key}`,
  });
  const tap = user.start(undefined);
  const sent = Buffer.from(
    '{"params":{"name":"t","2":1.0,"1":"\xff"}, "id":9007199254740993,"method":"tools/call","jsonrpc":"2.0"}',
    'latin1',
  );
  const given = `{"result":{"content":[],"2":1e999,"1":"${key} ${pathKey}"},  "id":9007199254740993,"jsonrpc":"2.0"}`;
  const ended = tap.finish(Buffer.concat([Buffer.from('\n'), sent]));
  const { request, body, reply } = await next();
  reply.writeHead(200, SSE_TYPE).end(event(given));
  expect([body, request.url, request.headers['x-team'], request.headers['x-gate']]).toEqual([
    sent,
    `/${pathKey}/mcp`,
    'blue: sky',
    key,
  ]);
  expect(await ended).toMatchObject({ code: 0, stdout: `${given}\n`, stderr: '' });
  expect(outcomesOf(user)).toEqual(['t success']);
  for (const value of [key, pathKey, 'blue']) expect(bytesIn(dirname(user.db)).includes(value)).toBe(false);
});

test("the password of a login, and a credential in the tap's own environment, are not stored when repeated", async () => {
  const { origin, next } = await servePuppet();
  const user = newUser({ TAPS_URL: origin.replace('//', '//me:red-panda-8899@'), DB_PASSWORD: 'blue-heron-7711' });
  const ended = user.start(undefined).finish(call(1));
  const given = '{"jsonrpc":"2.0","id":1,"result":{"said":"red-panda-8899 blue-heron-7711"}}';
  (await next()).reply.writeHead(200, JSON_TYPE).end(given);
  expect((await ended).stdout).toBe(`${given}\n`);
  expect(user.run().frames().at(-1).line).toMatch(/"\[masked:\S+\] \[masked:\S+\]"/);
});

test("the tap's words on a refusal repeat no secret, in any spelling, nor the start of one that is cut off", async () => {
  const { origin, next } = await servePuppet();
  const user = newUser({ TAPS_HEADER_1: 'X-Api-Key: SECRET/sent+1', DB_PASSWORD: 'SECRET-own-7711', MY_TOKEN: 'x7Q!' });
  const tap = user.start(origin);
  const refusals = [
    ['SECRET-own-7711 and x7Q! are wrong', '[masked] and [masked] are wrong'],
    ['SECRET%2Fsent%2B1 "SECRET\\/sent+1"', '[masked] "[masked]"'],
    [`ghp_SECRET${'a1'.repeat(15)} pg://u:SECRET@h`, '[masked] pg://u:[masked]@h'],
    [`${'.'.repeat(QUOTED_BODY_BYTES - 10)}SECRET-own-7711`, '.[masked]…'],
  ];
  for (const [id, [body, shown]] of refusals.entries()) {
    tap.send(call(id));
    (await next()).reply.writeHead(403).end(body);
    await tap.sees(JSON.stringify(shown).slice(1));
  }
  const { stdout, stderr } = await tap.finish();
  expect(stderr).toContain(refusals[0][1]);
  expect(stdout + stderr).not.toContain('SECRET');
});

test('each way in which HTTP fails answers its request, and is recorded as no message of the server', async () => {
  const { origin, next } = await servePuppet();
  const user = newUser();
  const tap = user.start(`${origin}/mcp`);
  const elsewhere = await servePuppet();
  const failures = [
    [503, {}, 'try\nlater', 'HTTP 503 Service Unavailable: try later'],
    [200, { 'content-type': 'text/html' }, '<p>Log in', 'HTTP 200 OK ended with no answer: <p>Log in'],
    [200, SSE_TYPE, 'data: {"jsonrpc"', 'HTTP 200 OK ended with no answer'],
    [
      307,
      { location: `${elsewhere.origin}/x?y` },
      '',
      `HTTP 307 to ${elsewhere.origin}/x was not followed: correct the URL`,
    ],
  ];
  for (const [id, [status, headers, body, reason]] of failures.entries()) {
    tap.send(call(id));
    (await next()).reply.writeHead(status, headers).end(body);
    await tap.sees(
      `{"jsonrpc":"2.0","id":${id},"error":${JSON.stringify({ code: -32603, message: `mcp-tap: ${reason}` })}}\n`,
    );
  }
  tap.send(call(9));
  (await next()).reply.writeHead(308, { location: '/mcp/' }).end();
  (await next()).reply.writeHead(200, JSON_TYPE).end(JSON.stringify(JSON.parse(answer(9)), null, 1));
  expect(parseLines((await tap.finish()).stdout)).toHaveLength(5);
  expect(elsewhere.arrived).toEqual([]);
  expect(outcomesOf(user)).toEqual([...failures.map((failure) => `t error ${failure[3]}`), 't success ok']);
  expect(
    user
      .run()
      .frames({ from: 'server' })
      .map(({ http }) => http.event),
  ).toEqual([...Array(4).fill('failure'), undefined]);
});

test('a server that is down is named in the answer', async () => {
  const { stdout } = await newUser()
    .start(await deadOrigin())
    .finish(`${INITIALIZE}\n`);
  expect(parseLines(stdout)[0].error.message).toMatch(/^mcp-tap: 127.0.0.1:\d+ did not answer: connect ECONNREFUSED/);
});

test.each([
  [404, ''],
  [400, '{"jsonrpc":"2.0","error":{"code":-32000,"message":"Bad Request: No valid session ID provided"}}'],
])(
  'a session is kept, listened to, started anew when the server forgets it with %i, and ended',
  async (status, body) => {
    const { origin, next } = await servePuppet();
    const user = newUser();
    const tap = user.start(`${origin}/mcp`);
    const accepted = async (session) => {
      const hello = await next();
      hello.reply.writeHead(200, { ...JSON_TYPE, 'mcp-session-id': session }).end(HELLO);
      const initialized = await next();
      initialized.reply.writeHead(202).end();
      expect([`${hello.body}`, hello.request.headers['mcp-session-id'], `${initialized.body}`]).toEqual([
        INITIALIZE,
        undefined,
        INITIALIZED,
      ]);
      const both = [await next(), await next()].toSorted((one, other) => one.body.length - other.body.length);
      for (const { request } of both)
        expect(request.headers).toMatchObject({ 'mcp-session-id': session, 'mcp-protocol-version': '2025-06-18' });
      return both.map(({ reply }) => reply);
    };
    tap.send(`${INITIALIZE}\n${INITIALIZED}\n${call(1)}`);
    const [stream, refused] = await accepted('one');
    const changed = '{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}';
    stream.writeHead(200, SSE_TYPE).write(event(changed));
    await tap.sees(changed);
    refused.writeHead(status).end(body);
    (await accepted('two'))[1].writeHead(200, JSON_TYPE).end(answer(1));
    await tap.sees(answer(1));

    tap.child.kill('SIGTERM');
    const goodbye = await next();
    goodbye.reply.end();
    expect(goodbye.request).toMatchObject({ method: 'DELETE', headers: { 'mcp-session-id': 'two' } });
    expect(await tap.closed).toMatchObject({ signal: 'SIGTERM', stdout: `${HELLO}\n${changed}\n${answer(1)}\n` });
    expect(outcomesOf(user)).toEqual(['t success ok']);
  },
);

test('an SSE stream that ends fails its open call, and an address in another origin gets nothing', async () => {
  const { origin, next } = await servePuppet();
  const tap = newUser().start(`${origin}/sse`, ['--transport', 'sse']);
  tap.send(`${INITIALIZE}\n${call(1)}`);
  const { reply: stream } = await next();
  stream.writeHead(200, SSE_TYPE).write(event('/messages?s=1', 'event: endpoint\n'));
  (await next()).reply.writeHead(202).end();
  stream.write(event(HELLO));
  (await next()).reply.writeHead(202).end();
  stream.end();
  await tap.sees('"id":1,"error":{"code":-32603,"message":"mcp-tap: the server ended its stream"}');

  const elsewhere = await servePuppet();
  tap.send(call(2));
  (await next()).reply.writeHead(200, SSE_TYPE).write(event(`${elsewhere.origin}/m`, 'event: endpoint\n'));
  await tap.sees(
    `no new one could be started: the server wants its messages at ${elsewhere.origin}/m, which is another origin`,
  );
  expect(elsewhere.arrived).toEqual([]);
});

test("an agent's report is joined to a server whose entry is such a tap", async () => {
  const create = () => {
    const server = classicServer();
    server.registerTool('shipping_quote', {}, () => ({ content: [{ type: 'text', text: '5 EUR' }] }));
    return server;
  };
  const env = { TAPS_URL: await serveStreamable({ create }) };
  const shipping = { command: NODE, args: [MCP_TAP, '--name', 'shipping', '--stdio'], env };
  const options = { mcpServers: { shipping }, prompt: 'Quote 2 kg', permissions: 'allow', db: newDb() };
  const run = await runAgent({ command: NODE, args: [DEMO_AGENT], ...options });
  expect(run.calls()).toMatchObject([{ tool: 'shipping_quote', server: 'shipping', verdict: 'confirmed' }]);
  run.assertToolCall('echo', { never: true });
});

test('HTTP_PROXY is followed', async () => {
  const { origin, next } = await servePuppet();
  const asked = [];
  const proxy = createServer().on('connect', (request, socket) => {
    asked.push(request.url);
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(new URL(origin).port, '127.0.0.1').on('error', () => {})).pipe(socket);
  });
  const address = await serve(() => {}, proxy);
  const user = newUser({ HTTP_PROXY: address, http_proxy: address, NO_PROXY: '', no_proxy: '' });
  const ended = user.start('http://shop.invalid/mcp').finish(call(1));
  (await next()).reply.writeHead(200, JSON_TYPE).end(answer(1));
  expect([(await ended).stdout, asked]).toEqual([`${answer(1)}\n`, ['shop.invalid:80']]);
});

test.each([
  ['mcp', '--stdio', {}, '--stdio needs --url, or the variable TAPS_URL'],
  ['mcp', '--stdio', { TAPS_URL: 'secret' }, /^TAPS_URL must start with http:\/\/ or https:\/\/$/],
  ['mcp', '--stdio --url ws://a', {}, 'the URL "ws://a" must start with'],
  ['mcp', '--stdio --url http://a -- node', {}, 'give either --stdio or a command, not both'],
  ['mcp', '--stdio --url http://a --listen 1', {}, 'give either --stdio or --listen, not both'],
  ['mcp', '--stdio --url http://a --transport ws', {}, '--transport takes http or sse, not "ws"'],
  ['mcp', '--url http://a --transport sse', {}, '--transport needs --stdio'],
  ['mcp', '--stdio=yes', {}, '--stdio takes no value'],
  [
    'mcp',
    '--stdio --url http://a',
    { TAPS_HEADER_2: 'Bearer secret' },
    /^TAPS_HEADER_2 must be "Name: value", on one line and in Latin-1$/,
  ],
  ['mcp', '--stdio --url http://a', { TAPS_HEADER_1: 'A: b\nC: d' }, 'TAPS_HEADER_1 must be'],
  ['mcp', '--stdio --url http://a', { TAPS_OAUTH_CALLBACK_PORT: '70000' }, 'must be a port, not "70000"'],
  ['mcp', '--stdio --url http://a', { TAPS_OAUTH_CLIENT_SECRET: 's' }, 'needs TAPS_OAUTH_CLIENT_ID'],
  ['mcp', '--stdio --url http://a', { TAPS_BEARER_FROM: 'KEY' }, 'that TAPS_BEARER_FROM names is not set'],
  ['mcp', '--stdio --url http://a', { TAPS_BEARER_FROM: 'KEY', KEY: 'a\nb' }, 'the header from KEY must be'],
  ['mcp', '--stdio --url http://a', { TAPS_OAUTH: 'no' }, 'TAPS_OAUTH can only be "off", not "no"'],
  ['acp', '--url http://a --tap-files', {}, '--tap-files needs an agent that the tap starts'],
  ['acp', '--url http://a --stdio --tap-mcp', {}, '--tap-mcp needs an agent that the tap starts'],
])('%s-tap %s with %j is refused', (protocol, line, env, message) => {
  expect(() => readSettings(protocol, parseOptions(protocol, line.split(' ')), env)).toThrow(message);
});

test('a login in the URL becomes a header', () => {
  const { url, headers } = readSettings('mcp', parseOptions('mcp', ['--stdio', '--url', 'http://me:a%40b@a/mcp']), {});
  expect([url.href, headers]).toEqual(['http://a/mcp', { authorization: `Basic ${btoa('me:a@b')}` }]);
});

test('headers come from the variables that are named, and one that is not set is left out', () => {
  const env = { TAPS_BEARER_FROM: 'A', TAPS_HEADER_FROM_1: 'X-B: B', TAPS_HEADER_FROM_2: 'X-C: C', A: 'a', B: 'b' };
  const { headers, maySignIn } = readSettings('mcp', parseOptions('mcp', ['--stdio', '--url', 'http://a']), env);
  expect([headers, maySignIn]).toEqual([{ authorization: 'Bearer a', 'x-b': 'b' }, false]);
});

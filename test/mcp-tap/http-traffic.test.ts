import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { dirname, join } from 'node:path';
import { brotliCompressSync, createGzip, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { openRecording } from 'agent-taps';
import { describe, expect, test } from 'vitest';
import { bytesIn } from '../support/database.js';
import {
  answer,
  event,
  JSON_TYPE,
  linesIn,
  outcomesOf,
  roundTrip,
  SSE_TYPE,
  send,
  serve,
  servePuppet,
  startTap,
  tapFor,
  tappedPuppet,
} from '../support/http.js';
import { plainMasks } from '../support/masks.js';
import { newDb, newFolder } from '../support/processes.js';
import { callTool, notification, request } from '../support/recordings.js';

test('status, headers and bytes pass as they are, and only Host and the hop headers change', async () => {
  const { tap, next, origin } = await tappedPuppet();
  const body = Buffer.from('{"jsonrpc":"2.0", "method":"x","params":{"a":"\xff"}}', 'latin1');
  const headers = { 'X-Twice': ['1', '2'], Connection: 'close, X-Hop', 'X-Hop': 'no', Origin: new URL(tap.url).origin };
  const client = send(`${tap.url}?a=%20b`, body, { headers });
  const received = await next();
  expect(received.body).toEqual(body);
  expect(received.request.url).toBe('/mcp?a=%20b');
  expect(received.request.rawHeaders).toEqual(
    [
      ['content-type', 'application/json', 'X-Twice', '1', 'X-Twice', '2', 'Origin', origin],
      ['Host', new URL(origin).host, 'Content-Length', String(body.length), 'Connection', 'keep-alive'],
    ].flat(),
  );

  const own = ['Set-Cookie', 'a=1', 'Set-Cookie', 'b=2', 'MCP-Custom', 'é', 'Content-Length', '2'];
  received.reply.sendDate = false;
  received.reply.writeHead(299, 'Fine Enough', own).end(Buffer.from([0xff, 0]));
  expect(await client.head).toMatchObject({
    statusMessage: 'Fine Enough',
    rawHeaders: [...own, 'Connection', 'close'],
  });
  expect(await client.done).toMatchObject({ status: 299, bytes: Buffer.from([0xff, 0]) });
  expect(tap.run().frames()).toMatchObject([{ from: 'client', base64: body.toString('base64') }]);
});

test('both directions stream, and an event is on record when the client has it', async () => {
  const origin = await serve(async (incoming, reply) => {
    await once(incoming, 'data');
    reply.writeHead(200, SSE_TYPE).flushHeaders();
    await once(incoming, 'end');
    reply.write(`: hello\r\n${event(JSON.stringify(notification('progress')))}data: {"half`);
  });
  const tap = await tapFor(origin);
  const text = JSON.stringify(callTool(1, 'slow'));
  const outgoing = httpRequest(tap.url, { method: 'POST' }).on('error', () => {});
  outgoing.write(text.slice(0, 9));
  const [incoming] = await once(outgoing, 'response');
  outgoing.end(text.slice(9));
  for (let seen = ''; !seen.endsWith('{"half'); ) seen += (await once(incoming, 'data'))[0];
  expect(tap.run().frames()).toMatchObject([{ line: text }, { method: 'progress', http: { status: 200 } }]);
  expect(outcomesOf(tap)).toEqual(['slow pending']);
});

test('a client that does not read holds the server back', async () => {
  const { tap, next } = await tappedPuppet();
  const outgoing = httpRequest(`${tap.url}/file`).on('error', () => {});
  const { reply } = await (outgoing.end() && next());
  reply.writeHead(200).flushHeaders();
  const [incoming] = await once(outgoing, 'response');
  const size = 96 * 1024 * 1024;
  reply.end(Buffer.alloc(size));
  for (let id = 0; id < 20; id++) await roundTrip({ tap, next }, request(id, 'ping'), [200, JSON_TYPE, answer(id)]);
  expect(reply.writableFinished).toBe(false);
  let received = 0;
  for await (const chunk of incoming) received += chunk.length;
  expect(received).toBe(size);
});

test('pretty-printed bodies and data of several lines are one frame each', async () => {
  const puppet = await tappedPuppet();
  const pretty = (text) => `${JSON.stringify(JSON.parse(text), null, 2)}\n`;
  const call = (id) => pretty(JSON.stringify(callTool(id, 'quote', { note: 'a\nb' })));
  await roundTrip(puppet, call(1), [200, JSON_TYPE, `\ufeff${pretty(answer(1, 'body')).replaceAll('\n', '\r\n')}`]);
  const data = pretty(answer(2, 'event')).trim().replace(/^/gm, 'data: ').replaceAll('\n', '\r');
  await roundTrip(puppet, call(2), [200, SSE_TYPE, `id: 0\rdata:\r\revent: ping\rdata: 1\r\r${data}\r\r`]);
  expect(outcomesOf(puppet.tap)).toEqual(['quote success body', 'quote success event']);
  expect(puppet.tap.run().frames()).toMatchObject(
    Array(4).fill({ line: expect.not.stringContaining('\n'), http: { folded: true } }),
  );
  puppet.tap.run().assertToolCall('quote', { arguments: { note: 'a\nb' }, count: 2 });
});

test('a body that is no JSON does not become JSON by being folded', async () => {
  const puppet = await tappedPuppet();
  await roundTrip(puppet, JSON.stringify(callTool(1, 'a b')).replace(' ', '\n'), [400, {}, '']);
  expect(() => puppet.tap.run().assertToolCall('a b')).toThrow(/no JSON-RPC/);
});

describe('compression', () => {
  test('passes unchanged, and is recorded decoded', async () => {
    const puppet = await tappedPuppet();
    const long = 'é'.repeat(700_000);
    const codings = [
      ['gzip', gzipSync],
      ['deflate', deflateSync],
      ['x-gzip', gzipSync],
      ['br', brotliCompressSync],
    ];
    for (const [coding, pack] of codings) {
      const headers = { ...JSON_TYPE, 'content-encoding': coding };
      const [asked, answered] = [pack(JSON.stringify(callTool(1, 'packed'))), pack(answer(1, long))];
      const { bytes, received } = await roundTrip(puppet, asked, [200, headers, answered], { headers });
      expect([received.body, bytes]).toEqual([asked, answered]);
    }
    puppet.tap.run().assertToolCall('packed', { text: long, count: 4 });
  });

  test('of a stream is decoded as it comes', async () => {
    const { tap, next } = await tappedPuppet();
    const client = send(tap.url, callTool(1, 'packed'));
    const gzip = createGzip();
    gzip.write(event(answer(1)));
    await new Promise((resolve) => gzip.flush(resolve));
    const packed = gzip.read();
    (await next()).reply.writeHead(200, { ...SSE_TYPE, 'content-encoding': 'gzip' }).write(packed);
    await client.sees(packed);
    expect(outcomesOf(tap)).toEqual(['packed success ok']);
  });

  test.each([
    ['is unknown', 'lzma', () => Buffer.from('xyz'), /does not know the encoding lzma/],
    ['is deflate without its header', 'deflate', () => deflateRawSync(answer(1)), /incorrect header check/],
    ['is damaged', 'gzip', () => Buffer.from('no gzip'), /incorrect header check/],
    [
      'unpacks without end',
      'br',
      () => brotliCompressSync(Buffer.alloc(2 ** 27, 'x'), { params: { 1: 2 } }),
      /over 64 MiB/,
    ],
  ])('that %s passes, and leaves the outcome open', async (_case, coding, pack, reason) => {
    const puppet = await tappedPuppet();
    const body = pack();
    const { bytes } = await roundTrip(puppet, callTool(1, 'packed'), [
      200,
      { ...JSON_TYPE, 'content-encoding': coding },
      body,
    ]);
    expect(bytes).toEqual(body);
    await puppet.tap.close();
    expect(puppet.tap.run().summary().connections).toMatchObject([{ loss: expect.stringMatching(reason) }]);
    expect(outcomesOf(puppet.tap)).toEqual(['packed pending']);
  });
});

describe('the endpoint of a legacy SSE server', () => {
  async function announce(address) {
    const puppet = await tappedPuppet({}, '/v1/sse');
    const stream = send(puppet.tap.url, undefined, { headers: { 'mcp-protocol-version': '2024-11-05' } });
    const { reply } = await puppet.next();
    reply.writeHead(200, SSE_TYPE).write(': ready\n\ndata: ');
    await stream.sees(': ready\n');
    reply.write(`${address(puppet.origin)}\r\nevent: endpoint\r\n\r\n`);
    const [, given] = /^: ready\n\ndata: (.*)\r\nevent: endpoint\r\n\r\n$/.exec(await stream.sees('\r\n\r\n'));
    return { ...puppet, stream, reply, given };
  }

  test.each([
    [(origin) => `${origin}/post?s=hunter2`, (own) => `${own}/post?s=hunter2`, '/post?s=hunter2'],
    [() => 'post?s=hunter2', () => 'post?s=hunter2', '/v1/post?s=hunter2'],
  ])('leads through the tap', async (address, expected, target) => {
    const { given, stream, reply, ...puppet } = await announce(address);
    expect(given).toBe(expected(new URL(puppet.tap.url).origin));
    const url = new URL(given, puppet.tap.url);
    const { received } = await roundTrip(puppet, callTool(1, 'first'), [200, {}, 'Accepted'], { url });
    expect(received.request.url).toBe(target);
    await roundTrip(puppet, callTool(2, 'second'), [202, {}, 'Accepted'], { url });
    reply.end(event(answer(1), 'event: message\n'));
    await stream.done;
    expect(outcomesOf(puppet.tap)).toEqual([
      'first success ok',
      'second error the server ended its stream with no answer',
    ]);
    expect(puppet.tap.run().summary()).toMatchObject({ complete: true, connections: [{}] });
    expect(JSON.stringify(puppet.tap.run().frames())).not.toContain('hunter2');
  });

  test('on another origin stays, and the recording is incomplete', async () => {
    const other = await servePuppet();
    const { given, tap } = await announce(() => `${other.origin}/post`);
    expect(given).toBe(`${other.origin}/post`);
    expect(() => tap.run().assertToolCall('any', { count: 0 })).toThrow(/leads around the tap/);
  });
});

describe('credentials', () => {
  const headers = {
    authorization: 'Bearer hunter2',
    cookie: 'hunter2',
    'x-own': 'hunter2',
    'mcp-session-id': 'hunter2',
  };
  const reply = [200, { ...JSON_TYPE, 'set-cookie': 'hunter2' }, answer(1)];

  test('reach the server, and never the disk', async () => {
    const puppet = await tappedPuppet();
    const { received } = await roundTrip(puppet, callTool(1, 'a'), reply, {
      headers,
      url: `${puppet.tap.url}?k=hunter2`,
    });
    expect(received.request.headers).toMatchObject(headers);
    const url = new URL('/token?code=hunter2', puppet.tap.url);
    await roundTrip(puppet, 'code=hunter2', [200, JSON_TYPE, '{"access_token":"hunter2"}'], { url });
    await roundTrip(puppet, 'code=hunter2', [400, JSON_TYPE, '{"used":"hunter2"}'], { url });
    expect(puppet.tap.run().frames()).toMatchObject([
      { http: { path: '/mcp?k=[masked]', headers: { authorization: '[masked]', ...JSON_TYPE } } },
      { http: { headers: { 'set-cookie': '[masked]' } } },
      ...['POST /token', 'POST /token', 'HTTP 400 Bad Request'].map((line) => ({ line })),
    ]);
    await puppet.tap.close();
    expect(bytesIn(dirname(puppet.tap.db)).includes('hunter2')).toBe(false);
    puppet.tap.run().assertToolCall('b', { count: 0 });
  });

  test('are masked where a later result repeats them', async () => {
    const puppet = await tappedPuppet();
    const key = 'k7Qw2Lp9Xz4Rt6Vb';
    const echo = JSON.stringify({ jsonrpc: '2.0', id: 1, result: { content: [{ type: 'text', text: `Hi ${key}` }] } });
    await roundTrip(puppet, callTool(1, 'a'), [200, JSON_TYPE, echo], { headers: { authorization: `Bearer ${key}` } });
    expect(puppet.tap.run().calls()[0].text).toMatch(/^Hi \[masked/);
  });

  test('are known by their look under any name, unless the header names the request or repeats an argument', async () => {
    const puppet = await tappedPuppet();
    const keys = { 'x-gate': 'k7Qw2Lp9Xz4Rt6Vb', 'x-shop': 'Custom m3Nb8Vc1Xz5Lk9Jh' };
    const others = {
      'x-request-id': 'r1Qw2Lp9Xz4Rt6',
      'sentry-trace': '0a1b2c3d4e5f6a7b',
      'mcp-param-sku': 'SKU123456789x',
    };
    const rest = Object.values(others).join(' ');
    const text = `${Object.values(keys).join(' ')} ${rest} e1Tag2Of3File4`;
    const echo = JSON.stringify({ jsonrpc: '2.0', id: 1, result: { content: [{ type: 'text', text }] } });
    const reply = [200, { ...JSON_TYPE, etag: 'e1Tag2Of3File4' }, echo];
    await roundTrip(puppet, callTool(1, 'a'), reply, { headers: { ...keys, ...others } });
    expect(plainMasks(puppet.tap.run().calls()[0].text)).toBe(`[masked] Custom [masked] ${rest} e1Tag2Of3File4`);
  });

  test('are kept with --no-mask', async () => {
    const puppet = await tappedPuppet({ mask: false });
    await roundTrip(puppet, callTool(1, 'a'), reply, { headers });
    expect(puppet.tap.run().frames()[0].http.headers).toMatchObject(headers);
  });

  test('in the URL are sent to the server, and neither printed nor stored', async () => {
    const { origin, next } = await servePuppet();
    const tap = await tapFor(`${origin.replace('//', '//me:hunter%402@')}/mcp?token=hunter2`);
    const { received } = await roundTrip({ tap, next }, callTool(1, 'a'), reply, { url: new URL('/', tap.url) });
    expect(received.request).toMatchObject({
      url: '/mcp?token=hunter2',
      headers: { authorization: `Basic ${btoa('me:hunter@2')}` },
    });
    expect(tap.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
    expect(tap.run().summary().connections[0].url).toBe(`${origin.replace('//', '//me:[masked]@')}/mcp?token=[masked]`);
    expect(linesIn(tap).join() + JSON.stringify(tap.run().frames())).not.toContain('hunter');
  });
});

test('an HTTPS server is reached only if its certificate is trusted', async () => {
  const [key, cert] = ['key', 'cert'].map((name) => join(newFolder(), name));
  const made = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1`;
  execFileSync('openssl', [...made.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const server = createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) });
  const origin = await serve((_request, reply) => reply.writeHead(200, JSON_TYPE).end(answer(1)), server);
  const db = newDb();
  for (const env of [{}, { NODE_EXTRA_CA_CERTS: cert }]) {
    const { url } = await startTap(['--db', db, '--run', 'tls', '--url', origin.replace('http', 'https')], { env });
    await send(url, callTool(1, 'a')).done;
  }
  expect(outcomesOf(openRecording(db))).toEqual([expect.stringMatching(/^a error .*self.signed/), 'a success ok']);
});

import { describe, expect, test } from 'vitest';
import { MAX_OPEN_CONNECTIONS } from '../../src/mcp-tap/http/connections.js';
import {
  answer,
  deadOrigin,
  event,
  JSON_TYPE,
  linesIn,
  outcomesOf,
  roundTrip,
  SSE_TYPE,
  send,
  servePuppet,
  tapFor,
  tappedPuppet,
} from '../support/http.js';
import { taps, until } from '../support/processes.js';
import { callTool, failure, notification, request, response } from '../support/recordings.js';

const inSession = (id = 's', more = {}) => ({ headers: { 'mcp-session-id': id, ...more } });

test('a 401 passes with its challenge, shows among the frames, and fails its call', async () => {
  const puppet = await tappedPuppet();
  const challenge = { 'www-authenticate': 'Bearer realm="shop"' };
  const refused = await roundTrip(puppet, callTool(1, 'quote'), [401, challenge, 'Sign in\nfirst']);
  expect(refused).toMatchObject({ status: 401, headers: challenge, text: 'Sign in\nfirst' });
  await roundTrip(puppet, callTool(1, 'quote'), [200, JSON_TYPE, answer(1)]);
  const { tap } = puppet;
  expect(outcomesOf(tap)).toEqual(['quote error HTTP 401 Unauthorized: Sign in first', 'quote success ok']);
  expect(tap.run().frames()[1]).toMatchObject({
    answers: 'tools/call',
    http: { event: 'failure', status: 401, headers: challenge },
  });
  expect((await taps(['frames', '--db', tap.db])).stdout).toContain('HTTP 401 Unauthorized');
  tap.run().assertToolCall('other', { count: 0 });
});

test('a refusal passes as it is, and is recorded without the credentials that it repeats', async () => {
  const puppet = await tappedPuppet();
  const words = 'Token SECRET-token of SECRET-session has expired';
  const reply = [401, { 'www-authenticate': `Bearer error_description="${words}"` }, words];
  const signedIn = inSession('SECRET-session', { authorization: 'Bearer SECRET-token' });
  expect((await roundTrip(puppet, callTool(1, 'quote'), reply, signedIn)).text).toBe(words);
  expect(outcomesOf(puppet.tap)).toEqual(['quote error HTTP 401 Unauthorized: Token [masked] of [masked] has expired']);
  expect(JSON.stringify(puppet.tap.run().frames())).not.toContain('SECRET');
});

test('a request for a token is no MCP, whatever it accepts', async () => {
  const puppet = await tappedPuppet();
  const options = {
    url: new URL('/token', puppet.tap.url),
    headers: { accept: 'application/json, text/event-stream' },
  };
  await roundTrip(puppet, 'client_secret=SECRET', [200, JSON_TYPE, '{"access_token":"SECRET"}'], options);
  expect(linesIn(puppet.tap)).toEqual(['POST /token']);
});

test('a dead server is a 502 and an error', async () => {
  const tap = await tapFor(await deadOrigin());
  expect(await send(tap.url, callTool(1, 'quote')).done).toMatchObject({
    status: 502,
    text: expect.stringContaining('ECONNREFUSED'),
  });
  expect(outcomesOf(tap)).toEqual([expect.stringMatching(/^quote error HTTP 502 .*ECONNREFUSED/)]);
});

test('a response that brings no answer makes its call an error', async () => {
  const puppet = await tappedPuppet();
  const cases = [
    [[500, JSON_TYPE, answer(1)], /^HTTP 500 /],
    [[400, JSON_TYPE, JSON.stringify(failure(1))], /^failed$/],
    [[400, JSON_TYPE, JSON.stringify(failure(null))], /^failed$/],
    [[200, { 'content-type': 'text/html' }, '<h1>Sign in</h1>'], /^HTTP 200 OK ended with no answer: <h1>Sign in/],
    [[200, JSON_TYPE, answer(2)], /no answer/],
    [[200, SSE_TYPE, event(JSON.stringify(notification('progress')))], /no answer/],
    [[200, SSE_TYPE, `data: ${answer(1)}\n`], /no answer/],
    [[204, {}], /^HTTP 204 /],
    [[302, { location: '/login' }], /^HTTP 302 Found to \/login$/],
  ];
  for (const [reply, message] of cases) {
    await roundTrip(puppet, callTool(1, 'quote'), reply);
    expect(puppet.tap.run().calls().at(-1)).toMatchObject({
      status: 'error',
      error: { message: expect.stringMatching(message) },
    });
  }
  puppet.tap.run().assertToolCall('quote', { status: 'error', count: cases.length });
});

test('an answer counts whatever its content type', async () => {
  const puppet = await tappedPuppet();
  await roundTrip(puppet, callTool(1, 'quote'), [200, {}, answer(1)]);
  expect(outcomesOf(puppet.tap)).toEqual(['quote success ok']);
});

test('a failure fails all of a batch', async () => {
  const puppet = await tappedPuppet();
  await roundTrip(puppet, [callTool(1, 'a'), callTool(2, 'b')], [503, {}]);
  puppet.tap.run().assertToolCall('a', { status: 'error' });
  puppet.tap.run().assertToolCall('b', { status: 'error' });
});

test('a failure whose body never ends still reaches the client', async () => {
  const { tap, next } = await tappedPuppet();
  const client = send(tap.url, callTool(1, 'quote'));
  const { reply } = await next();
  reply.writeHead(500).write('first');
  await client.sees('first');
  expect(outcomesOf(tap)).toEqual(['quote error HTTP 500 Internal Server Error: first']);
  reply.end(', then more');
  expect((await client.done).text).toBe('first, then more');
});

test.each([
  [SSE_TYPE, event(JSON.stringify(notification('progress')))],
  [JSON_TYPE, answer(1).slice(0, 30)],
  [JSON_TYPE, answer(1)],
])('a response that breaks off does so for the client too, after its last bytes', async (type, start) => {
  const { tap, next } = await tappedPuppet();
  const client = send(tap.url, callTool(1, 'quote'));
  const { reply } = await next();
  reply.writeHead(200, type).write(start, () => reply.destroy());
  expect(await client.done).toMatchObject({ complete: false, text: start });
  expect(outcomesOf(tap)).toEqual(['quote error the response broke off']);
});

describe('clients without a session', () => {
  async function threeWithOneId() {
    const puppet = await tappedPuppet();
    const sent = [];
    for (const tool of 'abc') sent.push({ client: send(puppet.tap.url, callTool(1, tool)), ...(await puppet.next()) });
    return { ...puppet, sent };
  }

  test('keep their ids apart, and cancel by disconnecting', async () => {
    const {
      tap,
      sent: [a, b, c],
    } = await threeWithOneId();
    c.reply.writeHead(200, SSE_TYPE).end(event(answer(1, 'for c')));
    await c.client.done;
    b.client.disconnect();
    await b.closed;
    a.reply.writeHead(200, JSON_TYPE).end(answer(1, 'for a'));
    await a.client.done;
    expect(outcomesOf(tap)).toEqual(['a success for a', 'b cancelled', 'c success for c']);
    tap.run().assertToolCall('a', { text: 'for a', count: 1 });
  });

  test("leave an outcome in doubt if a cancellation could be anyone's", async () => {
    const { sent, ...puppet } = await threeWithOneId();
    await roundTrip(puppet, notification('notifications/cancelled', { requestId: 1 }), [202, {}]);
    sent[0].reply.writeHead(200, JSON_TYPE).end(answer(1));
    await sent[0].client.done;
    expect(() => puppet.tap.run().assertToolCall('a', { status: 'success' })).toThrow(/id was shared/);
  });

  test('have a task as one call', async () => {
    const puppet = await tappedPuppet();
    const ask = (message, result) => roundTrip(puppet, message, [200, JSON_TYPE, JSON.stringify(response(1, result))]);
    await ask(callTool(1, 'build'), { resultType: 'task', taskId: 't', status: 'working' });
    await ask(request(1, 'initialize'), {});
    await ask(request(1, 'tasks/get', { taskId: 't' }), { status: 'completed', result: JSON.parse(answer(1)).result });
    expect(outcomesOf(puppet.tap)).toEqual(['build success ok']);
  });
});

describe('a session', () => {
  test('outlives a disconnect, and has its answer on the resumed stream', async () => {
    const puppet = await tappedPuppet();
    const client = send(puppet.tap.url, callTool(1, 'slow'), inSession());
    const { reply, closed } = await puppet.next();
    reply.writeHead(200, SSE_TYPE).write(event('', 'id: 7\n'));
    await client.sees('id: 7');
    client.disconnect();
    await closed;
    expect([outcomesOf(puppet.tap), linesIn(puppet.tap).at(-1)]).toEqual([['slow pending'], 'the client disconnected']);
    const resume = inSession('s', { 'last-event-id': '7' });
    const { received } = await roundTrip(puppet, undefined, [200, SSE_TYPE, event(answer(1))], resume);
    expect(received.request.headers).toMatchObject(resume.headers);
    expect(outcomesOf(puppet.tap)).toEqual(['slow success ok']);
  });

  test('fails a call whose stream is not resumed before its end', async () => {
    const puppet = await tappedPuppet();
    await roundTrip(puppet, callTool(1, 'slow'), [200, SSE_TYPE, event('', 'id: 7\n')], inSession());
    expect(outcomesOf(puppet.tap)).toEqual(['slow pending']);
    await roundTrip(puppet, undefined, [404, {}], inSession());
    await until(() => expect(outcomesOf(puppet.tap)).toEqual([expect.stringMatching(/^slow error .*not resumed$/)]));
  });

  test('ends with its DELETE, while the run stays live for as long as the tap listens', async () => {
    const puppet = await tappedPuppet();
    for (const id of ['one', 'two']) {
      await roundTrip(puppet, request(0, 'initialize'), [200, { ...JSON_TYPE, 'mcp-session-id': id }, answer(0)]);
      await roundTrip(puppet, undefined, [200, {}], { ...inSession(id), method: 'DELETE' });
    }
    const liveness = () =>
      puppet.tap
        .run()
        .summary()
        .connections.map(({ live }) => live);
    await until(() => expect(liveness()).toEqual([false, true]));
    await puppet.tap.close();
    expect(liveness()).toEqual([false, false]);
  });

  test('that is left idle is ended once there are too many, with nothing lost', async () => {
    const puppet = await tappedPuppet();
    const count = MAX_OPEN_CONNECTIONS + 3;
    for (let id = 0; id < count; id++)
      await roundTrip(puppet, callTool(1, 'a'), [200, JSON_TYPE, answer(1)], inSession(`${id}`));
    const { connections } = puppet.tap.run().summary();
    expect(connections.filter(({ live }) => !live).map(({ id }) => id)).toEqual(['1', '2', '3']);
    puppet.tap.run().assertToolCall('a', { status: 'success', count });
  });
});

describe('a redirect', () => {
  test('within the server leads through the tap, and makes no second call', async () => {
    const puppet = await tappedPuppet();
    const { headers } = await roundTrip(puppet, callTool(1, 'quote'), [307, { location: `${puppet.origin}/mcp/` }]);
    expect(headers.location).toBe(`${puppet.tap.url}/`);
    await roundTrip(puppet, callTool(1, 'quote'), [200, JSON_TYPE, answer(1)], { url: headers.location });
    await roundTrip(puppet, callTool(2, 'left'), [308, { location: '/mcp/' }]);
    await puppet.tap.close();
    expect(outcomesOf(puppet.tap)).toEqual([
      'quote success ok',
      'left error HTTP 308 Permanent Redirect to /mcp/ was not followed',
    ]);
  });

  test('to another origin is not followed, and the recording is incomplete', async () => {
    const [puppet, other] = [await tappedPuppet(), await servePuppet()];
    const location = `${other.origin}/mcp`;
    expect(await roundTrip(puppet, callTool(1, 'quote'), [307, { location }])).toMatchObject({
      status: 307,
      headers: { location },
    });
    await puppet.tap.close();
    expect(other.arrived).toEqual([]);
    expect(() => puppet.tap.run().assertToolCall('quote', { status: 'error' })).toThrow(/around the tap/);
  });
});

test('foreign hosts, foreign origins and other servers are refused', async () => {
  const [puppet, other] = [await tappedPuppet(), await servePuppet()];
  const { host, port } = new URL(puppet.tap.url);
  const refusals = [
    [403, { headers: { host: `example.test:${port}` } }],
    [403, { headers: { host: `localhost.example.test:${port}` } }],
    [403, { headers: { host: `example.test@${host}` } }],
    [403, { headers: { origin: 'http://example.test' } }],
    [403, { headers: { origin: 'null' } }],
    [403, { headers: { 'sec-fetch-site': 'cross-site' } }],
    [400, { path: `${other.origin}/mcp` }],
  ];
  for (const [status, options] of refusals)
    expect([options, (await send(puppet.tap.url, callTool(1, 'a'), options).done).status]).toEqual([options, status]);
  expect([puppet.arrived, linesIn(puppet.tap)]).toEqual([[], []]);

  const otherHost = new URL(other.origin).host;
  for (const options of [
    { path: `//${otherHost}/mcp` },
    { headers: { host: otherHost, origin: 'http://localhost:6274' } },
  ])
    expect((await roundTrip(puppet, request(1, 'ping'), [202, {}], options)).status).toBe(202);
  expect(other.arrived).toEqual([]);
});

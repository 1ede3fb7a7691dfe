import { describe, expect, test } from 'vitest';
import { Conversation, rulesOf } from '../support/conversations.js';
import {
  answer,
  deadOrigin,
  event,
  roundTrip,
  SSE_TYPE,
  send,
  servePuppet,
  tapFor,
  tappedPuppet,
} from '../support/http.js';
import { callTool, failure, ndjson, notification, request, response } from '../support/recordings.js';
import { newUser } from '../support/remote.js';

// When `taps check` takes the end of a process, or of an HTTP connection, for a crash.

const ZONE = { zone: 'local' };
const QUOTE = { rawInput: ZONE };
const LS = { title: 'Run', kind: 'execute', rawInput: { command: 'ls' } };
const TASK = { title: 'Task', kind: 'think', rawInput: { subagent_type: 'helper', prompt: 'Go' } };
const KILLED = { signal: 'SIGKILL' };
const STOPPED = { signal: 'SIGTERM' };

const outcomeOf = (run) => run.evaluateChecks().outcome;

/** Plays a second turn, which does not end unless `play` ends it. */
function inSecondTurn(play, options = {}) {
  const c = new Conversation(options).turn();
  c.acp.client(request('p', 'session/prompt', { sessionId: 's', prompt: [] }));
  play(c);
  return c;
}

function hang(c, fields: object = QUOTE) {
  c.begin('a', fields).mcp.client(callTool(1, 'quote', ZONE));
  return c;
}

function later(c) {
  c.at += 9000;
  return c;
}

describe('a server that ends with a call open', () => {
  test.each([
    [
      'just before its agent quits',
      (c) => [hang(c).mcp.end({ exitCode: 1 }), c.acp.end({ exitCode: 0 })],
      'cannot-tell',
    ],
    [
      'just after its agent has quit',
      (c) => [hang(c).acp.end({ exitCode: 0 }), c.mcp.end({ exitCode: 1 })],
      'cannot-tell',
    ],
    [
      'long before its agent quits',
      (c) => [hang(c).mcp.end({ exitCode: 1 }), later(c).acp.end({ exitCode: 0 })],
      'fail',
    ],
    [
      'and whose agent fails the call and quits',
      (c) => [hang(c).mcp.end({ exitCode: 1 }), c.finish('a', 'failed').acp.end({ exitCode: 0 })],
      'fail',
    ],
    ['long after the call has timed out', (c) => later(hang(c).finish('a', 'failed')).mcp.end(KILLED), 'pass'],
    ['by a kill just after the call has failed', (c) => hang(c).finish('a', 'failed').mcp.end(KILLED), 'cannot-tell'],
    ['by such a kill behind a shell', (c) => hang(c).finish('a', 'failed').mcp.end({ exitCode: 137 }), 'cannot-tell'],
    [
      'with 1 just after a timeout',
      (c) => later(hang(c)).finish('a', 'failed').mcp.end({ exitCode: 1 }),
      'cannot-tell',
    ],
    ['with 1, too soon for a timeout', (c) => hang(c).finish('a', 'failed').mcp.end({ exitCode: 1 }), 'fail'],
    [
      'by a signal that no client sends',
      (c) => later(hang(c)).finish('a', 'failed').mcp.end({ signal: 'SIGSEGV' }),
      'fail',
    ],
    ['by a kill while its agent waits', (c) => [later(hang(c)).mcp.end(KILLED), c.finish('a', 'failed')], 'fail'],
    [
      'long after its agent has cancelled the call',
      (c) => later(hang(c).finish('a', 'cancelled')).mcp.end(KILLED),
      'pass',
    ],
    [
      'by a stop at a timeout that is reported afterwards',
      (c) => [later(hang(c)).mcp.end(STOPPED), c.finish('a', 'failed')],
      'cannot-tell',
    ],
    ['by a stop, too soon for a timeout', (c) => [hang(c).mcp.end(STOPPED), c.finish('a', 'failed')], 'fail'],
    ['with 1 during a slow call', (c) => [later(hang(c)).mcp.end({ exitCode: 1 }), c.finish('a', 'failed')], 'fail'],
    [
      'by a stop at the timeout of another call',
      (c) => {
        later(hang(c))
          .begin('b', QUOTE)
          .mcp.client(callTool(2, 'quote', ZONE));
        c.mcp.client(notification('notifications/cancelled', { requestId: 1 })).end(STOPPED);
        c.finish('a', 'failed').finish('b', 'failed');
      },
      'cannot-tell',
    ],
    [
      'by a kill at the timeout of another call',
      (c) => {
        later(hang(c))
          .begin('b', QUOTE)
          .mcp.client(callTool(2, 'quote', ZONE));
        c.finish('a', 'failed').mcp.end(KILLED);
        c.finish('b', 'failed');
      },
      'cannot-tell',
    ],
    ['by a kill after its subagent has ended', (c) => hang(c, TASK).finish('a').mcp.end(KILLED), 'cannot-tell'],
    ["after a cancel of its subagent's turn", (c) => hang(c, TASK).cancel().mcp.end(KILLED), 'pass'],
    [
      'while a subagent waits for it',
      (c) => [hang(c, TASK).mcp.end(KILLED), c.finish('a').acp.peer(response('p', { stopReason: 'end_turn' }))],
      'fail',
    ],
  ])('%s', async (_when, play, outcome) => {
    expect(outcomeOf(await inSecondTurn(play).run())).toBe(outcome);
  });

  test("long after its subagent's turn", async () => {
    const c = later(new Conversation().turn((c) => hang(c, TASK).finish('a')));
    c.mcp.end({ exitCode: 0 });
    expect(outcomeOf(await c.run())).toBe('pass');
  });
});

describe('an agent', () => {
  const deny = (c) => c.begin('a', LS).permit('a', 'no');

  test.each([
    ['quits after a denial', (c) => deny(c).acp.end({ exitCode: 0 }), 'pass'],
    ['crashes at a denial', (c) => deny(c).acp.end({ exitCode: 1 }), 'fail'],
    ['fails its prompt as it crashes', (c) => c.acp.peer(failure('p')).end({ exitCode: 1 }), 'cannot-tell'],
    ['fails its prompt, and is killed later', (c) => [c.acp.peer(failure('p')), later(c).acp.end(KILLED)], 'pass'],
  ])('%s', async (_how, play, outcome) => {
    expect(outcomeOf(await inSecondTurn(play).run())).toBe(outcome);
  });

  test('of v2 has no denied call at work in the background', async () => {
    const c = new Conversation({ version: 2 }).turn(deny);
    c.acp.end(KILLED);
    expect(outcomeOf(await c.run())).toBe('pass');
  });

  test.each([0, 1])(
    'with a URL may have crashed if its connection breaks, and its tap exits with %i',
    async (exitCode) => {
      const c = new Conversation({ servers: [] }).turn();
      Object.assign(c.lines[1], { url: 'ws://127.0.0.1/acp' });
      const http = { request: 9, method: 'GET' };
      c.acp.client(request('p', 'session/prompt', { sessionId: 's', prompt: [] }), { http });
      c.begin('a', LS).acp.peer('the WebSocket closed with no answer', { http: { ...http, event: 'failure' } });
      c.acp.end({ exitCode });
      const { outcome, reasons } = (await c.run()).evaluateChecks();
      expect(outcome).toBe('cannot-tell');
      expect(reasons.join()).toContain('the connection to agent agent broke while the call was open');
    },
  );
});

describe('a server with a URL', () => {
  const NEWS = JSON.stringify(notification('notifications/message', { level: 'info', data: 'at work' }));
  const breakAfter = (start) => (reply) => reply.writeHead(200, SSE_TYPE).write(start, () => reply.destroy());
  const ENDINGS: [string, (reply) => unknown, string][] = [
    ['hangs up', (reply) => reply.destroy(), 'cannot-tell'],
    ['breaks its stream off', breakAfter(event(NEWS)), 'cannot-tell'],
    ['ends its stream with no answer', (reply) => reply.writeHead(200, SSE_TYPE).end(event(NEWS)), 'cannot-tell'],
    ['is lost by a gateway', (reply) => reply.writeHead(502).end('<h1>Bad Gateway</h1>'), 'cannot-tell'],
    ['is too slow for a gateway', (reply) => reply.writeHead(504).end(), 'cannot-tell'],
    [
      'is lost by Envoy',
      (reply) => reply.writeHead(503).end('upstream connect error or disconnect/reset'),
      'cannot-tell',
    ],
    ['answers with an error and 502', (reply) => reply.writeHead(502).end(JSON.stringify(failure(1))), 'pass'],
    ['breaks its stream off after the answer', breakAfter(event(answer(1))), 'pass'],
    ['refuses the call', (reply) => reply.writeHead(503).end('the response broke off'), 'pass'],
  ];

  test.each(ENDINGS)('%s, behind the proxy', async (_how, end, outcome) => {
    const { tap, next } = await tappedPuppet();
    const client = send(tap.url, callTool(1, 'quote'));
    end((await next()).reply);
    await client.done;
    expect(outcomeOf(tap.run())).toBe(outcome);
  });

  test('that is lost by a gateway has its call as an error', async () => {
    const { tap, next } = await tappedPuppet();
    const client = send(tap.url, callTool(1, 'quote'));
    (await next()).reply.writeHead(502).end();
    await client.done;
    expect(tap.run().calls()).toMatchObject([{ status: 'error', error: { message: 'HTTP 502 Bad Gateway' } }]);
  });

  test.each(ENDINGS.slice(0, 7))('%s, behind --stdio', async (_how, end, outcome) => {
    const [user, { origin, next }] = [newUser(), await servePuppet()];
    const tap = user.start(origin);
    tap.send(ndjson(callTool(1, 'quote')));
    end((await next()).reply);
    await tap.sees('"error"');
    expect(outcomeOf(user.run())).toBe(outcome);
  });

  test('that cannot be reached never had the call', async () => {
    const tap = await tapFor(await deadOrigin());
    await send(tap.url, callTool(1, 'quote')).done;
    expect(outcomeOf(tap.run())).toBe('pass');
  });

  test('is cleared once its broken stream is resumed', async () => {
    const puppet = await tappedPuppet();
    const { tap, next } = puppet;
    const headers = { 'mcp-session-id': 's' };
    const client = send(tap.url, callTool(1, 'quote'), { headers });
    breakAfter(event(NEWS, 'id: 1\n'))((await next()).reply);
    await client.done;
    expect([tap.run().calls()[0].status, outcomeOf(tap.run())]).toEqual(['pending', 'cannot-tell']);
    const resuming = { headers: { ...headers, accept: 'text/event-stream', 'last-event-id': '1' } };
    await roundTrip(puppet, undefined, [200, SSE_TYPE, event(answer(1), 'id: 2\n')], resuming);
    expect([tap.run().calls()[0].status, outcomeOf(tap.run())]).toEqual(['success', 'pass']);
  });
});

test.each([
  ['leaves its call open', undefined, 'cannot-tell', ['unfinished-call']],
  ['is not held against the server if it was injected', 'crash', 'pass', []],
])('an HTTP connection that breaks %s', async (_how, fault, outcome, rules) => {
  const http = { request: 1, method: 'POST' };
  const c = new Conversation().turn((c) => {
    c.begin('a', QUOTE).mcp.client(callTool(1, 'quote', ZONE), { http });
    const line = JSON.stringify({ server: 'shipping', tool: 'quote', requestId: 1, fault });
    if (fault) c.lines.push({ type: 'observation', connection: '1', at: c.at++, from: 'faults', line });
    c.mcp.peer('the response broke off', { http: { ...http, event: 'failure' } });
    c.finish('a', 'failed');
  });
  const run = await c.run();
  expect([outcomeOf(run), rulesOf(run)]).toEqual([outcome, rules]);
});

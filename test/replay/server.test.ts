import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Client as ModernClient } from '@modelcontextprotocol/client';
import { StdioClientTransport as ModernTransport } from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { CreateMessageRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { tapServer } from 'agent-taps';
import { describe, expect, test } from 'vitest';
import { withClient } from '../support/mcp.js';
import {
  asTemporaryFolder,
  fixture,
  mcpTap,
  NODE,
  newFolder,
  parseLines,
  ROOT,
  run,
  start,
} from '../support/processes.js';
import { callTool, ndjson, notification, request, response, Script, textResult } from '../support/recordings.js';
import { fileOf, imported, prompt, replay, serverOf } from './support.js';

function recording(write) {
  const script = new Script();
  write(script.server(), script);
  return script;
}

const textIn = ({ result }) => result.content[0].text;
const commandOf = ([command, ...args]) => ({ command, args });

describe('matching', () => {
  test('ignores ids, the order of keys and _meta, and answers repeats in recorded order', async () => {
    const client = await serverOf(
      recording((server) =>
        server
          .call(1, 'next', { a: 1, b: 2 }, textResult('first'))
          .call(2, 'other', {}, textResult('other'))
          .call(3, 'next', { a: 1, b: 2 }, textResult('second')),
      ),
    );
    expect(textIn(await client.ask(request('x', 'tools/call', { name: 'other' })))).toBe('other');
    expect(textIn(await client.ask(callTool(0, 'next', { b: 2, a: 1 }, { _meta: { trace: 1 } })))).toBe('first');
    expect(textIn(await client.ask(callTool(77, 'next', { a: 1, b: 2 })))).toBe('second');
    expect(client.misses).toEqual([]);
    expect((await client.ask(callTool(78, 'next', { a: 1, b: 2 }))).error.message).toContain('recorded 2 times');
    expect((await client.ask(callTool(79, 'other', { _meta: 1 }))).error.message).toContain('arguments');
    expect(client.misses).toHaveLength(2);
  });

  test('a miss shows the nearest request and what differs', async () => {
    const client = await serverOf(
      recording((server) =>
        server
          .call(1, 'track', { zone: 'mars', kg: 2 })
          .call(2, 'quote', { zone: 'far', kg: 9 })
          .call(3, 'quote', { zone: 'local', kg: 2 }),
      ),
    );
    const { error } = await client.ask(callTool(1, 'quote', { zone: 'mars', kg: 2 }));
    expect(error.message).toContain('params.arguments.zone: recorded "local", received "mars"');
    expect(error.data.nearest).toEqual({
      method: 'tools/call',
      params: { name: 'quote', arguments: { zone: 'local', kg: 2 } },
      frame: 5,
    });
  });

  test('large integers are told apart, and a response keeps its bytes', async () => {
    const call = (id, n) =>
      `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"n","arguments":{"n":${n}}}}`;
    const answer = (id) => `{"id":${id}, "result":{"2":1.0,"1":9007199254740995,"é":"\\u00e9\u2028"},"jsonrpc":"2.0"}`;
    const client = await serverOf(recording((server) => server.client(call(1, '9007199254740993')).peer(answer(1))));
    client.send(call(1, '9007199254740992'));
    client.send(call('9007199254740997', '9007199254740993'));
    await client.end();
    expect(client.misses).toHaveLength(1);
    expect(client.lines[1]).toBe(answer('9007199254740997'));
  });

  test('a masked value matches any secret in its place, and nothing else', async () => {
    const read = (id, uri) => request(id, 'resources/read', { uri });
    const client = await serverOf(
      recording((server) => server.client(read(1, 'db://me:hunter2@host/a')).peer(response(1, { contents: [] }))),
    );
    expect((await client.ask(read(1, 'db://me:other@host/b'))).error.message).toMatch(/me:\[masked:.*\]@host\/a/);
    expect((await client.ask(read(2, 'db://me:other@host/a'))).result).toEqual({ contents: [] });
  });

  test('a call is told from another by its masked token or password', async () => {
    const values = ['1', '2'].flatMap((n) => [`ghp_${n.repeat(36)}`, `postgres://app:dummy${n}@db/app`]);
    const client = await serverOf(
      recording((server) => {
        for (const [id, value] of values.entries()) server.call(id, 'login', { value }, textResult(`answer ${id}`));
      }),
    );
    for (const [id, value] of [...values.entries()].reverse())
      expect((await client.ask(callTool(id, 'login', { value }))).result).toEqual(textResult(`answer ${id}`));
    expect((await client.ask(callTool(9, 'login', { value: `ghp_${'3'.repeat(36)}` }))).error).toBeDefined();
  });

  test('says so if calls differ only in passwords that were masked with another key', async () => {
    const client = await serverOf(
      recording((server) => {
        for (const n of [1, 2])
          server.call(n, 'login', { password: `[masked:abcdef.00000000000${n}]` }, textResult(`${n}`));
      }),
    );
    expect((await client.ask(callTool(1, 'login', { password: 'two' }))).result).toEqual(textResult('1'));
    expect(client.warnings).toEqual([expect.stringContaining('differ only in masked secrets')]);
  });

  test('a list can be asked for again, without what came after it; a ping needs no recording', async () => {
    const changed = notification('notifications/tools/list_changed');
    const client = await serverOf(
      recording((server) =>
        server
          .client(request(1, 'tools/list'))
          .peer(response(1, { tools: [] }))
          .peer(changed),
      ),
    );
    for (const message of [request(1, 'tools/list'), request(2, 'tools/list'), request(3, 'ping')])
      client.send(message);
    expect(await client.settled()).toEqual([
      response(1, { tools: [] }),
      changed,
      response(2, { tools: [] }),
      response(3, {}),
    ]);
    expect(client.misses).toEqual([]);
  });

  test('of a recording over HTTP, a failure plays as an error, and a refusal before signing in not at all', async () => {
    const posted = (request) => ({ http: { request, method: 'POST' } });
    const failed = (request, status) => ({ http: { request, method: 'POST', status, event: 'failure' } });
    const client = await serverOf(
      recording((server) => {
        server.client(callTool(1, 'a'), posted(1)).peer('HTTP 401 Unauthorized', failed(1, 401));
        server.client(callTool(2, 'a'), posted(2)).peer(response(2, textResult('A')), posted(2));
        server.client(callTool(3, 'b'), posted(3)).peer('HTTP 502 Bad Gateway', failed(3, 502));
      }),
    );
    expect(textIn(await client.ask(callTool(7, 'a')))).toBe('A');
    expect((await client.ask(callTool(8, 'b'))).error).toEqual({ code: -32603, message: 'HTTP 502 Bad Gateway' });
  });

  test('a call with no id is a miss, and a notification is none', async () => {
    const client = await serverOf(recording((server) => server.call(1, 'a')));
    client.send(notification('notifications/roots/list_changed'));
    client.send(notification('tools/call', { name: 'a', arguments: {} }));
    await client.end();
    expect([client.lines, client.misses]).toEqual([[], [expect.stringMatching(/tools\/call .* with no id/)]]);
  });

  test('a batch is taken apart, and noise is neither played nor fatal', async () => {
    const client = await serverOf(
      recording((server) =>
        server
          .peer('Listening!')
          .stderr('log')
          .client([callTool(1, 'a'), callTool(2, 'b')])
          .peer([response(2, textResult('B')), response(1, textResult('A'))]),
      ),
    );
    client.send('{nope');
    client.send(callTool(5, 'a'));
    expect(await client.settled()).toMatchObject([{ id: null, error: { code: -32700 } }, response(5, textResult('A'))]);
  });

  test('a line that is no message is a miss, unless it is blank or the recorded client sent it too', async () => {
    const client = await serverOf(recording((server) => server.client('hello').peer('[]').call(1, 'a', {})));
    const broken = ['{"jsonrpc":"2.0","id":1,"method":"tools/call"', '{"jsonrpc":"2.0","id":1}', '[]'];
    for (const line of ['', 'hello', ...broken]) client.send(line);
    await client.end();
    expect(client.misses).toEqual(broken.map((line) => `The client sent a line that is no JSON-RPC message: ${line}`));
  });
});

describe('what a server sends by itself', () => {
  test('progress goes to its own call, under the live token, and only if that asked for it', async () => {
    const progress = (progressToken, done) => notification('notifications/progress', { progressToken, progress: done });
    const slow = (id, name, progressToken) => callTool(id, name, {}, { _meta: { progressToken } });
    const client = await serverOf(
      recording((server) =>
        server
          .client(slow(1, 'a', 1))
          .client(slow(2, 'b', 2))
          .peer(progress(1, 10))
          .peer(progress(2, 20))
          .peer(response(1, {}))
          .peer(response(2, {})),
      ),
    );
    expect(await client.exchange(slow(8, 'a', 'mine'))).toEqual([progress('mine', 10), response(8, {})]);
    expect(await client.exchange(callTool(9, 'b'))).toEqual([response(9, {})]);
  });

  test('its request is awaited before the call is answered', async () => {
    const client = await serverOf(
      recording((server) =>
        server
          .client(callTool(1, 'a'))
          .peer(request('r', 'roots/list'))
          .client(response('r', { roots: [] }))
          .peer(response(1, {})),
      ),
    );
    client.send(callTool(5, 'a'));
    expect(await client.settled()).toEqual([request(0, 'roots/list')]);
    client.send(response(0, { roots: [] }));
    expect(await client.settled()).toEqual([response(5, {})]);
  });

  test('a subscription gets its notifications under the live id, and stays open', async () => {
    const event = (id) =>
      notification('notifications/tools/list_changed', { _meta: { 'io.modelcontextprotocol/subscriptionId': id } });
    const client = await serverOf(
      recording((server) => server.client(request(1, 'subscriptions/listen')).call(2, 'a').peer(event(1))),
    );
    client.send(request('live', 'subscriptions/listen'));
    expect(await client.settled()).toEqual([event('live')]);
    expect(client.misses).toEqual([]);
  });

  test('a call that was never answered is a miss, unless it was cancelled', async () => {
    const client = await serverOf(
      recording((server) =>
        server
          .client(callTool(1, 'hangs'))
          .client(notification('notifications/cancelled', { requestId: 1 }))
          .client(callTool(2, 'dies')),
      ),
    );
    client.send(callTool(1, 'hangs'));
    client.send(callTool(2, 'dies'));
    await client.end();
    expect(await client.settled()).toMatchObject([
      { id: 2, error: { message: expect.stringContaining('never answered') } },
    ]);
    expect(client.misses).toHaveLength(1);
  });
});

describe('choosing', () => {
  const twoServers = () =>
    recording((server, script) => {
      server.call(1, 'a', {}, textResult('one'));
      script.server('billing').call(1, 'a', {}, textResult('billed'));
      script.server().call(1, 'a', {}, textResult('two'));
    });

  test('several servers need a choice, and the error lists them', async () => {
    const choices = 'Choose one:\n  --server shipping  (--connection 1, 3)\n  --server billing  (--connection 2)';
    await expect(serverOf(twoServers())).rejects.toThrow(`Run test has more than one server. ${choices}`);
    await expect(serverOf(twoServers(), { name: 'tax' })).rejects.toThrow(`Run test has no server tax. ${choices}`);
  });

  test.each([
    [{ name: 'shipping' }, ['one', 'two']],
    [{ connection: '3' }, ['two']],
    [{ name: 'billing' }, ['billed']],
  ])('%j answers with %j', async (choice, texts) => {
    const client = await serverOf(twoServers(), choice);
    for (const id of [1, 2, 3]) client.send(callTool(id, 'a'));
    expect((await client.settled()).filter(({ result }) => result).map(textIn)).toEqual(texts);
  });

  test('a session leaves out the calls of the others', async () => {
    const script = new Script();
    const agent = script
      .agent()
      .client(request(1, 'session/new', { cwd: '/', mcpServers: [] }))
      .peer(response(1, { sessionId: 't' }));
    const server = script.server('shipping', { parent: agent.id });
    for (const id of ['s', 't']) {
      agent.client(prompt(id, id));
      server.call(id, 'a', {}, textResult(`for ${id}`));
      agent.peer(response(id, { stopReason: 'end_turn' }));
    }
    const client = await serverOf(script, { session: 't' });
    expect(textIn(await client.ask(callTool(1, 'a')))).toBe('for t');
  });

  test('a log without payloads is refused', async () => {
    const line = '2026-10-01T09:00:05.120Z [notes] [info] Message from client: method="tools/call" id=4 params\n';
    await expect(serverOf(imported(line))).rejects.toThrow('The log of notes has no arguments or results');
  });

  test('a log that starts after the handshake gets one', async () => {
    const client = await serverOf(recording((server) => server.call(7, 'a')));
    expect((await client.ask(request(0, 'server/discover'))).error.code).toBe(-32601);
    expect((await client.ask(request(1, 'initialize', { protocolVersion: '2025-06-18' }))).result).toEqual({
      protocolVersion: '2025-06-18',
      capabilities: { tools: {} },
      serverInfo: { name: 'shipping', version: 'unknown' },
    });
    expect(client.misses).toEqual([]);
  });
});

describe('as a process', () => {
  const file = () => fileOf(recording((server) => server.call(1, 'a')).text());

  test('a file leaves nothing behind, and no database is touched', async () => {
    const [home, temporary] = [newFolder(), newFolder()];
    const env = { HOME: home, ...asTemporaryFolder(temporary), TAPS_DB: join(home, 'mine.db'), TAPS_RUN: 'another' };
    const result = await run(replay('server', '--file', file()), ndjson(callTool(3, 'a')), { env });
    expect(result).toMatchObject({ code: 0, stderr: '', stdout: ndjson(response(3, textResult('ok'))) });
    expect([readdirSync(home), readdirSync(temporary), existsSync(env.TAPS_DB)]).toEqual([[], [], false]);
  });

  test('behind a tap, the newest run is not its own', async () => {
    const { db } = await recording((server) => server.call(1, 'a')).run();
    const { stdout, stderr } = await run(mcpTap(db, replay('server', '--db', db)), ndjson(callTool(3, 'a')));
    expect([stdout, stderr]).toEqual([
      ndjson(response(3, textResult('ok'))),
      expect.stringContaining('newest run, test,'),
    ]);
  });

  test.each(['end of input', 'SIGTERM'])('a miss makes it exit with 1 at %s', async (ending) => {
    const server = start(replay('server', '--file', file()));
    server.send(ndjson(callTool(1, 'b'), callTool(2, 'a')));
    await server.sees('"ok"');
    if (ending === 'SIGTERM') server.child.kill();
    const { code, stdout, stderr } = await (ending === 'SIGTERM' ? server.closed : server.finish());
    expect([code, parseLines(stdout).map(({ id }) => id)]).toEqual([1, [1, 2]]);
    expect(stderr).toMatch(/Nearest: tools\/call \{"name":"a"\}.*1 request had no recorded answer/s);
  });

  test('server-everything replays with its progress, sampling and tasks', async () => {
    async function use(server) {
      const client = new Client({ name: 'test', version: '1' }, { capabilities: { sampling: {}, tasks: {} } });
      const seen = { sampled: [], progress: [], task: [] };
      client.setRequestHandler(CreateMessageRequestSchema, ({ params }) => {
        seen.sampled.push(params.messages);
        return { role: 'assistant', model: 'none', content: { type: 'text', text: 'Hi' } };
      });
      await client.connect(new StdioClientTransport({ ...server, stderr: 'ignore' }), { timeout: 120_000 });
      const onprogress = ({ progress }) => seen.progress.push(progress);
      seen.long = await client.callTool(
        { name: 'trigger-long-running-operation', arguments: { duration: 0.2, steps: 2 } },
        undefined,
        { onprogress },
      );
      seen.sampling = await client.callTool({ name: 'trigger-sampling-request', arguments: { prompt: 'Hello' } });
      const research = { name: 'simulate-research-query', arguments: { topic: 'taps' } };
      for await (const event of client.experimental.tasks.callToolStream(research, undefined, {
        task: { ttl: 60_000 },
      })) {
        if (event.type === 'taskCreated') await client.experimental.tasks.cancelTask(event.task.taskId);
        seen.task.push(event.type);
      }
      await client.close();
      return seen;
    }
    const tap = tapServer(NODE, [
      join(ROOT, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js'),
      'stdio',
    ]);
    const { progress: _raced, ...live } = await use({ command: tap.command, args: tap.args });
    const [command, ...args] = replay('server', '--db', tap.db);
    const again = tapServer(command, args);
    expect(await use({ command: again.command, args: again.args })).toMatchObject(live);
    expect([live.sampled.length, live.task[0]]).toEqual([1, 'taskCreated']);
    expect(again.run().frames({ method: 'notifications/progress' })).toHaveLength(2);
    expect(again.run().summary().connections[0].exitCode).toBe(0);
  });

  test('rounds of input replay after a probe, and a 1.x client can use the same recording', async () => {
    const add = { name: 'add', arguments: { a: 1, b: 2 } };
    async function use({ command, args }) {
      const options = { versionNegotiation: { mode: 'auto' }, capabilities: { elicitation: { form: {} } } };
      const client = new ModernClient({ name: 'test', version: '1' }, options);
      const asked = [];
      client.setRequestHandler('elicitation/create', ({ params }) => {
        asked.push(params.message);
        return { action: 'accept', content: { confirm: true } };
      });
      await client.connect(new ModernTransport({ command, args, stderr: 'ignore' }), { timeout: 120_000 });
      const results = [
        await client.callTool(add),
        await client.callTool({ name: 'deploy', arguments: { env: 'test' } }),
      ];
      await client.close();
      return { asked, results };
    }
    const tap = tapServer(NODE, [fixture('server-2026.mjs')]);
    const live = await use(tap);
    expect([live.asked, tap.run().summary().connections.length]).toEqual([['Deploy to test?'], 2]);
    const standIn = commandOf(replay('server', '--db', tap.db));
    expect(await use(standIn)).toEqual(live);
    const regression = await run(replay('client', '--db', tap.db, '--yes', '--', NODE, fixture('server-2026.mjs')));
    expect(regression).toMatchObject({ code: 0, stdout: expect.stringContaining('2 calls') });
    expect(await withClient(standIn, (client) => client.callTool(add))).toMatchObject({
      structuredContent: { sum: 3 },
    });
  });
});

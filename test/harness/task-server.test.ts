import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { Client as Client2, StreamableHTTPClientTransport as Transport2 } from '@modelcontextprotocol/client';
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as Transport1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { startTaskServer } from 'agent-taps';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { isGone, NODE, newDb, ROOT, run, start, until } from '../support/processes.js';

const INFO = { name: 'test', version: '1.0.0' };
const CLIENTS = {
  '1.x': (url) => [new Client1(INFO), new Transport1(url)],
  '2.x': (url) => [new Client2(INFO), new Transport2(url)],
  '2.x of 2026-07-28': (url) => [
    new Client2(INFO, { versionNegotiation: { mode: { pin: '2026-07-28' } } }),
    new Transport2(url),
  ],
};

async function serve(options) {
  const server = await startTaskServer(options);
  onTestFinished(() => server.close());
  return server;
}

async function connect({ url }, kind = '1.x') {
  const [client, transport] = CLIENTS[kind](new URL(url));
  await client.connect(transport);
  onTestFinished(() => client.close());
  return Object.assign(client, { call: (name, args = {}) => client.callTool({ name, arguments: args }) });
}

const text = (value) => ({ content: [{ type: 'text', text: value }] });
const toolError = (message) => ({ ...text(expect.stringContaining(message)), isError: true });
const errorOf = (promise) => promise.then(expect.unreachable, (error) => error);

describe('tasks', () => {
  test('clients of every kind work at once, and each call is recorded with its own result', async () => {
    const kinds = [...Object.keys(CLIENTS), ...Object.keys(CLIENTS)];
    // No call is answered until all have arrived, so equal request ids are open together.
    let release;
    const allArrived = new Promise((resolve) => {
      release = resolve;
    });
    const echo = async ({ id }) => {
      if (server.tools.echo.calls.length === kinds.length) release();
      await allArrived;
      return `echo ${id}`;
    };
    const server = await serve({ tasks: kinds.map((kind) => `Echo as ${kind}`), tools: { echo } });
    const agents = kinds.map(async (kind, index) => {
      const client = await connect(server, kind);
      const { id } = (await client.call('list_tasks')).structuredContent.tasks[index];
      await client.call('complete_task', { id, result: (await client.call('echo', { id })).content[0].text });
    });

    const tasks = await server.waitForAllCompleted();
    server.run().assertToolCall('complete_task', { server: 'tasks', status: 'success', count: kinds.length });
    await server.close();
    await Promise.all(agents);
    expect(tasks).toEqual(
      kinds.map((kind, at) => ({
        id: `${at + 1}`,
        description: `Echo as ${kind}`,
        status: 'completed',
        result: `echo ${at + 1}`,
      })),
    );
    for (const { id } of tasks)
      server.run().assertToolCall('echo', { arguments: { id }, text: `echo ${id}`, count: 1 });
    expect(server.run().summary()).toMatchObject({ live: false, complete: true });
    expect(server.run().evaluateChecks()).toMatchObject({ outcome: 'pass', findings: [] });
    server.remove();
    expect(existsSync(server.db)).toBe(false);
  });

  test('a failed task ends the wait at once, and never reads as completed', async () => {
    const server = await serve({ tasks: ['First', 'Second', 'Third'], db: newDb(), run: 'mine' });
    const client = await connect(server);
    const waiting = errorOf(server.waitForAllCompleted({ timeout: 2 ** 31 - 1 }));
    await client.call('complete_task', { id: 1, result: 'Done.' });
    await client.call('fail_task', { id: '1', reason: 'It was not.\u001b[2J' });
    expect(await waiting).toMatchObject({
      code: 'TASK_FAILED',
      message: `The agent marked 1 of 3 tasks as failed

  Task 1, failed: First
    The agent's reason: It was not.\\u001b[2J
  Task 2, open: Second
  Task 3, open: Third

  See it: taps calls --db ${server.db} --run mine`,
    });

    expect(await client.call('complete_task', { id: '1' })).toMatchObject(toolError('final'));
    expect(await client.call('complete_task', { id: '9' })).toMatchObject(toolError('The ids are 1, 2, 3.'));
    for (const id of ['2', '3']) await client.call('complete_task', { id });
    expect(server.tasks().map(({ status, result }) => [status, result])).toEqual([
      ['failed', undefined],
      ['completed', undefined],
      ['completed', undefined],
    ]);
    await expect(server.waitForAllCompleted()).rejects.toMatchObject({ code: 'TASK_FAILED' });
  });

  test('a wait that is cut short names the open tasks', async () => {
    const server = await serve();
    await expect(server.waitForAllCompleted()).rejects.toThrow('no task to wait for');
    server.addTask({ id: '2', description: 'Sort the mail' });
    expect(server.addTask('Answer it')).toEqual({ id: '3', description: 'Answer it', status: 'open' });
    server.tasks()[0].status = 'completed';
    expect(await errorOf(server.waitForAllCompleted({ timeout: 20 }))).toMatchObject({
      code: 'TASKS_OPEN',
      message: `2 of 2 tasks still open after 20 ms

  Task 2, open: Sort the mail
  Task 3, open: Answer it

  Nothing was recorded. Did the agent connect to ${server.url}?`,
    });

    await (await connect(server)).call('complete_task', { id: '2' });
    for (let count = 0; count < 22; count++) server.addTask('More');
    const waiting = errorOf(server.waitForAllCompleted({ timeout: 2 ** 31 - 1 }));
    await server.close();
    expect((await waiting).message).toMatch(
      /^23 of 24 tasks still open when the server was closed\n\n {2}Task 3,.*3 more\n/s,
    );
  });

  test('a task that is added while the last one is being answered is waited for', async () => {
    const server = await serve({ tasks: ['First'] });
    const client = await connect(server);
    await client.call('complete_task', { id: '1' });
    const waiting = server.waitForAllCompleted();
    server.addTask('Second');
    await client.call('complete_task', { id: '2' });
    expect(await waiting).toMatchObject([{ status: 'completed' }, { status: 'completed' }]);
  });
});

describe('mocks', () => {
  const image = { content: [{ type: 'image', data: 'AA==', mimeType: 'image/png' }] };
  const RESULTS = [
    ['plain', text('plain')],
    [undefined, { content: [] }],
    [null, text('null')],
    [[1, 2], text('[1,2]')],
    [{ at: new Date(0) }, { structuredContent: { at: '1970-01-01T00:00:00.000Z' } }],
    [{ content: 'a mail' }, { ...text('{"content":"a mail"}'), structuredContent: { content: 'a mail' } }],
    [{ content: ['a', 'b'] }, text('{"content":["a","b"]}')],
    [{ subject: 'Hi', content: [] }, text('{"subject":"Hi","content":[]}')],
    [image, image],
    [1n, toolError('BigInt')],
    [() => {}, toolError('no JSON')],
  ];

  test('what a function returns becomes the result, for each kind of client', async () => {
    const server = await serve({ tools: { give: async ({ at }) => RESULTS[at][0] } });
    for (const kind of Object.keys(CLIENTS)) {
      const client = await connect(server, kind);
      for (const [at, [, result]] of RESULTS.entries())
        expect(await client.call('give', { at }), `${kind}, ${at}`).toMatchObject(result);
    }
  });

  test('a mock remembers its calls as they were, and fails when told to', async () => {
    const outbox = [];
    const send = vi.fn((mail) => {
      if (!mail.to) throw new Error('No address.');
      outbox.push(Object.assign(mail, { sent: true }));
      return outbox;
    });
    const server = await serve({ tools: { send } });
    const client = await connect(server);
    const mock = server.tools.send.fail('Full.', { times: 1 });
    expect(await client.call('send', { to: 'a' })).toMatchObject(toolError('Full.'));
    await client.call('send', { to: 'b' });
    expect(await client.callTool({ name: 'send' })).toMatchObject(toolError('No address.'));
    mock.fail();
    for (const to of ['c', 'd']) await client.call('send', { to });
    mock.restore();
    await client.call('send', { to: 'e' });

    expect(mock.calls).toEqual([
      { arguments: { to: 'a' }, status: 'error', error: 'Full.' },
      { arguments: { to: 'b' }, status: 'success', result: [{ to: 'b', sent: true }] },
      { arguments: {}, status: 'error', error: 'No address.' },
      { arguments: { to: 'c' }, status: 'error', error: 'The tool failed.' },
      { arguments: { to: 'd' }, status: 'error', error: 'The tool failed.' },
      { arguments: { to: 'e' }, status: 'success', result: outbox },
    ]);
    expect(send).toHaveBeenCalledTimes(3);
    const recorded = server.run().calls({ tool: 'send' });
    expect(recorded).toMatchObject(mock.calls.map((call) => ({ arguments: call.arguments, status: call.status })));
    expect(() => mock.delay('1s')).toThrow('ms must be a number of milliseconds');
    expect(() => mock.fail('Full.', { times: 0 })).toThrow('times must be');
  });

  test('a delayed call holds up no other, and never runs if its client hangs up or the server closes', async () => {
    const slow = vi.fn(() => 'late');
    const server = await serve({ tools: { slow } });
    const mock = server.tools.slow.delay(50, { times: 1 });
    const client = await connect(server);
    expect(await client.call('slow')).toMatchObject(text('late'));
    expect(server.run().calls({ tool: 'slow' })[0].durationMs).toBeGreaterThan(45);

    mock.delay(3_600_000, { times: 4 });
    const leaving = [await connect(server), await connect(server, '2.x of 2026-07-28')];
    const staying = [await connect(server), await connect(server, '2.x of 2026-07-28')];
    for (const one of [...leaving, ...staying]) one.call('slow').catch(() => {});
    await until(() => expect(mock.calls).toHaveLength(5));
    expect(await client.call('slow')).toMatchObject(text('late'));
    const cancelled = () => mock.calls.filter(({ status }) => status === 'cancelled');
    for (const one of leaving) await one.close();
    await until(() => expect(cancelled()).toHaveLength(2));
    await server.close();
    await until(() => expect(cancelled()).toHaveLength(4));
    expect(slow).toHaveBeenCalledTimes(2);
  });

  test('a schema is listed, and keeps other arguments from the function', async () => {
    const schema = { type: 'object', properties: { to: { type: 'string' } }, required: ['to'] };
    const tools = {
      json: { description: 'By JSON Schema.', inputSchema: schema, run: ({ to }) => to },
      zod: { inputSchema: z.object({ to: z.string() }), run: ({ to }) => to },
    };
    const server = await serve({ tools, name: 'mail' });
    const client = await connect(server);
    expect(client.getServerVersion().name).toBe('mail');
    expect((await client.listTools()).tools).toMatchObject([
      { name: 'list_tasks' },
      { name: 'complete_task', inputSchema: { required: ['id'], properties: { id: { type: 'string' } } } },
      { name: 'fail_task', inputSchema: { required: ['id'] } },
      { name: 'json', description: 'By JSON Schema.', inputSchema: schema },
      { name: 'zod', inputSchema: schema },
    ]);
    for (const name of Object.keys(tools)) {
      expect(await client.call(name, { to: 7 })).toMatchObject(toolError('to'));
      expect(await client.call(name, { to: 'a' })).toMatchObject(text('a'));
      expect(server.tools[name].calls).toHaveLength(1);
      server.run().assertToolCall(name, { server: 'mail', status: 'error', count: 1 });
    }
  });
});

describe('starting and ending', () => {
  const answer = () => {};
  test.each([
    [{ task: ['A'] }, 'unknown option "task"'],
    [{ tasks: 'A' }, 'tasks must be an array'],
    [{ tasks: [''] }, 'description must be'],
    [{ tasks: [{ id: 'a' }] }, 'no description'],
    [{ tasks: ['A', { id: '1', description: 'B' }] }, 'already one with id "1"'],
    [{ port: 70_000 }, 'port must be'],
    [{ tools: { 'send mail': answer } }, 'a name has'],
    [{ tools: { complete_task: answer } }, 'the task list uses that name'],
    [{ tools: { send: { handler: answer } } }, 'must be a function, or have one as `run`'],
    [{ tools: { send: { run: answer, schema: {} } } }, 'unknown option "schema"'],
    [{ tools: { send: { run: answer, inputSchema: { to: z.string() } } } }, 'inputSchema cannot be used'],
    [{ tools: { send: { run: answer, inputSchema: z.string() } } }, 'type must be "object"'],
    [{ tools: { send: { run: answer, inputSchema: { type: 'object', required: 3 } } } }, 'inputSchema cannot be used'],
  ])('bad options are refused: %j', async (options, message) => {
    await expect(serve(options)).rejects.toMatchObject({ code: 'USAGE', message: expect.stringContaining(message) });
  });

  test('it listens where it is told to, and says so if it cannot', async () => {
    const other = createServer().listen(0, 'localhost');
    await once(other, 'listening');
    const { port } = other.address();
    await expect(serve({ host: 'localhost', port })).rejects.toMatchObject({
      code: 'CANNOT_LISTEN',
      message: expect.stringContaining(`localhost:${port}: the port is in use`),
    });
    await once(other.close(), 'close');
    const server = await serve({ host: 'localhost', port });
    expect(server.url).toBe(`http://localhost:${port}/mcp`);
    expect((await (await connect(server)).call('list_tasks')).structuredContent).toEqual({ tasks: [] });
  });

  test('importing the package loads no MCP server', async () => {
    const hook = `export function resolve(name, context, next) {
      if (name === '@modelcontextprotocol/server') throw new Error('loaded');
      return next(name, context);
    }`;
    const source = `(await import('node:module')).register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hook)}`)});
      const { startTaskServer } = await import('agent-taps');
      await startTaskServer().catch((error) => console.log(error.message, 'on first use'));`;
    const { stdout } = await run([NODE, '--input-type=module'], source, { cwd: ROOT });
    expect(stdout).toBe('loaded on first use\n');
  });

  test('its tap does not outlive a test process that is killed', async () => {
    const source = `import { startTaskServer } from 'agent-taps'; console.log((await startTaskServer()).url);`;
    const owner = start([NODE, '--input-type=module', '-e', source], { cwd: ROOT });
    const url = (await owner.sees('\n')).trim();
    const tap = Number(execFileSync('pgrep', ['-P', String(owner.child.pid), '-f', 'mcp-tap']));
    owner.child.kill('SIGKILL');
    await until(() => expect(fetch(url)).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } }));
    await until(() => expect(isGone(tap)).toBe(true));
  });
});

// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the product's own references to variables.

import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { runAgent } from 'agent-taps';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { DEMO_AGENT, DEMO_SERVER, fixture, NODE, newFolder } from '../support/processes.js';
import { failureOf, runScripted, SCRIPTED, steps } from '../support/scripted-agent.js';

const mcpServers = { shipping: { command: NODE, args: [DEMO_SERVER] } };
const stateOf = async (options) => JSON.parse((await runScripted(steps(['state']), options)).answer);

test('the shipping test, over two turns', async () => {
  const prompt = ['Quote 2 kg', 'Quote 3 kg, zone regional'];
  const run = await runAgent({ command: NODE, args: [DEMO_AGENT], mcpServers, prompt });
  run.assertToolCall('shipping_quote', {
    server: 'shipping',
    turn: 1,
    arguments: { weight_kg: 2, zone: 'local' },
    text: '9.00 USD',
  });
  expect(run.calls()).toMatchObject([{ verdict: 'confirmed' }, { verdict: 'confirmed', turn: 2 }]);
  expect(run.turns).toEqual([
    { prompt: prompt[0], answer: 'Shipping costs 9.00 USD.', stopReason: 'end_turn' },
    { prompt: prompt[1], answer: 'Shipping costs 15.50 USD.', stopReason: 'end_turn' },
  ]);
  expect(run.summary()).toMatchObject({ live: false, complete: true, connections: [{ exitCode: 0 }, { parent: '1' }] });
  expect(run.evaluateChecks().findings).toEqual([]);

  run.remove();
  expect([run.db, run.workspace].filter(existsSync)).toEqual([]);
});

describe('the version', () => {
  test("is 2 with an agent of the SDK's v2, whose turn lasts until it is idle", async () => {
    const run = await runAgent({ command: NODE, args: [fixture('agent-v2.mjs')], mcpServers, prompt: 'Go' });
    run.assertToolCall('shipping_quote', { text: '12.00 USD', turn: 1, count: 1 });
  });

  test.each([
    [[], undefined, [2], 'stopReason'],
    [['--refuses-v2'], undefined, [2, 1], 'stopReason'],
    [['--echoes-version'], undefined, [2, 1], 'stopReason'],
    [['--cannot-read-v2'], undefined, [2, 1], 'stopReason'],
    [['--dies-of-v2'], undefined, [2, 1], 'stopReason'],
    [['--echoes-version', '--one-offer'], undefined, [2, 1, 1], 'stopReason'],
    [['--v2'], undefined, [2], 'messageId'],
    [['--v2'], 1, [1], 'stopReason'],
  ])('with %j and acpVersion %s is offered as %j', async (flags, acpVersion, offers, field) => {
    const run = await runScripted('hello', { flags, acpVersion });
    const exchanges = (method) => run.exchanges().filter((exchange) => exchange.method === method);
    expect(exchanges('initialize').map(({ params }) => params.protocolVersion)).toEqual(offers);
    if (offers.length === 1) expect(run.evaluateChecks().findings).toEqual([]);
    expect(exchanges('session/prompt')[0].result).toHaveProperty(field);
    expect(run.turns).toEqual([{ prompt: 'hello', answer: 'You said hello', stopReason: 'end_turn' }]);
  });
});

test('a list of modes that is not as the protocol says counts as none', async () => {
  const run = await runScripted('hello', { flags: ['--session={"sessionId":"s","modes":{}}'] });
  expect(run.answer).toBe('You said hello');
});

test('the agent gets a minimal environment, and what is named', async () => {
  vi.stubEnv('CALLER_SECRET', 'hunter2');
  vi.stubEnv('CALLER_KEY', 'k-1');
  const env = {
    KEY: 'Bearer ${CALLER_KEY}',
    ZONE: '${UNSET_ZONE:-local}',
    KEPT: '$${CALLER_KEY}',
    HERE: '${TAPS_WORKSPACE}',
  };
  const state = await stateOf({ env, flags: ['${lower}'] });
  expect(state.env).toMatchObject({ KEY: 'Bearer k-1', ZONE: 'local', KEPT: '${CALLER_KEY}', HERE: state.cwd });
  expect(state.env.PATH).toBe(process.env.PATH);
  expect(Object.keys(state.env).filter((name) => name.startsWith('CALLER'))).toEqual([]);
  expect(state.args).toEqual(['${lower}']);
});

test("relative paths are the caller's, though the agent works in a copy of a folder", async () => {
  const baseDir = newFolder();
  mkdirSync(join(baseDir, 'acp'));
  writeFileSync(join(baseDir, 'acp/notes.txt'), 'original');
  writeFileSync(join(baseDir, 'agent.mjs'), `import ${JSON.stringify(SCRIPTED)};`);
  const prompt = [steps(['ask', 'fs/write_text_file', { path: 'notes.txt', content: 'changed' }]), steps(['state'])];
  const args = ['agent.mjs', 'acp', '--rules=acp/notes.txt', 'gpt-5.1'];
  const run = await runAgent({ command: 'node', args, baseDir, copyFrom: 'acp', prompt });
  expect(JSON.parse(run.answer)).toMatchObject({
    cwd: run.workspace,
    args: ['acp', `--rules=${baseDir}/acp/notes.txt`, 'gpt-5.1'],
  });
  const notes = [run.workspace, join(baseDir, 'acp')].map((folder) => readFileSync(join(folder, 'notes.txt'), 'utf8'));
  expect(notes).toEqual(['changed', 'original']);
});

test("a server runs in the caller's folder, with its own variables", async () => {
  const baseDir = newFolder();
  writeFileSync(join(baseDir, 'serve'), 'exec "$NODE" "$SERVER"');
  const shipping = { command: 'sh', args: ['serve'], env: { NODE, SERVER: DEMO_SERVER } };
  const run = await runAgent({ command: NODE, args: [DEMO_AGENT], mcpServers: { shipping }, baseDir, prompt: '2 kg' });
  run.assertToolCall('shipping_quote', { server: 'shipping', text: '9.00 USD', count: 1 });
});

test('a variable of a server survives, though a shell would drop its name', async () => {
  const server = {
    command: NODE,
    args: ['-e', 'console.error(process.env["log.level"])'],
    env: { 'log.level': 'debug' },
  };
  const run = await runScripted(steps(['awaitServer']), { flags: ['--hasty'], mcpServers: { server } });
  expect(run.frames({ connection: 'server', from: 'stderr' })).toMatchObject([{ line: 'debug' }]);
});

test('the first prompt waits for a server that is slow to start', async () => {
  const slow = { command: 'sh', args: ['-c', `sleep 2; echo '{"jsonrpc":"2.0","id":1,"result":{"tools":[]}}'; cat`] };
  const exchanges = (await runScripted('hello', { flags: ['--hasty'], mcpServers: { slow } })).exchanges();
  const [listing, prompt] = ['tools/list', 'session/prompt'].map((name) =>
    exchanges.find(({ method }) => method === name),
  );
  expect(listing.responseFrame).toBeLessThan(prompt.frame);
});

test('an HTTP server gets its headers, and is recorded without their values', async () => {
  const seen = new Set();
  const http = createServer(async (request, response) => {
    seen.add(request.headers.authorization);
    const server = new McpServer({ name: 'web', version: '1' });
    server.registerTool('shipping_quote', {}, () => ({ content: [{ type: 'text', text: '1.00 USD' }] }));
    const transport = new StreamableHTTPServerTransport({});
    await server.connect(transport);
    await transport.handleRequest(request, response);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => http.close());
  await once(http, 'listening');
  vi.stubEnv('CALLER_TOKEN', 'hunter2');
  const shipping = {
    url: `http://127.0.0.1:${http.address().port}/mcp`,
    headers: { Authorization: 'Bearer ${CALLER_TOKEN}' },
  };
  const run = await runAgent({ command: NODE, args: [DEMO_AGENT], mcpServers: { shipping }, prompt: '2 kg' });
  run.assertToolCall('shipping_quote', {
    server: 'shipping',
    text: '1.00 USD',
    count: 1,
    turn: 1,
    verdict: 'confirmed',
  });
  expect([...seen]).toEqual(['Bearer hunter2']);
  expect(JSON.stringify(run.frames())).not.toContain('hunter2');
});

test('a database that cannot be used is refused before the prompt', async () => {
  const db = join(newFolder(), 'notes.txt');
  writeFileSync(db, 'These are no recordings, and are long enough to tell. '.repeat(5));
  expect(await failureOf(runScripted(steps(['hang']), { db }))).toMatchObject({ code: 'NOT_A_RECORDING' });
  expect((await failureOf(runScripted(steps(['hang']), { db: join(db, 'below.db') }))).message).toContain(
    'not recording',
  );
});

describe.each([
  [1, [], ['authenticate', 'session/set_mode']],
  [2, ['--v2'], ['auth/login', 'session/set_config_option']],
])('in ACP v%i', (version, flags, [signIn, setMode]) => {
  test('the auth method, mode and config options are set before the prompt', async () => {
    const options = {
      flags: [...flags, '--auth'],
      authMethod: 'key',
      mode: 'plan',
      configOptions: { model: 'large', fast: 'true' },
    };
    expect((await stateOf(options)).requests).toMatchObject([
      { method: 'initialize' },
      { method: signIn, params: { methodId: 'key' } },
      { method: 'session/new' },
      { method: setMode, params: version === 1 ? { modeId: 'plan' } : { configId: 'mode', value: 'plan' } },
      { params: { configId: 'model', value: 'large' } },
      { params: { configId: 'fast', type: 'boolean', value: true } },
      { method: 'session/prompt' },
    ]);
  });

  test.each([
    [{ authMethod: 'oauth' }, 'no auth method "oauth". It offers key.'],
    [{ mode: 'yolo' }, 'no mode "yolo". It offers ask, plan.'],
    [{ configOptions: { colour: 'red' } }, 'no config option "colour". It offers model, fast'],
    [{ configOptions: { model: 'huge' } }, 'no model "huge". It offers small, large.'],
    [{ mcpServers: { web: { url: 'http://127.0.0.1:1/mcp' } } }, 'takes no http servers, such as web.'],
  ])('%j is answered with what is on offer', async (options, message) => {
    const error = await failureOf(runScripted('hello', { flags, ...options }));
    expect(error).toMatchObject({ code: 'NOT_OFFERED', message: expect.stringContaining(message) });
  });

  test('a failed prompt is an error of the run', async () => {
    const error = await failureOf(runScripted(['fine', steps(['fail', 'Over quota'])], { flags }));
    expect(error).toMatchObject({ code: 'AGENT_ERROR', message: 'The agent failed during turn 2: Over quota' });
  });
});

test.each([
  [{ promt: 'x' }, 'unknown option "promt"'],
  [{ prompt: undefined }, 'prompt is missing'],
  [{ prompt: [] }, 'prompt must be a text'],
  [{ timeout: '30s' }, 'timeout must be a number'],
  [{ mcpServers: [{ name: 'a' }] }, 'mcpServers must be an object of servers by name'],
  [{ mcpServers: { a: {} } }, 'mcpServers.a needs either command (with args, env, cwd) or url'],
  [{ mcpServers: { a: { url: 'localhost:80' } } }, 'no http:// or https:// address'],
  [{ permissions: ['shipping_quote'] }, 'none of SERVER:TOOL'],
  [{ permissions: ['builtin:shell'] }, 'names no kind of tool'],
  [{ workspace: 'no/such' }, 'is not a folder'],
])('%j is refused', async (options, message) => {
  expect(await failureOf(runScripted('hello', options))).toMatchObject({
    code: 'USAGE',
    message: expect.stringContaining(message),
  });
});

// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the product's own references to variables.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runAgent } from 'agent-taps';
import { describe, expect, test, vi } from 'vitest';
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
    [['--v2'], undefined, [2], 'messageId'],
    [['--v2'], 1, [1], 'stopReason'],
  ])('with %j and acpVersion %s is offered as %j', async (flags, acpVersion, offers, field) => {
    const run = await runScripted('hello', { flags, acpVersion });
    const exchanges = (method) => run.exchanges().filter((exchange) => exchange.method === method);
    expect(exchanges('initialize').map(({ params }) => params.protocolVersion)).toEqual(offers);
    expect(exchanges('session/prompt')[0].result).toHaveProperty(field);
    expect(run.turns).toEqual([{ prompt: 'hello', answer: 'You said hello', stopReason: 'end_turn' }]);
  });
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

describe.each([
  [1, [], ['authenticate', 'session/set_mode']],
  [2, ['--v2'], ['auth/login', 'session/set_config_option']],
])('in ACP v%i', (version, flags, [signIn, setMode]) => {
  test('the auth method, mode and config options are set before the prompt', async () => {
    const options = {
      flags: [...flags, '--auth'],
      authMethod: 'key',
      mode: 'plan',
      config: { model: 'large', fast: 'true' },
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
    [{ config: { colour: 'red' } }, 'no config option "colour". It offers model, fast'],
    [{ config: { model: 'huge' } }, 'no model "huge". It offers small, large.'],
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
  [{ mcpServers: { a: {} } }, 'Bad server a: it needs a command or a url'],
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

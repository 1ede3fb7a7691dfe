// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the product's own references to variables.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { blocksOf, commandsOf, userShell } from '../support/docs.js';
import { CLI, isGone, NODE, newDb, newFolder, run, taps, tapsJson, until } from '../support/processes.js';
import { pidsIn, SCRIPTED, steps } from '../support/scripted-agent.js';

const AGENTS = {
  scripted: { command: NODE, args: [SCRIPTED] },
  missing: { command: 'no-such-agent' },
  opencode: { preset: 'opencode', command: './opencode' },
};

/** The official client, connected to a bridge. `call` gives a tool's result, or `{failure}`. */
async function connect(flags = [], env = {}) {
  const folder = newFolder();
  writeFileSync(join(folder, 'agents.json'), JSON.stringify({ agents: AGENTS }));
  writeFileSync(join(folder, 'opencode'), `#!/bin/sh\nexec "${NODE}" "${SCRIPTED}" "$@"`, { mode: 0o755 });
  const db = newDb();
  const args = [CLI, 'bridge', '--db', db, '--config', join(folder, 'agents.json'), ...flags];
  const client = new Client({ name: 'test', version: '1' });
  const transport = new StdioClientTransport({ command: NODE, args, env, cwd: newFolder() });
  await client.connect(transport);
  onTestFinished(() => client.close());
  const call = async (name, args) => {
    const { isError, content, structuredContent } = await client.callTool({ name, arguments: args }, undefined, {
      timeout: 120_000,
    });
    if (isError) return { failure: content[0].text };
    expect(JSON.parse(content[0].text)).toEqual(structuredContent);
    return structuredContent;
  };
  const on = (connectionId) => (name, args) => call(name, { connectionId, ...args });
  return { client, transport, db, call, on };
}

const failure = (text) => ({ failure: expect.stringContaining(text) });

test.each([[[]], [['--v2']]])('two agents at once, from start to close, all in one run: %j', async (extraArgs) => {
  const { db, call, on } = await connect();
  const [quoter, writer] = [on('quoter'), on('writer')];
  const [first, second, third] = [newFolder(), newFolder(), newFolder()];
  expect(
    await Promise.all([
      quoter('initialize_client', { agent: 'demo', cwd: first, toolApprovalMode: 'manual' }),
      writer('initialize_client', { agent: 'scripted', cwd: second, extraArgs }),
    ]),
  ).toMatchObject([
    { status: 'idle', cwd: first, toolApprovalMode: 'manual' },
    { status: 'idle', cwd: second, toolApprovalMode: 'auto' },
  ]);

  // One agent waits for approval while the other is read bit by bit.
  const held = await quoter('send_prompt', { prompt: 'Quote 2 kg', mode: 'wait' });
  const request = { server: 'shipping', tool: 'shipping_quote', rawInput: { weight_kg: 2 } };
  expect(held).toMatchObject({ status: 'awaiting_approval', pendingApprovals: [request] });
  const go = join(second, 'go');
  const prompt = steps(['say', 'one '], ['awaitFile', go], ['permission', { title: 'ls' }], ['hang']);
  expect(await writer('send_prompt', { prompt })).toMatchObject({ status: 'working' });
  const news = async () => (await writer('read_response', { sinceLastRead: true })).text;
  await until(async () => expect(await news()).toBe('one '));
  expect(await news()).toBe('');
  writeFileSync(go, '');
  await until(async () => expect(await news()).toBe('allow_once '));

  const [{ requestId }] = held.pendingApprovals;
  expect(await quoter('approve_tool_call', { requestId, action: 'approve', optionIndex: 1 })).toEqual(
    failure('that do: 0.'),
  );
  await quoter('approve_tool_call', { requestId, action: 'approve' });
  expect(await quoter('read_response', { mode: 'wait', includeToolDetails: true })).toMatchObject({
    status: 'idle',
    stopReason: 'end_turn',
    text: 'Shipping costs 9.00 USD.',
    toolCalls: [{ status: 'completed', rawInput: { weight_kg: 2 }, rawOutput: { structuredContent: { amount: 9 } } }],
  });
  expect(await quoter('approve_tool_call', { requestId, action: 'deny' })).toEqual(failure('Pending: none.'));

  const again = await quoter('send_prompt', { prompt: 'Quote 3 kg', mode: 'wait', preserveHistory: true });
  await quoter('approve_tool_call', { requestId: again.pendingApprovals[0].requestId, action: 'deny' });
  expect((await quoter('read_response', { mode: 'wait' })).text).toBe(
    'Shipping costs 9.00 USD.\nI was not allowed to ask for a quote.',
  );

  expect(await writer('send_prompt', { prompt: 'too soon' })).toEqual(failure('still working'));
  await writer('send_prompt', { prompt: 'stop', mode: 'interrupt' });
  const interrupted = await writer('read_response', { mode: 'wait' });
  expect(interrupted).toMatchObject({ status: 'idle', text: 'You said stop', toolCalls: [] });

  const reset = await writer('reset_session', { cwd: third });
  expect(reset.cwd).toBe(third);
  expect(reset.sessionId).not.toBe(interrupted.sessionId);
  expect((await writer('read_response')).text).toBe('');

  const pids = join(third, 'pids');
  const crash = steps(['daemon', pids], ['say', 'last'], ['crash', 'out of memory']);
  const dead = { status: 'dead', error: expect.stringMatching(/exited with code 3.*out of memory/s) };
  expect(await writer('send_prompt', { prompt: crash, mode: 'wait' })).toMatchObject({ ...dead, text: 'last' });
  expect(await writer('send_prompt', { prompt: 'hello' })).toEqual(failure('The agent is dead'));
  expect((await call('list_connections')).connections).toMatchObject([{ status: 'idle' }, dead]);

  await Promise.all([quoter('close_connection'), writer('close_connection')]);
  expect((await pidsIn(pids)).filter((pid) => !isGone(pid))).toEqual([]);
  expect(await quoter('read_response')).toEqual(failure('There is no connection quoter'));
  expect(await tapsJson(['ls', '--db', db])).toMatchObject([{ live: false, complete: true }]);
  expect(await tapsJson(['calls', '--db', db])).toMatchObject([
    { reported: { title: 'ls' }, verdict: 'reported-only' },
    { tool: 'shipping_quote', status: 'success', verdict: 'confirmed', text: '9.00 USD' },
    { tool: 'shipping_quote', status: 'denied' },
  ]);
});

test('--manual outranks the client, an interrupt cancels what is pending, and a long wait returns', async () => {
  const agent = (await connect(['--manual', '--max-wait', '10ms'])).on('a');
  await agent('initialize_client', { agent: 'scripted', toolApprovalMode: 'auto' });
  await agent('send_prompt', { prompt: steps(['permission', { title: 'ls' }]) });
  await until(async () =>
    expect(await agent('read_response', { mode: 'wait' })).toMatchObject({ status: 'awaiting_approval' }),
  );
  expect(await agent('send_prompt', { prompt: steps(['hang']), mode: 'interrupt' })).toMatchObject({
    pendingApprovals: [],
  });
  expect(await agent('read_response', { mode: 'wait' })).toMatchObject({ status: 'working' });

  await agent('send_prompt', { prompt: steps(['fail', 'Over quota']), mode: 'interrupt' });
  const failed = { status: 'error', error: expect.stringContaining('Over quota') };
  await until(async () => expect(await agent('read_response')).toMatchObject(failed));
});

test('a call that was denied says so, though the agent leaves it pending', async () => {
  const agent = (await connect(['--manual'])).on('a');
  await agent('initialize_client', { agent: 'scripted' });
  const held = await agent('send_prompt', { prompt: steps(['permission', { title: 'rm' }]), mode: 'wait' });
  expect(held.toolCalls).toMatchObject([{ title: 'rm', permission: 'pending' }]);
  await agent('approve_tool_call', { requestId: held.pendingApprovals[0].requestId, action: 'deny' });
  const news = async () => (await agent('read_response', { mode: 'wait', sinceLastRead: true })).toolCalls;
  expect(await news()).toMatchObject([{ title: 'rm', status: 'pending', permission: 'denied' }]);
  expect(await news()).toEqual([]);
});

test("the client chooses no command, and reads none of the bridge's variables", async () => {
  const { call, on } = await connect([], {
    OPENCODE_PURE: '1',
    OPENAI_API_KEY: 'dummy',
    OTHER_SECRET: 'hunter2',
    STRIPE_API_KEY: 'hunter2',
  });
  const agent = on('a');
  for (const [request, message] of [
    [{ agent: 'sh -c id' }, 'scripted'],
    [{ agent: 'scripted', command: 'sh' }, 'command'],
    [{ agent: 'scripted', env: { NODE_OPTIONS: '--title=x' } }, 'env cannot set NODE_OPTIONS'],
    [{ agent: 'scripted', env: { PATH: '.' } }, 'env cannot set PATH'],
    [{ agent: 'codex', env: { CODEX_PATH: 'true' } }, 'env cannot set CODEX_PATH'],
    [{ agent: 'claude', env: { CLAUDE_CODE_EXECUTABLE: 'true' } }, 'env cannot set CLAUDE_CODE_EXECUTABLE'],
    [{ agent: 'scripted', cwd: 'no/such' }, 'is not a folder'],
    [{ agent: 'missing' }, 'no-such-agent is not on the PATH'],
    [{ agent: 'scripted', authMethodId: 'oauth' }, 'It offers key.'],
  ])
    expect(await agent('initialize_client', request)).toEqual(failure(message));
  expect((await call('list_connections')).connections).toEqual([]);

  await agent('initialize_client', {
    agent: 'opencode',
    env: { ASKED: '${OTHER_SECRET}' },
    extraArgs: ['${OTHER_SECRET}'],
  });
  expect(await agent('initialize_client', { agent: 'scripted' })).toEqual(failure('is in use'));
  const { text } = await agent('send_prompt', { prompt: steps(['state']), mode: 'wait' });
  expect(JSON.parse(text)).toMatchObject({
    args: ['acp', '${OTHER_SECRET}'],
    env: { OPENCODE_PURE: '1', OPENAI_API_KEY: 'dummy' },
  });
  expect(text).not.toContain('hunter2');
});

test('the agents end with the bridge', async () => {
  const { client, on } = await connect();
  const file = join(newFolder(), 'pids');
  await on('a')('initialize_client', { agent: 'scripted', extraArgs: ['--stubborn'] });
  await on('a')('send_prompt', { prompt: steps(['daemon', file], ['hang']) });
  const pids = await pidsIn(file);
  await client.close();
  await until(() => expect(pids.filter((pid) => !isGone(pid))).toEqual([]));
});

test('a fault in the config names its line', async () => {
  const file = join(newFolder(), 'agents.yaml');
  writeFileSync(file, 'agents:\n  mine:\n    comand: node\n');
  expect(await taps(['bridge', '--config', file])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/\b3\b.*unknown key "comand"/),
  });
});

test('the page has every tool and parameter, and its commands work', async () => {
  const page = readFileSync(join(import.meta.dirname, '../../docs/bridge.md'), 'utf8');
  const { tools } = await (await connect()).client.listTools();
  expect(tools).toHaveLength(7);
  for (const { name, inputSchema } of tools) {
    const row = page.split('\n').find((line) => line.startsWith(`| \`${name}\``));
    for (const parameter of Object.keys(inputSchema.properties ?? {})) expect(row).toContain(`\`${parameter}\``);
  }
  const shell = userShell();
  writeFileSync(join(shell.cwd, 'agents.yaml'), blocksOf('docs/bridge.md', 'yaml')[0]);
  for (const block of commandsOf('docs/bridge.md'))
    expect(await run(['sh', '-ec', block], '', shell)).toMatchObject({ code: 0, stderr: '' });
});

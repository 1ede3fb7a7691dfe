import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client as ModernClient } from '@modelcontextprotocol/client';
import { StdioClientTransport as ModernTransport } from '@modelcontextprotocol/client/stdio';
import { tapServer } from 'agent-taps';
import { describe, expect, test } from 'vitest';
import { rulesOf } from '../support/conversations.js';
import { withClient } from '../support/mcp.js';
import { fixture, NODE, newFolder, ROOT } from '../support/processes.js';

const serverScript = (name) => join(ROOT, 'node_modules/@modelcontextprotocol', name, 'dist/index.js');

function modernClient(mode) {
  return async ({ command, args }, use) => {
    const client = new ModernClient(
      { name: 'test', version: '1.0.0' },
      { versionNegotiation: { mode }, capabilities: { elicitation: { form: {} } } },
    );
    client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { confirm: true } }));
    await client.connect(new ModernTransport({ command, args, stderr: 'ignore' }));
    try {
      return await use(client);
    } finally {
      await client.close();
    }
  };
}

const outcomeOf = (promise) => promise.catch(({ code, message }) => ({ code, message }));

/**
 * Runs the same steps without the tap and through it. A check must find only the `rules` that they break on purpose.
 * Returns the results and the recorded run.
 */
async function compare(connect, args, use, rules = []) {
  const tap = tapServer(NODE, args);
  const direct = await connect({ command: NODE, args }, use);
  expect(await connect(tap, use)).toEqual(direct);
  expect(tap.run().summary().complete).toBe(true);
  expect(rulesOf(tap.run())).toEqual(rules);
  return [direct, tap.run()];
}

describe.each([
  ['1.x', withClient],
  ['2.x', modernClient('auto')],
])('the %s client gets the same results through the tap', (_version, connect) => {
  test('from server-everything', async () => {
    const [results, run] = await compare(connect, [serverScript('server-everything'), 'stdio'], async (client) => {
      const { resources } = await client.listResources();
      return {
        echo: await client.callTool({ name: 'echo', arguments: { message: 'é😀\n' } }),
        sum: await client.callTool({ name: 'get-sum', arguments: { a: 2, b: 3 } }),
        image: await client.callTool({ name: 'get-tiny-image', arguments: {} }),
        invalid: await outcomeOf(client.callTool({ name: 'get-sum', arguments: { a: 'two' } })),
        unknown: await outcomeOf(client.callTool({ name: 'no-such-tool' })),
        tools: await client.listTools(),
        prompts: await client.listPrompts(),
        prompt: await client.getPrompt({ name: 'simple-prompt' }),
        resource: await client.readResource({ uri: resources[0].uri }),
        version: client.getServerVersion(),
      };
    });
    expect(run.calls().map(({ status }) => status)).toEqual(['success', 'success', 'success', 'error', 'error']);
    run.assertToolCall('get-tiny-image', { server: results.version.name, result: results.image, count: 1 });
    run.assertToolCall('echo', { arguments: { message: 'é😀\n' }, text: 'Echo: é😀\n' });
  });

  test('from server-filesystem', async () => {
    const folder = newFolder();
    const large = 'a line with ü\n'.repeat(100_000);
    writeFileSync(join(folder, 'large.txt'), large);
    const [, run] = await compare(connect, [serverScript('server-filesystem'), folder], async (client) => [
      await client.callTool({ name: 'write_file', arguments: { path: join(folder, 'copy.txt'), content: large } }),
      await client.callTool({ name: 'read_text_file', arguments: { path: join(folder, 'copy.txt') } }),
      await client.callTool({ name: 'list_directory', arguments: { path: folder } }),
      await client.callTool({ name: 'read_text_file', arguments: { path: join(folder, 'missing') } }),
    ]);
    run.assertToolCall('read_text_file', { text: large, count: 1 });
    run.assertToolCall('read_text_file', { status: 'error', textInclude: 'ENOENT', count: 1 });
  });
});

test('the 2.x client on revision 2026-07-28 gets the same results, and rounds of input are one call', async () => {
  const use = async (client) => [
    await client.listTools(),
    await client.callTool({ name: 'add', arguments: { a: 1, b: 2 } }),
    await client.callTool({ name: 'deploy', arguments: { env: 'staging' } }),
    await outcomeOf(client.callTool({ name: 'missing' })),
  ];
  const connect = modernClient({ pin: '2026-07-28' });
  const [, run] = await compare(connect, [fixture('server-2026.mjs')], use, ['tool-schema-mismatch']);
  expect(run.frames({ method: 'initialize' })).toEqual([]);
  expect(run.frames({ from: 'client', grep: '"deploy"' }).map(({ line }) => line.includes('2026-07-28'))).toEqual([
    true,
    true,
  ]);
  run.assertToolCall('deploy', {
    server: 'modern',
    arguments: { env: 'staging' },
    text: 'deployed to staging',
    count: 1,
  });
  run.assertToolCall('deploy', { count: 1 });
  expect(run.assertToolCall('missing', { status: 'error' })[0].error.code).toBe(-32602);
});

test('the 1.x client gets the same results from a 2026-07-28 server', async () => {
  const add = (client) => client.callTool({ name: 'add', arguments: { a: 1, b: 2 } });
  const [, run] = await compare(withClient, [fixture('server-2026.mjs')], add);
  run.assertToolCall('add', { resultInclude: { structuredContent: { sum: 3 } }, count: 1 });
});

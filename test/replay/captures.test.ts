import * as v1 from '@agentclientprotocol/sdk';
import * as v2 from '@agentclientprotocol/sdk/experimental/v2';
import { Client as ModernClient } from '@modelcontextprotocol/client';
import { StdioClientTransport as ModernTransport } from '@modelcontextprotocol/client/stdio';
import { importRuns, openRecording, tapAgent, tapServer } from 'agent-taps';
import { describe, expect, test } from 'vitest';
import { withClient } from '../support/mcp.js';
import { fixture, newDb, start } from '../support/processes.js';
import { acpStream, CAPTURES, replay } from './support.js';

async function withModernClient({ command, args }, use) {
  const client = new ModernClient(
    { name: 'test', version: '1' },
    { versionNegotiation: { mode: { pin: '2026-07-28' } } },
  );
  await client.connect(new ModernTransport({ command, args, stderr: 'ignore' }), { timeout: 120_000 });
  await use(client).finally(() => client.close());
}

const pick =
  (...keys) =>
  (value) =>
    Object.fromEntries(keys.map((key) => [key, value[key]]));
const entriesOf = (run, kind) =>
  run.sessions().flatMap(({ entries }) => entries.filter((entry) => entry.kind === kind));

// Zed's capture ends within a turn. Codex shows a subagent's call by its id alone, which means nothing with no server.
const REPLAYED = CAPTURES.filter((name) => !/^zed|subagent-ask/.test(name));

describe.each(REPLAYED)('%s', (name) => {
  const file = fixture(`captures/${name}`);
  async function original() {
    const db = newDb();
    await importRuns(file, { db });
    return openRecording(db).run();
  }

  test('replays as agent to the official client, with the same turns and reported calls', async () => {
    const recorded = await original();
    const isV2 = name.includes('acp-v2');
    const choices = entriesOf(recorded, 'permission')
      .toSorted((a, b) => a.frame - b.frame)
      .map(({ optionId }) => optionId);
    const [program, ...args] = replay('agent', '--file', file, '--speed', '0');
    const tap = tapAgent(program, args);
    const agent = start([tap.command, ...tap.args]);
    let idle = () => {};
    // Never started, but its name tells where the server ends in a title such as `shipping_shipping_quote`.
    const mcpServers = [{ ...(isV2 && { type: 'stdio' }), name: 'shipping', command: '/bin/false', args: [], env: [] }];

    await (isV2 ? v2 : v1)
      .client({ name: 'test', version: '1' })
      .onRequest('session/request_permission', () => ({ outcome: { outcome: 'selected', optionId: choices.shift() } }))
      .onNotification('session/update', ({ params }) => params.update.state === 'idle' && idle())
      .connectWith(acpStream(agent.child), async (client) => {
        await client.request(
          'initialize',
          isV2 ? { protocolVersion: 2, info: { name: 'test', version: '1' } } : { protocolVersion: 1 },
        );
        for (const { turns } of recorded.sessions()) {
          const { sessionId } = await client.request('session/new', { cwd: '/workspace', mcpServers });
          for (const { prompt: text } of turns) {
            const ended =
              isV2 &&
              new Promise((resolve) => {
                idle = resolve;
              });
            await client.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
            await ended;
          }
        }
      });
    expect(await agent.finish()).toMatchObject({ code: 0, stderr: '' });

    const again = tap.run();
    const turnsOf = (run) =>
      run.sessions().flatMap(({ turns }) => turns.map(pick('session', 'number', 'answer', 'stopReason', 'tokens')));
    const reportsOf = (run) =>
      entriesOf(run, 'tool-call').map(
        pick('turn', 'toolCallId', 'title', 'name', 'status', 'rawInput', 'rawOutput', 'content'),
      );
    const reportedCalls = (run) =>
      run
        .calls()
        .filter((call) => call.reported)
        .toSorted((a, b) => a.reported.frame - b.reported.frame)
        .map(({ reported, ...call }) => ({
          ...pick('session', 'turn', 'tool', 'server')(call),
          ...pick('toolCallId', 'status', 'arguments')(reported),
        }));
    expect(reportedCalls(recorded).length).toBeGreaterThan(1);
    expect(reportedCalls(again)).toContainEqual(
      expect.objectContaining({ tool: 'shipping_quote', server: 'shipping' }),
    );
    expect(reportedCalls(again)).toEqual(reportedCalls(recorded));
    expect(reportsOf(again)).toEqual(reportsOf(recorded));
    expect(turnsOf(again)).toEqual(turnsOf(recorded));
    expect(choices).toEqual([]);
  });

  test('replays as server to the official client, with the same calls', async () => {
    const wireCalls = (run) =>
      run
        .calls()
        .filter(({ wire }) => wire)
        .toSorted((a, b) => a.wire.frame - b.wire.frame);
    const recorded = wireCalls(await original());
    const [program, ...args] = replay('server', '--file', file);
    const tap = tapServer(program, args, { name: 'shipping' });

    await (name.startsWith('claude') ? withModernClient : withClient)(tap, async (client) => {
      expect((await client.listTools()).tools.map((tool) => tool.name)).toContain('shipping_quote');
      for (const { tool, arguments: input, status, result } of recorded) {
        const cancel = new AbortController();
        const params = { name: tool, arguments: input };
        if (status !== 'cancelled') {
          expect((await client.callTool(params)).content).toEqual(result.content);
          continue;
        }
        const call = client.callTool(params, undefined, { signal: cancel.signal });
        cancel.abort();
        await expect(call).rejects.toThrow();
      }
    });

    const essence = pick('tool', 'server', 'arguments', 'status', 'result', 'error');
    expect(recorded.length).toBeGreaterThan(1);
    expect(wireCalls(tap.run()).map(essence)).toEqual(recorded.map(essence));
  });
});

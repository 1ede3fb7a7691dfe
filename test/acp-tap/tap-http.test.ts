import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { tapAgent } from 'agent-taps';
import { expect, test } from 'vitest';
import { answer, deadOrigin, JSON_TYPE, roundTrip, send, servePuppet } from '../support/http.js';
import { serveLegacySse, serveStreamable } from '../support/http-servers.js';
import { parseLines, run, start } from '../support/processes.js';
import { callTool, ndjson, request, response } from '../support/recordings.js';

const sessionNew = (id, ...mcpServers) => request(id, 'session/new', { cwd: '/', mcpServers });

/** `cat` stands for the agent: it shows what an agent would be given, and the test then uses that. */
async function give(entries, options = { tapHttp: true }) {
  const tap = tapAgent('cat', [], options);
  const agent = start([tap.command, ...tap.args]);
  agent.send(ndjson(sessionNew(1, ...entries)));
  return { tap, agent, given: JSON.parse(await agent.sees('\n')).params.mcpServers };
}

test("http and sse entries are recorded below the agent, under the entries' names", async () => {
  const entries = [
    { type: 'http', name: 'new', url: await serveStreamable(), headers: [] },
    { type: 'sse', name: 'old', url: await serveLegacySse(), headers: [] },
    { type: 'http', name: 'unused', url: `${await deadOrigin()}/mcp`, headers: [] },
  ];
  const { tap, agent, given } = await give(entries);
  for (const [index, Transport] of [StreamableHTTPClientTransport, SSEClientTransport].entries()) {
    const client = new Client({ name: 'agent', version: '1' });
    await client.connect(new Transport(new URL(given[index].url)));
    await client.callTool({ name: 'echo', arguments: { message: given[index].name } });
    await client.close();
  }
  // `cat` sends this back as its answer. With no session, the absence of a call would prove nothing.
  await agent.echo(ndjson(response(1, { sessionId: 's' })));
  expect(await agent.finish()).toMatchObject({ code: 0, stderr: '' });
  expect((await send(given[0].url).done).error.code).toBe('ECONNREFUSED');

  expect(tap.run().summary()).toMatchObject({
    live: false,
    complete: true,
    connections: [{ id: '1' }, ...entries.map(({ name, url }) => ({ name, url, parent: '1', nameGuessed: false }))],
  });
  const [frame] = tap.run().frames({ from: 'client' });
  expect([frame.line, frame.sent].map((line) => JSON.parse(line).params.mcpServers)).toEqual([entries, given]);
  for (const server of ['new', 'old']) tap.run().assertToolCall('echo', { server, text: server, count: 1 });
  tap.run().assertToolCall('refund', { count: 0 });
});

test('only the origin of a URL changes, later lines keep their order, and an entry keeps its tap', async () => {
  const origin = await deadOrigin();
  const entry = { type: 'http', name: 'é', url: `${origin}/mcp?a=1` };
  const others = [
    { name: 'stdio', command: 'c', args: [] },
    { type: 'http', name: 'bad', url: 'no url' },
    { type: 'acp', url: origin },
  ];
  const input = `${ndjson(request(0, 'a'), sessionNew(1, entry, ...others), request(2, 'b'))} ${JSON.stringify(sessionNew(3, entry))}`;
  const tap = tapAgent('cat', [], { tapHttp: true, tapMcp: false });
  const { stdout } = await run([tap.command, ...tap.args], input);
  const tapped = new URL(parseLines(stdout)[1].params.mcpServers[0].url).origin;
  expect(tapped).not.toBe(origin);
  expect(stdout).toBe(input.replaceAll(`${origin}/mcp`, `${tapped}/mcp`));
  expect(tap.run().summary().connections).toHaveLength(2);
});

test("the tap's port lends an entry's credentials to nobody", async () => {
  const { origin, next } = await servePuppet();
  const { tap, given } = await give([
    { type: 'http', name: 'n', url: `${origin.replace('//', '//me:hunter2@')}/mcp?token=hunter2` },
  ]);
  expect(given[0].url).toMatch(/^http:\/\/me:hunter2@127\.0\.0\.1:\d+\/mcp\?token=hunter2$/);
  const url = `${new URL(given[0].url).origin}/mcp`;
  const { received } = await roundTrip({ tap, next }, callTool(1, 'a'), [200, JSON_TYPE, answer(1)], { url });
  expect([received.request.url, received.request.headers.authorization]).toEqual(['/mcp', undefined]);
  expect(JSON.stringify([tap.run().summary(), tap.run().frames({ from: 'client' })])).not.toContain('hunter2');
});

test('without the option, an HTTP entry stays as it is', async () => {
  const entries = [{ type: 'http', name: 'n', url: await deadOrigin() }];
  expect((await give(entries, {})).given).toEqual(entries);
});

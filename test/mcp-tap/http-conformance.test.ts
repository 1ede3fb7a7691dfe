import { join } from 'node:path';
import { createServer as createEverything } from '@modelcontextprotocol/server-everything/dist/server/index.js';
import { expect, onTestFinished, test } from 'vitest';
import { tapFor } from '../support/http.js';
import { eventStore, serveStreamable } from '../support/http-servers.js';
import { NODE, newFolder, ROOT, run } from '../support/processes.js';

const SUITE = join(ROOT, 'node_modules/@modelcontextprotocol/conformance/dist/index.js');
const PRELOAD = join(ROOT, 'test/support/glob-sync.mjs');

/** The tools of the scenarios that lean on the transport. The others fail alike on both ways. */
const TOOLS = {
  async test_tool_with_progress({ _meta: { progressToken }, sendNotification }) {
    for (const progress of [0, 50, 100])
      await sendNotification({ method: 'notifications/progress', params: { progressToken, progress, total: 100 } });
  },
  async test_tool_with_logging({ sendNotification }) {
    for (const data of 'abc')
      await sendNotification({ method: 'notifications/message', params: { level: 'info', data } });
  },
  test_sampling: ({ requestId }, server) =>
    server.createMessage(
      { messages: [{ role: 'user', content: { type: 'text', text: 'hi' } }], maxTokens: 9 },
      { relatedRequestId: requestId },
    ),
  test_elicitation: ({ requestId }, server) =>
    server.elicitInput(
      { message: 'Who?', requestedSchema: { type: 'object', properties: {} } },
      { relatedRequestId: requestId },
    ),
  test_reconnection: ({ closeSSEStream }) => closeSSEStream?.(),
};

function create() {
  const { server, cleanup } = createEverything();
  onTestFinished(() => cleanup());
  for (const [name, act] of Object.entries(TOOLS))
    server.registerTool(name, { description: name }, async (extra) => {
      await act(extra, server.server);
      return { content: [{ type: 'text', text: 'done' }] };
    });
  return server;
}

async function score(url) {
  const suite = [NODE, '--import', PRELOAD, SUITE];
  const { stdout } = await run([...suite, 'server', '--url', url, '--suite', 'all'], '', { cwd: newFolder() });
  return stdout.slice(stdout.indexOf('=== SUMMARY'));
}

test('the conformance suite scores a server the same with the tap', async () => {
  // The tap refuses a foreign Origin whatever the server would do, so this server must refuse it too.
  const allowedOrigins = [];
  const url = await serveStreamable({
    create,
    eventStore: eventStore(),
    retryInterval: 10,
    enableDnsRebindingProtection: true,
    allowedOrigins,
  });
  allowedOrigins[0] = new URL(url).origin;
  const tap = await tapFor(url);

  const direct = await score(url);
  for (const scenario of ['with-progress', 'with-logging', 'sampling', 'elicitation', 'multiple-streams', 'protection'])
    expect(direct).toMatch(new RegExp(`-${scenario}: [1-9] passed, 0 failed`));
  expect(await score(tap.url)).toBe(direct);
  expect(tap.run().summary().complete).toBe(true);
  tap.run().assertToolCall('test_sampling', { text: 'done', count: 1 });
});

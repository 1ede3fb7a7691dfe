// Run it with `node --test examples/out-of-office/out-of-office.test.mjs`.
// With AGENT_FLAG=--send-nothing the agent only claims to have answered, and the test fails.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { startTaskServer } from 'agent-taps';
import { createMailbox } from './mailbox.mjs';

test('the agent answers unread mail with an out-of-office reply', async (t) => {
  // The agent starts first, as one in another container might, and keeps trying the address that it was given.
  const port = await freePort();
  const args = [join(import.meta.dirname, 'agent.mjs'), `http://127.0.0.1:${port}/mcp`, process.env.AGENT_FLAG ?? ''];
  const agent = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  t.after(() => agent.kill());
  await once(agent.stdout, 'data');

  const mailbox = createMailbox();
  const server = await startTaskServer({
    port,
    tasks: ['Answer unread mail with an out-of-office reply.'],
    tools: mailbox.tools,
  });
  t.after(() => server.close());

  await server.waitForAllCompleted({ timeout: 60_000 });

  // "Completed" is only the agent's word. The recording and the mock show what it did.
  server.run().assertToolCall('send_mail', { status: 'success', count: 2 });
  assert.deepEqual(mailbox.sent.map(({ to }) => to).sort(), ['billing@example.com', 'support@example.com']);
  for (const { body } of mailbox.sent) assert.match(body, /out of (the )?office/i);
});

/** A real setup would have a fixed port. */
async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

import { expect, test } from 'vitest';
import { Conversation } from '../support/conversations.js';
import { mcpTap, newDb, run, taps } from '../support/processes.js';
import { request, response, Script } from '../support/recordings.js';

test.each(['show', 'calls', 'frames', 'stats', 'snapshot', 'export'])(
  '%s names the other run that had traffic, unless a run is named',
  async (command) => {
    const [busy, idle] = [new Script('busy'), new Script('idle', 1_700_000_001_000)];
    const server = busy.server();
    busy.at += 5000;
    server.call(1, 'quote');
    idle.server('other').client(request(1, 'ping')).peer(response(1, {}));
    const { db } = await idle.run((await busy.run()).db);
    const hint = 'this is run idle, the newest; run busy had traffic after it began';
    expect(await taps([command, '--db', db])).toMatchObject({ code: 0, stderr: expect.stringContaining(hint) });
    expect((await taps([command, '--db', db, '--run', 'idle'])).stderr).not.toContain('busy');
  },
);

test('show says that a process failed, and with --json that there is no session', async () => {
  const db = newDb();
  await run(mcpTap(db, ['no-such-server']));
  expect((await taps(['show', '--db', db])).stdout).toContain('Connection 1 (no-such-server) exited with 127');
  expect(await taps(['show', '--db', db, '--json'])).toMatchObject({
    stdout: '',
    stderr: expect.stringContaining('no ACP session'),
  });
});

test('where a run has several sessions, a call is shown with its own', async () => {
  const c = new Conversation().turn((one) => one.call('quote'));
  const session = 'session-0000-b7f3a2c1';
  c.turn((one) => one.begin('b', {}, session).send('quote', { kg: 2 }).finish('b', 'completed', session), {}, session);
  const { db } = await c.run();
  expect((await taps(['calls', '--db', db])).stdout).toMatch(/SESSION +TURN.*\n.* s +1 .*\n.* …b7f3a2c1 +1 /);
  const failure = await taps(['expect', '--db', db, '--tool', 'quote', '--never']);
  expect(failure.stdout).toContain('call 2, quote on shipping, session …b7f3a2c1, turn 1');
});

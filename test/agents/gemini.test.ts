import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { isGone, NODE, newFolder, start, taps, tapsJson, until } from '../support/processes.js';

/** A network namespace of its own, with nothing but loopback. */
const offline = (command) => ['unshare', '-rn', 'sh', '-c', 'ip link set lo up && exec "$@"', '-', ...command];

function descendantsOf(pid) {
  const table = execFileSync('ps', ['ax', '-o', 'pid=', '-o', 'ppid='], { encoding: 'utf8' });
  const pairs = [...table.matchAll(/(\d+) +(\d+)/g)].map(([, child, parent]) => [Number(child), Number(parent)]);
  const below = (parent) => pairs.filter((pair) => pair[1] === parent).flatMap(([child]) => [child, ...below(child)]);
  return below(pid);
}

test.each([
  ['given by the editor, through --tap-mcp', 'given'],
  ['in its own settings, behind an mcp-tap with no flags', 'configured'],
])('Gemini CLI calls a server %s', async (_how, serverIs) => {
  const folder = newFolder();
  const db = join(folder, 'test.db');
  const editor = start(offline([NODE, join(import.meta.dirname, 'gemini-session.mjs'), folder, serverIs]));
  const { answer, stopReason, tap } = JSON.parse(await editor.sees('\n'));
  const started = descendantsOf(tap);
  onTestFinished(() => {
    for (const pid of started) if (!isGone(pid)) process.kill(pid, 'SIGKILL');
  });
  expect([stopReason, answer]).toEqual(['end_turn', expect.stringContaining('9.00 USD')]);

  const expectQuote = (text) =>
    taps([
      'expect',
      '--db',
      db,
      '--tool',
      'shipping_quote',
      '--server',
      'shipping',
      '--args',
      '{"weight_kg":2,"zone":"local"}',
      '--status',
      'success',
      '--text',
      text,
      '--turn',
      '1',
      '--count',
      '1',
    ]);
  expect(await expectQuote('9.00 USD')).toMatchObject({ code: 0, stdout: expect.stringContaining('Holds') });
  expect((await expectQuote('19.00 USD')).code).toBe(1);

  // Gemini CLI ignores the end of its input, so only the killed tap can take it along.
  editor.child.stdin.end();
  await until(() => expect(started.filter((pid) => !isGone(pid))).toEqual([]));
  const [run, ...otherRuns] = await tapsJson(['ls', '--db', db]);
  expect([run, otherRuns]).toMatchObject([{ live: false, complete: true }, []]);
  // It starts a server of its own settings twice: once by itself, and once for the session.
  expect(run.connections.map(({ parent }) => parent)).toEqual(serverIs === 'given' ? [null, '1'] : [null, '1', '1']);
  expect((await taps(['export', '--db', db])).stdout).not.toContain('hunter2');
});

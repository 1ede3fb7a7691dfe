import { once } from 'node:events';
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { linesOf } from '../support/database.js';
import { withClient } from '../support/mcp.js';
import { acpTap, DEMO_SERVER, mcpTap, NODE, newDb, newFolder, run, start } from '../support/processes.js';
import { UNUSUAL_SHELLS, USUAL_SHELLS } from '../support/system-shells.js';

const onLinux = process.platform === 'linux';
const NAMES = [
  ['/dev/stdin', '/dev/stdout', '/dev/stderr'],
  ['/dev/fd/0', '/dev/fd/1', '/dev/fd/2'],
  ...(onLinux ? [['/proc/self/fd/0', '/proc/self/fd/1', '/proc/self/fd/2']] : []),
];
const byName = (names) => ['sh', '-ec', 'echo starting >"$2"; cat "$0" >"$1"', ...names];
const ECHOED = { code: 0, stdout: 'hi\n', stderr: 'starting\n' };

describe.each(USUAL_SHELLS)('with %s as /bin/sh', (_shell, under) => {
  test.each(NAMES)('the child can open %s and its like, and all is recorded', async (...names) => {
    const db = newDb();
    expect(await run(under(mcpTap(db, byName(names))), 'hi\n')).toMatchObject(ECHOED);
    expect(linesOf(db).sort()).toEqual(['hi', 'hi', 'starting']);
  });

  test('the child can open its input after that has ended', async () => {
    const { code, stdout } = await run(under(mcpTap(newDb(), ['sh', '-ec', 'cat; cat /dev/stdin; echo end'])), 'hi\n');
    expect([code, stdout]).toEqual([0, 'hi\nend\n']);
  });

  test('no helper keeps a stream from ending or breaking', async () => {
    const tapped = start(under(mcpTap(newDb(), ['sh', '-c', 'exec 2>&-; cat; exec yes'])));
    await once(tapped.child.stderr, 'end');
    tapped.child.stdin.end();
    await tapped.sees('y\n');
    tapped.child.stdout.destroy();
    expect(await tapped.exited).toEqual({ code: null, signal: 'SIGPIPE' });
  });
});

test.each(UNUSUAL_SHELLS)('with %s as /bin/sh, traffic flows and is recorded', async (_shell, under) => {
  const db = newDb();
  const child = ['bash', '-c', 'echo starting >&2; cat'];
  expect(await run(under(mcpTap(db, child)), 'hi\n')).toMatchObject(ECHOED);
  expect(linesOf(db).sort()).toEqual(['hi', 'hi', 'starting']);
});

test.each([
  ['two taps', (command) => acpTap(newDb(), mcpTap(newDb(), command))],
  ['a tap that rewrites', (command) => acpTap(newDb(), command, ['--tap-mcp'])],
  ['a tap with nowhere to write', (command) => mcpTap('/dev/null/test.db', command)],
])('streams open by name behind %s', async (_what, tap) => {
  const { code, stdout, stderr } = await run(tap(byName(NAMES[0])), 'hi\n');
  expect([code, stdout, stderr]).toEqual([0, 'hi\n', expect.stringContaining('starting\n')]);
});

test('a real server whose start script logs to /dev/stderr serves a real client', async () => {
  const db = newDb();
  const [command, ...args] = mcpTap(db, ['sh', '-ec', 'echo up >/dev/stderr; exec "$@"', '-', NODE, DEMO_SERVER]);
  const { tools } = await withClient({ command, args }, (client) => client.listTools());
  expect(tools.map(({ name }) => name)).toContain('shipping_quote');
  expect(linesOf(db, { from: 'stderr' })).toContain('up');
});

test.runIf(onLinux)("the child gets its host's other descriptors, and none of the tap's", async () => {
  const folder = newFolder();
  const [settings, log] = ['settings', 'log'].map((name) => join(folder, name));
  writeFileSync(settings, 'from a file\n');
  const shell = 'exec 7< <(echo from a pipe); exec "$@"';
  const child = ['bash', '-ec', 'cat /dev/fd/3 /dev/fd/7; echo logged >&5; ls /proc/$$/fd; :'];
  const outputs = [];
  for (const command of [child, mcpTap(newDb(), child)]) {
    const [input, output] = [openSync(settings, 'r'), openSync(log, 'a')];
    const stdio = ['pipe', 'pipe', 'pipe', input, 'ignore', output];
    outputs.push((await run(['bash', '-c', shell, '-', ...command], '', { stdio })).stdout);
    for (const fd of [input, output]) closeSync(fd);
  }
  const [bare, tapped] = outputs;
  expect([bare, tapped]).toEqual([expect.stringContaining('from a file\nfrom a pipe\n0\n'), bare]);
  expect(readFileSync(log, 'utf8')).toBe('logged\nlogged\n');
});

test('the streams of the child block, as those of any program do at its start', async () => {
  const child = ['python3', '-c', 'import os; print(*map(os.get_blocking, range(3)))'];
  expect((await run(mcpTap(newDb(), child))).stdout).toBe('True True True\n');
});

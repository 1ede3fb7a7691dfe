import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openRecording } from 'agent-taps';
import { expect, test } from 'vitest';
import { bytesIn, journalFiles, linesOf, lock, query, streamOf } from '../support/database.js';
import { CLI, mcpTap, NODE, newDb, run, start, stateOf, tapsJson, until } from '../support/processes.js';
import { ndjson, request } from '../support/recordings.js';

const numbered = (count) =>
  Buffer.from(Array.from({ length: count }, (_, id) => `{"id":${id},"pad":"${'x'.repeat(id % 400)}"}\n`).join(''));
const startsWith = (whole, start) => whole.subarray(0, start.length).equals(start);

test.each([1, 700_000, 9_000_000])(
  'SIGKILL of the whole group after %i bytes of a burst loses nothing that either side received',
  async (bytes) => {
    const db = newDb();
    const serverLog = join(dirname(db), 'received');
    const input = numbered(150_000);
    const tapped = start(mcpTap(db, ['tee', serverLog]), { detached: true });
    tapped.send(input);
    let count = 0;
    while (count < bytes) count += (await once(tapped.child.stdout, 'data'))[0].length;
    process.kill(-tapped.child.pid, 'SIGKILL');
    const { bytes: clientReceived, signal } = await tapped.closed;
    expect([signal, clientReceived.length < input.length]).toEqual(['SIGKILL', true]);

    const recorded = openRecording(db).run();
    const [toServer, toClient] = ['client', 'server'].map((from) => streamOf(recorded.frames({ from })));
    expect(startsWith(toServer, readFileSync(serverLog))).toBe(true);
    expect(startsWith(toClient, clientReceived)).toBe(true);
    expect([startsWith(input, toServer), startsWith(input, toClient)]).toEqual([true, true]);
    expect(recorded.summary()).toMatchObject({ live: false, complete: true });
    expect(journalFiles(db)).toEqual([]);
    expect(query(db, 'PRAGMA integrity_check')).toEqual([{ integrity_check: 'ok' }]);
  },
);

test('a reader has every frame as soon as the response has come', async () => {
  const db = newDb();
  const tapped = start(mcpTap(db, ['cat']));
  for (let count = 1; count <= 30; count++) {
    await tapped.echo(`line ${count}\n`);
    expect(linesOf(db)).toHaveLength(2 * count);
  }
  expect(openRecording(db).runs()[0]).toMatchObject({ live: true, complete: true });
});

test('a live tap writes rows by itself, and then keeps nothing unmasked on disk', async () => {
  const db = newDb();
  const tapped = start(mcpTap(db, ['sh', '-c', 'printf "a prompt with no line end" >&2; cat', '--token', 'hunter1']));
  await tapped.echo(ndjson(request(1, 'session/new', { mcpServers: [{ env: [{ name: 'KEY', value: 'hunter2' }] }] })));
  await until(() => expect(query(db, 'SELECT masked FROM frames')).toEqual([{ masked: 1 }, { masked: 1 }]));
  await until(() => expect(bytesIn(dirname(db)).includes('hunter')).toBe(false));
  expect(tapped.child.exitCode).toBe(null);
});

test('readers that race each other, and are killed in mid-ingest, leave each frame exactly once', async () => {
  const db = newDb();
  const input = numbered(60_000);
  await run(mcpTap(db, ['true'], ['--run', 'race']));
  const release = lock(db);
  await run(mcpTap(db, ['cat'], ['--run', 'race']), input);
  release();

  const ingested = () => query(db, 'SELECT coalesce(max(id), 0) AS last FROM frames')[0].last;
  for (let kills = 0, seen = 0; kills < 3 && seen < 120_000; kills++, seen = ingested()) {
    const reader = start([NODE, CLI, 'ls', '--db', db]);
    await until(() => expect(ingested()).toBeGreaterThan(seen));
    reader.child.kill('SIGKILL');
    await reader.closed;
  }
  await Promise.all([1, 2, 3].map(() => tapsJson(['ls', '--db', db])));
  const recorded = openRecording(db).run();
  for (const from of ['client', 'server']) expect(streamOf(recorded.frames({ from })).equals(input)).toBe(true);
  expect([recorded.summary().complete, journalFiles(db)]).toEqual([true, []]);
});

test("a very long frame is whole, whether the tap's exit or a reader ingests it", async () => {
  const db = newDb();
  await run(mcpTap(db, ['true']));
  const release = lock(db);
  const tapped = start(mcpTap(db, ['sh', '-c', 'head -c 20000000 /dev/zero; echo; exit 77']));
  // The journal's last record holds the exit code.
  await until(() =>
    expect(
      journalFiles(db).some((file) => readFileSync(file).subarray(-2).toString() === '77' && file.endsWith('.segment')),
    ).toBe(true),
  );
  release();
  expect((await tapped.closed).code).toBe(77);
  expect(linesOf(db).map((line) => line.length)).toEqual([20_000_000]);
  expect([openRecording(db).runs()[0].complete, journalFiles(db)]).toEqual([true, []]);
});

test('a tap ingests what a dead one left', async () => {
  const db = newDb();
  await run(mcpTap(db, ['true']));
  const release = lock(db);
  const killed = start(mcpTap(db, ['cat']));
  await killed.echo('left behind\n');
  killed.child.kill('SIGKILL');
  await killed.closed;
  release();
  await run(mcpTap(db, ['true']));
  expect(query(db, 'SELECT line FROM frames')).toHaveLength(2);
  expect(readdirSync(dirname(db))).toEqual(['test.db']);
});

test('a stopped tap is not taken for dead', async () => {
  const db = newDb();
  await run(mcpTap(db, ['true']));
  const release = lock(db);
  const tapped = start(mcpTap(db, ['cat']));
  await tapped.echo('before\n');
  tapped.child.kill('SIGSTOP');
  await until(() => expect(stateOf(tapped.child.pid)).toBe('T'));
  release();
  expect(openRecording(db).runs()[0].live).toBe(true);
  tapped.child.kill('SIGCONT');
  await tapped.finish('after\n');
  expect(linesOf(db, { from: 'server' })).toEqual(['before', 'after']);
});

test('every file is owner-only, whatever the umask', async () => {
  const folder = join(dirname(newDb()), 'made');
  const db = join(folder, 'test.db');
  const tapped = start(['sh', '-c', 'umask 0; exec "$@"', '-', ...mcpTap(db, ['cat'])]);
  await tapped.echo('line\npartial');
  const modes = await until(() => {
    const names = readdirSync(folder, { recursive: true });
    for (const end of ['-wal', '-shm', '.head', '.segment', '.part'])
      expect(names.some((name) => name.endsWith(end))).toBe(true);
    return ['.', ...names].map((name) => statSync(join(folder, name)).mode & 0o777);
  });
  expect(new Set(modes)).toEqual(new Set([0o600, 0o700]));
});

import { execFileSync } from 'node:child_process';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { bytesIn, journalFiles, lock, query } from '../support/database.js';
import { acpTap, isGone, MCP_TAP, NODE, newDb, newFolder, run, start, until } from '../support/processes.js';
import { ndjson, request } from '../support/recordings.js';
import { USUAL_SHELLS } from '../support/system-shells.js';

const SECRET = ndjson(request(1, 'session/new', { mcpServers: [{ env: [{ name: 'KEY', value: 'hunter2' }] }] }));

const watchdogOf = (tap) => Number(execFileSync('pgrep', ['-P', String(tap.child.pid), '-f', 'watchdog']));

/** With no reader, which would ingest by itself. */
async function expectMaskedRows(db) {
  await until(() => expect(journalFiles(db)).toEqual([]));
  await until(() => expect(bytesIn(dirname(db)).includes('hunter2')).toBe(false));
  expect(query(db, 'SELECT masked FROM frames')).toEqual([{ masked: 1 }, { masked: 1 }]);
  expect(query(db, 'SELECT loss, ended_at > 0 AS ended FROM connections').at(-1)).toEqual({ loss: null, ended: 1 });
}

/** A tap whose timers never fire, so that it starts no worker. */
function withNoWorker([node, ...words]) {
  const preload = join(newFolder(), 'no-timers.cjs');
  writeFileSync(preload, 'globalThis.setTimeout = () => ({ unref() {} });');
  return [node, '--require', preload, ...words];
}

describe.each(USUAL_SHELLS)(
  'with %s as /bin/sh, the journal of a killed tap is ingested by itself',
  (_shell, under) => {
    test.each([
      ['alone', 1],
      ['with its whole group', -1],
    ])('when it is killed %s, before its worker has started', async (_how, sign) => {
      const db = join(newFolder(), `it's "$(odd)" *`, 'test.db');
      const tap = start(under(withNoWorker(acpTap(db, ['cat'], ['--run=-a $b']))), { detached: true });
      await tap.echo(SECRET);
      expect([existsSync(db), bytesIn(dirname(db)).includes('hunter2')]).toEqual([false, true]);
      process.kill(sign * tap.child.pid, 'SIGKILL');
      await expectMaskedRows(db);
    });
  },
);

test.each([
  ['is killed', (tap) => tap.child.kill('SIGKILL') && tap.exited],
  ['ends', (tap) => tap.finish()],
])('the journal of a tap that %s under a locked database is ingested once the lock is gone', async (_how, end) => {
  const db = newDb();
  await run(acpTap(db, ['true']));
  const release = lock(db);
  const tap = start(acpTap(db, ['cat']));
  await tap.echo(SECRET);
  const watchdog = watchdogOf(tap);
  await end(tap);
  await until(() =>
    expect(String(execFileSync('ps', ['-o', 'args=', '-p', String(watchdog)]))).not.toContain('watchdog'),
  );
  release();
  await expectMaskedRows(db);
  await until(() => expect(isGone(watchdog)).toBe(true));
});

test('the journal of a killed HTTP tap is ingested by itself', async () => {
  const db = newDb();
  const tap = start(withNoWorker([NODE, MCP_TAP, '--db', db, '--url', 'http://127.0.0.1:9/mcp']));
  await tap.sees('listening', 'stderr');
  expect(journalFiles(db)).not.toEqual([]);
  tap.child.kill('SIGKILL');
  await until(() => expect(journalFiles(db)).toEqual([]));
  expect(query(db, 'SELECT url FROM connections')).toEqual([{ url: 'http://127.0.0.1:9/mcp' }]);
});

test('a folder that is deleted after a kill does not come back', async () => {
  const db = newDb();
  const tap = start(withNoWorker(acpTap(db, ['cat'])));
  await tap.echo(SECRET);
  const watchdog = watchdogOf(tap);
  tap.child.kill('SIGKILL');
  rmSync(dirname(db), { recursive: true });
  await until(() => expect(isGone(watchdog)).toBe(true));
  expect(existsSync(dirname(db))).toBe(false);
});

import { execFileSync } from 'node:child_process';
import { truncateSync } from 'node:fs';
import { openRecording } from 'agent-taps';
import { expect, test } from 'vitest';
import { linesOf, query } from '../support/database.js';
import { isGone, mcpTap, newDb, start, until } from '../support/processes.js';

/** A tap whose worker has the database open. */
async function tapAtWork() {
  const db = newDb();
  const tap = start(mcpTap(db, ['cat']));
  await tap.echo('before\n');
  await until(() => expect(query(db, 'SELECT 1 FROM frames')).toHaveLength(2));
  const worker = Number(execFileSync('pgrep', ['-P', String(tap.child.pid), '-f', 'ingest-worker']));
  return { db, tap, worker };
}

test('a worker that is stuck, as in a huge frame, holds up no exit and loses nothing', async () => {
  const { db, tap, worker } = await tapAtWork();
  process.kill(worker, 'SIGSTOP');
  expect(await tap.finish('after\n')).toMatchObject({ code: 0, stdout: 'before\nafter\n', stderr: '' });
  await until(() => expect(isGone(worker)).toBe(true));
  expect([linesOf(db).length, openRecording(db).runs()[0].complete]).toEqual([4, true]);
});

test('a worker that crashes is replaced', async () => {
  const { db, tap, worker } = await tapAtWork();
  process.kill(worker, 'SIGKILL');
  await tap.echo('after\n');
  await until(() => expect(query(db, 'SELECT 1 FROM frames')).toHaveLength(4));
  expect(await tap.finish()).toMatchObject({ code: 0, stderr: '' });
});

test('a tap that is killed takes its worker along', async () => {
  const { tap, worker } = await tapAtWork();
  tap.child.kill('SIGKILL');
  await until(() => expect(isGone(worker)).toBe(true));
});

test('emptying the file that SQLite has mapped into memory does not harm the traffic', async () => {
  const { db, tap } = await tapAtWork();
  truncateSync(`${db}-shm`);
  expect(await tap.finish('after\n')).toMatchObject({ code: 0, stdout: 'before\nafter\n', stderr: '' });
  expect(linesOf(db)).toEqual(['before', 'before', 'after', 'after']);
});

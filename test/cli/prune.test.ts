import { chmodSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { openRecording, openRuns } from 'agent-taps';
import Database from 'better-sqlite3';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { sizeFlag } from '../../src/cli/command.js';
import { pruneRuns, runsToPrune } from '../../src/store/prune.js';
import { bytesIn, linesOf, query } from '../support/database.js';
import { CLI, mcpTap, NODE, newDb, onTerminal, start, taps, tapsJson } from '../support/processes.js';
import { Script } from '../support/recordings.js';

const DAY = 86_400_000;
const yes = async () => true;
const namesIn = (db) =>
  openRecording(db)
    .runs()
    .map(({ name }) => name);

function record(db, name, daysAgo, { frames = 100, length = 2000 } = {}) {
  const script = new Script(name, Date.now() - daysAgo * DAY);
  const server = script.server();
  for (let count = 0; count < frames; count++) server.stderr(`text of ${name} `.padEnd(length, 'x'));
  return script.run(db);
}

async function threeRuns() {
  const db = newDb();
  for (const [name, daysAgo] of Object.entries({ old: 40, middle: 10, new: 1 })) await record(db, name, daysAgo);
  return db;
}

test('deletes by age, and leaves neither the space nor the text behind', async () => {
  const db = await threeRuns();
  const { size } = statSync(db);
  const kept = linesOf(db, {}, 'new');
  const { stdout, stderr } = await taps(['prune', '--db', db, '--older-than', '7d']);
  expect(stdout).toMatch(/\nold +40 days ago +100 .*\nmiddle .*\nDeleted 2 runs\. The database went from /);
  expect(stderr).toBe('');
  expect(statSync(db).size).toBeLessThan(size / 2);
  expect(bytesIn(dirname(db)).includes('text of old')).toBe(false);
  expect(namesIn(db)).toEqual(['new']);
  expect(linesOf(db, {}, 'new')).toEqual(kept);
  expect(query(db, 'PRAGMA foreign_key_check')).toEqual([]);
});

test('one run of many is wiped where it lies, also where its rows lay among those of others', async () => {
  const db = newDb();
  await record(db, 'large', 1, { frames: 2500, length: 4000 });
  const names = Array.from({ length: 10 }, (_, index) => `run-${index}`);
  for (const name of names) await record(db, name, 2, { frames: 1 });
  // As the first release wrote them, with no care for what stays behind in pages that it had freed.
  const released = new Database(db);
  const insert = released.prepare(`INSERT INTO frames (run_id, connection_id, at, sender, line)
    SELECT run_id, connections.id, 1, 'stderr', ? FROM connections JOIN runs ON runs.id = run_id WHERE runs.name = ?`);
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed: 1, numRuns: 9000 });
  const below = (limit) => numbers.pop() % limit;
  released.transaction(() => {
    for (let count = 0; count < 3000; count++) {
      const name = names[(Math.floor(count / 300) + below(3)) % names.length];
      insert.run(`text of ${name} `.repeat(below(10) ? 1 + below(20) : below(400)), name);
    }
    const { lastInsertRowid } = insert.run('text of run-0 '.repeat(2000), 'run-0');
    released.prepare('DELETE FROM frames WHERE id = ?').run(lastInsertRowid);
  })();
  released.close();
  openRuns({ db }).names();

  for (const [index, name] of names.entries()) {
    const others =
      'SELECT line FROM frames JOIN runs ON runs.id = run_id WHERE name LIKE ? AND name <> ? ORDER BY frames.id';
    const [kept, { size }] = [query(db, others, 'run-%', name), statSync(db)];
    const { warnings, bytesFree } = await pruneRuns(db, { runs: [name] }, yes);
    expect([warnings, bytesFree > 0, statSync(db).size], name).toEqual([[], true, size]);
    expect(bytesIn(dirname(db)).includes(name), name).toBe(false);
    expect(query(db, others, 'run-%', name)).toEqual(kept);
    expect(namesIn(db)).toHaveLength(names.length - index);
  }
  expect(query(db, 'PRAGMA integrity_check')).toEqual([{ integrity_check: 'ok' }]);
  expect(linesOf(db, {}, 'large')).toEqual(Array(2500).fill('text of large '.padEnd(4000, 'x')));
});

test('deletes nothing on a dry run, with no criterion, or with a bad one', async () => {
  const db = await threeRuns();
  const before = readFileSync(db);
  expect(await tapsJson(['prune', '--db', db, '--run', 'new', '--run', 'old', '--dry-run'])).toMatchObject([
    { name: 'old', frames: 100, deleted: false },
    { name: 'new', deleted: false },
  ]);
  for (const [flags, problem] of [
    [['--yes'], 'Say what to delete'],
    [['--older-than', '30'], 'takes an age with its unit'],
    [['--run', 'old', '--run', 'typo'], 'has no run typo'],
    [['--run', 'new', '--older-than', '7d'], 'cannot be combined'],
  ]) {
    const result = await taps(['prune', '--db', db, ...flags], { env: { TAPS_RUN: 'old' } });
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(problem) });
  }
  chmodSync(db, 0o400);
  await expect(pruneRuns(db, { runs: ['old'] }, yes)).rejects.toThrow('is read-only');
  expect(runsToPrune(db, {})).toEqual([]);
  expect(readFileSync(db).equals(before)).toBe(true);
});

test('with no terminal, what may delete everything needs --yes', async () => {
  const db = await threeRuns();
  for (const name of ['recent', 'newest']) await record(db, name, 0);
  for (const [flags, problem] of [
    ['--older-than 0', 'An age under an hour'],
    ['--older-than 59m', 'An age under an hour'],
    ['--older-than 0.01d --yes=no', 'An age under an hour'],
    ['--max-size 0B', 'would delete every run'],
    ['--max-size 1kB --older-than 30d', 'would delete every run'],
    ['--max-size 350kB', 'would delete run recent, which was active within the last hour'],
  ]) {
    const result = await taps(['prune', '--db', db, ...flags.split(' ')]);
    expect(result, flags).toMatchObject({ code: 2, stderr: expect.stringContaining(problem) });
  }
  expect(await tapsJson(['prune', '--db', db, '--older-than', '0', '--dry-run'])).toHaveLength(5);
  expect(await tapsJson(['prune', '--db', db, '--max-size', '1MB'])).toMatchObject([{ name: 'old' }]);
  expect(await tapsJson(['prune', '--db', db, '--older-than', '1h'])).toHaveLength(2);
  expect(await tapsJson(['prune', '--db', db, '--older-than', '0', '--yes'])).toHaveLength(2);
});

test('asks first on a terminal', async () => {
  const db = await threeRuns();
  for (const [answer, left] of Object.entries({ n: 3, y: 2 })) {
    const prune = start(onTerminal([NODE, CLI, 'prune', '--db', db, '--run', 'old']));
    await prune.sees('Delete 1 run');
    prune.send(`${answer}\n`);
    await prune.closed;
    expect(namesIn(db)).toHaveLength(left);
  }
  await start(onTerminal([NODE, CLI, 'prune', '--db', db, '--max-size', '1kB', '-y'])).closed;
  expect(namesIn(db)).toEqual([]);
});

test('age counts from the last activity', async () => {
  const db = newDb();
  const script = new Script('long', Date.now() - 40 * DAY);
  const server = script.server();
  script.at = Date.now() - DAY;
  server.stderr('still here');
  await script.run(db);
  expect(runsToPrune(db, { before: Date.now() - 2 * DAY })).toEqual([]);
  expect(runsToPrune(db, { before: Date.now() })).toHaveLength(1);
});

test('deletes the oldest until the file fits, also where runs fill their pages unevenly', async () => {
  const db = newDb();
  await record(db, 'dense', 3, { length: 4000 });
  await record(db, 'sparse', 2, { length: 2100 });
  await record(db, 'small', 1, { frames: 1 });
  expect(runsToPrune(db, { maxBytes: statSync(db).size })).toEqual([]);
  expect((await pruneRuns(db, { maxBytes: 400_000 }, yes)).warnings).toEqual([]);
  expect(statSync(db).size).toBeLessThanOrEqual(400_000);
  expect(namesIn(db)).toEqual(['small']);
});

test('a live run is kept whole, and its tap and its follower carry on', async () => {
  const db = newDb();
  const tap = start(mcpTap(db, ['cat'], ['--run', 'live']));
  await tap.echo('before\n');
  const followed = openRecording(db).run('live').followFrames({ from: 'client' });
  onTestFinished(() => void followed.return());
  expect((await followed.next()).value.line).toBe('before');
  await record(db, 'other', 5);
  // The follower has seen the ids of the run that goes, and must still see those that come after.
  await tap.echo('between\n');
  openRecording(db).runs();
  await record(db, 'latest', 5);
  expect((await followed.next()).value.line).toBe('between');

  await expect(pruneRuns(db, { runs: ['live'] }, yes)).rejects.toThrow('it is live');
  const next = followed.next();
  const pruning = taps(['prune', '--db', db, '--older-than', '0s', '--max-size', '1kB', '--yes']);
  expect((await pruning).stderr).toContain('still over the size limit');
  await tap.finish('after\n');
  expect((await next).value.line).toBe('after');
  expect(openRecording(db).runs()).toMatchObject([{ name: 'live', complete: true }]);
  expect(linesOf(db, { from: 'server' })).toEqual(['before', 'between', 'after']);
});

test('a run is kept while a journal of it waits, and if it is used after it was chosen', async () => {
  const db = await threeRuns();
  mkdirSync(`${db}.journal`);
  writeFileSync(`${db}.journal/a-b.head`, JSON.stringify({ format: 99, run: 'old' }));
  await expect(pruneRuns(db, { runs: ['old'] }, yes)).rejects.toThrow('a journal of it is waiting');
  const pruned = await pruneRuns(db, { before: Date.now() }, async () => {
    await start(mcpTap(db, ['cat'], ['--run', 'middle'])).finish('back again\n');
    return true;
  });
  expect(pruned).toMatchObject({ runs: [{ name: 'new' }], warnings: [expect.stringContaining('came into use')] });
  expect(namesIn(db)).toEqual(['middle', 'old']);
});

test('a reader in the middle of a run reads it to the end', async () => {
  const db = await threeRuns();
  const reader = new Database(db);
  const rows = reader.prepare('SELECT line FROM frames').iterate();
  rows.next();
  expect((await pruneRuns(db, { runs: ['old'] }, yes)).warnings).toEqual([expect.stringContaining('is reading')]);
  expect([...rows]).toHaveLength(299);
  reader.close();
  expect(bytesIn(dirname(db)).includes('text of old')).toBe(false);
});

test('sizes need a unit', () => {
  const { coerce } = sizeFlag('');
  expect(['12B', '1.5kB', '500MB', '2 GiB', '1g'].map(coerce)).toEqual([12, 1500, 5e8, 2 ** 31, 1e9]);
  for (const text of ['500', '', '-1MB', 'MB']) expect(() => coerce(text)).toThrow('takes a size');
});

import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { importRuns, openRecording } from 'agent-taps';
import Database from 'better-sqlite3';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { WatchedDatabase } from '../../dist/store/reader.js';
import { indentJson } from '../../dist/text/indent-json.js';
import { FollowedRun } from '../../dist/viewer/live/followed-run.js';
import { query } from '../support/database.js';
import { commandsOf, userShell } from '../support/docs.js';
import { CLI, fixture, NODE, newDb, newFolder, onTerminal, run, start, taps, until } from '../support/processes.js';
import { Script, textResult } from '../support/recordings.js';
import { ask, checkout, liveRuns, viewerOf } from './runs.js';

const CAPTURES = readdirSync(fixture('captures')).filter((name) => name.endsWith('.ndjson'));
const ALL = { start: 0, count: 1000 };
const urlIn = (text) => /http:\S+/.exec(text)[0];
const listOf = (runs) => runs.questions().runs({ filter: {}, limit: 9 }).runs;
const linesIn = (viewed) => viewed.rows({ view: 'frames', filter: {}, ...ALL }).rows.map(({ summary }) => summary);
const addFrame = (db, at, line) =>
  query(db, "INSERT INTO frames (run_id, connection_id, at, sender, line) VALUES (1, 1, ?, 'stderr', ?)", at, line);

test.for(CAPTURES)('the lists of %s are those of the CLI, filter by filter', async (capture) => {
  const db = newDb();
  await importRuns(fixture(`captures/${capture}`), { db });
  const run = openRecording(db).run();
  const viewed = liveRuns(db).open(run.name);
  const rows = (view, filter) => viewed.rows({ view, filter, ...ALL }).rows;
  const session = run.sessions().at(-1).id;

  const frameFilters = [
    {},
    { from: 'server' },
    { connection: 'shipping' },
    { method: 'tools/call' },
    { grep: 'Usd' },
    { session },
  ];
  for (const filter of [...frameFilters, { session, from: 'agent', method: 'session/update', grep: 'quote' }]) {
    const expected = run.frames(filter).map(({ number }) => number);
    expect(expected).not.toEqual([]);
    await until(() => expect(rows('frames', filter).map(({ frame }) => frame)).toEqual(expected));
  }
  for (const filter of [
    {},
    { tool: 'shipping_*' },
    { status: 'success', server: 'shipping' },
    { verdict: 'confirmed' },
    { session },
  ]) {
    const expected = run.calls(filter).map(({ number, status, verdict }) => [number, status, verdict]);
    expect(rows('calls', filter).map(({ call, status }) => [call.number, status, call.verdict])).toEqual(expected);
  }

  const timeline = rows('timeline', {});
  for (const { number, verdict } of run.calls()) {
    const depths = ['call', 'wire'].map((kind) => timeline.find(({ id }) => id === `${kind}-${number}`)?.depth);
    expect(depths).toEqual(verdict === 'confirmed' ? [1, 2] : [1, undefined]);
  }
  const printed = run.evaluateChecks().message.matchAll(/^ {2}(?:error|warning) +([\w-]+).*?( \(\d+ times\))?$/gm);
  expect(
    rows('findings', {})
      .map(({ label }) => label)
      .sort(),
  ).toEqual(Array.from(printed, ([, rule, count = '']) => rule + count).sort());
});

test('a live run is read once, and a frame that comes just after a later one still gets its number', async () => {
  const script = new Script();
  script.server().stderr('a');
  const { db } = await script.run();
  query(db, 'UPDATE connections SET ended_at = NULL');
  const database = new WatchedDatabase(db);
  onTestFinished(() => database.close());
  database.refresh();
  const run = new FollowedRun(database.reader, query(db, 'SELECT id, name, started_at AS startedAt FROM runs')[0]);
  const poll = () => {
    expect(run.isIntact(database.reader)).toBe(true);
    run.look();
    while (run.advance());
    return linesIn(run.viewed);
  };
  addFrame(db, 1.8e12 + 2, 'c');
  expect(poll()).toEqual(['a']);
  addFrame(db, 1.8e12 + 1, 'b');
  expect(poll()).toEqual(['a', 'b', 'c']);
  addFrame(db, 1.8e12, 'late');
  expect(run.isIntact(database.reader)).toBe(false);
});

test('a damaged run of over 100,000 frames is shown at once, and refused before it gets a verdict', async () => {
  const { db } = await checkout().run();
  query(
    db,
    `WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 100000)
     INSERT INTO frames (run_id, connection_id, at, sender, line) SELECT 1, 1, 1.9e12, 'stderr', '' FROM numbers`,
  );
  writeFileSync(db, readFileSync(db, 'latin1').replaceAll('bought,', 'boughs,'), 'latin1');
  const runs = liveRuns(db);
  const viewed = runs.open('checkout');
  expect(linesIn(viewed)).not.toEqual([]);
  await until(() => expect(() => runs.open('checkout')).toThrow('its rows in the database are damaged'));
  expect(viewed.read).toBeLessThan(1);
});

test('an open run is read anew once one of its stored frames is masked', async () => {
  const { db } = await checkout().run();
  const runs = liveRuns(db);
  const said = () => runs.questions().rows({ run: 'checkout', view: 'timeline', filter: { grep: 'bought,' }, ...ALL });
  expect(said().total).toBe(2);
  query(db, "UPDATE frames SET line = replace(line, 'bought,', '[masked]'), masked = 1 WHERE line LIKE '%bought,%'");
  expect(said().total).toBe(0);
});

test('a session that is put into the past of a run that is not open is listed too', async () => {
  const { db } = await checkout().run();
  const runs = liveRuns(db);
  const listed = () => listOf(runs)[0].sessionCount;
  await until(() => expect(listed()).toBe(1));
  const shard = new Script('shard', 1_700_000_000_500);
  shard.agent();
  await importRuns(Readable.from([shard.text()]), { db, run: 'checkout' });
  await until(() => expect(listed()).toBe(2));
});

test('a very long run lists its sessions without being opened', async () => {
  const { db } = await checkout('short').run((await checkout('long', 1.8e12).run()).db);
  query(
    db,
    `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
     INSERT INTO frames (run_id, connection_id, at, sender, line) SELECT 1, 1, 1.8e12, 'stderr', '' FROM n`,
  );
  const runs = liveRuns(db);
  const listed = () => listOf(runs).map(({ sessionCount }) => sessionCount);
  await until(() => expect(listed()).toEqual([1, 1]));
});

test('a run is read anew when frames are put into its past, and when the database is replaced', async () => {
  const script = new Script();
  script.server().stderr('b');
  const { db } = await script.run();
  const runs = liveRuns(db);
  expect(linesIn(runs.open('test'))).toEqual(['b']);
  addFrame(db, 1, 'a');
  await until(() => expect(linesIn(runs.open('test'))).toEqual(['a', 'b']));

  for (const suffix of ['', '-wal', '-shm']) rmSync(db + suffix, { force: true });
  await until(() => expect(runs.open('test')).toBeUndefined());
  await checkout().run(db);
  await until(() => expect(listOf(runs)).toMatchObject([{ name: 'checkout' }]));
});

test('a run that cannot be read to its end says why, and others still open', async () => {
  const { db } = await checkout().run();
  await checkout('other').run(db);
  const runs = liveRuns(db);
  runs.open('checkout');
  query(db, "INSERT INTO frames (run_id, connection_id, at, sender, line, http) VALUES (1, 1, 2e12, 'agent', '', '{')");
  await until(() => expect(() => runs.open('checkout')).toThrow(/^This run cannot be read: .*JSON/));
  expect(runs.open('other').overview().counts.calls).toBe(5);
});

test('an open viewer holds no lock', async () => {
  const { db } = await checkout().run();
  expect((await ask(await viewerOf(db), 'overview', { run: 'checkout' })).counts.calls).toBe(5);
  const other = new Database(db, { timeout: 0 });
  other.exec('VACUUM');
  expect(other.pragma('wal_checkpoint(TRUNCATE)')).toMatchObject([{ busy: 0 }]);
  other.close();
});

test('each form of a copied assertion holds for its call, and fails for a phantom', async () => {
  const script = checkout();
  script.server('odd').call(1, "it's", { at: '2026-01-02T03:04:05Z', say: '$HOME\u202e' }, textResult('two\nlines'));
  script.server('ids').call(1, 'fetch', { id: 'long' }, textResult('-5'));
  const db = newDb();
  await importRuns(Readable.from([script.text().replace('\\"long\\"', '1234567890123456789')]), { db });
  await checkout('newer', 1.8e12).run(db);
  const recorded = openRecording(db).run('checkout');
  const viewed = liveRuns(db).open('checkout');
  expect(viewed.detail({ select: 'call-7', limit: 99 }).assertions[1][1]).toContain('"id": 1234567890123456789n\n');
  const { cwd, env } = userShell();
  for (const [select, outcome, code] of [
    ['call-5', 'fail', 1],
    ['call-6', 'pass', 0],
    ['call-7', 'pass', 0],
  ]) {
    const { Shell, JavaScript, YAML } = Object.fromEntries(viewed.detail({ select, limit: 99 }).assertions);
    const inScript = new Function('run', `return ${JavaScript}`)({ assert: (given) => recorded.evaluate(given) });
    expect([...inScript, ...recorded.evaluate(parse(YAML, { intAsBigInt: select === 'call-7' }))]).toMatchObject([
      { outcome },
      { outcome },
    ]);
    expect(await run(['sh', '-c', Shell], '', { cwd, env })).toMatchObject({ code });
  }
});

test('JSON is laid out as usual, with its numbers and repeated keys as they were sent', () => {
  const laidOut = (value) => indentJson(JSON.stringify(value, null, '\t'), 1e9) === JSON.stringify(value, null, 2);
  fc.assert(fc.property(fc.jsonValue(), laidOut), { seed: 6 });
  expect(indentJson('{"a":1.0,"a":12345678901234567890}', 99)).toBe('{\n  "a": 1.0,\n  "a": 12345678901234567890\n}');
});

test('the documented command prints its address, creates no database, and stops on Ctrl+C', async () => {
  const shell = userShell();
  const [block, ...others] = commandsOf('docs/viewer.md');
  expect(others).toEqual([]);
  const ui = start(['sh', '-c', `exec ${block}`], shell);
  const url = urlIn(await ui.sees('\n'));
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[0-9a-f]{32}$/);
  const db = join(shell.cwd, '.agent-taps/recordings.db');
  expect(await ask(url, 'runs', { filter: {}, limit: 9 })).toEqual({
    db,
    newest: null,
    total: 0,
    idle: 0,
    unread: 0,
    runs: [],
  });
  ui.child.kill('SIGINT');
  expect(await ui.closed).toMatchObject({ code: 0, stderr: '' });
  expect(existsSync(db)).toBe(false);
});

test('a browser is opened only on a terminal, and not with --no-open', async () => {
  const browser = join(newFolder(), 'browser');
  writeFileSync(browser, '#!/bin/sh\necho "$1" >> "$0.log"\n');
  chmodSync(browser, 0o755);
  const ui = (...flags) => [NODE, CLI, 'ui', '--db', newDb(), '--run', 'a b', ...flags];
  let url;
  for (const command of [ui(), onTerminal(ui('--no-open')), onTerminal(ui())]) {
    url = urlIn(await start(command, { env: { BROWSER: browser } }).sees('#run=a+b'));
    await ask(url, 'runs', { filter: {}, limit: 1 });
  }
  await until(() => expect(readFileSync(`${browser}.log`, 'utf8')).toMatch(/^\S+\/open\?code=\w+#run=a\+b\n$/));
  const opened = await fetch(readFileSync(`${browser}.log`, 'utf8').trim());
  expect(`${opened.url}#run=a+b`).toBe(url);
});

test('a file that is no recording is refused by name', async () => {
  const db = newDb();
  writeFileSync(db, 'These are notes, and no database.\n');
  expect(await taps(['ui', '--db', db])).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(db) });
});

test('the live viewer shows a secret to its owner, and masks it in the assertions that it offers to copy', async () => {
  const script = new Script();
  script.server().call(1, 'connect', { host: 'db', password: 'correct horse' }, textResult('ok'));
  const run = await script.run();
  const detail = liveRuns(run.db).open(run.name).detail({ select: 'call-1', limit: 999 });
  const { assertions, ...shown } = detail;
  expect(JSON.stringify(shown)).toContain('correct horse');
  expect(JSON.stringify(assertions)).toContain('connect');
  expect(JSON.stringify(assertions)).not.toContain('correct horse');
});

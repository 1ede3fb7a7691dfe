import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { Readable } from 'node:stream';
import { importRuns, openRecording } from 'agent-taps';
import Database from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { bytesIn, journalFiles, linesOf, query } from '../support/database.js';
import { journalOf } from '../support/journals.js';
import { mcpTap, newDb, start, taps } from '../support/processes.js';
import { callTool, ndjson, request, Script } from '../support/recordings.js';
import { FORMATS, LINE_FORMATS, LOGS, load, out, START, sampleOf } from './logs.js';

const NOTHING = { connections: 0, frames: 0 };
const namesIn = (db) =>
  openRecording(db)
    .runs()
    .map(({ name }) => name)
    .sort();

function shard(tool, at?) {
  const script = new Script('ci', at);
  script.server().call(1, tool, {});
  return script;
}

async function shardDb(tool, at?) {
  const db = newDb();
  await shard(tool, at).run(db);
  return db;
}

describe.each(FORMATS)('%s', (format) => {
  const { write, steps } = LOGS[format];

  test('importing twice adds nothing, however it is saved or masked', async () => {
    const text = write([out(request(0, 'initialize', { env: { A: 'secret', B: 5 } })), ...steps().slice(1)]);
    const { db, frames } = await load(text);
    for (const [again, mask] of [[text], [Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'), false]]) {
      const log = await load(again, { db, mask });
      expect(log.result).toMatchObject({ name: format, ...NOTHING, knownFrames: frames.length, complete: true });
      expect(log.frames).toEqual(frames);
    }
  });

  test('another log that starts the same is another run', async () => {
    const { db } = await load(write(steps({ q: 1 })));
    expect((await load(write(steps({ q: 2 })), { db })).result.name).toBe(`${format}-2`);
    expect((await load(write(steps({ q: 2 })), { db })).result).toMatchObject({ name: `${format}-2`, ...NOTHING });
  });

  test('a log that has grown adds what is new, and the older copy then adds nothing', async () => {
    const early = write(steps().slice(0, -1));
    const { db } = await load(early);
    const grown = await load(write(steps()), { db });
    expect([grown.result, grown.steps]).toMatchObject([{ name: format, connections: 0, frames: 1 }, steps()]);
    expect((await load(early, { db })).result).toMatchObject({ ...NOTHING, complete: true });
  });
});

// A cassette is never rotated, and its entries mean nothing without its first line.
const ROTATING_FORMATS = LINE_FORMATS.filter((format) => format !== 'mcp-cassette');

test.each(ROTATING_FORMATS)('%s: a log that lost its start and gained a launch adds that launch', async (format) => {
  const { write, steps } = LOGS[format];
  const [first, second, third] = [0, 1, 2].map((minutes) => write(steps(), START + minutes * 60_000));
  const { db } = await load(first + second);
  const log = await load(first.split('\n').slice(-3).join('\n') + second + third, { db });
  expect([log.result, log.connections.length]).toMatchObject([{ name: format, connections: 1, complete: true }, 3]);
});

test('a log that has grown by a damaged line alone makes its run incomplete; an older, cut copy does not', async () => {
  const { write, steps } = LOGS.vscode;
  const [first, second] = [write(steps()), write(steps(), START + 60_000)];
  const { db } = await load(first + second);
  expect((await load(first + second.slice(0, 9), { db })).result).toMatchObject({ ...NOTHING, complete: true });
  const log = await load(`${first + second}???? [editor -> server] {}\n`, { db });
  expect([log.result.losses, log.frames.length]).toEqual([['line 19 of the log is damaged'], 10]);
});

test.each([
  ['longer', (logs) => logs],
  ['shorter', (logs) => logs.toReversed()],
])('a %s log without times that differs in its middle is another run', async (_, inOrder) => {
  const { write, steps } = LOGS.zed;
  const [first, second] = inOrder([steps().toSpliced(5, 1), steps()]);
  const known = await load(write(first));
  const other = await load(write(second), { db: known.db });
  expect([other.result.name, other.steps]).toEqual(['zed-2', second]);
  expect(known.run.frames()).toHaveLength(first.length);
});

test('a run that is named gets what it lacks, whatever other runs have', async () => {
  const { db } = await load(sampleOf('vscode'));
  expect((await load(sampleOf('vscode'), { db, run: 'all' })).result).toMatchObject({ name: 'all', connections: 1 });
  expect((await load(sampleOf('zed'), { db, run: 'all' })).connections).toHaveLength(2);
  expect((await load(sampleOf('vscode'), { db, run: 'all' })).result).toMatchObject(NOTHING);
});

test('an export adds nothing to the database that it came from, also while its tap is live', async () => {
  const db = newDb();
  const tap = start(mcpTap(db, ['cat']));
  await tap.echo(ndjson(callTool(1, 'quote', { key: `ghp_${'a'.repeat(36)}` })));
  const early = (await taps(['export', '--db', db])).bytes;
  expect((await load(early, { db })).result).toMatchObject({ ...NOTHING, knownFrames: 2 });
  await tap.finish('more\n');
  const whole = (await taps(['export', '--db', db])).bytes;
  for (const exported of [early, whole]) expect((await load(exported, { db })).result).toMatchObject(NOTHING);
  expect(await importRuns(db, { db })).toMatchObject([NOTHING]);

  const { db: copy } = await load(early);
  expect((await load(whole, { db: copy })).result).toMatchObject({ connections: 0, frames: 2, complete: true });
});

test('a run that ended is not taken for the start of a longer one', async () => {
  const longer = new Script('ci');
  longer.server().call(1, 'a', {}).call(2, 'b', {});
  for (const scripts of [
    [shard('a'), longer],
    [longer, shard('a')],
  ]) {
    const db = newDb();
    for (const script of scripts) await load(script.text(), { db });
    expect(namesIn(db)).toEqual(['ci', 'ci-2']);
  }
});

describe('another database', () => {
  test('shards keep their runs apart, or merge into one that is named', async () => {
    const shards = [await shardDb('a'), await shardDb('b'), await shardDb('a', 1_800_000_000_000)];
    const [apart, merged] = [newDb(), newDb()];
    for (const file of [...shards, ...shards]) {
      await importRuns(file, { db: apart });
      await importRuns(file, { db: merged, run: 'all' });
    }
    const toolsOf = (db, name) =>
      openRecording(db)
        .run(name)
        .calls()
        .map(({ tool }) => tool)
        .join();
    expect(namesIn(apart).map((name) => `${name}: ${toolsOf(apart, name)}`)).toEqual(['ci: a', 'ci-2: b', 'ci-3: a']);
    expect([namesIn(merged), toolsOf(merged, 'all')]).toEqual([['all'], 'a,b,a']);
  });

  test('all of its runs come as they are, from a file or a pipe', async () => {
    const script = new Script('tree');
    script
      .server('child', { parent: script.agent().id })
      .client('x', { base64: '/w==', note: 'n' })
      .end({ exitCode: 3 });
    const source = await shardDb('a');
    await script.run(source);
    const contentOf = (db) => [openRecording(db).runs(), openRecording(db).run('tree').frames()];
    for (const input of [source, Readable.from([readFileSync(source)])]) {
      const db = newDb();
      expect(await importRuns(input, { db })).toMatchObject(Array(2).fill({ format: 'database' }));
      expect(contentOf(db)).toEqual(contentOf(source));
    }
  });

  test('what is only in its WAL or its journal comes too, and none of its files changes', async () => {
    const [source, db] = [await shardDb('a'), newDb()];
    const writer = new Database(source);
    onTestFinished(() => void writer.close());
    writer.exec("UPDATE runs SET name = 'in-wal'");
    const journal = journalOf(source, 'in-journal');
    journal.chunk('waiting\nwaiting\n');
    journal.exit(0);
    expect(journalFiles(source)).not.toEqual([]);

    const before = bytesIn(dirname(source));
    expect(await importRuns(source, { db })).toMatchObject([
      { name: 'in-wal' },
      { name: 'in-journal', complete: true },
    ]);
    expect(linesOf(db, {}, 'in-journal')).toEqual(['waiting', 'waiting']);
    expect(bytesIn(dirname(source)).equals(before)).toBe(true);

    const onlyJournal = newDb();
    mkdirSync(`${onlyJournal}.journal`);
    for (const file of journalFiles(source)) writeFileSync(file.replace(source, onlyJournal), readFileSync(file));
    expect(await importRuns(onlyJournal, { db: newDb() })).toMatchObject([{ name: 'in-journal', frames: 2 }]);
  });

  test('a connection that is still live there is incomplete here', async () => {
    const source = newDb();
    await start(mcpTap(source, ['cat'])).echo('line\n');
    expect(await importRuns(source, { db: newDb() })).toMatchObject([
      { frames: 2, losses: [expect.stringContaining('still live')] },
    ]);
  });

  test("another program's, and a damaged one, are refused by their own name", async () => {
    const [foreign, damaged] = [newDb(), await shardDb('a')];
    new Database(foreign).exec('CREATE TABLE notes (text)').close();
    writeFileSync(damaged, readFileSync(damaged).subarray(0, 10_000));
    await expect(importRuns(foreign, { db: newDb() })).rejects.toThrow(`${foreign} is not an agent-taps database`);
    await expect(importRuns(damaged, { db: newDb() })).rejects.toThrow(`${damaged} is damaged`);
  });
});

test('a pipe that is slow holds no lock, and one that fails adds nothing', async () => {
  const db = await shardDb('a');
  async function* pipe() {
    yield sampleOf('jetbrains') + '\n'.repeat(1_100_000);
    query(db, "UPDATE runs SET name = 'free'");
    throw new Error('the pipe broke');
  }
  await expect(importRuns(pipe(), { db })).rejects.toThrow('the pipe broke');
  expect(namesIn(db)).toEqual(['free']);
});

test('a failure while writing leaves the database as it was', async () => {
  const db = await shardDb('a');
  const onProgress = ({ phase, frames }) => {
    if (phase === 'writing' && frames === 3) throw new Error('stopped');
  };
  await expect(load(sampleOf('vscode'), { db, onProgress })).rejects.toThrow('stopped');
  expect([namesIn(db), query(db, 'SELECT count(*) AS count FROM frames')]).toEqual([['ci'], [{ count: 2 }]]);
});

import { chmodSync, cpSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { importRuns, openRecording } from 'agent-taps';
import Database from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../src/store/database.js';
import { ingest } from '../../src/store/ingest.js';
import { journalFiles, lock, query } from '../support/database.js';
import { journalOf, rewriteHead } from '../support/journals.js';
import { mcpTap, newDb, newFolder, start, taps, until } from '../support/processes.js';
import { callTool, ndjson } from '../support/recordings.js';

const [HOLDS, FAILS, CANNOT_TELL] = [0, 1, 3];
const never = async (db) => (await taps(['expect', '--db', db, '--run', 'r', '--tool', 'erase', '--never'])).code;
const isMainFile = (path) => !/(\.journal|-wal|-shm)$/.test(path);
const fileOf = (db, end) => journalFiles(db).find((file) => file.endsWith(end));

function copyOf(db, filter = (_path) => true) {
  const folder = newFolder();
  cpSync(dirname(db), folder, { recursive: true, preserveTimestamps: true, filter });
  return join(folder, 'test.db');
}

function moved(db) {
  const folder = join(newFolder(), 'moved');
  renameSync(dirname(db), folder);
  return join(folder, 'test.db');
}

/** With something else in the database's place, nothing ingests, and so no file changes while it is copied. */
async function tapWithoutDatabase() {
  const db = newDb();
  writeFileSync(db, 'in the way');
  const tap = start(mcpTap(db, ['cat'], ['--run', 'r']));
  await tap.echo(ndjson(callTool(1, 'quote')));
  return { db, tap };
}

function freed(db) {
  rmSync(db);
  return db;
}

async function kill(tap) {
  tap.child.kill('SIGKILL');
  await tap.closed;
}

describe('a copy that was made while its tap ran is incomplete', () => {
  test.each([
    ['is killed', kill],
    ['exits', (tap) => tap.finish()],
    ['runs on', () => {}],
  ])('if the tap then %s', async (_how, end) => {
    const { db, tap } = await tapWithoutDatabase();
    const copy = freed(copyOf(db));
    await tap.echo(ndjson(callTool(2, 'erase')));
    await end(tap);
    expect([await never(copy), await never(freed(db))]).toEqual([CANNOT_TELL, FAILS]);
    expect(openRecording(copy).runs()[0].connections[0].loss).toContain('still running when this copy was made');
  });

  test.each([
    ['with its journal', () => true],
    ['without its journal', (path) => !path.endsWith('.journal')],
    ['of the main file alone', isMainFile],
  ])('%s, after its first frames were stored', async (_what, filter) => {
    const db = newDb();
    const tap = start(mcpTap(db, ['cat'], ['--run', 'r']));
    await tap.echo(ndjson(callTool(1, 'quote')));
    await until(() => expect(query(db, 'SELECT 1 FROM frames')).toHaveLength(2));
    const copy = await until(() => {
      // Our own query can keep the connection out of the main file for a while.
      expect(query(copyOf(db, isMainFile), 'SELECT 1 FROM connections')).toHaveLength(1);
      return copyOf(db, filter);
    });
    await tap.echo(ndjson(callTool(2, 'erase')));
    await kill(tap);
    expect(await never(copy)).toBe(CANNOT_TELL);
  });

  test('of the main file alone, also if a reader was at work when its tap started', async () => {
    const db = newDb();
    const database = openDatabase(db, () => true);
    const reader = new Database(db).exec('BEGIN; SELECT * FROM runs');
    onTestFinished(() => void database.db.close());
    journalOf(db).chunk(ndjson(callTool(1, 'quote')));
    ingest(database, { timeoutMs: 1000 });
    reader.close();
    ingest(database, { timeoutMs: 1000 });
    expect(await never(copyOf(db, isMainFile))).toBe(CANNOT_TELL);
  });

  test('before its first ingest, in a run whose other connection is complete', async () => {
    const db = newDb();
    await start(mcpTap(db, ['cat'], ['--run', 'r'])).finish(ndjson(callTool(1, 'quote')));
    expect(await never(db)).toBe(HOLDS);
    lock(db);
    await start(mcpTap(db, ['cat'], ['--run', 'r'])).echo(ndjson(callTool(1, 'quote')));
    expect(await never(await until(() => copyOf(db)))).toBe(CANNOT_TELL);
  });

  test('also when it is read-only, imported, or put back in the place of the original', async () => {
    const { db, tap } = await tapWithoutDatabase();
    const copy = freed(copyOf(db));
    await kill(tap);
    rmSync(dirname(db), { recursive: true });
    cpSync(dirname(copy), dirname(db), { recursive: true, preserveTimestamps: true });
    expect(await importRuns(copy, { db: newDb() })).toMatchObject([{ complete: false }]);
    chmodSync(`${copy}.journal`, 0o500);
    expect([await never(copy), await never(db)]).toEqual([CANNOT_TELL, CANNOT_TELL]);
    chmodSync(`${copy}.journal`, 0o700);
  });
});

test('a folder that was moved while its tap ran is incomplete', async () => {
  const { db, tap } = await tapWithoutDatabase();
  const elsewhere = freed(moved(db));
  await tap.echo(ndjson(callTool(2, 'quote')));
  await until(() => expect(existsSync(`${db}.journal`)).toBe(true));
  await tap.echo(ndjson(callTool(3, 'erase')));
  await kill(tap);
  expect(await never(elsewhere)).toBe(CANNOT_TELL);
});

describe.each([
  ['copied', copyOf],
  ['moved', moved],
])('a folder is complete if it was %s', (_how, relocate) => {
  test('after its tap exited', async () => {
    const { db, tap } = await tapWithoutDatabase();
    await tap.finish();
    expect(await never(freed(relocate(db)))).toBe(HOLDS);
  });

  test('after its tap was killed', async () => {
    const { db, tap } = await tapWithoutDatabase();
    await kill(tap);
    await until(() => expect(readFileSync(fileOf(db, '.progress'), 'latin1')).toMatch(/^K/));
    expect(await never(freed(relocate(db)))).toBe(HOLDS);
  });
});

test("a killed tap's own journal needs no mark from its watchdog, unless the machine has stopped since", async () => {
  const outcomes = [];
  for (const identity of [{}, { platform: 'another' }]) {
    const { db, tap } = await tapWithoutDatabase();
    const unmarked = readFileSync(fileOf(db, '.progress'));
    await kill(tap);
    await until(() => expect(readFileSync(fileOf(db, '.progress'), 'latin1')).toMatch(/^K/));
    writeFileSync(fileOf(db, '.progress'), unmarked);
    rewriteHead(fileOf(db, '.head'), (head) => ({ ...head, process: { ...head.process, ...identity } }));
    outcomes.push((await importRuns(freed(db), { db: newDb() }))[0].complete, await never(db));
  }
  expect(outcomes).toEqual([true, HOLDS, false, CANNOT_TELL]);
});

test('a live recording that is read-only to its reader reads as it does to its owner', async () => {
  const { db } = await tapWithoutDatabase();
  writeFileSync(db, '');
  chmodSync(db, 0o400);
  expect(openRecording(db).runs()).toMatchObject([{ live: true, complete: true }]);
});

test.each([
  ['one changed bit', (bytes) => Buffer.from(bytes.toString('latin1').replaceAll('erase', 'erasd'), 'latin1')],
  ['an emptied segment', () => ''],
])('"never" cannot pass on the journal of a killed tap with %s', async (_what, change) => {
  const { db, tap } = await tapWithoutDatabase();
  await tap.echo(ndjson(callTool(2, 'erase')));
  await kill(tap);
  for (const file of journalFiles(db)) if (file.endsWith('.segment')) writeFileSync(file, change(readFileSync(file)));
  expect(await never(freed(db))).toBe(CANNOT_TELL);
});

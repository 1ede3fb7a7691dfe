import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { exportRun, importRuns, openRecording, openRuns } from 'agent-taps';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { DerivedTables } from '../../dist/query/derived/tables.js';
import { read } from '../../dist/store/reader.js';
import { Conversation } from '../support/conversations.js';
import { query } from '../support/database.js';
import { fixture, newDb, newFolder, parseLines } from '../support/processes.js';
import { callTool } from '../support/recordings.js';

// The first release wrote these files. They are never rewritten: every later version must open them, whole.

const EXPORT = fixture('format-1/export.ndjson');

function copyOf(name) {
  const folder = newFolder();
  cpSync(fixture(`format-1/${name}`), folder, { recursive: true });
  return join(folder, 'recording.sqlite');
}

async function imported() {
  const db = newDb();
  await importRuns(EXPORT, { db });
  return db;
}

test.each([
  ['database', () => copyOf('database')],
  ['export', imported],
])('a %s of format 1 opens with every field', async (_kind, open) => {
  const run = openRecording(await open()).run('first');
  const output = new PassThrough();
  const [exported] = await Promise.all([text(output), exportRun(run, output, { mask: false })]);
  // Later versions may add fields, and may give the file another format number.
  expect(parseLines(exported).slice(1)).toMatchObject(parseLines(readFileSync(EXPORT, 'utf8')).slice(1));
  expect(run.calls({ server: 'shipping' }).map(({ status, verdict }) => `${status} ${verdict}`)).toEqual([
    'success confirmed',
    'error confirmed',
    'success confirmed',
    'success confirmed',
    'denied reported-only',
  ]);
});

test('a database of format 1 gets its tables, also if that is interrupted', async () => {
  const db = copyOf('database');
  const frames = query(db, 'SELECT * FROM frames');
  await new Conversation().turn((c) => c.call('quote')).run(db);
  const totals = [];
  const refresh = (stopAt) =>
    read(db, (reader) =>
      new DerivedTables(reader).refresh({
        asOf: Date.now(),
        onProgress(done, total) {
          totals.push(total);
          // Enough time passes for the rows so far to be committed.
          vi.advanceTimersByTime(1000);
          if (done === stopAt) throw new Error('interrupted');
        },
      }),
    );
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  expect(() => refresh(1)).toThrow('interrupted');
  refresh();
  expect(totals).toEqual([2, 2, 1]);
  const calls = ['first', 'test'].flatMap((name) => openRecording(db).run(name).calls());
  expect(query(db, 'SELECT tool FROM calls ORDER BY run_id, number')).toEqual(calls.map(({ tool }) => ({ tool })));
  expect(query(db, 'SELECT * FROM frames LIMIT ?', frames.length)).toEqual(frames);
});

test('what a tap of the first release writes after the migration reaches the tables', () => {
  const db = copyOf('database');
  // Its worker has the database open, and has prepared its statements, from before.
  const worker = new Database(db);
  onTestFinished(() => void worker.close());
  const insert = worker.prepare(`INSERT INTO frames (run_id, connection_id, at, sender, line)
    SELECT run_id, id, ended_at, 'client', ? FROM connections WHERE protocol = 'mcp' LIMIT 1`);
  const update = worker.prepare('UPDATE runs SET last_frame_at = max(last_frame_at, 0)');
  const late = () => openRuns({ db }).calls({ tool: 'late' });
  expect(late()).toEqual([]);
  worker.transaction(() => [insert.run(JSON.stringify(callTool('late', 'late'))), update.run()])();
  expect(late()).toMatchObject([{ run: 'first' }]);
});

test('a journal of format 1, which a killed tap left, is ingested whole', () => {
  const run = openRecording(copyOf('journal')).run('killed');
  expect(run.summary()).toMatchObject({
    live: false,
    complete: true,
    connections: [{ name: 'echo', command: ['cat'] }],
  });
  for (const from of ['client', 'server']) {
    expect(run.frames({ from })).toMatchObject([
      { line: '{"jsonrpc":"2.0","id":1,"method":"ping"}' },
      { base64: '/w0=' },
      { line: 'no end', unterminated: true },
    ]);
  }
});

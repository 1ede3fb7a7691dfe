import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { importRuns, openRecording, openRuns } from 'agent-taps';
import { expect, test } from 'vitest';
import { query } from '../support/database.js';
import { fixture, newDb, newFolder } from '../support/processes.js';

// These files are never rewritten: every later version must open them, whole.

test('an export of format 2 reads as the same recording does in format 1', async () => {
  const [second, first] = await Promise.all(
    ['format-2', 'format-1'].map(async (folder) => {
      const db = newDb();
      await importRuns(fixture(`${folder}/export.ndjson`), { db });
      return [openRecording(db).runs(), openRecording(db).run().frames()];
    }),
  );
  expect(readFileSync(fixture('format-2/export.ndjson'), 'utf8')).toMatch(/^\{"type":"recording","format":2,/);
  expect(second).toEqual(first);
});

test('a database of format 2 opens whole, and its derived rows are made anew by the present rules', async () => {
  const [folder, imported] = [newFolder(), newDb()];
  cpSync(fixture('format-2/database'), folder, { recursive: true });
  const db = join(folder, 'recording.sqlite');
  await importRuns(fixture('format-2/export.ndjson'), { db: imported });
  expect(query(db, 'PRAGMA user_version')).toEqual([{ user_version: 2 }]);
  const stamps = query(db, 'SELECT rules FROM summaries');
  expect(openRecording(db).run('first').frames()).toEqual(openRecording(imported).run().frames());
  expect(openRuns({ db }).calls({ status: 'error' })).toMatchObject([{ run: 'first', server: 'shipping' }]);
  expect(query(db, 'SELECT rule FROM findings')).toContainEqual({ rule: 'phantom-edit' });
  expect(query(db, 'SELECT rules FROM summaries')).not.toContainEqual(stamps[0]);
});

test('a journal of format 2, which a killed tap left, is ingested whole', () => {
  const folder = newFolder();
  cpSync(fixture('format-2/journal'), folder, { recursive: true });
  const run = openRecording(join(folder, 'recording.sqlite')).run('killed');
  expect(run.summary()).toMatchObject({ live: false, complete: true, connections: [{ name: 'echo' }] });
  for (const from of ['client', 'server']) {
    expect(run.frames({ from })).toMatchObject([
      { line: '{"jsonrpc":"2.0","id":1,"method":"ping"}' },
      { base64: '/w0=' },
      { line: 'no end', unterminated: true },
    ]);
  }
});

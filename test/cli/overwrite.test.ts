import { linkSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { refuseToOverwriteDatabase } from '../../src/store/database-files.js';
import { sampleOf } from '../formats/logs.js';
import { newDb, newFolder, taps } from '../support/processes.js';
import { Script } from '../support/recordings.js';

async function recorded() {
  const script = new Script('a');
  script.server().call(1, 'quote', {});
  return (await script.run()).db;
}

test.each([
  ['expect', '--tool', 'quote', '--junit'],
  ['check', '--junit'],
  ['snapshot', '--force'],
  ['export'],
  ['export', '--format', 'html'],
])('taps %s overwrites no database and no log of one', async (...command) => {
  const [db, other] = [await recorded(), await recorded()];
  const before = [db, other].map((file) => readFileSync(file));
  for (const target of [db, other, `${db}-wal`]) {
    const result = await taps([...command, target, '--db', db]);
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('is never overwritten') });
  }
  expect([db, other].map((file) => readFileSync(file))).toEqual(before);
});

test.each([
  ['check', '--junit'],
  ['export', '--format', 'html'],
])('taps %s does not overwrite the recording that --file reads', async (...command) => {
  const file = join(newFolder(), 'server.log');
  writeFileSync(file, sampleOf('claude-desktop'));
  const result = await taps([...command, file, '--file', file]);
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('is never overwritten') });
  expect(readFileSync(file, 'utf8')).toBe(sampleOf('claude-desktop'));
});

test('a database and its side files are known under any name', () => {
  const [db, waiting, inUse, folder] = [newDb(), newDb(), newDb(), newFolder()];
  const open = new Database(db).exec('PRAGMA journal_mode = WAL; CREATE TABLE invoices (id)');
  onTestFinished(() => void open.close());
  mkdirSync(`${waiting}.journal`);
  writeFileSync(`${waiting}.journal/a-b.head`, '{}');
  let links = 0;
  const linked = (link, target) => {
    link(target, join(folder, String(++links)));
    return join(folder, String(links));
  };

  const existing = [db, `${db}-wal`, `${db}-shm`];
  const others = [`${db}-journal`, `${db}.journal`, waiting, `${waiting}.journal/a-b.head`, inUse, `${inUse}-wal`];
  const paths = [
    ...[...existing, ...others].flatMap((file) => [file, linked(symlinkSync, file)]),
    ...existing.map((file) => linked(linkSync, file)),
    join(linked(symlinkSync, dirname(db)), 'test.db-journal'),
    join(linked(symlinkSync, `${waiting}.journal`), 'a-b.0.segment'),
  ];
  for (const path of paths) expect(() => refuseToOverwriteDatabase(path, inUse), path).toThrow('never overwritten');
});

test('other files are written, also beside a database and with a name like that of a side file', async () => {
  const db = await recorded();
  for (const file of [`${db}.xml`, join(dirname(db), 'test-journal')]) {
    writeFileSync(file, 'an older report');
    expect((await taps(['expect', '--tool', 'quote', '--db', db, '--junit', file])).code).toBe(0);
    expect(readFileSync(file, 'utf8')).toContain('<testsuites');
  }
});

test('a flag that cannot be parsed replaces an earlier JUnit report too', async () => {
  const report = join(newFolder(), 'report.xml');
  writeFileSync(report, '<testsuites errors="0"/>');
  expect((await taps(['expect', '--count', 'many', '--junit', report])).code).toBe(2);
  expect(readFileSync(report, 'utf8')).toMatch(/errors="1".*--count/s);
});

test('a command with no verdict replaces an earlier JUnit report, and no other file', async () => {
  const db = await recorded();
  const [report, other] = ['report.xml', 'expectations.yaml'].map((name) => join(newFolder(), name));
  writeFileSync(other, 'expect: []\n');
  expect((await taps(['expect', '--db', db, '--tool', 'quote', '--junit', report])).code).toBe(0);
  expect(readFileSync(report, 'utf8')).toContain('errors="0"');
  for (const file of [report, other])
    expect((await taps(['expect', '--db', db, '--run', 'gone', '--tool', 'quote', '--junit', file])).code).toBe(2);
  expect(readFileSync(report, 'utf8')).toMatch(/errors="1".*gone/s);
  expect(readFileSync(other, 'utf8')).toBe('expect: []\n');
});

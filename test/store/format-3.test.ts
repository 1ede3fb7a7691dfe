import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { importRuns, openRecording } from 'agent-taps';
import { expect, test } from 'vitest';
import { query } from '../support/database.js';
import { fixture, newFolder } from '../support/processes.js';
import { Script } from '../support/recordings.js';

// These files are never rewritten: every later version must open them, whole.

function copyOf(format) {
  const folder = newFolder();
  cpSync(fixture(`format-${format}/database`), folder, { recursive: true });
  return join(folder, 'recording.sqlite');
}

/** The run of the older formats has a frame that was cut, so it is never complete. */
const isIntact = (db, run) => !JSON.stringify(openRecording(db).run(run).summary()).includes('damaged');
const replaceBytes = (db, from, to) => writeFileSync(db, readFileSync(db, 'latin1').replaceAll(from, to), 'latin1');

test('a database of format 3 opens whole, and its checksums still show damage', () => {
  const db = copyOf(3);
  const intactness = () => ['first', 'observed', 'pings'].map((run) => isIntact(db, run));
  expect(intactness()).toEqual([true, true, true]);
  expect(openRecording(db).run('first').frames()).toEqual(openRecording(copyOf(2)).run('first').frames());
  replaceBytes(db, '"id":7,"method":"ping"', '"id":7,"method":"pong"');
  expect(intactness()).toEqual([true, true, false]);
});

test.each([1, 2])('a run of format %i stays whole, and what is added to it gets checksums', async (format) => {
  const db = copyOf(format);
  const frames = query(db, 'SELECT * FROM frames');
  const later = new Script('later', 2_000_000_000_000);
  later.server('late').stderr('late words');
  await importRuns(Readable.from([later.text()]), { db, run: 'first' });
  expect(query(db, 'PRAGMA user_version')).toEqual([{ user_version: 3 }]);
  expect(query(db, 'SELECT * FROM frames').slice(0, -1)).toEqual(frames);
  expect(isIntact(db, 'first')).toBe(true);
  replaceBytes(db, 'late words', 'last words');
  expect(isIntact(db, 'first')).toBe(false);
});

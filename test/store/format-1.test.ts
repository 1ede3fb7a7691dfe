import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { exportRun, importRuns, openRecording } from 'agent-taps';
import { expect, test } from 'vitest';
import { fixture, newDb, newFolder, parseLines } from '../support/processes.js';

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

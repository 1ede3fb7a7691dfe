import { chmodSync, chownSync, readdirSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { openRecording } from 'agent-taps';
import { expect, onTestFinished, test } from 'vitest';
import { bytesIn } from '../support/database.js';
import { mcpTap, newDb, run, start } from '../support/processes.js';
import { callTool, ndjson, Script } from '../support/recordings.js';

const TRACES = join(tmpdir(), `agent-taps-traces-${process.geteuid()}`);
const ERASE = ndjson(callTool(1, 'erase'));
const neverErased = (db, name?) => openRecording(db).run(name).evaluateToolCall('erase', { count: 0 }).outcome;

async function addGoodRun(db, name, at) {
  const script = new Script(name, at);
  script.server().call(1, 'quote', {});
  await script.run(db);
}

/** A database with one good run, and a file in the place of its journals' folder, which stops even root. */
async function blocked() {
  const db = newDb();
  await addGoodRun(db, 'good', Date.now() - 60_000);
  writeFileSync(`${db}.journal`, '');
  onTestFinished(() => rmSync(TRACES, { recursive: true, force: true }));
  return db;
}

test('after a tap with nowhere to write, the run before it is not judged as the newest', async () => {
  const db = await blocked();
  expect(await run(mcpTap(db, ['sh', '-c', 'cat; exit 7']), ERASE)).toMatchObject({ code: 7, stdout: ERASE });
  expect([statSync(TRACES).mode & 0o777, bytesIn(TRACES).includes('erase')]).toEqual([0o700, false]);
  expect([neverErased(db), neverErased(db, 'good'), readdirSync(TRACES)]).toEqual(['cannot-tell', 'pass', []]);
  expect(openRecording(db).runs()[0].connections).toMatchObject([
    { exitCode: 7, loss: expect.stringMatching(/^its tap could not record: E/) },
  ]);
  await addGoodRun(db, 'newer', Date.now());
  expect(neverErased(db)).toBe('pass');
});

test('the run that such a tap should have joined is incomplete, while it lives and after a kill', async () => {
  const db = await blocked();
  const tap = start(mcpTap(db, ['cat'], ['--run', 'good']));
  await tap.echo(ERASE);
  const summary = () => openRecording(db).run('good').summary();
  expect([neverErased(db, 'good'), summary()]).toMatchObject(['cannot-tell', { live: true, complete: false }]);
  tap.child.kill('SIGKILL');
  await tap.closed;
  expect([summary(), readdirSync(TRACES)]).toMatchObject([{ live: false, complete: false }, []]);
});

test('the trace counts each time that a read-only database is read, and for no other database', async () => {
  const [db, other] = [await blocked(), await blocked()];
  await run(mcpTap(db, ['cat']), ERASE);
  rmSync(`${db}.journal`);
  chmodSync(db, 0o400);
  expect([neverErased(db), neverErased(db), neverErased(other)]).toEqual(['cannot-tell', 'cannot-tell', 'pass']);
});

test('a trace is not taken from a folder that others could have filled', async () => {
  const db = await blocked();
  await run(mcpTap(db, ['cat']), ERASE);
  const count = () => openRecording(db).runs().length;
  chmodSync(TRACES, 0o770);
  expect(count()).toBe(1);
  chmodSync(TRACES, 0o700);
  if (process.geteuid() === 0) {
    chownSync(TRACES, 1, 1);
    expect(count()).toBe(1);
    chownSync(TRACES, 0, 0);
  }
  const elsewhere = join(dirname(db), 'elsewhere');
  renameSync(TRACES, elsewhere);
  symlinkSync(elsewhere, TRACES);
  expect(count()).toBe(1);
  rmSync(TRACES);
  renameSync(elsewhere, TRACES);
  expect(count()).toBe(2);
});

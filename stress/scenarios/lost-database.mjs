// The files of a database are deleted or damaged under a live tap.
import assert from 'node:assert/strict';
import {
  closeSync,
  existsSync,
  ftruncateSync,
  mkdtempSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { requireHonesty } from '../support/evidence.mjs';
import { tapCommand, taps } from '../support/processes.mjs';
import { during, Tally } from '../support/scenario.mjs';
import { EchoClient } from '../support/traffic.mjs';

const PAGE_BYTES = 4096;

/** @typedef {import('../support/random.mjs').Random} Random */

/** @param {string[]} paths */
function remove(...paths) {
  for (const path of paths) rmSync(path, { recursive: true, force: true, maxRetries: 10 });
}

/** @param {string} path @param {(fd: number, size: number) => unknown} change */
function edit(path, change) {
  if (!existsSync(path)) return;
  const fd = openSync(path, 'r+');
  change(fd, statSync(path).size);
  closeSync(fd);
}

/** @param {string} path @param {Random} random */
function overwritePage(path, random) {
  edit(path, (fd, size) => {
    const page = random.integer(0, Math.max(0, Math.floor(size / PAGE_BYTES) - 1));
    writeSync(fd, random.bytes(PAGE_BYTES), 0, PAGE_BYTES, page * PAGE_BYTES);
  });
}

/** @type {Record<string, (db: string, random: Random) => void>} */
const FAULTS = {
  'database deleted': (db) => remove(db),
  'database and log deleted': (db) => remove(db, `${db}-wal`, `${db}-shm`),
  'log deleted': (db) => remove(`${db}-wal`, `${db}-shm`),
  'journal deleted': (db) => remove(`${db}.journal`),
  'folder deleted': (db) => remove(dirname(db)),
  'database moved away': (db) => renameSync(db, `${db}.old`),
  'database emptied': (db) => truncateSync(db, 0),
  'database cut short': (db, random) => truncateSync(db, random.integer(1, statSync(db).size)),
  'database replaced by text': (db) => writeFileSync(db, 'my notes\n'.repeat(1000)),
  'a page of the database overwritten': overwritePage,
  'a page of the log overwritten': (db, random) => overwritePage(`${db}-wal`, random),
  'log emptied': (db) => edit(`${db}-wal`, (fd) => ftruncateSync(fd)),
  "the log's index emptied": (db) => edit(`${db}-shm`, (fd) => ftruncateSync(fd)),
};

/** @type {import('../support/scenario.mjs').Scenario} */
export async function scenario({ random, quick, folder, only }) {
  const outcomes = new Tally();
  const named = Object.entries(FAULTS).filter(([name]) => name.includes(only));
  assert(named.length > 0, `no case has "${only}" in its name`);
  const faults = quick ? random.some(named, 1) : named;
  const rounds = quick ? 1 : 4;
  for (const [name, fault] of faults) {
    await Promise.all(
      Array.from({ length: rounds }, async (_, round) => {
        const db = join(mkdtempSync(join(folder, 'round-')), 'inner', 'test.db');
        const own = random.branch(`${name}/${round}`);
        outcomes.add(await during(`${name}, round ${round}`, () => playRound(db, () => fault(db, own), own, round)));
      }),
    );
  }
  return [`${faults.length * rounds} faults of ${faults.length} kinds, traffic unharmed; recordings: ${outcomes}`];
}

/** The rounds differ in whether a reader comes by, and in how the tap ends. @param {string} db @param {() => void} fault @param {Random} random @param {number} round */
async function playRound(db, fault, random, round) {
  const client = new EchoClient(tapCommand('mcp', db, 'run', 'cat'));
  const hasRows = () => existsSync(`${db}-wal`);
  do await client.chatFor(random.integer(200, 600));
  while (!hasRows() && !client.hasEnded);
  fault();
  await Promise.all([client.chatFor(random.integer(0, 600)), round % 2 === 1 && taps(db, 'ls')]);
  if (round < 2) await client.requireUnharmed(true);
  else assert(client.received.equals(client.sent) && (await client.kill()) === 'SIGKILL', 'the traffic was harmed');
  return requireHonesty(db, 'run', client.calls);
}

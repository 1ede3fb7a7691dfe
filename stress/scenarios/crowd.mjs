// Many taps on one database, beside readers, prune, and a writer that keeps the lock.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { openRecording } from 'agent-taps';
import Database from 'better-sqlite3';
import { requireAllRecorded, requireIntegrity } from '../support/evidence.mjs';
import { tapCommand, taps, until } from '../support/processes.mjs';
import { during, Tally } from '../support/scenario.mjs';
import { EchoClient } from '../support/traffic.mjs';

/** Far below the time of the lock, and far above what a busy machine adds. */
const STALL_MS = 5000;
const TRIPS_UNDER_LOCK = 10;
const ANSWERS = ['held', 'failed', 'refused', 'could not tell'];

/** @type {import('../support/scenario.mjs').Scenario} */
export async function scenario({ random, quick, folder }) {
  const [count, lockMs, freeMs] = quick ? [3, 500, 0] : [32, 30_000, 8000];
  const db = join(folder, 'test.db');
  const start = (/** @type {string} */ name) => new EchoClient(tapCommand('mcp', db, name, 'cat'));
  const clients = Array.from({ length: count }, (_, index) => start(`tap-${index}`));
  await Promise.all(clients.map((client) => client.trip(0)));
  const [answers, prunes] = [new Tally(), new Tally()];

  let isOver = false;
  /** @param {() => Promise<unknown>} action */
  const repeat = async (action) => {
    do await action();
    while (!isOver);
  };
  const chats = clients.map((client, index) => {
    const own = random.branch(index);
    return repeat(() => client.trip(own.integer(0, 2000)).then(() => delay(own.integer(0, 100))));
  });
  const readers = (quick ? ['first'] : ['first', 'second']).map((name) => {
    const own = random.branch(name);
    return repeat(async () => {
      const index = own.integer(0, count - 1);
      const made = ['--tool', 'ping', '--min', String(clients[index]?.echoed)];
      const { code, output } = await taps(db, 'expect', '--run', `tap-${index}`, ...made);
      assert(code === 0 || code === 3, `a reader missed calls that had come back (exit ${code}): ${output}`);
      answers.add(ANSWERS[code] ?? '');
    });
  });
  let passers = 0;
  const pruner = repeat(async () => {
    const passer = start(`passer-${++passers}`);
    await passer.trip(100_000);
    await passer.requireUnharmed();
    prunes.add((await taps(db, 'prune', '--max-size', '1KB', '--yes')).code === 0 ? 'went through' : 'gave up');
  });
  const locker = (async () => {
    await delay(freeMs);
    await holdLock(db, lockMs, clients);
    await delay(freeMs);
  })().finally(() => {
    isOver = true;
  });
  await Promise.all([...chats, ...readers, pruner, locker]);

  await Promise.all(clients.map((client) => client.requireUnharmed()));
  const longest = Math.round(Math.max(...clients.map(({ longestTripMs }) => longestTripMs)));
  assert(quick || longest < STALL_MS, `traffic stalled for ${longest} ms`);
  for (const [index, client] of clients.entries())
    await during(`tap-${index}`, () => requireAllRecorded(openRecording(db).run(`tap-${index}`), client));
  requireIntegrity(db);
  const trips = clients.reduce((sum, { calls }) => sum + calls, 0).toLocaleString('en');
  return [
    `${count} taps, locked for ${lockMs / 1000} s: ${trips} round trips, all recorded, the longest ${longest} ms`,
    `assertions: ${answers}; prunes: ${prunes}`,
  ];
}

/** It lets go only once every tap has shown that its traffic flows. @param {string} db @param {number} ms @param {EchoClient[]} clients */
async function holdLock(db, ms, clients) {
  openRecording(db);
  const writer = new Database(db, { timeout: 0 });
  try {
    await until('the lock', () => tryToLock(writer));
    const targets = new Map(clients.map((client) => [client, client.echoed + TRIPS_UNDER_LOCK]));
    await delay(ms);
    await until('traffic under the lock', () => [...targets].every(([{ echoed }, target]) => echoed >= target));
  } finally {
    writer.close();
  }
}

/** @param {Database.Database} writer */
function tryToLock(writer) {
  try {
    return writer.exec('BEGIN EXCLUSIVE').inTransaction;
  } catch {
    return false;
  }
}

// Readers build the derived tables beside live taps, and are killed as they do. No answer may be stale.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { openRecording, openRuns } from 'agent-taps';
import Database from 'better-sqlite3';
import { requireIntegrity } from '../support/evidence.mjs';
import { CLI, NODE, Process, tapCommand, taps } from '../support/processes.mjs';
import { Tally } from '../support/scenario.mjs';
import { EchoClient } from '../support/traffic.mjs';

const QUESTIONS = [['ls'], ['calls', '--all'], ['check', '--all'], ['stats', '--all']];

/** @type {import('../support/scenario.mjs').Scenario} */
export async function scenario({ random, quick, folder }) {
  const db = join(folder, 'test.db');
  const clients = Array.from(
    { length: quick ? 2 : 6 },
    (_, index) => new EchoClient(tapCommand('mcp', db, `tap-${index}`, 'cat')),
  );
  const [readers, answers] = [new Tally(), new Tally()];
  let readMs = 300;
  for (let round = 0; round < (quick ? 2 : 100); round++) {
    const own = random.branch(round);
    const unchanged = own.pick(clients);
    const busy = clients.filter((client) => round === 0 || client !== unchanged);
    await Promise.all(busy.map((client) => client.trip(...Array(own.integer(1, 40)).fill(100))));
    if (own.oneIn(20)) await own.pick(clients).kill();

    const victim = new Process([NODE, CLI, ...own.pick(QUESTIONS), '--db', db]);
    const killed = delay(own.integer(0, readMs)).then(() => victim.kill());
    // The same question, whose kept answer must change once more calls have come.
    const index = own.integer(0, clients.length - 1);
    const [began, most] = [performance.now(), quick ? 30 : 800];
    const question = ['--runs', `tap-${index}`, '--tool', 'ping', '--max', String(most)];
    const { code, output } = await taps(db, 'expect', ...question);
    readMs = Math.round(performance.now() - began);
    const isOver = openRecording(db).run(`tap-${index}`).calls().length > most;
    assert(
      isOver ? code === 1 : code === 0 || code === 3,
      `a stale answer in round ${round} (exit ${code}): ${output}`,
    );
    answers.add(['held', 'failed', '', 'could not tell'][Number(code)] ?? '');
    readers.add((await killed) === 'SIGKILL' ? 'killed' : 'finished');
    requireFreshRows(db);
  }
  await Promise.all(clients.filter(({ hasEnded }) => !hasEnded).map((client) => client.requireUnharmed()));
  const calls = requireFreshRows(db).toLocaleString('en');
  requireIntegrity(db);
  return [`readers: ${readers}; policies: ${answers}`, `the rows of ${calls} calls always equal to a fresh fold`];
}

/** Returns the number of calls. @param {string} db */
function requireFreshRows(db) {
  const recording = openRecording(db);
  const folded = recording.runs().flatMap(({ name }) =>
    recording
      .run(name)
      .calls()
      .map(({ number, tool, status, verdict }) => `${name} ${number} ${tool} ${status} ${verdict}`),
  );
  assert.equal(openRuns({ db }).stats().total.calls, folded.length, 'the figures count other calls');
  const connection = new Database(db, { readonly: true });
  try {
    const sql = `SELECT concat_ws(' ', name, number, tool, status, verdict) FROM calls JOIN runs ON runs.id = run_id`;
    assert.deepEqual(connection.prepare(sql).pluck().all().sort(), folded.sort(), 'the table of calls is stale');
  } finally {
    connection.close();
  }
  return folded.length;
}

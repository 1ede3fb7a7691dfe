// The wall clock jumps forwards and back, under a live tap and between two runs.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openRecording } from 'agent-taps';
import { requireAllRecorded } from '../support/evidence.mjs';
import { NODE, tapCommand, taps } from '../support/processes.mjs';
import { EchoClient } from '../support/traffic.mjs';

const HOUR_MS = 3_600_000;
const JUMPS_MS = [10, 1000, HOUR_MS, 24 * 365 * HOUR_MS];
/** The wall clock has whole milliseconds only. */
const SLACK_MS = 3;

/** @type {import('../support/scenario.mjs').Scenario} */
export async function scenario({ random, quick, folder }) {
  const [db, shiftFile] = [join(folder, 'test.db'), join(folder, 'shift')];
  const preload = [NODE, '--require', join(import.meta.dirname, '../support/shifted-clock.cjs')];
  /** @param {string} run */
  const start = (run) =>
    new EchoClient([...preload, ...tapCommand('mcp', db, run, 'cat').slice(1)], { CLOCK_SHIFT_FILE: shiftFile });
  let shift = 0;
  /** @param {number} to */
  const setShift = (to) => {
    shift = to;
    writeFileSync(shiftFile, String(shift));
  };

  setShift(0);
  const client = start('jumping');
  await client.trip(0);
  const jumps = quick ? 20 : 1000;
  /** When each call was sent and when it was back, by the true clock. */
  const windows = [{ from: 0, to: Date.now(), shift }];
  for (let jump = 0; jump < jumps; jump++) {
    setShift(shift + random.pick(JUMPS_MS) * (shift < 0 ? random.pick([-1, 1, 1]) : random.pick([-1, 1])));
    const from = Date.now();
    await client.trip(0);
    windows.push({ from, to: Date.now(), shift });
  }
  await client.requireUnharmed();

  const run = openRecording(db).run('jumping');
  requireAllRecorded(run, client);
  const frames = run.frames();
  let lead = Number.NEGATIVE_INFINITY;
  for (const [index, { from, to, shift }] of windows.entries()) {
    lead = Math.max(lead, shift);
    const [call, echo] = frames.slice(2 * index, 2 * index + 2);
    assert(call?.from === 'client' && echo?.from === 'server', `the frames of call ${index + 1} are out of order`);
    assert(
      call.at >= from + lead - SLACK_MS && call.at <= to + lead + SLACK_MS,
      `call ${index + 1} has the wrong time`,
    );
  }

  setShift(-HOUR_MS);
  const next = start('after the clock was set back');
  await next.trip(0);
  await next.requireUnharmed();
  const { code } = await taps(db, 'expect', '--tool', 'ping', '--min', '2');
  assert.notEqual(code, 0, 'an assertion that named no run passed on the run before the last');
  return [`${jumps} jumps of up to a year: every frame in order, and timed by the clock's highest setting`];
}

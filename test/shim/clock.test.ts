import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openRecording } from 'agent-taps';
import { afterEach, expect, test, vi } from 'vitest';
import { createClock } from '../../src/shim/clock.js';
import { query } from '../support/database.js';
import { mcpTap, newDb, start } from '../support/processes.js';

const HOUR = 3_600_000;
const realNow = Date.now;
const shiftWallClock = (ms) => vi.spyOn(Date, 'now').mockImplementation(() => realNow() + ms);

afterEach(() => vi.restoreAllMocks());

test('follows the wall clock over a sleep, which the monotonic clock does not count', () => {
  const now = createClock();
  const before = now();
  shiftWallClock(HOUR);
  expect(now()).toBeGreaterThan(before + HOUR - 2);
  expect(now()).toBeLessThan(Date.now() + 3);
});

test('never steps back with the wall clock, and is right again once that has caught up', () => {
  const now = createClock();
  const before = now();
  shiftWallClock(-HOUR);
  const during = now();
  expect(during).toBeGreaterThan(before);
  expect(now()).toBeGreaterThan(during);
  shiftWallClock(1000);
  expect(now()).toBeGreaterThan(before + 998);
  expect(now()).toBeLessThan(Date.now() + 3);
});

test("a real tap's frames follow the wall clock forwards, and never back", async () => {
  const db = newDb();
  const [shift, preload] = ['shift', 'clock.cjs'].map((name) => join(dirname(db), name));
  writeFileSync(shift, '0');
  writeFileSync(
    preload,
    `const now = Date.now; Date.now = () => now() + Number(require('fs').readFileSync('${shift}', 'utf8'));`,
  );
  const [node, ...args] = mcpTap(db, ['cat']);
  const before = Date.now();
  const tapped = start([node, '--require', preload, ...args]);
  for (const hours of [0, 2, 1, 3]) {
    writeFileSync(shift, String(hours * HOUR));
    await tapped.echo(`at ${hours}\n`);
  }
  await tapped.finish();
  openRecording(db).runs();
  const times = query(db, "SELECT at FROM frames WHERE sender = 'client' ORDER BY id");
  expect(times.map(({ at }) => Math.round((at - before) / HOUR))).toEqual([0, 2, 2, 3]);
});

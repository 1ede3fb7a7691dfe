import { afterEach, expect, test, vi } from 'vitest';
import { createClock } from '../../src/shim/clock.js';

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

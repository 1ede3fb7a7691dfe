import { expect, test } from 'vitest';
import { ModelPace } from '../../src/viewer/live/model-pace.js';

/** The times at which models that take a second are begun, in a run that changes all the time. */
function modelsBegun(isAsking) {
  let now = 0;
  const pace = new ModelPace(() => now);
  const begun = [];
  for (; now < 13_000; now += 50) {
    pace.changed();
    if (isAsking(now)) pace.asked();
    if (!pace.isDue()) continue;
    begun.push(now);
    pace.make(() => {
      now += 1000;
    });
  }
  return begun;
}

test('models take half of the time at most', () => {
  expect(modelsBegun(() => false)).toEqual([0, 2000, 4000, 6000, 8000, 10_000, 12_000]);
});

test('they give way to a page in use until it rests, but not for ever', () => {
  expect(modelsBegun((now) => now <= 3000).slice(0, 2)).toEqual([0, 3100]);
  expect(modelsBegun(() => true)).toEqual([0, 6050, 12_100]);
});

test('none is made while nothing changes', () => {
  const pace = new ModelPace(() => 0);
  expect(pace.isDue()).toBe(true);
  pace.make(() => {});
  expect(pace.isDue()).toBe(false);
});

import { expect, test } from 'vitest';
import { axisOf, ticksOf } from '../../src/viewer/page/time-axis.js';

const spans = (...times) => times.map(([start, end]) => ({ start, end }));

test('an axis is to scale, with ticks at round times', () => {
  const axis = axisOf(spans([5000, 6000], [5250, 5500]));
  expect([5000, 5250, 5500, 6000].map(axis.percentOf)).toEqual([0, 25, 50, 100]);
  expect(ticksOf(axis, 15).map(({ ms, at }) => [ms, Math.round(at)])).toEqual(
    [0, 20, 40, 60, 80].map((at) => [at * 10, at]),
  );
});

test('a night between two turns is drawn short, and each turn keeps its scale', () => {
  const night = 8 * 3_600_000;
  const axis = axisOf(spans([0, 1000], [200, 400], [night, night + 1000], [night + 200, night + 400]));
  expect(axis.breaks).toEqual([{ at: 50, ms: night - 1000 }]);
  expect(axis.percentOf(1000)).toBeCloseTo(47.6, 1);
  expect(axis.percentOf(night)).toBeCloseTo(52.4, 1);
});

test('no spans, or a single instant, give no ticks', () => {
  for (const axis of [axisOf([]), axisOf(spans([7, 7]))])
    expect([axis.percentOf(7), ticksOf(axis, 10)]).toEqual([0, []]);
});

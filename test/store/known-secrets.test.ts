import { expect, test } from 'vitest';
import { KnownSecrets } from '../../src/store/masking/known-secrets.js';

const [LONG, OTHER, SHORT] = ['k7Qw2Lm9Xv4Rt8Zp', 'b3Nc8Hd1Js6Fy5Ge', 'x7#Q9'];

function knowing(...values) {
  const known = new KnownSecrets();
  for (const value of values) expect(known.learn(value)).not.toEqual([]);
  return known;
}

test.each([LONG, SHORT])(
  'a new set that knows %s takes no table of its own, since ingest makes one at each step',
  (value) => {
    const sets = [knowing(value)];
    const before = process.memoryUsage().arrayBuffers;
    while (sets.length < 1000) sets.push(knowing(value));
    expect(process.memoryUsage().arrayBuffers - before).toBeLessThan(2 ** 20);
    expect(sets.every((known) => known.occurIn(`key ${value}`))).toBe(true);
  },
);

test('a set finds only its own values, though all share a table', () => {
  const sets = [knowing(LONG), knowing(OTHER)];
  expect(sets.map((known) => known.occurIn(`key ${LONG}`))).toEqual([true, false]);
});

import { join } from 'node:path';
import { expect, test } from 'vitest';
import { takeTurns } from '../../bench/samples.mjs';
import { atLeast, atMost, NONE, tableOf } from '../../bench/table.mjs';
import { NODE, ROOT, run } from '../support/processes.js';

const bench = (...args) => run([NODE, join(ROOT, 'bench/main.mjs'), '--quick', ...args]);
const cellsOf = (text) =>
  text
    .split('\n')
    .filter((line) => /^\| [^-]/.test(line))
    .map((line) =>
      line
        .slice(2, -2)
        .split(/ +\| /)
        .map((cell) => cell.trim()),
    );
const RATIO = /^[\d,.]+ \(\d+\.\d+×\)( miss)?$/;

test('every measure gives a figure beside its target', async () => {
  const { code, stdout, stderr } = await bench();
  expect(code, stderr).toBe(0);
  const rows = cellsOf(stdout).filter(([title]) => title !== 'measure');
  expect(rows).toHaveLength(37);
  for (const [title, target, , figure] of rows) {
    if (process.platform !== 'linux' && figure === 'n/a') continue;
    expect(`${target} ${figure}`, title).toMatch(title.startsWith('idle') ? /^0 \d/ : /^[≤≥] [\d.]+× .*×\)/);
  }
});

test('one measure can be taken, with peers whose words a shell splits', async () => {
  const { code, stdout } = await bench('start-up', '--peer', 'env', '--peer', `sh -c 'exec "$0"'`);
  const [headings, ...rows] = cellsOf(stdout);
  expect([code, headings.slice(-2), rows.map(([title]) => title)]).toEqual([
    0,
    ['peer 1', 'peer 2'],
    ['start-up (ms)'],
  ]);
  expect(rows[0].slice(3)).toEqual(Array(5).fill(expect.stringMatching(RATIO)));
});

test('a peer that fails, and a measure that does not exist, are named', async () => {
  expect(await bench('start-up', '--peer', `sh -c 'echo no licence >&2; exit 7'`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('ended with 7\nno licence'),
  });
  expect(await bench('latency')).toMatchObject({ code: 2, stderr: expect.stringContaining('no measure latency') });
});

test('contenders take turns, and each figure is the median of its samples', async () => {
  const order = [];
  const values = { a: [5, 1, 90], b: [7, 8, 2] };
  const median = await takeTurns(['a', 'b'], 3, async (name) => {
    order.push(name);
    return { ms: values[name].shift() };
  });
  expect([order.join(''), median('a', 'ms'), median('b', 'ms'), median('a', 'other')]).toEqual(['abbaab', 5, 7, NaN]);
});

test('only our own figures that are beyond their target are marked as misses', () => {
  const figures = [
    { column: 'low', value: 0, judged: true },
    { column: 'equal', value: 20, judged: true },
    { column: 'high', value: 21, judged: true },
    { column: 'peer', value: 21, judged: false },
  ];
  const rows = [atMost(2), atLeast(2), NONE].map((target) => ({ title: 'row', target, baseline: 10, figures }));
  expect(cellsOf(tableOf(rows)).slice(1)).toEqual([
    ['row', '≤ 2×', '10', '0 (0.000×)', '20 (2.00×)', '21 (2.10×) miss', '21 (2.10×)'],
    ['row', '≥ 2×', '10', '0 (0.000×) miss', '20 (2.00×)', '21 (2.10×)', '21 (2.10×)'],
    ['row', '0', '10', '0', '20 miss', '21 miss', '21'],
  ]);
});

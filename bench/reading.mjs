// The measures of the `taps` command.
import { join } from 'node:path';
import { burst } from './forwarding.mjs';
import { RUN, TOOL, writeRun } from './made-up-run.mjs';
import { peakMemory, start } from './processes.mjs';
import { inNewFolder, takeTurns } from './samples.mjs';
import { atMost, FLAT, rowOf } from './table.mjs';
import { MCP_TAP } from './wrappers.mjs';

/** @typedef {import('./table.mjs').Row} Row */
/** @typedef {{ file: string, db: string, calls: number }} Recorded */

const TAPS = [process.execPath, join(import.meta.dirname, '../dist/cli/main.js')];

/** What to run on a recorded run, in a new folder. @type {Record<string, (run: Recorded, folder: string) => string[]>} */
const COMMANDS = {
  calls: ({ db }) => ['calls', '--db', db, '--json'],
  check: ({ db }) => ['check', '--db', db],
  frames: ({ db }) => ['frames', '--db', db, '--json'],
  export: ({ db }, folder) => ['export', join(folder, 'export.ndjson'), '--db', db],
  import: ({ file }, folder) => ['import', file, '--db', join(folder, 'import.db')],
};

/** @type {Record<string, (settings: { quick: boolean }) => Promise<Row[]>>} */
export const readingMeasures = {
  expect: ({ quick }) =>
    inNewFolder(async (folder) => {
      const small = await record(join(folder, 'small'), { calls: 10, callsPerTurn: 2 }, folder);
      await burst(MCP_TAP, folder, quick ? 500 : 500_000);
      const crowdedDb = join(folder, 'bench.db');
      await timed([...TAPS, 'import', small.file, '--db', crowdedDb], folder);

      const expectIn = (/** @type {string} */ db) => [...TAPS, 'expect', '--db', db, ...expectationOf(small)];
      const [node, alone, crowded] = [[process.execPath, '-e', '0'], expectIn(small.db), expectIn(crowdedDb)];
      const median = await takeTurns([node, alone, crowded], quick ? 1 : 31, timed);
      const ms = median(crowded, 'ms');
      return [
        rowOf('expect among a million frames, to alone (ms)', atMost(1.1), median(alone, 'ms'), ms),
        rowOf('the same, to `node -e 0` (ms)', atMost(4), median(node, 'ms'), ms),
      ];
    }),

  async scale({ quick }) {
    const [rounds, calls] = quick ? [1, 2] : [3, 1500];
    const many = await tenfold(Object.keys(COMMANDS), rounds, calls, 2);
    const one = await tenfold(['calls', 'check'], rounds, calls, Number.POSITIVE_INFINITY);
    return [
      ...['calls', 'check'].flatMap((name) => [
        rowOf(`${name} at 10×, many turns (ms)`, atMost(12), ...many(name, 'ms')),
        rowOf(`${name} at 10×, one turn (ms)`, atMost(12), ...one(name, 'ms')),
      ]),
      ...['export', 'import'].map((name) => rowOf(`${name} at 10× (ms)`, atMost(12), ...many(name, 'ms'))),
      ...['frames', 'export', 'import'].map((name) => rowOf(`${name} at 10× (MiB)`, FLAT, ...many(name, 'peak'))),
    ];
  },
};

/**
 * Runs commands on a run, and on one of ten times its size. Returns a command's two medians of a figure.
 * @param {string[]} names @param {number} rounds @param {number} calls @param {number} callsPerTurn
 * @returns {Promise<(name: string, figure: string) => [number, number]>}
 */
function tenfold(names, rounds, calls, callsPerTurn) {
  return inNewFolder(async (folder) => {
    const small = await record(join(folder, 'small'), { calls, callsPerTurn }, folder);
    const large = await record(join(folder, 'large'), { calls: 10 * calls, callsPerTurn }, folder);
    // Times of a run that the model did not understand would say nothing.
    await timed([...TAPS, 'expect', '--db', small.db, ...expectationOf(small)], folder);
    const medians = new Map();
    for (const name of names) {
      const sample = (/** @type {Recorded} */ run, /** @type {string} */ home) =>
        timed([...TAPS, ...(COMMANDS[name]?.(run, home) ?? [])], home);
      medians.set(name, await takeTurns([small, large], rounds, sample));
    }
    return (name, figure) => [medians.get(name)(small, figure), medians.get(name)(large, figure)];
  });
}

/** @param {string} stem @param {import('./made-up-run.mjs').Shape} shape @param {string} home @returns {Promise<Recorded>} */
async function record(stem, shape, home) {
  const run = { file: `${stem}.ndjson`, db: `${stem}.db`, calls: shape.calls };
  await writeRun(run.file, shape);
  await timed([...TAPS, 'import', run.file, '--db', run.db], home);
  return run;
}

/** @param {Recorded} run */
function expectationOf({ calls }) {
  return ['--run', RUN, '--tool', TOOL, '--verdict', 'confirmed', '--count', String(calls)];
}

/** A command's time and peak memory. Its output goes to a pipe, and it must exit 0. @param {string[]} command @param {string} home */
async function timed(command, home) {
  const started = performance.now();
  const { child, ended } = start(command, home);
  child.stdout.resume();
  const [peak] = await Promise.all([peakMemory(child), ended]);
  return { ms: performance.now() - started, peak };
}

// The measures of a wrapper before `cat`.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Echo } from './echo.mjs';
import { peakMemory, sharedMemoryOf, sleepsOf } from './processes.mjs';
import { bareInsert, requireIntact, untilStored } from './rows.mjs';
import { inNewFolder, percentile, takeTurns } from './samples.mjs';
import { atLeast, atMost, FLAT, NONE } from './table.mjs';
import { RELAY } from './wrappers.mjs';

/** @typedef {import('./wrappers.mjs').Wrapper} Wrapper */
/** @typedef {import('./table.mjs').Row} Row */

/** A peer that needs longer for a burst is judged on what came back until then. */
const PEER_BURST_MS = 2000;

/** @type {Record<string, (settings: { quick: boolean, wrappers: Wrapper[] }) => Promise<Row[]>>} */
export const forwardingMeasures = {
  async 'round-trip'({ quick, wrappers }) {
    const [rounds, frames] = quick ? [1, 100] : [15, 10_000];
    const median = await takeTurns(wrappers, rounds, (wrapper, folder) => roundTrips(wrapper, folder, frames));
    return [
      rowOf('round trip p50 (µs)', atMost(1), wrappers, (wrapper) => median(wrapper, 'p50')),
      rowOf('round trip p99 (µs)', atMost(1.5), wrappers, (wrapper) => median(wrapper, 'p99')),
    ];
  },

  async 'start-up'({ quick, wrappers }) {
    const median = await takeTurns(wrappers, quick ? 1 : 61, async (wrapper, folder) => {
      const started = performance.now();
      const echo = await warmEcho(wrapper, folder);
      const ms = performance.now() - started;
      await echo.finish();
      return { ms };
    });
    return [rowOf('start-up (ms)', atMost(1.15), wrappers, (wrapper) => median(wrapper, 'ms'))];
  },

  async burst({ quick, wrappers }) {
    const [rounds, frames] = quick ? [1, 1000] : [9, 200_000];
    const median = await takeTurns(wrappers, rounds, async (wrapper, folder) => ({
      ...(await burst(wrapper, folder, frames)),
      ...(wrapper === RELAY && { stored: bareInsert(join(folder, 'bare.db'), 2 * frames) }),
    }));
    // This takes half a minute for each tap, and plain acp-tap forwards with the very code of mcp-tap.
    const ours = wrappers.filter(({ kind, name }) => kind !== 'peer' && name !== 'acp-tap');
    const tenfold = await takeTurns(ours, 1, (wrapper, folder) => burst(wrapper, folder, 10 * frames));
    const figures = figuresOf(wrappers, (wrapper) => tenfold(wrapper, 'peak')).map((figure) => ({
      ...figure,
      baseline: median(figure.wrapper, 'peak'),
    }));
    return [
      rowOf('burst (frames/s)', atLeast(1), wrappers, (wrapper) => median(wrapper, 'rate')),
      rowOf('burst into SQLite (rows/s)', atLeast(0.5), wrappers, (wrapper) => median(wrapper, 'stored')),
      rowOf('peak memory (MiB)', atMost(1), wrappers, (wrapper) => median(wrapper, 'peak')),
      rowOf('peak memory, 10× burst (MiB)', atMost(1), wrappers, (wrapper) => tenfold(wrapper, 'peak')),
      { title: 'the same, against its own', target: FLAT, baseline: '1× burst', figures },
    ];
  },

  async idle({ quick, wrappers }) {
    const [settleMs, watchMs] = quick ? [0, 10] : [4000, 10_000];
    const samples = await Promise.all(
      wrappers.map((wrapper) =>
        inNewFolder(async (folder) => {
          const echo = await warmEcho(wrapper, folder);
          await sleep(settleMs);
          const before = sleepsOf(echo.child.pid);
          await sleep(watchMs);
          const count = sleepsOf(echo.child.pid) - before;
          const memory = sharedMemoryOf(echo.child.pid);
          // A page counts less for each process that shares it, so none may leave before all are measured.
          await sleep(watchMs / 10);
          await echo.finish();
          return { count, memory };
        }),
      ),
    );
    const sampleOf = (/** @type {Wrapper} */ wrapper) => samples[wrappers.indexOf(wrapper)];
    return [
      rowOf('idle (wake-ups)', NONE, wrappers, (wrapper) => sampleOf(wrapper)?.count ?? Number.NaN),
      rowOf('memory when idle (PSS, MiB)', atMost(1.3), wrappers, (wrapper) => sampleOf(wrapper)?.memory ?? Number.NaN),
    ];
  },
};

/** @param {string} title @param {Row['target']} target @param {Wrapper[]} wrappers @param {(wrapper: Wrapper) => number} figureOf @returns {Row} */
function rowOf(title, target, wrappers, figureOf) {
  return { title, target, baseline: figureOf(RELAY), figures: figuresOf(wrappers, figureOf) };
}

/** @param {Wrapper[]} wrappers @param {(wrapper: Wrapper) => number} figureOf */
function figuresOf(wrappers, figureOf) {
  return wrappers
    .filter((wrapper) => wrapper !== RELAY)
    .map((wrapper) => ({ wrapper, column: wrapper.name, value: figureOf(wrapper), judged: wrapper.kind === 'tap' }));
}

/** One whose first frame has come back. @param {Wrapper} wrapper @param {string} folder */
async function warmEcho(wrapper, folder) {
  const echo = new Echo(wrapper, folder);
  await echo.send(1);
  return echo;
}

/** Microseconds for one frame at a time; the first tenth warms up. @param {Wrapper} wrapper @param {string} folder @param {number} frames */
async function roundTrips(wrapper, folder, frames) {
  const echo = await warmEcho(wrapper, folder);
  const times = [];
  for (let sent = 0; sent < frames; sent++) {
    const started = performance.now();
    await echo.send(1);
    times.push((performance.now() - started) * 1000);
  }
  await echo.finish();
  const warm = times.slice(frames / 10);
  return { p50: percentile(warm, 0.5), p99: percentile(warm, 0.99) };
}

/**
 * Frames per second until all are back, rows per second until a tap has stored them all, and peak memory up to the exit.
 * @param {Wrapper} wrapper @param {string} folder @param {number} frames
 */
export async function burst(wrapper, folder, frames) {
  const echo = await warmEcho(wrapper, folder);
  const rows = 2 * (frames + 1);
  const started = performance.now();
  const perSecond = (/** @type {number} */ count) => count / ((performance.now() - started) / 1000);

  const limit = wrapper.kind === 'peer' ? [sleep(PEER_BURST_MS, undefined, { ref: false })] : [];
  await Promise.race([echo.send(frames), ...limit]);
  const rate = perSecond(frames - echo.framesMissing);
  const peak = peakMemory(echo.child);
  const stored = wrapper.kind === 'tap' ? await untilStored(echo.db, rows).then(() => perSecond(rows)) : undefined;
  await echo.finish();
  if (wrapper.kind === 'tap') requireIntact(echo.db, rows);
  return { rate, stored, peak: await peak };
}

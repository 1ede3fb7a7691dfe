// Measures the taps beside a bare Node pipe relay. The contenders take turns, and each figure is a median.
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { openRecording } from 'agent-taps';
import { burst, percentile, roundTrips, startUp } from './measures.mjs';

const { values } = parseArgs({ options: { quick: { type: 'boolean' } } });
const { rounds, startsPerRound, trips, burstFrames } = values.quick
  ? { rounds: 1, startsPerRound: 1, trips: 100, burstFrames: 1000 }
  : { rounds: 7, startsPerRound: 5, trips: 20_000, burstFrames: 200_000 };

/** @param {string} name @param {string[]} flags @returns {(db: string) => string[]} */
const tap =
  (name, ...flags) =>
  (db) => [process.execPath, join(import.meta.dirname, `../dist/bin/${name}.cjs`), '--db', db, ...flags, '--'];

/** @type {Record<string, (db: string) => string[]>} */
const CONTENDERS = {
  relay: () => [process.execPath, join(import.meta.dirname, 'relay.cjs')],
  'mcp-tap': tap('mcp-tap'),
  'acp-tap': tap('acp-tap'),
  'acp-tap --tap-mcp': tap('acp-tap', '--tap-mcp'),
};

const MEASURES = [
  'round trip p50 (µs)',
  'round trip p99 (µs)',
  'burst (frames/s)',
  'start-up (ms)',
  'peak memory (MiB)',
];

/** One value for each of MEASURES. @param {string} name @param {(db: string) => string[]} prefix */
async function measureOnce(name, prefix) {
  const folder = mkdtempSync(join(tmpdir(), 'agent-taps-bench-'));
  try {
    const starts = [];
    for (let start = 0; start < startsPerRound; start++) starts.push(await startUp(prefix(join(folder, 'start.db'))));
    const { p50, p99 } = await roundTrips(prefix(join(folder, 'trips.db')), trips);
    const { rate, peakMiB } = await burst(prefix(join(folder, 'burst.db')), burstFrames);
    if (name !== 'relay') requireAllRecorded(join(folder, 'burst.db'));
    return [p50, p99, rate, percentile(starts, 0.5), peakMiB];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Speed means nothing if frames were dropped. @param {string} db */
function requireAllRecorded(db) {
  const expected = 2 * (burstFrames + 1);
  const last = openRecording(db).run().frames({ around: expected, context: 1 }).at(-1)?.number;
  if (last !== expected) throw new Error(`Expected ${expected} recorded frames, found ${last}`);
}

/** @type {Record<string, number[][]>} */
const samples = Object.fromEntries(Object.keys(CONTENDERS).map((name) => [name, []]));
for (let round = 1; round <= rounds; round++) {
  console.error(`round ${round} of ${rounds}`);
  for (const [name, prefix] of Object.entries(CONTENDERS)) samples[name]?.push(await measureOnce(name, prefix));
}

/** @param {string} name @param {number} measure */
const median = (name, measure) => percentile(samples[name]?.map((sample) => sample[measure] ?? Number.NaN) ?? [], 0.5);

const names = Object.keys(CONTENDERS);
const rows = MEASURES.map((title, measure) => [
  title,
  ...names.map((name) => {
    const value = median(name, measure);
    if (Number.isNaN(value)) return 'n/a';
    const shown = value.toLocaleString('en', { maximumSignificantDigits: 3 });
    return name === 'relay' ? shown : `${shown} (${(value / median('relay', measure)).toFixed(2)}×)`;
  }),
]);
const table = [['measure', ...names], ...rows];
const widths = table[0]?.map((_, column) => Math.max(...table.map((cells) => cells[column]?.length ?? 0))) ?? [];
table.splice(
  1,
  0,
  widths.map((width) => '-'.repeat(width)),
);

console.log(`Node ${process.versions.node}, ${process.platform}, ${cpus().length} × ${cpus()[0]?.model}\n`);
for (const cells of table)
  console.log(`| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`);

// Measures the taps beside a bare Node pipe relay. The contenders take turns, and each figure is a median.
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { openRecording } from 'agent-taps';
import { burst, percentile, roundTrips, startUp } from './measures.mjs';

const { values } = parseArgs({ options: { quick: { type: 'boolean' } } });
const { starts, tripRounds, trips, bursts, burstFrames } = values.quick
  ? { starts: 1, tripRounds: 1, trips: 100, bursts: 1, burstFrames: 1000 }
  : { starts: 41, tripRounds: 15, trips: 5000, bursts: 5, burstFrames: 200_000 };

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

/** The samples of each contender, by the title of their measure. @type {Map<string, Map<string, number[]>>} */
const samples = new Map();

/**
 * Each sample gets a new database.
 * @param {string} what @param {number} rounds
 * @param {(prefix: string[], db: string | undefined) => Promise<Record<string, number>>} measure
 */
async function takeTurns(what, rounds, measure) {
  console.error(`Measuring ${what}…`);
  for (let round = 0; round < rounds; round++) {
    for (const [name, prefix] of Object.entries(CONTENDERS)) {
      const folder = mkdtempSync(join(tmpdir(), 'agent-taps-bench-'));
      const db = join(folder, 'bench.db');
      try {
        for (const [title, value] of Object.entries(await measure(prefix(db), name === 'relay' ? undefined : db))) {
          const byName = samples.get(title) ?? new Map();
          samples.set(title, byName.set(name, [...(byName.get(name) ?? []), value]));
        }
      } finally {
        rmSync(folder, { recursive: true, force: true });
      }
    }
  }
}

/** Speed means nothing if frames were dropped. @param {string} db */
function requireAllRecorded(db) {
  const expected = 2 * (burstFrames + 1);
  const last = openRecording(db).run().frames({ around: expected, context: 1 }).at(-1)?.number;
  if (last !== expected) throw new Error(`Expected ${expected} recorded frames, found ${last}`);
}

await takeTurns('round trips', tripRounds, async (prefix) => {
  const { p50, p99 } = await roundTrips(prefix, trips);
  return { 'round trip p50 (µs)': p50, 'round trip p99 (µs)': p99 };
});
await takeTurns('start-up', starts, async (prefix) => ({ 'start-up (ms)': await startUp(prefix) }));
await takeTurns('bursts', bursts, async (prefix, db) => {
  const { rate, peakMiB } = await burst(prefix, burstFrames);
  if (db) requireAllRecorded(db);
  return { 'burst (frames/s)': rate, 'peak memory (MiB)': peakMiB };
});

const names = Object.keys(CONTENDERS);
const rows = [...samples].map(([title, byName]) => {
  /** @param {string} name */
  const median = (name) => percentile(byName.get(name) ?? [], 0.5);
  const cells = names.map((name) => {
    if (Number.isNaN(median(name))) return 'n/a';
    const shown = median(name).toLocaleString('en', { maximumSignificantDigits: 3 });
    return name === 'relay' ? shown : `${shown} (${(median(name) / median('relay')).toFixed(2)}×)`;
  });
  return [title, ...cells];
});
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

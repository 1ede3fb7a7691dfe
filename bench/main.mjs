// Measures the taps and the CLI against their targets. See docs/contributing/performance.md.
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { acrossMeasures } from './across.mjs';
import { diskMeasures } from './disk.mjs';
import { forwardingMeasures } from './forwarding.mjs';
import { readingMeasures } from './reading.mjs';
import { scriptedMeasures } from './scripted.mjs';
import { tableOf } from './table.mjs';
import { peer, RELAY, TAPS } from './wrappers.mjs';

const SOLO_MEASURES = { ...readingMeasures, ...scriptedMeasures, ...acrossMeasures };
const NAMES = Object.keys({ ...forwardingMeasures, ...diskMeasures, ...SOLO_MEASURES });
/** The largest measure takes longer than all the others together. */
const USUAL = NAMES.filter((name) => name !== 'runs-2000');
const USAGE = `Usage: npm run bench -- [--quick] [--peer 'COMMAND PREFIX']… [MEASURE…]

  MEASURE   ${NAMES.join(', ')} (default: all but runs-2000)
  --peer    also measure this wrapper; it is given \`cat\` as its last word
  --quick   take one small sample of each, to check that the benchmark works`;

function readOptions() {
  try {
    const { values, positionals } = parseArgs({
      allowPositionals: true,
      options: { quick: { type: 'boolean' }, peer: { type: 'string', multiple: true }, help: { type: 'boolean' } },
    });
    const unknown = positionals.find((name) => !NAMES.includes(name));
    if (unknown !== undefined) throw new Error(`There is no measure ${unknown}.`);
    return { ...values, peers: (values.peer ?? []).map(peer), names: positionals.length > 0 ? positionals : USUAL };
  } catch (error) {
    console.error(`${error instanceof Error ? error.message : error}\n\n${USAGE}`);
    process.exit(2);
  }
}

/**
 * Takes the chosen ones of some measures, and prints them as a table.
 * @template Settings
 * @param {Record<string, (settings: Settings) => Promise<import('./table.mjs').Row[]>>} measures
 * @param {Settings} settings
 */
async function report(measures, settings) {
  const rows = [];
  for (const [name, measure] of Object.entries(measures)) {
    if (!names.includes(name)) continue;
    console.error(`Measuring ${name}…`);
    rows.push(...(await measure(settings)));
  }
  if (rows.length > 0) console.log(`\n${tableOf(rows)}`);
}

const { help, quick = false, peers, names } = readOptions();
if (help) {
  console.log(USAGE);
} else {
  console.log(`Node ${process.versions.node}, ${process.platform}, ${cpus().length} × ${cpus()[0]?.model}`);
  for (const { name, command } of peers) console.log(`${name}: ${command('').join(' ')}`);
  await report(forwardingMeasures, { quick, wrappers: [RELAY, ...TAPS, ...peers] });
  await report(diskMeasures, { quick });
  await report(SOLO_MEASURES, { quick });
}

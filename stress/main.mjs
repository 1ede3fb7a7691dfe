// Puts the taps and the readers through faults, and checks what they promise. See docs/contributing/reliability.md.
import { randomInt } from 'node:crypto';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { killAll, withinTime } from './support/processes.mjs';
import { Random } from './support/random.mjs';

const SCENARIOS = [
  'kills',
  'crowd',
  'full-disk',
  'lost-database',
  'torn-journal',
  'flipped-bits',
  'clock',
  'disk',
  'derived',
  'hostile',
  'fuzz',
];
const SCENARIO_LIMIT_MS = 15 * 60_000;
const USAGE = `Usage: npm run stress -- [--quick] [--seed NUMBER] [--keep] [--case TEXT] [SCENARIO…]\nScenarios: ${SCENARIOS.join(', ')}`;

const { names, seed, quick, keep, only } = readOptions();
const root = realpathSync(mkdtempSync(join(tmpdir(), 'agent-taps-stress-')));
Object.assign(process.env, { HOME: root, TMPDIR: root, TAPS_PARENT: 'none', NO_COLOR: '1' });
for (const name of ['TAPS_DB', 'TAPS_RUN', 'NODE_OPTIONS']) delete process.env[name];
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(130));
process.on('exit', () => {
  killAll();
  if (keep) console.log(`\nThe files are in ${root}`);
  else rmSync(root, { recursive: true, force: true, maxRetries: 5 });
});

console.log(`Seed ${seed}, Node ${process.versions.node}, ${process.platform}, ${cpus().length} × ${cpus()[0]?.model}`);
let failed = false;
for (const name of names) if (!(await play(name))) failed = true;
// A scenario that failed may have left timers and servers.
process.exit(failed ? 1 : 0);

/** @param {string} name */
async function play(name) {
  const folder = mkdtempSync(join(root, `${name}-`));
  const began = performance.now();
  /** @param {string} outcome @param {string[]} lines */
  const print = (outcome, lines) => {
    const seconds = Math.round((performance.now() - began) / 1000);
    console.log(`\n${outcome} ${name} (${seconds} s)\n${lines.join('\n').replace(/^/gm, '  ')}`);
  };
  try {
    /** @type {{ scenario: import('./support/scenario.mjs').Scenario }} */
    const { scenario } = await import(`./scenarios/${name}.mjs`);
    const facts = await withinTime(
      SCENARIO_LIMIT_MS,
      name,
      scenario({ random: new Random(seed, name), quick, only, folder }),
    );
    print(facts.length > 0 ? 'ok' : 'skipped', facts.length > 0 ? facts : ['this machine cannot set it up']);
    return true;
  } catch (error) {
    const again = `Again: npm run stress -- ${quick ? '--quick ' : ''}--seed ${seed} --keep ${name}`;
    print('FAILED', [error instanceof Error ? error.message : String(error), again]);
    return false;
  } finally {
    killAll();
    if (!keep) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

function readOptions() {
  try {
    const { values, positionals } = parseArgs({
      options: {
        quick: { type: 'boolean' },
        seed: { type: 'string' },
        keep: { type: 'boolean' },
        case: { type: 'string' },
      },
      allowPositionals: true,
    });
    const { quick = false, keep = false, case: only = '', seed = String(randomInt(1e9)) } = values;
    const unknown = positionals.find((name) => !SCENARIOS.includes(name));
    if (unknown !== undefined) throw new Error(`There is no scenario ${unknown}.`);
    if (!/^\d{1,9}$/.test(seed)) throw new Error('--seed takes a whole number of up to nine digits.');
    if (process.platform !== 'linux') throw new Error('The stress run needs Linux.');
    return { names: positionals.length > 0 ? positionals : SCENARIOS, seed: Number(seed), quick, keep, only };
  } catch (error) {
    console.error(`${error instanceof Error ? error.message : error}\n${USAGE}`);
    process.exit(2);
  }
}

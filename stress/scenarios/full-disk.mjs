// A small disk that the recording outgrows, or that a neighbour fills to the last byte.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { requireHonesty, requireIntegrity } from '../support/evidence.mjs';
import { NODE, Process, tapCommand, taps } from '../support/processes.mjs';
import { Random } from '../support/random.mjs';
import { during, Tally } from '../support/scenario.mjs';
import { EchoClient } from '../support/traffic.mjs';

const MIB = 1024 * 1024;
const FAULTS = ['outgrown', 'full from the start', 'filled in mid-traffic', 'filled for a moment'];

/** Mounting a disk takes a namespace of our own, so the rounds are played in another process. @type {import('../support/scenario.mjs').Scenario} */
export async function scenario({ random, quick, folder }) {
  if (spawnSync('unshare', ['-rm', 'mount', '-t', 'tmpfs', 'none', folder]).status !== 0) return [];
  const source = `const { playRounds } = await import(${JSON.stringify(import.meta.url)});
    await playRounds(${random.seed}, ${quick}, ${JSON.stringify(folder)})
      .then(console.log, ({ message }) => { console.error(message); process.exit(1); });`;
  const inside = new Process(['unshare', '-rm', NODE, '--input-type=module']);
  assert.equal(await inside.finish(source, 600_000), 0, inside.stderr);
  return [inside.stdout.trim()];
}

/** @param {number} seed @param {boolean} quick @param {string} folder */
export async function playRounds(seed, quick, folder) {
  const random = new Random(seed, 'full-disk');
  const outcomes = new Tally();
  const faults = quick ? random.some(FAULTS, 1) : FAULTS.flatMap((fault) => Array(4).fill(fault));
  for (const fault of faults) {
    const disk = mkdtempSync(join(folder, 'disk-'));
    const size = random.integer(2, 12) * MIB;
    execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${size}`, 'none', disk]);
    outcomes.add(await during(`${size / MIB} MiB, ${fault}`, () => playRound(disk, size, fault, random)));
    execFileSync('umount', [disk]);
  }
  return `${faults.length} disks, traffic unharmed; recordings: ${outcomes}`;
}

/** @param {string} disk @param {number} size @param {string} fault @param {Random} random */
async function playRound(disk, size, fault, random) {
  const [db, filler] = [join(disk, 'test.db'), join(disk, 'filler')];
  const fill = () => assert.throws(() => writeFileSync(filler, Buffer.alloc(size + 1)), { code: 'ENOSPC' });
  if (fault === 'full from the start') fill();
  const client = new EchoClient(tapCommand('mcp', db, 'run', 'cat'));
  await client.chatFor(random.integer(0, 600));
  if (fault.startsWith('filled')) fill();
  if (fault === 'filled for a moment') {
    await client.chatFor(random.integer(0, 20));
    rmSync(filler);
  }
  while (fault === 'outgrown' && client.sentBytes < size && !client.hasEnded)
    await client.trip(random.integer(0, 200_000));
  await client.chatFor(random.integer(0, 400));
  await client.requireUnharmed(true);
  assert(fault !== 'outgrown' || statfsSync(disk).bavail > 0, 'the tap filled the disk');

  const { code } = await taps(db, 'expect', '--tool', 'ping', '--max', String(client.calls - 1));
  assert.notEqual(code, 0, 'an assertion passed without evidence');
  execFileSync('mount', ['-o', `remount,size=${100 * MIB}`, disk]);
  const outcome = requireHonesty(db, 'run', client.calls);
  assert(outcome === 'whole' || client.stderr !== '', `with no warning, the recording is ${outcome}`);
  if (outcome !== 'refused') requireIntegrity(db);
  return outcome;
}

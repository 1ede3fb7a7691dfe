import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** @param {number[]} values @param {number} share */
export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)] ?? Number.NaN;
}

/** @template Result @param {(folder: string) => Promise<Result>} use */
export async function inNewFolder(use) {
  const folder = mkdtempSync(join(tmpdir(), 'agent-taps-bench-'));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/**
 * Has the contenders take turns, each sample in a new folder. Each round starts with another contender, since a sample
 * is slowed by what the one before it left to the system. Returns the median of a figure, NaN where there is none.
 * @template Contender
 * @param {Contender[]} contenders
 * @param {number} rounds
 * @param {(contender: Contender, folder: string) => Promise<Record<string, number | undefined>>} sample
 * @returns {Promise<(contender: Contender, figure: string) => number>}
 */
export async function takeTurns(contenders, rounds, sample) {
  /** @type {Map<Contender, Record<string, number | undefined>[]>} */
  const samples = new Map(contenders.map((contender) => [contender, []]));
  for (let round = 0; round < rounds; round++) {
    const first = round % contenders.length;
    for (const contender of [...contenders.slice(first), ...contenders.slice(0, first)])
      samples.get(contender)?.push(await inNewFolder((folder) => sample(contender, folder)));
  }
  return (contender, figure) => percentile(samples.get(contender)?.flatMap((one) => one[figure] ?? []) ?? [], 0.5);
}

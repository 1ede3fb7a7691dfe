import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Process } from './processes.mjs';

/** All that a process may allocate. V8 cannot see that limit, so its heap is given half. */
export const CAP_MIB = 2048;
/** Processor time, which a busy machine does not stretch. */
export const CAP_SECONDS = 30;
/** For a process that hangs and computes nothing. */
export const WAIT_LIMIT_MS = 240_000;

let started = 0;

/** A Node process that is killed if it takes more memory or processor time than the caps. */
export class Capped extends Process {
  #usageFile;

  /** @param {string} folder @param {string[]} command It starts with Node. */
  constructor(folder, [node = '', ...args]) {
    const usageFile = join(folder, `usage-${++started}`);
    const flags = [`--max-old-space-size=${CAP_MIB / 2}`, '--require', join(import.meta.dirname, 'usage.cjs')];
    const limits = `ulimit -c 0; ulimit -d ${CAP_MIB * 1024}; ulimit -t ${CAP_SECONDS}; exec "$@"`;
    super(['sh', '-c', limits, '-', node, ...flags, ...args], { USAGE_FILE: usageFile });
    this.#usageFile = usageFile;
  }

  /** Once it has exited. */
  get usage() {
    /** @type {NodeJS.ResourceUsage} */
    const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(readFileSync(this.#usageFile, 'utf8'));
    return { peakMiB: Math.round(maxRSS / 1024), seconds: (userCPUTime + systemCPUTime) / 1e6 };
  }
}

import { spawnSync } from 'node:child_process';

/** Whether a test that needs this program can run. CI sets the variable, so that there a missing one is a failure. */
export function isInstalled(program) {
  const found = spawnSync('sh', ['-c', 'command -v "$0"', program]).status === 0;
  if (!found && process.env.TAPS_TEST_SKIP_NOTHING) throw new Error(`${program} is not installed`);
  if (!found) console.warn(`Skipping the tests that need ${program}, which is not installed.`);
  return found;
}

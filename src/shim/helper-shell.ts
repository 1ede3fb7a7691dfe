import { type ChildProcess, spawn } from 'node:child_process';
import { attempt } from '../text/errors.js';

/** Runs a script of ours beside the tap. The first word is its name in `ps`. Undefined where there is no shell. */
export function startHelperShell(
  script: string,
  words: string[],
  { detached, output }: { detached: boolean; output: 'pipe' | 'ignore' },
): ChildProcess | undefined {
  if (process.platform === 'win32') return undefined;
  // Only what Node needs to start: variables such as TMOUT and SHELLOPTS would change what the script does.
  const { ELECTRON_RUN_AS_NODE, LD_LIBRARY_PATH } = process.env;
  const shell = attempt(() =>
    spawn('/bin/sh', ['-c', script, ...words], {
      detached,
      stdio: ['pipe', output, 'ignore'],
      cwd: '/',
      env: { ELECTRON_RUN_AS_NODE, LD_LIBRARY_PATH },
    }).on('error', () => {}),
  );
  if (shell?.pid === undefined) return undefined;
  shell.stdin?.on('error', () => {});
  shell.stdout?.on('error', () => {});
  return shell;
}

import { spawn } from 'node:child_process';
import { ownStatus } from '../store/process-identity.js';
import { MARK_JOURNALS_KILLED } from './killed-mark.js';
import { childInput } from './sinks.js';
import { bundledScript } from './tap-command.js';

export interface Watchdog {
  watch(pid: number): void;
  dismiss(): void;
}

/** If the pipe closes before it has brought a pid, the command in its arguments looks for the child. */
const SCRIPT = `read child && read rest; [ "$1" ] && ${MARK_JOURNALS_KILLED}; shift; [ "$child" ] || exec "$@"; kill -9 "$child"`;

/**
 * Nothing tells a child that its parent was killed, so a shell waits on a pipe from us and kills the child when the
 * pipe closes. It has its own session, to outlive a signal to our group. On Windows, Node's job object does this.
 */
export function startWatchdog(journals = ''): Watchdog | undefined {
  if (process.platform === 'win32') return undefined;
  try {
    const group = ownStatus()?.group;
    const finder = group === undefined ? [] : [process.execPath, bundledScript('orphan-finder'), process.pid, group];
    const { ELECTRON_RUN_AS_NODE, LD_LIBRARY_PATH } = process.env;
    const watchdog = spawn('/bin/sh', ['-c', SCRIPT, 'watchdog', journals, ...finder.map(String)], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
      cwd: '/',
      env: { ELECTRON_RUN_AS_NODE, LD_LIBRARY_PATH },
    });
    watchdog.on('error', () => {});
    if (watchdog.pid === undefined) return undefined;
    const input = childInput(watchdog.stdin);
    return {
      watch: (pid) => input.write(Buffer.from(`${pid}\n`), () => {}),
      dismiss: () => watchdog.kill('SIGKILL'),
    };
  } catch {
    return undefined;
  }
}

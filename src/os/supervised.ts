import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import crossSpawn from 'cross-spawn';
import { listProcesses } from './process-table.js';
import { ProcessTree, type TreeRoot } from './process-tree.js';

const MARKER = 'TAPS_TREE';
const POSIX = process.platform !== 'win32';

export interface Ending {
  exitCode: number | null;
  signal: string | null;
}

/** A child of which nothing is left running, however it or this process ends. */
export class Supervised {
  readonly child: ChildProcessWithoutNullStreams;
  /** Rejects if it could not be started. */
  readonly exited: Promise<Ending>;
  readonly #tree: ProcessTree | undefined;
  readonly #watchdog: ChildProcess | undefined;
  #ended: Promise<void> | undefined;

  constructor(program: string, args: string[], options: { cwd: string; env: Record<string, string> }) {
    const id = randomUUID();
    const env = { ...options.env, [MARKER]: id };
    const child = crossSpawn(program, args, { cwd: options.cwd, env, detached: POSIX, windowsHide: true });
    this.child = child as ChildProcessWithoutNullStreams;
    this.exited = new Promise((resolve, reject) => {
      child.on('error', reject).on('exit', (exitCode, signal) => resolve({ exitCode, signal }));
    });
    this.exited.catch(() => {});
    child.stdin?.on('error', () => {});
    if (child.pid === undefined) return;

    const started = listProcesses([child.pid])?.[0]?.started ?? '';
    const root = { pid: child.pid, started, marker: `${MARKER}=${id}` };
    this.#tree = new ProcessTree(root);
    this.#watchdog = POSIX ? startWatchdog(root) : undefined;
  }

  /** Notes what it has started so far. */
  survey(): void {
    this.#tree?.survey();
  }

  /** Closes its input, and resolves when its whole tree is gone. */
  end(patienceMs: number): Promise<void> {
    this.#ended ??= (async () => {
      this.survey();
      this.child.stdin?.end();
      await this.#tree?.end(patienceMs);
      this.#watchdog?.kill('SIGKILL');
    })();
    return this.#ended;
  }
}

/** A library must leave the signals of its host alone, so a shell waits on a pipe from us, and cleans up if we die. */
function startWatchdog(root: TreeRoot): ChildProcess {
  const reaper = [process.execPath, join(import.meta.dirname, 'reaper.js'), JSON.stringify(root)];
  const watchdog = spawn('/bin/sh', ['-c', 'read line; exec "$@"', 'watchdog', ...reaper], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    cwd: '/',
    env: {},
  });
  watchdog.on('error', () => {}).stdin?.on('error', () => {});
  return watchdog;
}

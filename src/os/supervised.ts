import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import crossSpawn from 'cross-spawn';
import { packageFile } from './package-files.js';
import { listProcesses } from './process-table.js';
import { ProcessTree, TREE_VARIABLE } from './process-tree.js';
import { Watchdog } from './watchdog.js';

export interface Ending {
  exitCode: number | null;
  signal: string | null;
}

/** A child of which nothing is left running, however it or this process ends. */
export class Supervised {
  readonly child: ChildProcessWithoutNullStreams;
  /** Rejects if the child could not be started. */
  readonly exited: Promise<Ending>;
  /** Resolves once its last output has arrived. */
  readonly closed: Promise<Ending>;
  readonly #tree: ProcessTree | undefined;
  readonly #watchdog: Watchdog | undefined;
  #ended: Promise<void> | undefined;

  constructor(program: string, args: string[], options: { cwd: string; env: Record<string, string> }) {
    const marker = randomUUID();
    const env = { ...options.env, [TREE_VARIABLE]: marker };
    const detached = process.platform !== 'win32';
    const child = crossSpawn(program, args, { cwd: options.cwd, env, detached, windowsHide: true });
    this.child = child as ChildProcessWithoutNullStreams;
    this.exited = new Promise((resolve, reject) => {
      child.on('error', reject).on('exit', (exitCode, signal) => resolve({ exitCode, signal }));
    });
    this.exited.catch(() => {});
    this.closed = new Promise((resolve) => child.on('close', (exitCode, signal) => resolve({ exitCode, signal })));
    child.stdin?.on('error', () => {});
    if (child.pid === undefined) return;

    const root = { pid: child.pid, startTime: listProcesses([child.pid])?.[0]?.startTime ?? '', marker };
    const reaper = [process.execPath, packageFile('dist', 'os', 'reaper.js'), JSON.stringify(root)];
    this.#tree = new ProcessTree(root);
    // A library must leave the signals of its host alone, so it cannot clean up in a handler of its own.
    this.#watchdog = new Watchdog({ cleanUp: 'exec "$@"', words: reaper });
  }

  /** Starts to keep the end of its stderr, and returns the function that gives it. */
  keepStderr(characters: number): () => string {
    let kept = '';
    this.child.stderr.setEncoding('utf8').on('data', (text: string) => {
      kept = (kept + text).slice(-characters);
    });
    return () => kept;
  }

  /** Notes the descendants so far, so that they are still found once their parent is gone. */
  survey(): void {
    this.#tree?.survey();
  }

  /** Closes the child's input, and resolves when its whole tree is gone. */
  end(graceMs: number): Promise<void> {
    this.#ended ??= (async () => {
      this.survey();
      this.child.stdin?.end();
      await this.#tree?.end(graceMs);
      await this.#watchdog?.dismiss();
    })();
    return this.#ended;
  }
}

/** Whether an exit code is the one that a shell or `env` gives when the program that it should start is missing. */
export function lacksProgram(ending: Ending | undefined): boolean {
  return ending?.exitCode === 126 || ending?.exitCode === 127;
}

import { type ChildProcess, spawn } from 'node:child_process';
import { resolve as absolute } from 'node:path';
import { attempt } from '../text/errors.js';
import { type ChildPipes, LEND_PIPES, openLentPipes } from './pipes.js';
import { hasOwnProc } from './proc.js';

/** A line of shell that kills the process which `watch` named last. */
export const KILL_CHILD = '[ "$child" ] && kill -9 "$child"';

interface WatchdogOptions {
  /** The shell script to run once we have died, with `words` as its arguments. */
  cleanUp?: string;
  words?: string[];
  /** Whether `borrowPipes` will be called. */
  lendsPipes?: boolean;
}

/**
 * Nothing tells a child that its parent was killed. So a shell waits for the end of its input from us, and then cleans
 * up. It has its own session, to outlive a signal to our group. Windows has no shell: Node's job object ends the child.
 */
export class Watchdog {
  readonly #shell: ChildProcess | undefined;
  readonly #lends: boolean;

  constructor({ cleanUp = KILL_CHILD, words = [], lendsPipes = false }: WatchdogOptions = {}) {
    // Only Linux needs real pipes. Other systems can open a socket by name too.
    this.#lends = lendsPipes && hasOwnProc();
    const wait = 'while read line; do child=$line; done';
    const script = ["trap '' HUP INT QUIT TERM", this.#lends ? LEND_PIPES : '', wait, cleanUp].join('\n');
    this.#shell = startHelperShell(script, ['watchdog', ...words], { detached: true, output: 'ignore' });
  }

  /** Gives real pipes for the child, or undefined where none can be had. The child then gets sockets. */
  borrowPipes(): ChildPipes | undefined {
    return this.#lends && this.#shell?.pid ? openLentPipes(this.#shell.pid) : undefined;
  }

  /** Names the process to kill if we die. Undefined means none. */
  watch(pid: number | undefined): void {
    this.#shell?.stdin?.write(`\n${pid ?? ''}\n`);
  }

  /** Resolves once the shell is gone, since a host that is pid 1 may never reap what we leave. */
  async dismiss(): Promise<void> {
    const shell = this.#shell;
    if (shell?.kill('SIGKILL')) await new Promise((resolve) => shell.once('exit', resolve));
  }
}

/**
 * Has a temporary file or folder removed if a signal ends this process. A handler of our own would make Ctrl-C wait for
 * the end of synchronous work. Returns the function that calls it off.
 */
export function removeIfKilled(path: string): () => void {
  const shell = startHelperShell('read line; rm -rf -- "$1"', ['watchdog', absolute(path)], {
    detached: true,
    output: 'ignore',
  });
  shell?.unref();
  // After killing the shell we stay until it is gone, since a host that is pid 1 may never reap it.
  return () => shell?.kill('SIGKILL') && shell.ref();
}

/** Runs a script beside this process. The first word is its name in `ps`. Undefined where there is no shell. */
export function startHelperShell(
  script: string,
  words: string[],
  { detached, output }: { detached: boolean; output: 'pipe' | 'ignore' },
): ChildProcess | undefined {
  if (process.platform === 'win32') return undefined;
  // The shell gets only the variables that Node needs to start. Others, such as TMOUT and SHELLOPTS, would change what
  // the script does.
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

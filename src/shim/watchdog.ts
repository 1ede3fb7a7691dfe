import type { ChildProcess } from 'node:child_process';
import { ownStatus } from '../os/process-identity.js';
import { journalFolder } from '../store/journal-format.js';
import { startHelperShell } from './helper-shell.js';
import { MARK_JOURNALS_KILLED } from './killed-mark.js';
import { type ChildPipes, LEND_PIPES, openLentPipes } from './pipes.js';
import { childInput, type Sink } from './sinks.js';
import { bundledScript } from './tap-command.js';

/**
 * The last line holds the pid of the child, or nothing. The pause leaves the files alone while whoever killed the tap
 * reads or deletes them.
 */
const CLEAN_UP = `
while read line; do child=$line; done
${MARK_JOURNALS_KILLED}
[ "$child" ] && kill -9 "$child"
[ -d "$1" ] && command -p sleep 1
[ -d "$1" ] && shift && exec "$@"`;

/**
 * Nothing tells a child that its parent was killed, and a killed tap cannot mask its journal. So a shell waits for the
 * end of its input from us, kills the child, and becomes a last ingest. It has its own session, to outlive a signal to
 * our group. On Windows there is none, and Node's job object ends the child.
 */
export class Watchdog {
  readonly #shell: ChildProcess | undefined;
  readonly #input: Sink | undefined;
  readonly #lends: boolean;

  /** `recording` is undefined for a tap that records nothing. */
  constructor(recording: { db: string; run: string } | undefined, { forRelay = false } = {}) {
    // It takes a /proc of our own pid namespace. On other systems a socket can be opened by name, as a pipe can.
    this.#lends = forRelay && process.platform === 'linux' && ownStatus() !== undefined;
    const lateIngest = recording && [
      journalFolder(recording.db),
      process.execPath,
      bundledScript('late-ingest'),
      recording.db,
      recording.run,
      String(process.pid),
    ];
    const script = `trap '' HUP INT QUIT TERM${this.#lends ? LEND_PIPES : ''}${CLEAN_UP}`;
    this.#shell = startHelperShell(script, ['watchdog', ...(lateIngest ?? [])], { detached: true, output: 'ignore' });
    this.#input = this.#shell?.stdin ? childInput(this.#shell.stdin) : undefined;
  }

  /** Undefined where there are none to be had. The child then gets sockets. */
  borrowPipes(): ChildPipes | undefined {
    return this.#lends && this.#shell?.pid ? openLentPipes(this.#shell.pid) : undefined;
  }

  /** Names the process to kill if we die. Undefined means none. */
  watch(pid: number | undefined): void {
    this.#input?.write(Buffer.from(`\n${pid ?? ''}\n`), () => {});
  }

  /** Resolves once it is gone, since a host that is pid 1 may never reap what we leave. */
  async dismiss(): Promise<void> {
    const shell = this.#shell;
    if (shell?.kill('SIGKILL')) await new Promise((resolve) => shell.once('exit', resolve));
  }
}

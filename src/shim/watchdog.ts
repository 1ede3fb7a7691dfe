import { journalFolder } from '../store/journal-format.js';
import { type HelperShell, startHelperShell } from './helper-shell.js';
import { type ChildPipes, openLentPipes } from './pipes.js';
import { bundledScript } from './tap-command.js';

/** A shell that has not lent its pipes by then is taken to be stuck. */
const LENDING_TIMEOUT_MS = 5000;

/**
 * Node cannot make a pipe, so three pipelines make them, and the last subshell holds them as descriptors 4 to 6. It
 * prints its pid, and keeps them until the first line says that the child has started.
 *
 * If the tap dies before that line, whoever has one of these pipes as a standard stream is its child or a descendant,
 * and is killed. Until then descriptor 7 keeps the child's input from ending. The pids in /proc are ours to use only
 * if it belongs to our pid namespace.
 */
const LEND_PIPES = `
[ /proc/self -ef /proc/$$ ] && own_proc=yes
lend() {
  exec 6<&0 <&3 7>/proc/self/fd/4
  read lender rest </proc/self/stat
  echo "$lender"
  read started && return
  [ "$own_proc" ] || return
  for stream in /proc/[0-9]*/fd/[012]; do
    for pipe in 4 5 6; do
      [ "$stream" -ef /proc/self/fd/$pipe ] || continue
      holder=\${stream#/proc/}
      kill -9 "\${holder%%/*}"
    done
  done
}
exec 3<&0
: | (exec 4<&0 <&3; : | (exec 5<&0 <&3; : | (lend)))
exec >&-`;

/**
 * The last line holds the pid of the child, or nothing. The pause leaves the files alone while whoever killed the tap
 * reads or deletes them.
 */
const CLEAN_UP = `
while read line; do child=$line; done
[ "$child" ] && kill -9 "$child"
[ -d "$1" ] && command -p sleep 1
[ -d "$1" ] && shift && exec "$@"`;

/**
 * Nothing tells a child that its parent was killed, and a killed tap cannot mask its journal. So a shell waits for the
 * end of its input from us, kills the child, and becomes a last ingest. It has its own session, to outlive a signal to
 * our group. On Windows there is none, and Node's job object ends the child.
 */
export class Watchdog {
  readonly #shell: HelperShell | undefined;
  readonly #lends: boolean;

  /** `recording` is undefined for a tap that records nothing. */
  constructor(recording: { db: string; run: string } | undefined, { forRelay = false } = {}) {
    // Elsewhere a socket can be opened by name, as a pipe can.
    this.#lends = forRelay && process.platform === 'linux';
    const lateIngest = recording && [
      journalFolder(recording.db),
      process.execPath,
      bundledScript('late-ingest'),
      recording.db,
      recording.run,
      String(process.pid),
    ];
    const script = `trap '' HUP INT QUIT TERM${this.#lends ? LEND_PIPES : ''}${CLEAN_UP}`;
    this.#shell = startHelperShell(script, ['watchdog', ...(lateIngest ?? [])], { detached: true });
  }

  /** Undefined where there are none to be had. The child then gets sockets. */
  async borrowPipes(): Promise<ChildPipes | undefined> {
    const output = this.#lends && this.#shell?.stdout;
    if (!output) return undefined;
    let timer: NodeJS.Timeout | undefined;
    const lender = await new Promise<number>((resolve) => {
      output.once('data', (line: Buffer) => resolve(Number(line.toString()))).once('close', () => resolve(0));
      // The answer may have come while we were stopped, and is read before an immediate.
      timer = setTimeout(() => setImmediate(resolve, 0), LENDING_TIMEOUT_MS);
    });
    clearTimeout(timer);
    return lender ? openLentPipes(lender) : undefined;
  }

  /** Names the process to kill if we die. Undefined means none. */
  watch(pid: number | undefined): void {
    this.#shell?.stdin.write(`\n${pid ?? ''}\n`);
  }

  /** Resolves once it is gone, since a host that is pid 1 may never reap what we leave. */
  async dismiss(): Promise<void> {
    const shell = this.#shell;
    if (shell?.kill('SIGKILL')) await new Promise((resolve) => shell.once('exit', resolve));
  }
}

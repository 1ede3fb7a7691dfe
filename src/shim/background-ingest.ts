import { type ChildProcess, spawn } from 'node:child_process';
import { delay } from '../os/sleep.js';
import { KILL_CHILD, Watchdog } from '../os/watchdog.js';
import type { Protocol } from '../protocol/frame.js';
import { journalFolder } from '../store/journal-format.js';
import { TapState } from '../store/journal-progress.js';
import { messageOf } from '../text/errors.js';
import type { PassResult } from './ingest-pass.js';
import type { WorkerMessage, WorkerOrder } from './ingest-worker.js';
import { PROCESS_TAG } from './names.js';
import { warnUnmasked } from './own-lines.js';
import { bundledScript, helperOptions, stayAsleepWhenIdle } from './tap-command.js';

/**
 * With this delay, rows appear within half a second, the worker's start included. A shorter one would only take more
 * time from the traffic.
 */
const DELAY_MS = 300;
const WORKER_START_MS = 100;
/** The docs promise that a tap ingests for at most a second at its exit. */
const EXIT_BUDGET_MS = 900;
/** A worker that is slow to start, on a busy machine, still gets its time. */
const START_LIMIT_MS = 5000;
/** This delay doubles with each crash, since what caused one may cause the next. */
const RESTART_DELAY_MS = 500;
/**
 * These flags give the worker a small heap, and no threads that compile or collect garbage on the cores that the
 * traffic needs.
 */
const WORKER_FLAGS = ['--max-semi-space-size=1', '--single-threaded'];
const CRASHES: NodeJS.Signals[] = ['SIGSEGV', 'SIGBUS', 'SIGABRT', 'SIGILL', 'SIGFPE', 'SIGTRAP'];

/**
 * What the watchdog does for a killed tap. `$1` is the journals' folder, and the other words start a last ingest. The
 * mark shows that a later copy of a journal lacks nothing. The pause leaves the files alone while whoever killed the tap
 * reads or deletes them.
 */
const CLEAN_UP = `
for file in "$1"/*-${PROCESS_TAG}*.progress; do [ -f "$file" ] && printf ${TapState.killed} 1<>"$file"; done
${KILL_CHILD}
[ -d "$1" ] && command -p sleep 1
[ -d "$1" ] && shift && exec "$@"`;

interface Worker {
  process: ChildProcess;
  started: Promise<unknown>;
  /** Resolves with the worker's exit code, if it has one. */
  ended: Promise<unknown>;
}

/**
 * Has a worker ingest soon after something was recorded. No timer runs while nothing is. The worker is a process and no
 * thread: it can be killed at any moment, and neither its memory nor a crash in SQLite can harm the traffic.
 */
export class BackgroundIngest {
  readonly db: string;
  /** For each open journal, the function that seals its current segment. */
  readonly sealers = new Set<() => void>();
  /** Kills the child and ingests what is left, if the tap is killed. */
  readonly watchdog: Watchdog;
  readonly #protocol: Protocol;
  readonly #run: string;
  /** Resolves once the first worker has tried the addon, and any warning about it is written. */
  readonly #addonTried: Promise<unknown>;
  #markAddonTried: (warning?: Promise<void>) => void = () => {};
  #hasWarned = false;
  #worker: Worker | undefined;
  #timer: NodeJS.Timeout | undefined;
  #busy = false;
  #wanted = false;
  #finishing = false;
  #crashes = 0;
  #lastResult: PassResult = 'done';
  #orders = 0;

  constructor(protocol: Protocol, db: string, run: string, { lendsPipes = false } = {}) {
    this.db = db;
    this.#protocol = protocol;
    this.#run = run;
    const lateIngest = [process.execPath, bundledScript('late-ingest'), db, run, String(process.pid)];
    this.watchdog = new Watchdog({ cleanUp: CLEAN_UP, words: [journalFolder(db), ...lateIngest], lendsPipes });
    this.#addonTried = new Promise((resolve) => {
      this.#markAddonTried = resolve;
    });
  }

  /** Resolves when there is nothing more to say on stderr about the addon. */
  async doneWarning(): Promise<void> {
    if (this.#worker || this.#wanted) await Promise.race([this.#addonTried, delay(START_LIMIT_MS)]);
  }

  get isIdle(): boolean {
    return !this.#timer && !this.#busy;
  }

  schedule(): void {
    this.#wanted = true;
    if (!this.isIdle || this.#finishing) return;
    this.#timer = setTimeout(() => this.#startPass(), this.#worker ? DELAY_MS : DELAY_MS - WORKER_START_MS);
  }

  /** Ingests for a last, limited time. What remains is left to the watchdog. */
  async finish(): Promise<void> {
    this.#finishing = true;
    const hasRecorded = this.#orders > 0 || this.#wanted;
    if (!hasRecorded || (await this.#lastPass())) await this.watchdog.dismiss();
  }

  /** Returns whether the worker came to its end. */
  async #lastPass(): Promise<boolean> {
    clearTimeout(this.#timer);
    const worker = this.#send(true);
    if (!worker) return false;
    const timeIsUp = Promise.race([worker.started, delay(START_LIMIT_MS)]).then(() => delay(EXIT_BUDGET_MS));
    const code = await Promise.race([worker.ended, timeIsUp]);
    worker.process.kill('SIGKILL');
    await Promise.race([this.#addonTried, timeIsUp]);
    return code === 0;
  }

  #noteAddon(problem: string | undefined): void {
    if (this.#hasWarned) return;
    this.#hasWarned = problem !== undefined;
    this.#markAddonTried(problem === undefined ? undefined : warnUnmasked(this.#protocol, this.db, problem));
  }

  #startPass(): void {
    this.#busy = true;
    this.#timer = undefined;
    this.#wanted = false;
    // Sealing lets ingest delete the segment. While ingest fails, it would only pile up small files.
    if (this.#lastResult === 'done') for (const seal of this.sealers) seal();
    if (!this.#send(false)) this.#endPass('failed');
  }

  #endPass(result: PassResult): void {
    const recovered = result === 'done' && this.#lastResult !== 'done';
    this.#busy = false;
    this.#lastResult = result;
    if (this.#wanted || recovered || result === 'blocked') this.schedule();
  }

  #send(last: boolean): Worker | undefined {
    try {
      this.#worker ??= this.#startWorker();
      const order: WorkerOrder = { db: this.db, run: this.#run, tap: process.pid, last, number: ++this.#orders };
      this.#worker.process.send(order, () => {});
      return this.#worker;
    } catch (error) {
      this.#noteAddon(`its worker cannot start: ${messageOf(error)}`);
      return undefined;
    }
  }

  /** An idle worker would be over half of a tap's memory, and an editor has a dozen taps. */
  #dismissWorker(): void {
    this.#worker?.process.kill('SIGKILL');
    this.#worker = undefined;
  }

  #startWorker(): Worker {
    stayAsleepWhenIdle();
    const child = spawn(process.execPath, [...WORKER_FLAGS, bundledScript('ingest-worker')], {
      ...helperOptions(),
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    let hasStarted = false;
    const started = new Promise((resolve) => child.once('message', resolve));
    // The worker's last messages may arrive after `exit`, but not after `close`.
    const ended = new Promise((resolve) => child.on('close', resolve).on('error', resolve));
    child.on('message', (reply: WorkerMessage) => {
      hasStarted = true;
      if (typeof reply === 'string') this.#endPass(reply);
      else if (typeof reply !== 'number') this.#noteAddon(reply.addonProblem);
      else if (reply === this.#orders && !this.#finishing) this.#dismissWorker();
    });
    void ended.then((cause) => {
      if (this.#worker?.process !== child) return;
      // An addon can crash the process that loads it. Other signals come from outside, and say nothing of it.
      const crashed = !hasStarted && (child.signalCode === null || CRASHES.includes(child.signalCode));
      const how = child.signalCode ?? messageOf(cause);
      this.#noteAddon(crashed ? `its worker ended before it had loaded better-sqlite3 (${how})` : undefined);
      this.#worker = undefined;
      this.#busy = true;
      this.#wanted = true;
      clearTimeout(this.#timer);
      this.#timer = undefined;
      setTimeout(() => this.#endPass('failed'), RESTART_DELAY_MS * 2 ** Math.min(this.#crashes++, 12));
    });
    return { process: child, started, ended };
  }
}

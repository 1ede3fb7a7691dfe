import { type ChildProcess, spawn } from 'node:child_process';
import type { PassResult, WorkerOrder, WorkerReport } from './ingest-worker.js';
import { bundledScript } from './tap-command.js';

/** Rows appear within half a second, the worker's start included. Sooner would only take more time from the traffic. */
const DELAY_MS = 300;
const WORKER_START_MS = 100;
/** Within the promised second. */
const EXIT_BUDGET_MS = 900;
/** A worker that is slow to start, on a busy machine, still gets its time. */
const START_LIMIT_MS = 5000;
/** Doubled with each crash, since what caused one may cause the next. */
const RESTART_DELAY_MS = 500;
/** A small heap, and no threads that compile or collect on the cores that the traffic needs. */
const WORKER_FLAGS = ['--max-semi-space-size=1', '--single-threaded'];

interface Worker {
  process: ChildProcess;
  started: Promise<unknown>;
  ended: Promise<unknown>;
}

/**
 * Has a worker ingest soon after something was recorded. No timer runs while nothing is. The worker is a process and no
 * thread: it can be killed at any moment, and neither its memory nor a crash in SQLite can harm the traffic.
 */
export class BackgroundIngest {
  readonly db: string;
  /** One for each open journal: it seals the current segment. */
  readonly sealers = new Set<() => void>();
  readonly #run: string;
  #worker: Worker | undefined;
  #timer: NodeJS.Timeout | undefined;
  #busy = false;
  #wanted = false;
  #finishing = false;
  #crashes = 0;
  #lastResult: PassResult = 'done';

  constructor(db: string, run: string) {
    this.db = db;
    this.#run = run;
  }

  get isIdle(): boolean {
    return !this.#timer && !this.#busy;
  }

  schedule(): void {
    this.#wanted = true;
    if (!this.isIdle || this.#finishing) return;
    this.#timer = setTimeout(() => this.#startPass(), this.#worker ? DELAY_MS : DELAY_MS - WORKER_START_MS);
  }

  /** Ingests for a last, limited time. What remains is left to readers. */
  async finish(): Promise<void> {
    this.#finishing = true;
    if (!this.#worker && !this.#wanted) return;
    clearTimeout(this.#timer);
    const worker = this.#send(true);
    if (!worker) return;
    const timeIsUp = Promise.race([worker.started, delay(START_LIMIT_MS)]).then(() => delay(EXIT_BUDGET_MS));
    await Promise.race([worker.ended, timeIsUp]);
    worker.process.kill('SIGKILL');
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
      const order: WorkerOrder = { db: this.db, run: this.#run, tap: process.pid, last };
      this.#worker.process.send(order, () => {});
      return this.#worker;
    } catch {
      // With no worker the journal waits for a reader.
      return undefined;
    }
  }

  #startWorker(): Worker {
    const child = spawn(process.execPath, [...WORKER_FLAGS, bundledScript('ingest-worker')], {
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      // Neither options nor signals that are meant for the tap's child are meant for it, and loading
      // certificates would double the time of its start.
      env: { ...process.env, NODE_OPTIONS: '', NODE_EXTRA_CA_CERTS: undefined },
      detached: process.platform !== 'win32',
      windowsHide: true,
      cwd: '/',
    });
    const started = new Promise((resolve) => child.once('message', resolve));
    const ended = new Promise((resolve) => child.on('exit', resolve).on('error', resolve));
    child.on('message', (report: WorkerReport) => report !== 'started' && this.#endPass(report));
    void ended.then(() => {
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

function delay(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

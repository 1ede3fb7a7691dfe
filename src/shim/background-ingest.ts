import type { Worker } from 'node:worker_threads';
import { keepDescriptorsUntil } from './descriptors.js';
import type { PassResult, WorkerOrder, WorkerSetup } from './ingest-worker.js';
import { bundledScript } from './tap-command.js';

/** Short enough for rows to appear within half a second, the worker's start included. */
const DELAY_MS = 150;

/** Has a worker thread ingest soon after something was recorded. No timer runs while nothing is. */
export class BackgroundIngest {
  readonly db: string;
  /** One for each open journal: it seals the current segment. */
  readonly sealers = new Set<() => void>();
  readonly #setup: WorkerSetup;
  #worker: Worker | undefined;
  #stopped: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #busy = false;
  #wanted = false;
  #finishing = false;
  #lastResult: PassResult = 'done';

  constructor(db: string, run: string) {
    this.db = db;
    this.#setup = { db, run, exitingSince: new BigInt64Array(new SharedArrayBuffer(8)) };
  }

  get isIdle(): boolean {
    return !this.#timer && !this.#busy;
  }

  schedule(): void {
    this.#wanted = true;
    if (this.isIdle && !this.#finishing) this.#timer = setTimeout(() => this.#startPass(), DELAY_MS);
  }

  /** Ingests for a last, limited time. What remains is left to readers. */
  async finish(): Promise<void> {
    this.#finishing = true;
    if (!this.#worker && !this.#wanted) return;
    clearTimeout(this.#timer);
    Atomics.store(this.#setup.exitingSince, 0, process.hrtime.bigint());
    this.#send('finish');
    await this.#stopped;
  }

  #startPass(): void {
    this.#busy = true;
    this.#timer = undefined;
    this.#wanted = false;
    // Sealing lets ingest delete the segment. While ingest fails, it would only pile up small files.
    if (this.#lastResult === 'done') for (const seal of this.sealers) seal();
    this.#send('ingest');
  }

  #endPass(result: PassResult): void {
    const recovered = result === 'done' && this.#lastResult !== 'done';
    this.#busy = false;
    this.#lastResult = result;
    if (this.#wanted || recovered || result === 'blocked') this.schedule();
  }

  #send(order: WorkerOrder): void {
    try {
      this.#worker ??= this.#startWorker();
      this.#worker.postMessage(order);
    } catch {
      // With no worker the journal waits for a reader, as it does after a worker's crash.
    }
  }

  #startWorker(): Worker {
    const worker = new (process.getBuiltinModule('node:worker_threads').Worker)(bundledScript('ingest-worker'), {
      workerData: this.#setup,
      // Its output must never reach our streams, and options meant for the child are not meant for it.
      stdout: true,
      stderr: true,
      execArgv: [],
      env: {},
      resourceLimits: { maxYoungGenerationSizeMb: 3 },
    });
    keepDescriptorsUntil(new Promise((resolve) => worker.once('online', resolve).once('exit', resolve)));
    worker.on('message', (result: PassResult) => this.#endPass(result));
    worker.on('error', () => {});
    this.#stopped = new Promise((resolve) => worker.on('exit', () => resolve()));
    return worker;
  }
}

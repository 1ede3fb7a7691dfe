import { type ChildProcess, spawn } from 'node:child_process';
import { openSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { type DiskRecord, TICK_MS } from '../../model/disk/records.js';
import { delay } from '../../os/sleep.js';
import type { Setup } from '../../shim/tap.js';
import { bundledScript, helperOptions } from '../../shim/tap-command.js';
import { DISK_STREAM, journalFolder } from '../../store/journal-format.js';
import { messageOf } from '../../text/errors.js';
import { LineSieve } from './line-sieve.js';

export interface Heard {
  from: 'client' | 'agent';
  bytes: Buffer;
  /** A time just before that of the chunk's frame. */
  at: number;
}

/** What the tap sends its scanner. The scanner answers with the `number` of its last order once it has nothing to do. */
export interface ScannerOrder {
  number: number;
  /** All of the chunks had been recorded by this time. */
  at: number;
  chunks: Heard[];
  /** The agent has ended. */
  isLast: boolean;
}

const MAX_WAITING_BYTES = 128 * 1024 * 1024;
const EXIT_BUDGET_MS = 3000;
/**
 * Dense traffic goes to the scanner in batches, since one order for each frame would double the time of a round trip.
 */
const BATCH_MS = 10;
/**
 * These flags give the scanner a small heap for new objects, and keep V8 from collecting garbage while a tree is read
 * or on the cores that the traffic needs.
 */
const SCANNER_FLAGS = ['--max-semi-space-size=4', '--initial-old-space-size=64', '--single-threaded-gc'];

/**
 * The tap's side of `--tap-files`. It hands a copy of the lines that matter to a scanner in another process, after forwarding it,
 * and records the lines that come back. The scanner leaves between turns.
 */
export class DiskWitness {
  readonly #setup: Setup;
  readonly #sieves = { client: new LineSieve(), agent: new LineSieve() };
  /** The scanner's memory between its lives. The files have no names, so they go with the tap however it ends. */
  #scratchFiles: number[] | undefined;
  #scanner: { process: ChildProcess; closed: Promise<unknown>; isLeaving: boolean } | undefined;
  #chunks: Heard[] = [];
  #waitingBytes = 0;
  #orders = 0;
  #lastOrderAt = 0;
  #hasFailed = false;

  constructor(setup: Setup) {
    this.#setup = setup;
    this.#record({ type: 'start', paced: setup.options.paced === true });
  }

  hear(from: Heard['from'], chunk: Buffer): void {
    if (this.#hasFailed || !this.#setup.recorder.isRecording) return;
    const isAtWork = this.#chunks.length > 0 || this.#scanner?.isLeaving === false;
    const bytes = this.#sieves[from].sift(chunk, isAtWork || from === 'client' ? 'all' : 'own-turn');
    if (!bytes) return;
    this.#waitingBytes += bytes.length;
    if (this.#waitingBytes > MAX_WAITING_BYTES) this.#fail('its scanner did not keep up with the traffic');
    else if (this.#chunks.push({ from, bytes, at: this.#setup.recorder.now() }) === 1) this.#sendSoon();
  }

  /** Gives a scan that is under way, or owed to a turn, a limited time. */
  async finish(): Promise<void> {
    const timeIsUp = delay(EXIT_BUDGET_MS).then(() => this.#fail('the tap ended before its last scan did'));
    if (this.#scanner?.isLeaving) await Promise.race([this.#scanner.closed, timeIsUp]);
    if (this.#scanner || this.#chunks.length > 0) this.#send(true);
    await Promise.race([this.#scanner?.closed, timeIsUp]);
  }

  #sendSoon(): void {
    const send = (): void => this.#send(false);
    if (this.#setup.recorder.now() - this.#lastOrderAt < BATCH_MS) setTimeout(send, BATCH_MS);
    else setImmediate(send);
  }

  #send(isLast: boolean): void {
    // What comes while a scanner leaves is sent to the next one.
    if (this.#hasFailed || this.#scanner?.isLeaving || (this.#chunks.length === 0 && !isLast)) return;
    const chunks = this.#chunks.splice(0);
    const order: ScannerOrder = { number: ++this.#orders, at: this.#setup.recorder.now(), chunks, isLast };
    this.#lastOrderAt = order.at;
    try {
      (this.#scanner?.process ?? this.#start()).send(order, () => {
        for (const { bytes } of chunks) this.#waitingBytes -= bytes.length;
      });
      if (isLast && this.#scanner) this.#scanner.isLeaving = true;
    } catch (error) {
      this.#fail(`its scanner cannot start: ${messageOf(error)}`);
    }
  }

  #start(): ChildProcess {
    const { db, recorder, options } = this.#setup;
    this.#scratchFiles ??= ['contents', 'state'].map((name) =>
      openNameless(journalFolder(db), `${recorder.key}.${name}`),
    );
    const child = spawn(
      process.execPath,
      [...SCANNER_FLAGS, bundledScript('disk-scanner'), db, String(options.paced === true)],
      {
        ...helperOptions(),
        stdio: ['ignore', 'pipe', 'ignore', ...this.#scratchFiles, 'ipc'],
        serialization: 'advanced',
      },
    );
    // `close` never comes for a child whose channel we have closed.
    const exited = new Promise((resolve) =>
      child.on('exit', (code, signal) => resolve(signal ?? code)).on('error', resolve),
    );
    const drained = new Promise((resolve) => child.stdout?.on('close', resolve) ?? resolve(undefined));
    const closed = Promise.all([exited, drained]).then(([cause]) => {
      this.#scanner = undefined;
      if (cause === 0 && scanner.isLeaving) this.#send(false);
      else this.#fail(`its scanner ended (${messageOf(cause)})`);
    });
    const scanner = { process: child, closed, isLeaving: false };
    child.stdout?.on('data', (bytes: Buffer) => {
      // The times of files are then no longer those of frames, so a change could be taken for one before its turn.
      if (recorder.now() > Date.now() + TICK_MS / 2) this.#fail('the clock was set back');
      if (!this.#hasFailed) recorder.chunk(DISK_STREAM, bytes);
    });
    child.on('message', (number) => {
      if (number !== this.#orders || this.#chunks.length > 0 || scanner.isLeaving) return;
      scanner.isLeaving = true;
      child.disconnect();
    });
    this.#scanner = scanner;
    return child;
  }

  #fail(reason: string): void {
    if (this.#hasFailed) return;
    this.#hasFailed = true;
    this.#chunks = [];
    this.#scanner?.process.kill('SIGKILL');
    // The scanner may have stopped within a line.
    this.#setup.recorder.chunk(DISK_STREAM, Buffer.from('\n'));
    this.#record({ type: 'failure', reason });
  }

  #record(record: DiskRecord): void {
    this.#setup.recorder.chunk(DISK_STREAM, Buffer.from(`${JSON.stringify(record)}\n`));
  }
}

function openNameless(folder: string, name: string): number {
  const fd = openSync(join(folder, name), 'wx+', 0o600);
  unlinkSync(join(folder, name));
  return fd;
}

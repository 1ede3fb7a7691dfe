import { parentPort, workerData } from 'node:worker_threads';
import { type OpenDatabase, openDatabase } from '../store/database.js';
import { ingest } from '../store/ingest.js';
import { after, isBusy } from '../store/sqlite.js';

export interface WorkerSetup {
  db: string;
  run: string;
  /** Shared memory, so that it reaches a pass in progress: the `hrtime` at which to stop, or 0. */
  deadline: BigInt64Array;
}

export type WorkerOrder = 'ingest' | 'finish';

/** `blocked` may pass by itself; `failed` is tried again only when more has been recorded. */
export type PassResult = 'done' | 'blocked' | 'failed';

const PATIENCE_MS = 250;
/** An idle tap holds no file of the database, so it can be moved or deleted. */
const IDLE_CLOSE_MS = 2000;

/** A frame is one transaction, and a longer one could overrun the time for exiting. */
const EXIT_FRAME_BYTES = 8 * 1024 * 1024;

const setup = workerData as WorkerSetup;
let database: OpenDatabase | undefined;
let leftToReaders = false;
let idleTimer: NodeJS.Timeout | undefined;

function pastDeadline(): boolean {
  const deadline = Atomics.load(setup.deadline, 0);
  return deadline > 0 && process.hrtime.bigint() >= deadline;
}

function shouldStop(unfinishedBytes = 0): boolean {
  leftToReaders ||= Atomics.load(setup.deadline, 0) > 0 && unfinishedBytes > EXIT_FRAME_BYTES;
  return leftToReaders || pastDeadline();
}

function close(): void {
  const open = database;
  database = undefined;
  open?.db.close();
}

function pass(): PassResult {
  try {
    if (!database?.isStillAtPath()) close();
    if (shouldStop()) return 'failed';
    const expired = after(PATIENCE_MS);
    database ??= openDatabase(setup.db, () => expired() || pastDeadline());
    const wants = (run: string | undefined, dead: boolean): boolean => dead || run === setup.run;
    const left = ingest(database, { patienceMs: PATIENCE_MS, shouldStop, wants, reserveShare: 0.5 }).filter(
      ({ run }) => run === setup.run,
    );
    if (left.length === 0) return 'done';
    return left.every((backlog) => backlog.passing) ? 'blocked' : 'failed';
  } catch (error) {
    return isBusy(error) ? 'blocked' : 'failed';
  }
}

// The worker always stops itself: ending it from outside while it is in SQLite can abort the process.
parentPort?.on('message', (order: WorkerOrder) => {
  clearTimeout(idleTimer);
  let result = pass();
  if (order === 'ingest') {
    idleTimer = setTimeout(close, IDLE_CLOSE_MS);
    parentPort?.postMessage(result);
    return;
  }
  while (result === 'blocked' && !shouldStop()) result = pass();
  close();
  parentPort?.close();
});

import { parentPort, workerData } from 'node:worker_threads';
import { type OpenDatabase, openDatabase } from '../store/database.js';
import { ingest } from '../store/ingest.js';
import { after, isBusy } from '../store/sqlite.js';

export interface WorkerSetup {
  db: string;
  run: string;
  /** Shared memory, so that it reaches a pass in progress: the `hrtime` at which the tap began to exit, or 0. */
  exitingSince: BigInt64Array;
}

export type WorkerOrder = 'ingest' | 'finish';

/** `blocked` may pass by itself; `failed` is tried again only when more has been recorded. */
export type PassResult = 'done' | 'blocked' | 'failed';

const PATIENCE_MS = 250;
/** An idle tap holds no file of the database, so it can be moved or deleted. */
const IDLE_CLOSE_MS = 2000;

/** Leaves room within the promised second for the last transaction and for closing. */
const EXIT_BUDGET_NS = 700_000_000n;
/** A frame is one transaction, and a longer one could overrun the time for exiting. */
const EXIT_FRAME_BYTES = 8 * 1024 * 1024;

const setup = workerData as WorkerSetup;
const startedAt = process.hrtime.bigint();
let database: OpenDatabase | undefined;
let leftToReaders = false;
let idleTimer: NodeJS.Timeout | undefined;

/** A worker that was slow to start, on a busy machine, still gets its time. */
function pastDeadline(): boolean {
  const since = Atomics.load(setup.exitingSince, 0);
  const budgetAgo = process.hrtime.bigint() - EXIT_BUDGET_NS;
  return since > 0 && since <= budgetAgo && startedAt <= budgetAgo;
}

function shouldStop(unfinishedBytes = 0): boolean {
  leftToReaders ||= Atomics.load(setup.exitingSince, 0) > 0 && unfinishedBytes > EXIT_FRAME_BYTES;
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

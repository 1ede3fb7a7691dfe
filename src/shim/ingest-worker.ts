import { type OpenDatabase, openDatabase } from '../store/database.js';
import { ingest } from '../store/ingest.js';
import { after, isBusy } from '../store/sqlite.js';

export interface WorkerOrder {
  db: string;
  run: string;
  /** The process id of the tap. */
  tap: number;
  /** The tap is exiting, and waits for the worker to end. */
  last: boolean;
}

/** `blocked` may pass by itself; `failed` is tried again only when more has been recorded. */
export type PassResult = 'done' | 'blocked' | 'failed';

export type WorkerReport = 'started' | PassResult;

const PATIENCE_MS = 250;
/** An idle tap holds no file of the database, so it can be moved or deleted. */
const IDLE_CLOSE_MS = 2000;

let database: OpenDatabase | undefined;
let idleTimer: NodeJS.Timeout | undefined;

function close(): void {
  const open = database;
  database = undefined;
  open?.db.close();
}

function pass({ db, run: own }: WorkerOrder, shouldStop: () => boolean): PassResult {
  try {
    if (!database?.isStillAtPath()) close();
    if (shouldStop()) return 'failed';
    database ??= openDatabase(db, after(PATIENCE_MS));
    const wants = (run: string | undefined, dead: boolean): boolean => dead || run === own;
    const left = ingest(database, { patienceMs: PATIENCE_MS, shouldStop, wants, reserveShare: 0.5 }).filter(
      ({ run }) => run === own,
    );
    if (left.length === 0) return 'done';
    return left.every((backlog) => backlog.passing) ? 'blocked' : 'failed';
  } catch (error) {
    return isBusy(error) ? 'blocked' : 'failed';
  }
}

function report(message: WorkerReport): void {
  process.send?.(message, () => {});
}

/** Once a tap has been killed, nothing of it may go on changing files, as closing the database would. */
function vanish(): boolean {
  return process.kill(process.pid, 'SIGKILL');
}

process.on('disconnect', vanish).on('message', (order: WorkerOrder) => {
  clearTimeout(idleTimer);
  const shouldStop = (): boolean => process.ppid !== order.tap && vanish();
  let result = pass(order, shouldStop);
  while (order.last && result === 'blocked') result = pass(order, shouldStop);
  if (order.last) {
    close();
    process.exit(0);
  }
  idleTimer = setTimeout(close, IDLE_CLOSE_MS);
  report(result);
});
report('started');

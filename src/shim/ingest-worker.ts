import { connect } from '../store/sqlite.js';
import { messageOf } from '../text/errors.js';
import { closeDatabase, ingestPass, type PassResult } from './ingest-pass.js';

export interface WorkerOrder {
  db: string;
  run: string;
  /** The process id of the tap. */
  tap: number;
  /** The tap is exiting, and waits for the worker to end. */
  last: boolean;
  number: number;
}

/**
 * The first message says that the worker has started, and why SQLite does not load, if it does not. A number
 * says that it has been idle since the order of that number, and can be ended.
 */
export type WorkerMessage = { addonProblem?: string } | PassResult | number;

/** An idle tap holds no file of the database, so it can be moved or deleted. */
const IDLE_CLOSE_MS = 2000;

let idleTimer: NodeJS.Timeout | undefined;

function report(message: WorkerMessage): void {
  process.send?.(message, () => {});
}

function tryAddon(): WorkerMessage {
  try {
    connect(':memory:').close();
    return {};
  } catch (error) {
    return { addonProblem: messageOf(error) };
  }
}

/** Whoever has killed a tap may delete its files at once, so we must not go on changing them, as closing the database would. */
function vanish(): boolean {
  return process.kill(process.pid, 'SIGKILL');
}

process.on('disconnect', vanish).on('message', ({ db, run, tap, last, number }: WorkerOrder) => {
  clearTimeout(idleTimer);
  const shouldStop = (): boolean => process.ppid !== tap && vanish();
  let result = ingestPass(db, run, shouldStop);
  while (last && result === 'blocked') result = ingestPass(db, run, shouldStop);
  if (last) {
    closeDatabase();
    process.exit(0);
  }
  idleTimer = setTimeout(() => {
    closeDatabase();
    report(number);
  }, IDLE_CLOSE_MS);
  report(result);
});
report(tryAddon());

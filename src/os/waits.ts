import { type EventEmitter, once } from 'node:events';

/** Node's timers fire at once if they are given a longer time than this. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The promise's value, or undefined if it takes longer than `ms`. */
export function within<Value>(ms: number, promise: Promise<Value>): Promise<Value | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), Math.min(ms, LONGEST_TIMER_MS));
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** The promise's value, unless the signal aborts first: then its reason is thrown. */
export function unlessAborted<Value>(signal: AbortSignal, promise: Promise<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Asks `isDone` after each `change` event, and resolves with whether it held within `ms`. Throws if the signal aborts. */
export async function until(
  isDone: () => boolean,
  changes: EventEmitter,
  ms: number,
  signal: AbortSignal,
): Promise<boolean> {
  const over = new AbortController();
  const watch = async (): Promise<boolean> => {
    while (!isDone()) await once(changes, 'change', { signal: over.signal });
    return true;
  };
  return (await within(ms, unlessAborted(signal, watch())).finally(() => over.abort())) ?? false;
}

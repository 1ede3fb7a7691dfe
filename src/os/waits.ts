import { type EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

/** Node's timers fire at once for anything longer. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The promise's value, or undefined if it takes longer than `ms`. */
export function within<Value>(ms: number, promise: Promise<Value>): Promise<Value | undefined> {
  const over = new AbortController();
  const timer = sleep(Math.min(ms, LONGEST_TIMER_MS), undefined, { signal: over.signal });
  return Promise.race([promise, timer]).finally(() => over.abort());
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

/** Waits for at most `ms` until `isDone`, which is asked after each `change` event. Throws if the signal aborts. */
export async function until(
  isDone: () => boolean,
  changes: EventEmitter,
  ms: number,
  signal: AbortSignal,
): Promise<void> {
  const over = new AbortController();
  const watch = async (): Promise<void> => {
    while (!isDone()) await once(changes, 'change', { signal: over.signal });
  };
  await within(ms, unlessAborted(signal, watch())).finally(() => over.abort());
}

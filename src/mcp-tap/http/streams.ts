import type { EventEmitter } from 'node:events';
import type { IncomingMessage, OutgoingMessage } from 'node:http';

/** Resolves at the first of the events, or when the signal aborts. */
export function firstOf(emitter: EventEmitter, events: string[], signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      for (const event of events) emitter.off(event, done);
      signal?.removeEventListener('abort', done);
      resolve();
    };
    for (const event of events) emitter.on(event, done);
    signal?.addEventListener('abort', done);
  });
}

/**
 * A body's chunks, until it ends, breaks off or the signal aborts. Node's own iterator would drop what had arrived
 * before a break.
 */
export async function* chunksOf(message: IncomingMessage, signal?: AbortSignal): AsyncGenerator<Buffer> {
  for (;;) {
    const chunk = message.read() as Buffer | null;
    if (chunk) yield chunk;
    else if (message.complete || message.destroyed || signal?.aborted) return;
    else await firstOf(message, ['readable', 'close'], signal);
  }
}

/** Waits while the receiver is behind. What is meant for a receiver that is gone is dropped. */
export async function write(receiver: OutgoingMessage, chunk: Buffer): Promise<void> {
  if (chunk.length === 0 || receiver.destroyed || receiver.write(chunk)) return;
  await firstOf(receiver, ['drain', 'close', 'error']);
}

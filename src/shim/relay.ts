import type { OpenSource, Sink, Source } from './streams.js';

/** One direction of the traffic: records each chunk, and returns what to forward. Reading waits for a promise. */
export interface Direction {
  chunk(bytes: Buffer): Buffer | Promise<Buffer>;
  /** The stream has ended. Returns what was still held back. */
  end(): Buffer | Promise<Buffer> | undefined;
}

/** This is more than a child can have left in its pipe. Anything beyond it comes from a grandchild. */
const DRAIN_LIMIT_BYTES = 8 * 1024 * 1024;

/** Carries one stream. It reads nothing while a write is unfinished, which is all the backpressure there is. */
export class Relay {
  readonly #source: Source;
  readonly #sink: Sink;
  readonly #direction: Direction;
  #state: 'open' | 'ending' | 'closed' = 'open';
  #ended: Promise<void> | undefined;
  #writing: Promise<void> | undefined;
  #markWritten: () => void = () => {};
  #bytesRead = 0;

  constructor(openSource: OpenSource, direction: Direction, sink: Sink) {
    this.#sink = sink;
    this.#direction = direction;
    this.#source = openSource({
      chunk: (bytes) => {
        if (this.#state !== 'open') return false;
        this.#bytesRead += bytes.length;
        return this.#forward(direction.chunk(bytes));
      },
      end: () => void this.#end(),
    });
  }

  get bytesRead(): number {
    return this.#bytesRead;
  }

  /** For a child that has exited: delivers what it left, without waiting for a grandchild that holds the pipe. */
  async drain(): Promise<void> {
    const limit = this.#bytesRead + DRAIN_LIMIT_BYTES;
    for (let seen = -1; this.#state === 'open' && seen < this.#bytesRead && this.#bytesRead < limit; ) {
      await this.#writing;
      seen = this.#bytesRead;
      await pollOnce();
      if (this.#writing) seen = -1;
    }
    await this.#end();
  }

  /** The receiver is gone: the sender learns it as it would without us. */
  close(): void {
    if (this.#state === 'closed') return;
    this.#state = 'closed';
    this.#source.close();
    this.#sink.end();
  }

  #forward(bytes: Buffer | Promise<Buffer>): boolean {
    if (bytes instanceof Promise) void bytes.then((ready) => this.#write(ready) && this.#onWritten());
    else if (this.#write(bytes)) return true;
    this.#writing = new Promise((resolve) => {
      this.#markWritten = resolve;
    });
    return false;
  }

  #write(bytes: Buffer): boolean {
    return bytes.length === 0 || this.#state === 'closed' || this.#sink.write(bytes, this.#onWritten);
  }

  readonly #onWritten = (error?: Error | null): void => {
    this.#writing = undefined;
    this.#markWritten();
    if (error) this.close();
    else if (this.#state === 'open') this.#source.resume();
  };

  #end(): Promise<void> | undefined {
    if (this.#state === 'open') this.#ended = this.#forwardRestAndClose();
    return this.#ended;
  }

  async #forwardRestAndClose(): Promise<void> {
    this.#state = 'ending';
    await this.#writing;
    const rest = this.#direction.end();
    if (rest) this.#forward(rest);
    await this.#writing;
    this.close();
  }
}

/** Two immediates always have a poll for input between them. Windows reads pipes on other threads, so it gets time. */
function pollOnce(): Promise<void> {
  return new Promise((resolve) =>
    process.platform === 'win32' ? setTimeout(resolve, 50) : setImmediate(() => setImmediate(resolve)),
  );
}

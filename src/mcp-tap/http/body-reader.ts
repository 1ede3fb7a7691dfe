import type { IncomingMessage } from 'node:http';
import type { Transform } from 'node:stream';
import zlib from 'node:zlib';
import { MAX_FRAME_BYTES } from '../../protocol/frame.js';
import { messageOf } from '../../text/errors.js';
import { excerpt } from '../../text/text.js';
import { BoundedBytes } from './bounded-bytes.js';
import { EventStreamParser, type ServerEvent, withoutBom } from './event-stream.js';
import { compressionOf } from './headers.js';

export interface BodyListener {
  /** If this method is given, the body is read as an event stream. */
  event?(event: ServerEvent): void;
  /** Receives the body, or what an event stream left unfinished. `whole` is false if the body broke off. */
  end(rest: Buffer, whole: boolean): void;
  undecodable(reason: string): void;
}

const DECOMPRESSORS = new Map<string, (() => Transform) | undefined>([
  ['gzip', zlib.createGunzip],
  ['x-gzip', zlib.createGunzip],
  ['deflate', zlib.createInflate],
  ['br', zlib.createBrotliDecompress],
  ['zstd', (zlib as { createZstdDecompress?: () => Transform }).createZstdDecompress],
]);

/** Reads a body as its receiver will, from the chunks that pass. */
export class BodyReader {
  readonly #listener: BodyListener;
  readonly #encoding: string | undefined;
  readonly #events: EventStreamParser | undefined;
  readonly #body = new BoundedBytes();
  #decoder: Transform | undefined;
  /** Where the length is known, the receiver acts on the last chunk, with no wait for an end. */
  #remaining: number;
  #state: 'reading' | 'undecodable' | 'ended' = 'reading';

  constructor(message: IncomingMessage, listener: BodyListener) {
    this.#listener = listener;
    this.#encoding = compressionOf(message);
    this.#events = listener.event && new EventStreamParser(listener.event);
    this.#remaining = Number(message.headers['content-length'] ?? Number.POSITIVE_INFINITY);
  }

  /** Once this resolves, the listener has had all that the chunk completes. */
  async push(chunk: Buffer): Promise<void> {
    if (!this.#encoding) this.#take(chunk);
    else if (this.#state === 'reading' && !this.#body.isFull) {
      try {
        await this.#decode(chunk, this.#encoding);
      } catch (error) {
        this.#state = 'undecodable';
        this.#listener.undecodable(`a compressed body could not be read: ${messageOf(error)}`);
      }
    }
    this.#remaining -= chunk.length;
    if (this.#remaining === 0) this.end(true);
  }

  end(whole: boolean): void {
    if (this.#state === 'ended') return;
    this.#state = 'ended';
    this.#decoder?.destroy();
    this.#listener.end(this.#events?.rest() ?? withoutBom(this.#body.take()), whole);
  }

  /**
   * Takes all that the compressed bytes so far stand for. Rejects if they are damaged, or if one chunk gives more than a
   * frame can hold. Nothing can be decoded after that.
   */
  async #decode(chunk: Buffer, encoding: string): Promise<void> {
    this.#decoder ??= DECOMPRESSORS.get(encoding)?.().on('error', () => {});
    const stream = this.#decoder;
    if (!stream) throw new Error(`this Node does not know the encoding ${excerpt(encoding, 40)}`);
    let size = 0;
    const drain = (): void => {
      for (let plain = stream.read() as Buffer | null; plain; plain = stream.read() as Buffer | null) {
        this.#take(plain);
        size += plain.length;
        if (size > MAX_FRAME_BYTES) stream.destroy(new Error('it unpacks to over 64 MiB'));
      }
    };
    let fail: (error: Error) => void = () => {};
    await new Promise<void>((resolve, reject) => {
      fail = reject;
      stream.on('readable', drain).on('error', fail);
      stream.write(chunk, (error) => (error ? reject(error) : resolve()));
    }).finally(() => stream.off('readable', drain).off('error', fail));
    drain();
  }

  #take(plain: Buffer): void {
    if (this.#events) this.#events.push(plain);
    else this.#body.add(plain);
  }
}

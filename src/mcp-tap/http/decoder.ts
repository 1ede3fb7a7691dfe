import type { Transform } from 'node:stream';
import zlib from 'node:zlib';
import { MAX_FRAME_BYTES } from '../../protocol/frame.js';
import { excerpt } from '../../text/text.js';

const DECOMPRESSORS = new Map<string, (() => Transform) | undefined>([
  ['gzip', zlib.createGunzip],
  ['x-gzip', zlib.createGunzip],
  ['deflate', zlib.createInflate],
  ['br', zlib.createBrotliDecompress],
  ['zstd', (zlib as { createZstdDecompress?: () => Transform }).createZstdDecompress],
]);

/** Undoes a body's `Content-Encoding` for the recording, chunk by chunk. */
export class Decoder {
  readonly #encoding: string;
  #stream: Transform | undefined;

  constructor(encoding: string) {
    this.#encoding = encoding.toLowerCase();
  }

  /**
   * Hands over all that the bytes so far stand for. Rejects if they are damaged, or if one chunk gives more than a
   * frame can hold. Nothing can be decoded after that.
   */
  async decode(chunk: Buffer, take: (plain: Buffer) => void): Promise<void> {
    this.#stream ??= openStream(this.#encoding).on('error', () => {});
    const stream = this.#stream;
    let size = 0;
    const drain = (): void => {
      for (let plain = stream.read() as Buffer | null; plain; plain = stream.read() as Buffer | null) {
        take(plain);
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

  close(): void {
    this.#stream?.destroy();
  }
}

function openStream(encoding: string): Transform {
  const open = DECOMPRESSORS.get(encoding);
  if (!open) throw new Error(`this Node does not know the encoding ${excerpt(encoding, 40)}`);
  return open();
}

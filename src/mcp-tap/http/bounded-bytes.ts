import { MAX_FRAME_BYTES } from '../../protocol/frame.js';

/** A little more than a frame holds, so that ingest sees that it is cut. */
const KEPT_BYTES = MAX_FRAME_BYTES + 64;
const DOUBLED_BYTES = 8 * 1024 * 1024;
const NOTHING = Buffer.alloc(0);

/** Collects the start of a body or line of any length. */
export class BoundedBytes {
  /** The buffer grows by doubling: a list of pieces would cost a hundred bytes for each, and may hold millions of one byte. */
  #bytes = NOTHING;
  #length = 0;

  get isFull(): boolean {
    return this.#length === KEPT_BYTES;
  }

  add(piece: Buffer): void {
    const kept = piece.subarray(0, KEPT_BYTES - this.#length);
    const length = this.#length + kept.length;
    if (length > this.#bytes.length) {
      // Memory is taken only as it is written to, so the last step may be a large one.
      const grown = Buffer.allocUnsafe(length > DOUBLED_BYTES ? KEPT_BYTES : Math.max(length, 2 * this.#length));
      this.#bytes.copy(grown, 0, 0, this.#length);
      this.#bytes = grown;
    }
    kept.copy(this.#bytes, this.#length);
    this.#length = length;
  }

  /** Returns what was collected, and starts afresh. */
  take(): Buffer {
    const bytes = this.#bytes.subarray(0, this.#length);
    this.#bytes = NOTHING;
    this.#length = 0;
    return bytes;
  }
}

import { MAX_FRAME_BYTES } from '../../model/frame.js';

/** Collects the start of something of any length: a little more than a frame holds, so that ingest sees it is cut. */
const KEPT_BYTES = MAX_FRAME_BYTES + 64;

export class BoundedBytes {
  #pieces: Buffer[] = [];
  #length = 0;

  get isFull(): boolean {
    return this.#length === KEPT_BYTES;
  }

  add(piece: Buffer): void {
    const kept = piece.subarray(0, KEPT_BYTES - this.#length);
    if (kept.length > 0) this.#pieces.push(kept);
    this.#length += kept.length;
  }

  /** Returns what was collected, and starts afresh. */
  take(): Buffer {
    const bytes = Buffer.concat(this.#pieces);
    this.#pieces = [];
    this.#length = 0;
    return bytes;
  }
}

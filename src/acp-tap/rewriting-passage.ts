import { MAX_FRAME_BYTES } from '../model/frame.js';
import type { Recorder } from '../shim/recorder.js';
import type { Passage } from '../shim/relay.js';

const LF = 0x0a;
const MARKER = Buffer.from('"mcpServers"');

/**
 * The client's stream under `--tap-mcp`. Bytes pass at once until a line names `mcpServers`; only the rest of such a
 * line waits for its end, since every change lies after that key.
 */
export class RewritingPassage implements Passage {
  readonly #recorder: Pick<Recorder, 'chunk' | 'rewrite' | 'endOfStream'>;
  readonly #rewrite: (line: Buffer) => Buffer | undefined;
  /** The unfinished line, of which the first `#forwarded` bytes have passed. */
  #pieces: Buffer[] = [];
  #length = 0;
  #forwarded = 0;
  /** Its last bytes, in case the marker is split between chunks. */
  #tail = Buffer.alloc(0);
  #marked = false;

  constructor(
    recorder: Pick<Recorder, 'chunk' | 'rewrite' | 'endOfStream'>,
    rewrite: (line: Buffer) => Buffer | undefined,
  ) {
    this.#recorder = recorder;
    this.#rewrite = rewrite;
  }

  chunk(bytes: Buffer): Buffer {
    if (this.#length === 0 && bytes.at(-1) === LF && !bytes.includes(MARKER)) {
      this.#recorder.chunk(0, bytes);
      return bytes;
    }
    const output: Buffer[] = [];
    for (let start = 0; start < bytes.length; ) {
      const end = bytes.indexOf(LF, start) + 1 || bytes.length;
      const piece = bytes.subarray(start, end);
      output.push(piece.at(-1) === LF ? this.#finishLine(piece) : this.#continueLine(piece));
      start = end;
    }
    return Buffer.concat(output);
  }

  /** The ACP SDK also acts on a last line that has no LF. */
  end(): Buffer {
    const rest = this.#finishLine(Buffer.alloc(0));
    this.#recorder.endOfStream(0);
    return rest;
  }

  #continueLine(piece: Buffer): Buffer {
    this.#recorder.chunk(0, piece);
    const before = this.#length;
    this.#length += piece.length;
    if (this.#length > MAX_FRAME_BYTES) return this.#giveUp(piece);

    const window = Buffer.concat([this.#tail, piece]);
    const markerAt = this.#marked ? -1 : window.indexOf(MARKER);
    if (markerAt !== -1) this.#forwarded = before - this.#tail.length + markerAt + MARKER.length;
    else if (!this.#marked) this.#forwarded = this.#length;
    this.#marked ||= markerAt !== -1;
    this.#pieces.push(window.subarray(this.#tail.length));
    this.#tail = window.subarray(-MARKER.length + 1);
    return piece.subarray(0, Math.max(0, this.#forwarded - before));
  }

  /** A line too long to keep passes unchanged. */
  #giveUp(piece: Buffer): Buffer {
    const held = this.#marked ? Buffer.concat(this.#pieces).subarray(this.#forwarded) : Buffer.alloc(0);
    this.#pieces = [];
    this.#marked = false;
    return Buffer.concat([held, piece]);
  }

  #finishLine(piece: Buffer): Buffer {
    const whole = this.#length <= MAX_FRAME_BYTES;
    const line = Buffer.concat([...this.#pieces, piece]);
    const forwarded = whole ? this.#forwarded : 0;
    this.#pieces = [];
    this.#length = 0;
    this.#forwarded = 0;
    this.#tail = Buffer.alloc(0);
    this.#marked = false;

    const rewritten = whole && line.includes(MARKER) ? this.#rewrite(line) : undefined;
    // A key that is spelled with escapes could put a change among the bytes that have passed.
    if (rewritten?.subarray(0, forwarded).equals(line.subarray(0, forwarded))) {
      this.#recorder.rewrite(0, piece, piece.length > 0 ? rewritten.subarray(0, -1) : rewritten);
      return rewritten.subarray(forwarded);
    }
    if (piece.length > 0) this.#recorder.chunk(0, piece);
    return line.subarray(forwarded);
  }
}

import { MAX_FRAME_BYTES } from '../protocol/frame.js';
import type { Recorder } from '../shim/recorder.js';
import type { Direction } from '../shim/relay.js';

type Journal = Pick<Recorder, 'chunk' | 'rewrite' | 'endOfStream'>;

type Rewrite = (line: Buffer) => Buffer | undefined | Promise<Buffer | undefined>;

const LF = 0x0a;
const NOTHING = Buffer.alloc(0);
const MARKER = Buffer.from('"mcpServers"');
/**
 * A search pauses at each match of its first byte, and JSON is full of quotes. So the search starts at a rarer letter
 * of the marker.
 */
const MARKER_END = MARKER.subarray(MARKER.indexOf('S'));

/**
 * The client's stream under `--tap-mcp` or `--tap-http`. Bytes pass at once until a line names `mcpServers`; only the rest of such a
 * line waits for its end, since every change lies after that key. A line too long to record passes unchanged.
 */
export class RewritingDirection implements Direction {
  readonly #journal: Journal;
  readonly #rewrite: Rewrite;
  #line = new UnfinishedLine();

  constructor(journal: Journal, rewrite: Rewrite) {
    this.#journal = journal;
    this.#rewrite = rewrite;
  }

  chunk(bytes: Buffer): Buffer | Promise<Buffer> {
    if (this.#line.passed === undefined && this.#line.markerEndIn(bytes) === -1) {
      this.#journal.chunk(0, bytes);
      const lineStart = bytes.lastIndexOf(LF) + 1;
      if (lineStart > 0 && this.#line.length > 0) this.#line = new UnfinishedLine();
      if (lineStart < bytes.length) this.#line.add(bytes.subarray(lineStart));
      return bytes;
    }
    const output: Buffer[] = [];
    for (let start = 0; start < bytes.length; ) {
      const end = bytes.indexOf(LF, start) + 1 || bytes.length;
      const piece = bytes.subarray(start, end);
      const passed = piece.at(-1) === LF ? this.#finishLine(piece) : this.#continueLine(piece);
      if (passed instanceof Promise)
        return passed.then(async (line) => Buffer.concat([...output, line, await this.chunk(bytes.subarray(end))]));
      output.push(passed);
      start = end;
    }
    return Buffer.concat(output);
  }

  /** The ACP SDK also acts on a last line that has no LF. */
  end(): Buffer | Promise<Buffer> {
    return whenReady(this.#finishLine(NOTHING), (rest) => {
      this.#journal.endOfStream(0);
      return rest;
    });
  }

  #continueLine(piece: Buffer): Buffer {
    this.#journal.chunk(0, piece);
    const line = this.#line;
    const before = line.length;
    if (before + piece.length > MAX_FRAME_BYTES) {
      const held = line.passed === undefined ? NOTHING : line.joinedWith(NOTHING).subarray(line.passed);
      line.passed = undefined;
      line.add(piece);
      return Buffer.concat([held, piece]);
    }
    const markerEnd = line.markerEndIn(piece);
    if (markerEnd !== -1) line.passed ??= before + markerEnd;
    line.add(piece);
    return piece.subarray(0, Math.max(0, (line.passed ?? line.length) - before));
  }

  #finishLine(piece: Buffer): Buffer | Promise<Buffer> {
    const unfinished = this.#line;
    this.#line = new UnfinishedLine();
    const passed = unfinished.passed ?? unfinished.length;
    const line = unfinished.length > MAX_FRAME_BYTES ? undefined : unfinished.joinedWith(piece);
    return whenReady(line?.includes(MARKER) ? this.#rewrite(line) : undefined, (rewritten) => {
      // A key that is spelled with escapes could put a change among the bytes that have passed.
      if (line && rewritten?.subarray(0, passed).equals(line.subarray(0, passed))) {
        this.#journal.rewrite(0, piece, piece.length > 0 ? rewritten.subarray(0, -1) : rewritten);
        return rewritten.subarray(passed);
      }
      if (piece.length > 0) this.#journal.chunk(0, piece);
      return line?.subarray(passed) ?? piece;
    });
  }
}

/** Only a line that needs an HTTP tap has to wait, for that tap's port. */
function whenReady<Value>(value: Value | Promise<Value>, next: (value: Value) => Buffer): Buffer | Promise<Buffer> {
  return value instanceof Promise ? value.then(next) : next(value);
}

class UnfinishedLine {
  length = 0;
  /** Once the marker has been seen: how many bytes were forwarded. The others are held. */
  passed: number | undefined;
  #pieces: Buffer[] = [];
  /** The last bytes, since the marker may be split between chunks. */
  #tail: Buffer = NOTHING;

  add(piece: Buffer): void {
    this.length += piece.length;
    if (this.length > MAX_FRAME_BYTES) this.#pieces = [];
    else this.#pieces.push(Buffer.from(piece));
    this.#tail = Buffer.concat([this.#tail, piece.subarray(-MARKER.length)]).subarray(1 - MARKER.length);
  }

  joinedWith(last: Buffer): Buffer {
    return Buffer.concat([...this.#pieces, last]);
  }

  /** Where the first marker ends in the bytes that come next, or -1. */
  markerEndIn(next: Buffer): number {
    if (this.#tail.length > 0) {
      const split = Buffer.concat([this.#tail, next.subarray(0, MARKER.length)]).indexOf(MARKER);
      if (split !== -1) return split + MARKER.length - this.#tail.length;
    }
    for (let found = next.indexOf(MARKER_END); found !== -1; found = next.indexOf(MARKER_END, found + 1)) {
      const end = found + MARKER_END.length;
      if (end >= MARKER.length && MARKER.compare(next, end - MARKER.length, end) === 0) return end;
    }
    return -1;
  }
}

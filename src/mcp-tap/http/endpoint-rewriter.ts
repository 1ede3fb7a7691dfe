import { EventStreamParser } from './event-stream.js';

/** No `endpoint` event is longer. */
const MAX_HELD_BYTES = 16 * 1024;
/** Events that have ended with no data, such as `retry:`, and the comments after them. */
const SETTLED = /^(?:.*(?:\n\r?\n|\r\r))?(?:(?::[^\r\n]*)?[\r\n])*/s;
const HOLDS_JSON = /^data: ?[[{]/m;

/**
 * A legacy SSE server starts by naming the address for its client's messages. If that leads around the tap, this puts
 * the tap's in its place. Only a stream's first event waits for its end, and only while it could be that one.
 */
export class EndpointRewriter {
  /** The address, as the server gave it, that was replaced. */
  replaced: string | undefined;
  readonly #forClient: (address: string) => string;
  readonly #parser: EventStreamParser;
  #first: { type: string; data: string } | undefined;
  /** The bytes held back, as Latin-1. This is undefined once all bytes pass straight through. */
  #held: string | undefined = '';

  constructor(forClient: (address: string) => string) {
    this.#forClient = forClient;
    this.#parser = new EventStreamParser(({ type, data }) => {
      if (data.length > 0) this.#first ??= { type, data: data.toString() };
    });
  }

  /** Returns the bytes to forward now. */
  push(chunk: Buffer): Buffer {
    if (this.#held === undefined) return chunk;
    this.#parser.push(chunk);
    const text = this.#held + chunk.toString('latin1');
    if (this.#first || text.length > MAX_HELD_BYTES || HOLDS_JSON.test(text)) {
      this.#held = undefined;
      return Buffer.from(this.#first?.type === 'endpoint' ? this.#rewrite(text, this.#first.data) : text, 'latin1');
    }
    const settled = SETTLED.exec(text)?.[0] ?? '';
    this.#held = text.slice(settled.length);
    return Buffer.from(settled, 'latin1');
  }

  /** What was still held when the stream ended. */
  rest(): Buffer {
    return Buffer.from(this.#held ?? '', 'latin1');
  }

  #rewrite(text: string, address: string): string {
    const wanted = this.#forClient(address);
    if (wanted === address) return text;
    this.replaced = address;
    return text.replace(/^((?:\xef\xbb\xbf)?data: ?)[^ \r\n][^\r\n]*/m, (_line, field: string) => field + wanted);
  }
}

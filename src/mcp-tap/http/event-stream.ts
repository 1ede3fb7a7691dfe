import { BoundedBytes } from './bounded-bytes.js';

export interface ServerEvent {
  /** The type is `message` unless the event names another. */
  type: string;
  id: string | undefined;
  /** The event's `data` lines, joined by LF. */
  data: Buffer;
}

const LINE_BREAK = Buffer.from('\n');
const FIELD = /^(data|event|id|retry)(?:$|: ?)/;

/**
 * Cuts an SSE stream into events. Unlike a parser of text, it keeps bytes that are no UTF-8, bounds an endless line, and
 * gives each event with the chunk that ends it, also where that is a lone CR.
 */
export class EventStreamParser {
  /** How long the server asks its client to wait before it reconnects. */
  retryMs: number | undefined;
  readonly #onEvent: (event: ServerEvent) => void;
  readonly #line = new BoundedBytes();
  readonly #data = new BoundedBytes();
  #hasData = false;
  #type = '';
  #id: string | undefined;
  #afterCr = false;
  #isFirstLine = true;

  constructor(onEvent: (event: ServerEvent) => void) {
    this.#onEvent = onEvent;
  }

  push(chunk: Buffer): void {
    let start = this.#afterCr && chunk[0] === LINE_BREAK[0] ? 1 : 0;
    const text = chunk.toString('latin1');
    for (const { index, 0: lineEnd } of text.matchAll(/\r\n?|\n/g)) {
      if (index < start) continue;
      this.#line.add(chunk.subarray(start, index));
      this.#endLine();
      start = index + lineEnd.length;
    }
    this.#line.add(chunk.subarray(start));
    if (chunk.length > 0) this.#afterCr = text.endsWith('\r');
  }

  /** The data of an event that the stream did not finish. */
  rest(): Buffer {
    this.#readField(this.#line.take());
    return this.#data.take();
  }

  #endLine(): void {
    const line = this.#isFirstLine ? withoutBom(this.#line.take()) : this.#line.take();
    this.#isFirstLine = false;
    if (line.length > 0) {
      this.#readField(line);
      return;
    }
    const event = { type: this.#type || 'message', id: this.#id, data: this.#data.take() };
    const isEvent = this.#hasData || this.#id !== undefined;
    [this.#hasData, this.#type, this.#id] = [false, '', undefined];
    if (isEvent) this.#onEvent(event);
  }

  #readField(line: Buffer): void {
    const [prefix = '', field] = FIELD.exec(line.toString('latin1', 0, 8)) ?? [];
    const value = line.subarray(prefix.length);
    if (field === 'event') this.#type = value.toString('utf8', 0, 256);
    if (field === 'id') this.#id = value.toString('utf8', 0, 256);
    if (field === 'retry' && /^\d{1,9}$/.test(value.toString('latin1', 0, 10))) this.retryMs = Number(value.toString());
    if (field !== 'data') return;
    if (this.#hasData) this.#data.add(LINE_BREAK);
    this.#data.add(value);
    this.#hasData = true;
  }
}

/** Clients skip a byte order mark, both in a JSON body and in an event stream. */
export function withoutBom(bytes: Buffer): Buffer {
  return bytes.toString('latin1', 0, 3) === '\xef\xbb\xbf' ? bytes.subarray(3) : bytes;
}

import type { Readable, Writable } from 'node:stream';
import { ERROR } from '../protocol/error-codes.js';
import type { Frame } from '../protocol/frame.js';
import { type Notification, type Request, type RequestId, type Response, readMessages } from '../protocol/message.js';
import { type JsonObject, stringifyJson } from '../text/json.js';
import type { RecordedNotification, RecordedRequest } from './recorded.js';
import { setValues } from './rewrite.js';

/** Undefined if the other side left without giving one. */
export type Answer = Promise<Response | undefined>;

/** Our end of a live JSON-RPC connection. The SDKs would reshape what was recorded, and round large integers. */
export class Peer {
  /** Sees each line that crosses. */
  observe: ((line: string, direction: 'in' | 'out') => void) | undefined;
  readonly #input: Readable;
  readonly #output: Writable;
  readonly #waiting = new Map<string, (response: Response | undefined) => void>();
  readonly #liveIds = new WeakMap<RecordedRequest, number>();
  #nextId = 0;
  #ended = false;

  constructor(input: Readable, output: Writable) {
    this.#input = input;
    this.#output = output;
  }

  /** Hands over each request and notification, and resolves at the end of input. */
  async listen(
    receive: (message: Request | Notification) => void,
    unreadable = (): void => this.fail(null, ERROR.parse, 'The line is no JSON-RPC message.'),
  ): Promise<void> {
    try {
      for await (const line of linesOf(this.#input)) {
        this.observe?.(line, 'in');
        const reading = readMessages(liveFrame(line, 'client'));
        if (reading.unreadable) unreadable();
        for (const message of reading.messages) {
          if (message.kind !== 'response') receive(message);
          else this.#waiting.get(String(message.id))?.(message);
        }
      }
    } finally {
      this.#ended = true;
      for (const resolve of this.#waiting.values()) resolve(undefined);
    }
  }

  write(line: string): void {
    this.observe?.(line, 'out');
    this.#output.write(`${line}\n`);
  }

  respond(id: RequestId, result: unknown): void {
    this.write(stringifyJson({ jsonrpc: '2.0', id, result }));
  }

  fail(id: RequestId, code: number, message: string, data?: unknown): void {
    this.write(stringifyJson({ jsonrpc: '2.0', id, error: { code, message, data } }));
  }

  notify(method: string, params: JsonObject): void {
    this.write(stringifyJson({ jsonrpc: '2.0', method, params }));
  }

  request(method: string, params: JsonObject): Answer {
    return this.#ask(stringifyJson({ jsonrpc: '2.0', id: 0, method, params }));
  }

  /** Sends a recorded message as `line`, with the live id of the request that it is or that it cancels. */
  forward(message: RecordedRequest | RecordedNotification, line: string): Answer | undefined {
    // With the key given twice, the other side could otherwise read another method than the one that was judged here.
    const plain = setValues(line, { method: message.method });
    if (message.kind === 'request') {
      this.#liveIds.set(message, this.#nextId);
      return this.#ask(plain);
    }
    const cancelled = message.request && this.#liveIds.get(message.request);
    if (!message.request || cancelled !== undefined) this.write(setValues(plain, { 'params.requestId': cancelled }));
    return undefined;
  }

  #ask(line: string): Answer {
    const id = this.#nextId++;
    this.write(setValues(line, { id }));
    return new Promise((resolve) => {
      if (this.#ended) return resolve(undefined);
      this.#waiting.set(String(id), (response) => {
        this.#waiting.delete(String(id));
        resolve(response);
      });
    });
  }
}

/** A line that is crossing now, in the shape that the model reads. */
export function liveFrame(line: string, from: Frame['from'], number = 0): Frame {
  return { number, connection: '', at: Date.now(), from, line, masked: false, cut: false, unterminated: false };
}

/** Only LF ends a line: `readline` also breaks at characters that may stand within a JSON string. */
async function* linesOf(input: Readable): AsyncGenerator<string> {
  let pending = '';
  for await (const chunk of input.setEncoding('utf8') as AsyncIterable<string>) {
    const [first = '', ...rest] = chunk.split('\n');
    pending += first;
    for (const part of rest) {
      yield pending;
      pending = part;
    }
  }
  yield pending;
}

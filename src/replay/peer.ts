import type { Readable, Writable } from 'node:stream';
import { linesOf, withoutLf } from '../os/lines.js';
import { ERROR } from '../protocol/error-codes.js';
import { type Exchange, type PairedFrame, Pairing } from '../protocol/exchanges.js';
import { frameOfLine, type Protocol, peerOf, type Sender } from '../protocol/frame.js';
import type { MethodMessage, RequestId, Response } from '../protocol/message.js';
import { type JsonObject, stringifyJson } from '../text/json.js';
import type { RecordedNotification, RecordedRequest } from './recorded.js';
import { setValues } from './rewrite.js';

/** The response to a request, or undefined if the other side left without giving one. */
export type Answer = Promise<Response | undefined>;

/** Our end of a live JSON-RPC connection. The SDKs would reshape what was recorded, and round large integers. */
export class Peer {
  /** Is told of each line that crosses, in either direction. */
  observe: ((paired: PairedFrame) => void) | undefined;
  readonly #input: Readable;
  readonly #output: Writable;
  readonly #ownSide: Sender;
  readonly #otherSide: Sender;
  readonly #pairing: Pairing;
  readonly #waiting = new Map<Exchange | undefined, (response: Response | undefined) => void>();
  readonly #liveIds = new WeakMap<RecordedRequest, number>();
  #nextId = 0;
  #ended = false;

  constructor(protocol: Protocol, ownSide: Sender, input: Readable, output: Writable) {
    this.#input = input;
    this.#output = output;
    this.#ownSide = ownSide;
    this.#otherSide = ownSide !== 'client' ? 'client' : peerOf(protocol);
    this.#pairing = new Pairing(protocol);
  }

  /** Hands over each request and notification, and resolves at the end of input. */
  async listen(
    receive: (message: MethodMessage) => void,
    unreadable = (paired: PairedFrame): void => this.refuse(paired),
  ): Promise<void> {
    try {
      for await (const line of linesOf(this.#input)) {
        const paired = this.#pair(withoutLf(line).toString(), this.#otherSide);
        if (isNoMessage(paired)) unreadable(paired);
        for (const step of paired.steps) {
          if (step.kind !== 'response') receive(step.message);
          else this.#waiting.get(step.exchange)?.(step.message);
        }
      }
    } finally {
      this.#ended = true;
      for (const resolve of this.#waiting.values()) resolve(undefined);
    }
  }

  write(line: string): PairedFrame {
    this.#output.write(`${line}\n`);
    return this.#pair(line, this.#ownSide);
  }

  respond(id: RequestId, result: unknown): void {
    this.write(stringifyJson({ jsonrpc: '2.0', id, result }));
  }

  fail(id: RequestId, code: number, message: string, data?: unknown): void {
    this.write(stringifyJson({ jsonrpc: '2.0', id, error: { code, message, data } }));
  }

  /** Answers a line that is no message. */
  refuse({ json }: PairedFrame): void {
    this.fail(null, json === undefined ? ERROR.parse : ERROR.invalidRequest, 'The line is no JSON-RPC message.');
  }

  notify(method: string, params: JsonObject): void {
    this.write(stringifyJson({ jsonrpc: '2.0', method, params }));
  }

  request(method: string, params: JsonObject): Answer {
    return this.#ask(stringifyJson({ jsonrpc: '2.0', id: 0, method, params }));
  }

  /** Sends a recorded message as `line`, with the live id of the request that it is or that it cancels. */
  forward(message: RecordedRequest | RecordedNotification, line: string): Answer | undefined {
    // If the line has `method` twice, the other side must not read another method than the one that we checked.
    const plain = setValues(line, { method: message.method });
    if (message.kind === 'request') {
      this.#liveIds.set(message, this.#nextId);
      return this.#ask(plain);
    }
    const cancelled = message.request && this.#liveIds.get(message.request);
    if (!message.request || cancelled !== undefined) this.write(setValues(plain, { 'params.requestId': cancelled }));
    return undefined;
  }

  async #ask(line: string): Answer {
    const exchange = this.write(setValues(line, { id: this.#nextId++ })).steps[0]?.exchange;
    if (this.#ended || !exchange) return undefined;
    const response = await new Promise<Response | undefined>((resolve) => this.#waiting.set(exchange, resolve));
    this.#waiting.delete(exchange);
    return response;
  }

  #pair(line: string, from: Sender): PairedFrame {
    const paired = this.#pairing.add(frameOfLine(line, from));
    this.observe?.(paired);
    return paired;
  }
}

/** An empty batch is JSON with nothing unreadable in it, and JSON-RPC still wants an error for it. */
export function isNoMessage({ unreadable, json }: PairedFrame): boolean {
  return unreadable || (Array.isArray(json) && json.length === 0);
}

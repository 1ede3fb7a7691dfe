import { type EventEmitter, once } from 'node:events';
import type { ClientRequest, IncomingMessage, OutgoingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { sendText } from '../../os/web/http-server.js';
import { opensWebSocket } from '../../os/web/upgrade.js';
import { codeOf, messageOf } from '../../text/errors.js';
import { endToEndHeaders, withHeader } from './headers.js';
import type { RequestLog } from './request-log.js';
import { ResponseLog } from './response-log.js';

/**
 * A client acts on a failing status at once, so the failure must be on record by then, with its request and its reason.
 * The status waits for those, within these bounds.
 */
const FAILURE_WAIT_MS = 1000;
const FAILURE_WAIT_BYTES = 1024 * 1024;

/** Carries a WebSocket that the server has accepted, until it has closed. */
export type Tunnel = (log: RequestLog, accepted: IncomingMessage, socket: Socket) => Promise<void>;

/** Carries one HTTP request and its response. Each message is in the journal before its last byte is forwarded. */
export class Forwarding {
  readonly #requestLog: RequestLog;
  readonly #response: ServerResponse;
  readonly #outgoing: ClientRequest;
  readonly #log: ResponseLog;
  readonly #uploaded: Promise<void>;
  readonly #tunnel: Tunnel | undefined;

  constructor(requestLog: RequestLog, response: ServerResponse, tunnel?: Tunnel) {
    this.#tunnel = opensWebSocket(requestLog.request) ? tunnel : undefined;
    this.#requestLog = requestLog;
    this.#response = response;
    this.#outgoing = requestLog.upstream.send(requestLog.request).on('error', () => {});
    this.#log = new ResponseLog(requestLog);
    this.#uploaded = this.#upload();
  }

  async run(): Promise<void> {
    const closed = firstOf(this.#response, ['close']).then(() => this.#passDisconnect());
    try {
      await this.#download();
    } catch {
      // Node refuses to send some heads that it accepts.
      this.#log.fail('the response could not be passed on');
      this.#response.destroy();
      this.#outgoing.destroy();
    }
    await Promise.all([this.#uploaded, closed]);
    this.#log.close();
  }

  async #upload(): Promise<void> {
    const { request } = this.#requestLog;
    const reader = this.#requestLog.readBody();
    // Once a request has its response, Node no longer tells it that its socket has closed.
    const { socket } = request;
    const abort = (): void => void request.destroy();
    socket.on('close', abort);
    for await (const chunk of chunksOf(request)) {
      await reader.push(chunk);
      await write(this.#outgoing, chunk);
    }
    socket.off('close', abort);
    reader.end(request.complete);
    if (request.complete) this.#outgoing.end();
    else this.#outgoing.destroy();
  }

  async #passDisconnect(): Promise<void> {
    if (this.#response.writableEnded) return;
    await this.#uploadedOr(AbortSignal.timeout(FAILURE_WAIT_MS));
    this.#log.clientLeft();
    this.#outgoing.destroy();
  }

  async #download(): Promise<void> {
    let answer: [IncomingMessage, socket?: Socket, rest?: Buffer];
    try {
      const events = this.#tunnel ? ['response', 'upgrade'] : ['response'];
      answer = (await Promise.race(events.map((event) => once(this.#outgoing, event)))) as typeof answer;
    } catch (error) {
      return this.#reportUnreachable(error);
    }
    const [incoming, socket, rest] = answer;
    if (socket) {
      socket.unshift(rest);
      return this.#tunnel?.(this.#requestLog, incoming, socket);
    }
    const { statusCode = 0 } = incoming;
    await (statusCode < 300 ? this.#passSuccess(incoming) : this.#passRefusal(incoming));
    if (incoming.complete) this.#response.end();
    // The client sees the same break, after all that came before it.
    else this.#response.socket?.destroySoon();
    if (statusCode >= 300 && !this.#outgoing.writableEnded) this.#outgoing.destroy();
  }

  async #passSuccess(incoming: IncomingMessage): Promise<void> {
    const reader = this.#log.readSuccess(incoming);
    const { rewriter } = this.#log;
    // With no body, the head is all that the client waits for.
    if (incoming.headers['content-length'] === '0' || incoming.statusCode === 204) reader.end(true);
    this.#sendHead(incoming);
    for await (const chunk of chunksOf(incoming)) {
      const forwarded = rewriter?.push(chunk) ?? chunk;
      await reader.push(chunk);
      await write(this.#response, forwarded);
    }
    reader.end(incoming.complete);
    if (rewriter) await write(this.#response, rewriter.rest());
  }

  async #passRefusal(incoming: IncomingMessage): Promise<void> {
    const timeout = AbortSignal.timeout(FAILURE_WAIT_MS);
    const start: Buffer[] = [];
    let size = 0;
    for await (const chunk of chunksOf(incoming, timeout)) {
      start.push(chunk);
      size += chunk.length;
      if (size > FAILURE_WAIT_BYTES || timeout.aborted) break;
    }
    await this.#uploadedOr(timeout);
    await this.#log.readRefusal(incoming, start);
    this.#sendHead(incoming);
    await write(this.#response, Buffer.concat(start));
    for await (const chunk of chunksOf(incoming)) await write(this.#response, chunk);
  }

  async #reportUnreachable(error: unknown): Promise<void> {
    await this.#uploadedOr(AbortSignal.timeout(FAILURE_WAIT_MS));
    if (this.#response.destroyed) return;
    const reason = `the server did not answer: ${messageOf(error) || codeOf(error)}`;
    this.#log.fail(`HTTP 502 Bad Gateway: ${reason}`, 502);
    sendText(this.#response, 502, `${this.#requestLog.connections.protocol}-tap: ${reason}`);
  }

  #sendHead(incoming: IncomingMessage): void {
    const { statusCode = 0, statusMessage, headers: named } = incoming;
    let headers = endToEndHeaders(incoming);
    const location =
      named.location && this.#requestLog.upstream.follow(named.location, this.#requestLog.request)?.forClient;
    if (location) headers = withHeader(headers, 'location', location);
    if (this.#log.rewriter) headers = withHeader(headers, 'content-length', undefined);
    this.#response.sendDate = false;
    // An empty write sends the head at once. `flushHeaders` would encode its bytes above 127 anew.
    this.#response.writeHead(statusCode, statusMessage, headers.flat()).write('', 'latin1');
  }

  async #uploadedOr(timeout: AbortSignal): Promise<void> {
    if (!timeout.aborted) await Promise.race([this.#uploaded, once(timeout, 'abort')]);
  }
}

/** Resolves at the first of the events, or when the signal aborts. */
function firstOf(emitter: EventEmitter, events: string[], signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      for (const event of events) emitter.off(event, done);
      signal?.removeEventListener('abort', done);
      resolve();
    };
    for (const event of events) emitter.on(event, done);
    signal?.addEventListener('abort', done);
  });
}

/**
 * A body's chunks, until it ends, breaks off or the signal aborts. Node's own iterator would drop what had arrived
 * before a break.
 */
async function* chunksOf(message: IncomingMessage, signal?: AbortSignal): AsyncGenerator<Buffer> {
  for (;;) {
    const chunk = message.read() as Buffer | null;
    if (chunk) yield chunk;
    else if (message.complete || message.destroyed || signal?.aborted) return;
    else await firstOf(message, ['readable', 'close'], signal);
  }
}

/** Waits while the receiver is behind. What is meant for a receiver that is gone is dropped. */
async function write(receiver: OutgoingMessage, chunk: Buffer): Promise<void> {
  if (chunk.length === 0 || receiver.destroyed || receiver.write(chunk)) return;
  await firstOf(receiver, ['drain', 'close', 'error']);
}

import type { IncomingMessage } from 'node:http';
import { opensWebSocket } from '../../os/web/upgrade.js';
import type { HttpDetails } from '../../protocol/http.js';
import { maskEchoes } from '../../store/masking/http.js';
import { BodyReader } from './body-reader.js';
import type { Account, HttpConnection } from './connection.js';
import type { Connections } from './connections.js';
import { headerTable, sessionOf } from './headers.js';
import type { Upstream } from './upstream.js';

const LOOKS_LIKE_JSON_RPC = /"(?:jsonrpc|method)"\s*:/;
const INITIALIZE = /"method"\s*:\s*"initialize"/;

/** Finds the connection of one HTTP request, and records what the client sent in it. */
export class RequestLog {
  readonly request: IncomingMessage;
  readonly upstream: Upstream;
  readonly connections: Connections;
  /** This is false for requests such as a sign-in, whose bodies and queries hold credentials and no evidence. */
  isProtocol: boolean;
  /** The kind of request with which this one may start a session. It is cleared once that is decided. */
  handshake: 'initialize' | 'stream' | undefined;
  readonly sessionless: boolean;
  /** Whether the request carries a message of a legacy SSE session. */
  readonly isLegacy: boolean;
  readonly #target: string;
  readonly #session: string | undefined;
  #place: { connection: HttpConnection; number: number } | undefined;

  constructor(request: IncomingMessage, upstream: Upstream, connections: Connections) {
    this.request = request;
    this.upstream = upstream;
    this.connections = connections;
    this.#target = upstream.targetOf(request.url ?? '/');
    const legacy = legacySession(this.#target);
    this.isLegacy = request.method === 'POST' && connections.has(legacy);
    this.#session = this.isLegacy ? legacy : sessionOf(request, connections.protocol);
    this.sessionless = this.#session === undefined;
    this.isProtocol =
      !this.sessionless || upstream.isEndpoint(this.#target) || acceptsEvents(request) || opensWebSocket(request);
  }

  get connection(): HttpConnection {
    return this.#locate().connection;
  }

  /** What every frame of this HTTP request carries. */
  get details(): HttpDetails {
    const { method = '' } = this.request;
    return { request: this.#locate().number, method, sessionless: this.sessionless || undefined };
  }

  /** Whether a JSON-RPC request in this HTTP request is neither answered nor cancelled. */
  get awaitsResponse(): boolean {
    return this.connection.awaitsResponse(this.#locate().number);
  }

  readBody(): BodyReader {
    const { method } = this.request;
    let loss: string | undefined;
    return new BodyReader(this.request, {
      undecodable(reason) {
        loss = reason;
      },
      end: (body, whole) => {
        const text = this.sessionless ? body.toString('latin1') : '';
        this.isProtocol ||= LOOKS_LIKE_JSON_RPC.test(text);
        const { connection } = this.#locate(INITIALIZE.test(text));
        const [path] = this.#target.split('?');
        const details = {
          ...this.details,
          path: this.isProtocol ? this.#target : path,
          headers: headerTable(this.request),
        };
        if (loss) connection.recorder.markLoss(loss);
        if (this.isProtocol && body.length > 0) connection.add('client', body, details, !whole);
        else connection.describe({ from: 'client', event: 'request', line: `${method} ${path}` }, details);
      },
    });
  }

  /** A server's words about this request, without the credentials that they repeat from it. */
  withoutEchoes(text: string): string {
    return this.connection.mask ? maskEchoes(text, headerTable(this.request)) : text;
  }

  describe(account: Account, more: Partial<HttpDetails> = {}): void {
    this.connection.describe(account, { ...this.details, ...more });
  }

  /** An awaited response may come another way. `closingAccount` is recorded if it has not by the connection's end. */
  leaveOpen(closingAccount: Account | null): void {
    if (this.awaitsResponse) this.connection.leaveOpen(this.#locate().number, closingAccount);
  }

  endHandshake(session?: string): void {
    if (this.handshake) this.connections.endHandshake(this.connection, session);
    this.handshake = undefined;
  }

  close(): void {
    this.endHandshake();
    this.connections.leave(this.connection);
  }

  #locate(isInitialize = false): { connection: HttpConnection; number: number } {
    if (this.#place) return this.#place;
    const { method, headers } = this.request;
    // Any such GET may open a legacy session, unless it is that of a stateless server's client after its handshake.
    const isStreamable = this.connections.hasSessionlessClients && headers['mcp-protocol-version'] !== undefined;
    const opensStream = method === 'GET' && this.isProtocol && !isStreamable;
    if (this.sessionless && (isInitialize || opensStream)) this.handshake = isInitialize ? 'initialize' : 'stream';

    let connection: HttpConnection;
    if (this.#session !== undefined) connection = this.connections.enterSession(this.#session);
    else if (this.handshake) connection = this.connections.enterHandshake(isInitialize);
    else connection = this.connections.enterShared();
    this.#place = { connection, number: connection.nextRequest() };
    return this.#place;
  }
}

/** A legacy SSE session goes by the address for its messages. No header's value holds a line break. */
export function legacySession(target: string): string {
  return `\n${target}`;
}

/** A POST is known by its body: a client may send the same `Accept` with its request for a token. */
function acceptsEvents({ method, headers }: IncomingMessage): boolean {
  return method === 'GET' && /text\/event-stream/i.test(headers.accept ?? '');
}

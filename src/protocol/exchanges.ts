import { canonicalJson } from '../text/json.js';
import type { Connection, Frame, Protocol, Sender } from './frame.js';
import { describesHttp, errorOfFailure, httpRequestOf, isSelfContained } from './http.js';
import {
  asRequestId,
  type Message,
  type Notification,
  type Reading,
  type Request,
  type RequestId,
  type Response,
  readMessages,
} from './message.js';

/** A request with its response. */
export interface Exchange {
  request: Request;
  /** The number of the request's frame. */
  frame: number;
  /** The sender cancelled the request before any response. */
  cancelled: boolean;
  /** Another open request had the same id, so there is no telling which response is whose. */
  ambiguous: boolean;
  /** For a client's request over HTTP, the number of the HTTP request that carried it. */
  httpRequest?: number;
}

/** A message, with the exchange that it opens, answers or cancels. A frame that describes HTTP only implies its message. */
export type Step =
  | { message: Request; kind: 'request'; exchange: Exchange }
  | { message: Response; kind: 'response'; exchange: Exchange | undefined }
  | { message: Notification; kind: 'notification'; exchange: Exchange | undefined };

export interface PairedFrame extends Omit<Reading, 'messages'> {
  frame: Frame;
  steps: Step[];
}

const CANCELLED = 'notifications/cancelled';
/** Beyond this many open requests with one id, the oldest is given up, which keeps pairing linear. */
const MAX_OPEN_PER_ID = 1000;

/** Pairs the requests and responses of one connection. Each direction numbers its requests by itself. */
export class Pairing {
  readonly #protocol: Protocol;
  readonly #open = new Map<string, Exchange[]>();
  /** The open exchanges that each HTTP request carried. */
  readonly #carried = new Map<number | undefined, Set<Exchange>>();
  /** The requests that HTTP redirected. Sending one again makes no new exchange. */
  readonly #redirected = new WeakSet<Exchange>();

  constructor(protocol: Protocol) {
    this.#protocol = protocol;
  }

  add(frame: Frame): PairedFrame {
    if (describesHttp(frame)) return { frame, steps: this.#httpSteps(frame), unreadable: false };
    const { messages, unreadable, json } = readMessages(frame);
    return { frame, steps: this.addMessages(messages, frame), unreadable, json };
  }

  /** Pairs messages that the caller has already read from the frame. */
  addMessages(messages: Message[], frame: Frame): Step[] {
    return messages.flatMap((message) => this.#step(message, frame) ?? []);
  }

  /** Whether a response with this id, from this sender, would find its request. */
  expects(from: Sender, id: RequestId): boolean {
    return this.#open.has(this.#openKey(from !== 'client', id));
  }

  /** The requests of both sides that are neither answered nor cancelled. */
  awaited(): Exchange[] {
    return [...this.#open.values()].flat().filter(({ cancelled }) => !cancelled);
  }

  /** The client's requests in one HTTP request that are neither answered nor cancelled. */
  awaitedIn(httpRequest: number | undefined): Exchange[] {
    return [...(this.#carried.get(httpRequest) ?? [])].filter(({ cancelled }) => !cancelled);
  }

  /** The HTTP requests that carry a request which still awaits its response. */
  unansweredHttpRequests(): number[] {
    return [...this.#carried.keys()].flatMap((request) =>
      request && this.awaitedIn(request).length > 0 ? request : [],
    );
  }

  #carry(exchange: Exchange, httpRequest: number | undefined): void {
    this.#release(exchange);
    exchange.httpRequest = httpRequest;
    if (httpRequest) this.#carried.set(httpRequest, (this.#carried.get(httpRequest) ?? new Set()).add(exchange));
  }

  #release(exchange: Exchange): void {
    const others = this.#carried.get(exchange.httpRequest);
    if (others?.delete(exchange) && others.size === 0) this.#carried.delete(exchange.httpRequest);
  }

  #step(message: Message, frame: Frame): Step | undefined {
    switch (message.kind) {
      case 'request':
        if (this.#followsRedirect(message, frame)) return undefined;
        return { kind: 'request', message, exchange: this.#request(message, frame) };
      case 'response':
        return { kind: 'response', message, exchange: this.#response(message, frame) };
      case 'notification':
        return { kind: 'notification', message, exchange: this.#cancellation(message, frame.from) };
    }
  }

  #request(request: Request, frame: Frame): Exchange {
    const key = keyOf(frame.from === 'client', request.id);
    const exchange: Exchange = { request, frame: frame.number, cancelled: false, ambiguous: false };
    if (frame.http && frame.from === 'client') this.#carry(exchange, httpRequestOf(frame));
    const waiting = this.#open.get(key) ?? [];
    const apart = frame.from === 'client' && isSelfContained(frame);
    const rival = waiting.findLast(({ httpRequest }) => !apart || httpRequest === exchange.httpRequest);
    // A cancelled request may never be answered, and then its id is free again.
    if (rival?.cancelled && !rival.ambiguous) this.#close(key, rival);
    else if (rival) for (const shared of [rival, exchange]) shared.ambiguous = true;
    const oldest = waiting.push(exchange) > MAX_OPEN_PER_ID ? this.#close(key, waiting[0]) : undefined;
    if (oldest) oldest.ambiguous = true;
    this.#open.set(key, waiting);
    return exchange;
  }

  #response({ id }: Response, frame: Frame): Exchange | undefined {
    const key = this.#openKey(frame.from !== 'client', id);
    const waiting = this.#open.get(key) ?? [];
    const overHttp = frame.http && frame.from !== 'client';
    const own = overHttp ? waiting.find(({ httpRequest }) => httpRequest === httpRequestOf(frame)) : undefined;
    if (own || (overHttp && isSelfContained(frame))) return this.#close(key, own);
    if (overHttp && waiting.length > 1) for (const candidate of waiting) candidate.ambiguous = true;
    return this.#close(key, waiting[0]);
  }

  #close(key: string, exchange: Exchange | undefined): Exchange | undefined {
    const waiting = this.#open.get(key);
    if (exchange) {
      waiting?.splice(waiting.indexOf(exchange), 1);
      this.#release(exchange);
    }
    if (waiting?.length === 0) this.#open.delete(key);
    return exchange;
  }

  #cancellation({ method, params }: Notification, from: Sender): Exchange | undefined {
    if (this.#protocol !== 'mcp' || method !== CANCELLED) return undefined;
    const waiting = this.#open.get(keyOf(from === 'client', asRequestId(params.requestId))) ?? [];
    const candidates = waiting.filter(({ cancelled }) => !cancelled);
    // Clients without a session may each have the id open, and nothing says which of them this is.
    if (candidates.length > 1 && candidates[0]?.httpRequest) {
      for (const candidate of candidates) candidate.ambiguous = true;
      return undefined;
    }
    const exchange = candidates[0] ?? waiting[0];
    if (exchange) exchange.cancelled = true;
    return exchange;
  }

  /** An HTTP failure reads as an error response to each request that it carried, and an abort as a cancellation. */
  #httpSteps(frame: Frame): Step[] {
    const event = frame.http?.event;
    const affected = this.awaitedIn(httpRequestOf(frame));
    if (event === 'redirect') for (const exchange of affected) this.#redirected.add(exchange);
    if (event !== 'failure' && event !== 'cancellation') return [];
    return affected.map((exchange): Step => {
      const { id } = exchange.request;
      this.#close(keyOf(true, id), exchange);
      if (event === 'failure') {
        const message: Response = { kind: 'response', id, result: undefined, error: errorOfFailure(frame) };
        return { kind: 'response', message, exchange };
      }
      exchange.cancelled = true;
      const params = { requestId: id, reason: frame.line };
      return { kind: 'notification', message: { kind: 'notification', method: CANCELLED, params }, exchange };
    });
  }

  #followsRedirect(request: Request, frame: Frame): boolean {
    if (!frame.http || frame.from !== 'client') return false;
    const first = this.#open
      .get(keyOf(true, request.id))
      ?.find((open) => this.#redirected.has(open) && canonicalJson(open.request) === canonicalJson(request));
    if (!first) return false;
    this.#carry(first, httpRequestOf(frame));
    return this.#redirected.delete(first);
  }

  /** The MCP SDKs let "1" answer 1, so the other type of id counts when no exact one is open. */
  #openKey(byClient: boolean, id: RequestId): string {
    const exact = keyOf(byClient, id);
    if (this.#protocol !== 'mcp' || id === null || this.#open.has(exact)) return exact;
    if (typeof id !== 'string') return keyOf(byClient, String(id));
    return /^-?\d{1,20}$/.test(id) ? keyOf(byClient, BigInt(id)) : exact;
  }
}

/** Pairs a run's frames, each within its own connection. Frames of a connection that was not included are passed over. */
export class RunPairing {
  readonly #pairings = new Map<string, Pairing>();

  include(connections: Connection[]): this {
    for (const { id, protocol } of connections)
      if (!this.#pairings.has(id)) this.#pairings.set(id, new Pairing(protocol));
    return this;
  }

  add(frame: Frame): PairedFrame | undefined {
    return this.#pairings.get(frame.connection)?.add(frame);
  }
}

export function* pairFrames(connections: Connection[], frames: Iterable<Frame>): Generator<PairedFrame> {
  const pairing = new RunPairing().include(connections);
  for (const frame of frames) {
    const paired = pairing.add(frame);
    if (paired) yield paired;
  }
}

function keyOf(byClient: boolean, id: RequestId): string {
  return `${byClient ? '>' : '<'}${typeof id === 'string' ? '"' : ''}${id}`;
}

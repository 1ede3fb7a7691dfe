import type { Connection, Frame, Protocol, Sender } from './frame.js';
import {
  asRequestId,
  type Message,
  type Notification,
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
  /** Its sender gave up on it before any response. */
  cancelled: boolean;
  /** Another open request had the same id, so there is no telling which response is whose. */
  ambiguous: boolean;
}

/** A message, with the exchange that it opens, answers or cancels. */
export type Step =
  | { message: Request; kind: 'request'; exchange: Exchange }
  | { message: Response; kind: 'response'; exchange: Exchange | undefined }
  | { message: Notification; kind: 'notification'; exchange: Exchange | undefined };

export interface PairedFrame {
  frame: Frame;
  steps: Step[];
  unreadable: boolean;
}

/** Pairs the requests and responses of one connection. Each direction numbers its requests by itself. */
class Pairing {
  readonly #protocol: Protocol;
  readonly #open = new Map<string, Exchange[]>();

  constructor(protocol: Protocol) {
    this.#protocol = protocol;
  }

  add(frame: Frame): PairedFrame {
    const { messages, unreadable } = readMessages(frame);
    return { frame, steps: messages.map((message) => this.#step(message, frame)), unreadable };
  }

  #step(message: Message, frame: Frame): Step {
    switch (message.kind) {
      case 'request':
        return { kind: 'request', message, exchange: this.#request(message, frame) };
      case 'response':
        return { kind: 'response', message, exchange: this.#response(message, frame.from) };
      case 'notification':
        return { kind: 'notification', message, exchange: this.#cancellation(message, frame.from) };
    }
  }

  #request(request: Request, frame: Frame): Exchange {
    const key = keyOf(frame.from === 'client', request.id);
    const exchange: Exchange = { request, frame: frame.number, cancelled: false, ambiguous: false };
    const waiting = this.#open.get(key);
    const rival = waiting?.at(-1);
    // A cancelled request may never be answered, and then its id is free again.
    if (waiting && rival && (rival.ambiguous || !rival.cancelled)) {
      rival.ambiguous = true;
      exchange.ambiguous = true;
      waiting.push(exchange);
    } else {
      this.#open.set(key, [exchange]);
    }
    return exchange;
  }

  #response(response: Response, from: Sender): Exchange | undefined {
    const key = this.#openKey(from !== 'client', response.id);
    const waiting = this.#open.get(key);
    if (waiting?.length === 1) this.#open.delete(key);
    return waiting?.shift();
  }

  #cancellation({ method, params }: Notification, from: Sender): Exchange | undefined {
    if (this.#protocol !== 'mcp' || method !== 'notifications/cancelled') return undefined;
    const exchange = this.#open.get(keyOf(from === 'client', asRequestId(params.requestId)))?.[0];
    if (exchange) exchange.cancelled = true;
    return exchange;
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

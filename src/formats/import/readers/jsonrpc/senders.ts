import { asRequestId, type MethodMessage, type RequestId, type Response } from '../../../../protocol/message.js';
import { type Entry, opposite, type Side } from './entry.js';
import { fitOf, senderOfMethod } from './methods.js';

const SIDES = ['client', 'peer'] as const;
const CANCELS = /^(?:notifications\/cancelled|\$\/cancel_request)$/;

export interface Inference {
  side: Side;
  basis: string;
}

/** Tells who sent each message of one connection, from the messages alone. */
export class Senders {
  readonly #open = { client: new Map<RequestId, Entry>(), peer: new Map<RequestId, Entry>() };
  /** The ids of open requests that either side may have sent. */
  readonly #unplaced = new Set<RequestId>();
  readonly #lastId: Partial<Record<Side, RequestId>> = {};

  /** The sender of a message, if the protocol lets only one side send it. */
  certain({ message }: Entry): Inference | undefined {
    if (message.kind === 'response') return this.#answering(message);
    const side = senderOfMethod(message.method);
    if (side) return { side, basis: 'its method' };
    if (message.kind === 'request')
      return only(this.#askersOf(message.id).map(opposite), 'its id, which the other side has in use');
    return CANCELS.test(message.method)
      ? only(this.#askersOf(asRequestId(message.params.requestId)), 'the request that it cancels')
      : undefined;
  }

  /**
   * The likely sender of a message that either side may send. There is none where a wrong guess could change what
   * became of a request.
   */
  likely({ message }: Entry): Inference | undefined {
    if (message.kind === 'request') return this.#numbering(message.id);
    const isCancellation = message.kind === 'notification' && CANCELS.test(message.method);
    const askers = this.#askersOf(message.kind === 'response' ? message.id : cancelledId(message));
    // Some clients cancel each request once it has its answer.
    const side = isCancellation ? 'client' : 'peer';
    return askers.length === 0 ? { side, basis: 'a guess, since either side may send it' } : undefined;
  }

  /** The open request of this side that has the id of this one. */
  rivalOf({ message }: Entry, side: Side): Entry | undefined {
    return message.kind === 'request' && message.method !== 'initialize' ? this.#open[side].get(message.id) : undefined;
  }

  add(entry: Entry, side: Side | undefined): void {
    const { message } = entry;
    if (message.kind === 'response' && !(side && this.#open[opposite(side)].has(message.id)))
      this.#unplaced.delete(message.id);
    if (!side) {
      if (message.kind === 'request') this.#unplaced.add(message.id);
      return;
    }
    if (message.kind === 'response') this.#open[opposite(side)].delete(message.id);
    if (message.kind !== 'request') return;
    if (message.method === 'initialize') {
      for (const one of SIDES) this.#open[one].clear();
      this.#lastId.peer = undefined;
    }
    this.#open[side].set(message.id, entry);
    this.#lastId[side] = message.id;
  }

  #askersOf(id: RequestId): Side[] {
    return SIDES.filter((side) => this.#open[side].has(id));
  }

  /** Each side numbers its own requests, so both may be waiting for one id. */
  #answering(response: Response): Inference | undefined {
    const askers = this.#askersOf(response.id);
    const [clients = 0, peers = 0] = askers.map((side) => {
      const request = this.#open[side].get(response.id)?.message;
      return request?.kind === 'request' ? fitOf(response, request.method) : 0;
    });
    if (this.#unplaced.has(response.id) && clients !== 1) return undefined;
    if (askers.length < 2) return only(askers.map(opposite), 'the request that it answers');
    // A sampling result has `content` too.
    const isSample = clients === 1 && peers === 1;
    if (clients === peers && !isSample) return undefined;
    return { side: clients > peers ? 'peer' : 'client', basis: 'the form of its result' };
  }

  #numbering(id: RequestId): Inference | undefined {
    const isNext = (side: Side): boolean => {
      const last = this.#lastId[side];
      return last === undefined ? id === 0 || id === 1 : typeof last === 'number' && id === last + 1;
    };
    return only(SIDES.filter(isNext), 'its id, which is the next of that side');
  }
}

function cancelledId({ method, params }: MethodMessage): RequestId {
  return CANCELS.test(method) ? asRequestId(params.requestId) : Number.NaN;
}

function only([side, other]: Side[], basis: string): Inference | undefined {
  return side && !other ? { side, basis } : undefined;
}

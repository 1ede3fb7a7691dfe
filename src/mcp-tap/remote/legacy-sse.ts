import { within } from '../../os/waits.js';
import { parseUrl } from '../../os/web/address.js';
import { messageOf } from '../../text/errors.js';
import type { ServerEvent } from '../http/event-stream.js';
import { withoutQuery } from '../http/response-log.js';
import type { EndpointRequest } from './endpoint.js';
import { postOf } from './endpoint.js';
import type { Outgoing } from './host.js';
import { Refusal, readEvents } from './responses.js';
import { SessionEnded, type Transport, type TransportContext } from './transport.js';

/** A Streamable HTTP server may open a stream too, and never name an address on it. */
const ADDRESS_WAIT_MS = 5000;

/** The SSE transport of revision 2024-11-05: all answers come on one stream, which first names the address for messages. */
export class LegacySse implements Transport {
  readonly #context: TransportContext;
  readonly #closed = new AbortController();
  readonly #awaited = new Set<Outgoing>();
  #address: Promise<URL> | undefined;
  #endedBy: string | undefined;

  constructor(context: TransportContext) {
    this.#context = context;
  }

  /** Resolves to the address for messages. After a failure, the next call tries again. */
  open(): Promise<URL> {
    this.#address ??= this.#openStream().catch((error) => {
      this.#address = undefined;
      throw error;
    });
    return this.#address;
  }

  async send(message: Outgoing, headers: EndpointRequest['headers']): Promise<void> {
    const url = await this.open();
    if (this.#endedBy !== undefined) throw new SessionEnded(this.#endedBy);
    this.#awaited.add(message);
    void message.settled.then(() => this.#awaited.delete(message));
    try {
      const response = await this.#context.endpoint.request({ ...postOf(message, headers), url });
      await response.body?.cancel();
    } catch (error) {
      this.#awaited.delete(message);
      throw error instanceof Refusal && error.status === 404 ? new SessionEnded(error.message) : error;
    }
  }

  async close(): Promise<void> {
    this.#closed.abort();
  }

  async #openStream(): Promise<URL> {
    const { endpoint } = this.#context;
    const abandoned = new AbortController();
    const signal = AbortSignal.any([this.#closed.signal, abandoned.signal]);
    const response = await endpoint.request({ method: 'GET', headers: { accept: 'text/event-stream' }, signal });
    const events = readEvents(response);
    const first: ServerEvent | undefined = (await within(ADDRESS_WAIT_MS, events.next()))?.value;
    const named = first?.type === 'endpoint' ? first.data.toString() : undefined;
    const address = named === undefined ? undefined : parseUrl(named, response.url);
    if (address?.origin === endpoint.url.origin) {
      void this.#read(events, response.status);
      return address;
    }
    abandoned.abort();
    if (named === undefined) throw new Error('the server named no address for messages, as an SSE server does');
    throw new Error(`the server wants its messages at ${withoutQuery(named)}, which is another origin`);
  }

  async #read(events: AsyncIterable<ServerEvent>, status: number): Promise<void> {
    const { host, receive } = this.#context;
    const details = { ...host.newRequest('GET'), status };
    try {
      for await (const { type, id, data } of events)
        if (type === 'message') await receive(data, { ...details, eventId: id });
      this.#endedBy = 'the server ended its stream';
    } catch (error) {
      this.#endedBy = messageOf(error);
    }
    if (this.#closed.signal.aborted) return;
    for (const message of this.#awaited) if (host.awaits(message)) host.fail(message.details, this.#endedBy);
  }
}

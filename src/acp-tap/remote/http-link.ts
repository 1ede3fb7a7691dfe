import { MemoryAcpCookieStore } from '@agentclientprotocol/sdk/experimental/http-client';
import type { Endpoint, EndpointRequest } from '../../mcp-tap/remote/endpoint.js';
import { postOf } from '../../mcp-tap/remote/endpoint.js';
import type { Host, Outgoing } from '../../mcp-tap/remote/host.js';
import type { Link } from '../../mcp-tap/remote/life.js';
import { Refusal, readBody, readEvents, statusLine } from '../../mcp-tap/remote/responses.js';
import type { Step } from '../../protocol/exchanges.js';
import type { Message, RequestId } from '../../protocol/message.js';
import { messageOf } from '../../text/errors.js';
import { asObject, asString } from '../../text/json-shapes.js';

/** With these HTTP statuses, the agent's server says that the connection is over. */
const CONNECTION_IS_OVER = [401, 403, 404, 410];

/**
 * ACP over HTTP: each message is a POST, and the agent's come on one stream for the connection and one for each session.
 * The SDK's client would parse each message and write it anew.
 */
export class HttpLink implements Link {
  readonly lost: Promise<string>;
  readonly #endpoint: Endpoint;
  readonly #host: Host;
  readonly #cookies = new MemoryAcpCookieStore();
  readonly #closed = new AbortController();
  /** For each session, the promise that its stream is open. */
  readonly #streams = new Map<string, Promise<void>>();
  /** The session on whose stream each open request of the agent's came. */
  readonly #sessionOfRequest = new Map<RequestId, string>();
  readonly #awaited = new Map<Outgoing, string>();
  #connection: string | undefined;
  #lose: (reason: string) => void = () => {};
  #lastPost: Promise<void> = Promise.resolve();

  constructor(endpoint: Endpoint, host: Host) {
    this.#endpoint = endpoint;
    this.#host = host;
    this.lost = new Promise((resolve) => {
      this.#lose = (reason) => this.#closed.signal.aborted || resolve(reason);
    });
  }

  /** A server accepts a POST at once, so they can go one by one and keep their order. */
  async send(message: Outgoing): Promise<void> {
    this.#lastPost = this.#lastPost
      .then(() => (this.#connection === undefined ? this.#initialize(message) : this.#post(message)))
      .catch((error) => {
        if (this.#closed.signal.aborted) return;
        const status = error instanceof Refusal ? error.status : undefined;
        if (status === undefined || CONNECTION_IS_OVER.includes(status)) this.#lose(messageOf(error));
        else this.#host.fail({ ...message.details, status }, messageOf(error));
      });
    await Promise.all([this.#lastPost, message.settled]);
  }

  async close(): Promise<void> {
    this.#closed.abort();
    if (this.#connection !== undefined) await this.#request({ method: 'DELETE', headers: {} }).catch(() => {});
  }

  async #initialize(message: Outgoing): Promise<void> {
    const response = await this.#request(postOf(message));
    this.#connection = response.headers.get('acp-connection-id') ?? undefined;
    if (this.#connection === undefined)
      throw new Error(`${statusLine(response)} has no Acp-Connection-Id, as an ACP agent's has`);
    await this.#host.deliver(await readBody(response), { ...message.details, status: response.status });
    this.#openStream(undefined).catch((error) => this.#lose(messageOf(error)));
  }

  async #post(message: Outgoing): Promise<void> {
    const session = this.#sessionOf(message.messages[0]);
    if (session !== undefined) {
      await this.#streamOf(session);
      this.#awaited.set(message, session);
      void message.settled.then(() => this.#awaited.delete(message));
    }
    await (await this.#request(postOf(message, { 'acp-session-id': session }))).body?.cancel();
  }

  #sessionOf(message: Message | undefined): string | undefined {
    if (message?.kind !== 'response') return asString(message?.params.sessionId);
    const session = this.#sessionOfRequest.get(message.id);
    this.#sessionOfRequest.delete(message.id);
    return session;
  }

  #streamOf(session: string): Promise<void> {
    const opened = this.#streams.get(session) ?? this.#openStream(session);
    this.#streams.set(session, opened);
    opened.catch(() => this.#streams.delete(session));
    return opened;
  }

  async #openStream(session: string | undefined): Promise<void> {
    const headers = { accept: 'text/event-stream', 'acp-session-id': session };
    const response = await this.#request({ method: 'GET', headers, signal: this.#closed.signal });
    this.#readStream(response, session).catch((error) => this.#lose(messageOf(error)));
  }

  async #readStream(response: Response, session: string | undefined): Promise<void> {
    const details = { ...this.#host.newRequest('GET'), status: response.status };
    for await (const { data } of readEvents(response))
      await this.#host.deliver(data, details, (step) => this.#follow(step, session));
    if (session === undefined) throw new Error("the agent's server ended the connection");
    this.#streams.delete(session);
    for (const [message, owner] of this.#awaited)
      if (owner === session && this.#host.awaits(message))
        this.#host.fail(message.details, "the session's stream ended with no answer");
  }

  #follow({ message }: Step, session: string | undefined): void {
    if (message.kind === 'request' && session !== undefined) this.#sessionOfRequest.set(message.id, session);
    const opened = message.kind === 'response' ? asString(asObject(message.result).sessionId) : undefined;
    if (opened !== undefined) void this.#streamOf(opened);
  }

  /** A load balancer keeps a connection on one server by a cookie. */
  async #request(request: EndpointRequest): Promise<Response> {
    const cookies = new Headers(this.#endpoint.headers);
    this.#cookies.apply(cookies);
    const headers = {
      ...request.headers,
      'acp-connection-id': this.#connection,
      cookie: cookies.get('cookie') ?? undefined,
    };
    const response = await this.#endpoint.request({ ...request, headers });
    this.#cookies.store(response.headers);
    return response;
  }
}

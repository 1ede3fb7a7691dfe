import { setTimeout as sleep } from 'node:timers/promises';
import type { HttpDetails } from '../../protocol/http.js';
import { messageOf } from '../../text/errors.js';
import { quoted } from '../http/response-log.js';
import type { EndpointRequest } from './endpoint.js';
import { postOf } from './endpoint.js';
import type { Outgoing } from './host.js';
import { isEventStream, Refusal, readBody, readEvents, type StreamPlace, statusLine } from './responses.js';
import { methodOf, SessionEnded, type Transport, type TransportContext } from './transport.js';

type RequestHeaders = EndpointRequest['headers'];

const RECONNECT_MS = 1000;
const LONGEST_RECONNECT_MS = 30_000;
const MAX_FAILED_RESUMPTIONS = 3;

/** Streamable HTTP, of every revision. The SDK's transports would parse each message and write it anew. */
export class StreamableHttp implements Transport {
  readonly #context: TransportContext;
  readonly #closed = new AbortController();
  #session: string | undefined;
  /** The headers of the last message that name the session and the revision. */
  #sessionHeaders: RequestHeaders = {};
  #isListening = false;
  #hasEnded = false;

  constructor(context: TransportContext) {
    this.#context = context;
  }

  async send(message: Outgoing, given: RequestHeaders, signal?: AbortSignal): Promise<void> {
    const { host, receive } = this.#context;
    const response = await this.#post(message, given, signal);
    const details = { ...message.details, status: response.status };
    if (methodOf(message) === 'notifications/initialized' && !this.#isListening) void this.#listen();

    // Clients ignore what a server says to a notification or to a response.
    const asksNothing = message.messages.length > 0 && message.messages.every(({ kind }) => kind !== 'request');
    if (response.status === 202 || asksNothing) return response.body?.cancel();
    if (isEventStream(response)) return this.#readAnswer(message, response, signal);
    const body = await readBody(response);
    const isJson = /json/i.test(response.headers.get('content-type') ?? '') && body.length > 0;
    if (isJson) await receive(body, details);
    if (host.awaits(message)) throw new Error(`${statusLine(response)} ended with no answer${quoted(body)}`);
  }

  async close(): Promise<void> {
    this.#closed.abort();
    if (this.#session === undefined || this.#hasEnded) return;
    const headers = { ...this.#sessionHeaders, 'mcp-session-id': this.#session };
    // A server need not let its clients end their sessions.
    await this.#context.endpoint.request({ method: 'DELETE', headers, background: true }).catch(() => {});
  }

  async #post(message: Outgoing, given: RequestHeaders, signal?: AbortSignal): Promise<Response> {
    const isHandshake = methodOf(message) === 'initialize';
    const session = isHandshake ? undefined : this.#session;
    this.#sessionHeaders = { 'mcp-session-id': session, 'mcp-protocol-version': given['mcp-protocol-version'] };
    const headers = { ...given, ...this.#sessionHeaders, accept: 'application/json, text/event-stream' };
    try {
      const response = await this.#context.endpoint.request({ ...postOf(message, headers), signal });
      if (isHandshake) this.#session = response.headers.get('mcp-session-id') || undefined;
      return response;
    } catch (error) {
      const hasEnded = error instanceof Refusal && session !== undefined && isOfUnknownSession(error);
      this.#hasEnded ||= hasEnded;
      throw hasEnded ? new SessionEnded(error.message) : error;
    }
  }

  /** A server that numbers its events may end the stream early, and expects to be asked for the rest. */
  async #readAnswer(message: Outgoing, first: Response, signal?: AbortSignal): Promise<void> {
    const { host } = this.#context;
    const place: StreamPlace = {};
    let problem: unknown = new Error(`${statusLine(first)} ended with no answer`);
    await this.#readStream(first, message.details, place).catch((error) => {
      problem = error;
    });
    const answered = new AbortController();
    void message.settled.then(() => answered.abort());
    const stop = signal ? AbortSignal.any([signal, answered.signal]) : answered.signal;

    for (let failures = 0; host.awaits(message); ) {
      if (!place.lastEventId || failures === MAX_FAILED_RESUMPTIONS) throw problem;
      const { lastEventId } = place;
      try {
        await sleep(place.retryMs ?? RECONNECT_MS, undefined, { signal: stop });
        await this.#readStream(await this.#get(place, stop), host.newRequest('GET'), place);
        failures = 0;
      } catch (error) {
        problem = new Error(`the stream ended with no answer, and was not resumed: ${messageOf(error)}`);
        failures = place.lastEventId === lastEventId ? failures + 1 : 0;
      }
    }
  }

  /** Keeps open the stream on which a server speaks unasked, if it offers one. */
  async #listen(): Promise<void> {
    this.#isListening = true;
    const { signal } = this.#closed;
    const place: StreamPlace = {};
    for (let failures = 0; !signal.aborted; ) {
      try {
        const response = await this.#get(place, signal);
        if (!isEventStream(response)) return await response.body?.cancel();
        failures = 0;
        await this.#readStream(response, this.#context.host.newRequest('GET'), place);
      } catch (error) {
        // With 409 the server has not yet noticed that our last stream is gone.
        if (error instanceof Refusal && error.status < 500 && error.status !== 409 && error.status !== 429) return;
        failures++;
      }
      const backOffMs = failures > 1 ? Math.min(RECONNECT_MS * 2 ** failures, LONGEST_RECONNECT_MS) : 0;
      await sleep(Math.max(place.retryMs ?? RECONNECT_MS, backOffMs));
    }
  }

  #get({ lastEventId }: StreamPlace, signal: AbortSignal): Promise<Response> {
    const headers = { ...this.#sessionHeaders, accept: 'text/event-stream', 'last-event-id': lastEventId || undefined };
    return this.#context.endpoint.request({ method: 'GET', headers, signal, background: true });
  }

  async #readStream(response: Response, details: HttpDetails, place: StreamPlace): Promise<void> {
    for await (const { type, id, data } of readEvents(response, place))
      if (type === 'message') await this.#context.receive(data, { ...details, status: response.status, eventId: id });
  }
}

/** The specification asks for 404. Servers that follow the SDK's examples answer 400, and name the session as the cause. */
function isOfUnknownSession({ status, body }: Refusal): boolean {
  return status === 404 || (status === 400 && /session[ _-]?id/i.test(body.toString()));
}

import { within } from '../../os/waits.js';
import { frameOfLine } from '../../protocol/frame.js';
import type { HttpDetails } from '../../protocol/http.js';
import { type Response, readMessages } from '../../protocol/message.js';
import type { RemoteTapOptions } from '../../shim/options.js';
import { messageOf } from '../../text/errors.js';
import { excerptJson } from '../../text/json.js';
import { isErrorResponse } from '../http/response-log.js';
import { Endpoint } from './endpoint.js';
import type { Host, Outgoing } from './host.js';
import { LegacySse } from './legacy-sse.js';
import type { Link } from './life.js';
import { MessageHeaders, revisionIn } from './message-headers.js';
import { Authorizer } from './oauth/authorizer.js';
import { Refusal } from './responses.js';
import type { Secrets } from './secrets.js';
import type { Settings } from './settings.js';
import { StreamableHttp } from './streamable-http.js';
import { methodOf, SessionEnded, type Transport, type TransportContext } from './transport.js';

/** A server that speaks only SSE refuses the handshake with one of these HTTP statuses. */
const NOT_STREAMABLE = [400, 404, 405];
/** A notification is accepted before the next message is sent, so that they keep their order, unless it takes longer. */
const NOTIFICATION_WAIT_MS = 1000;
const REPEATED_HANDSHAKE_MS = 10_000;

/** Carries a stdio client's messages to an MCP server, and does for it what only an HTTP client can do. */
export class ServerLink implements Link {
  readonly #context: TransportContext;
  readonly #secrets: Secrets;
  readonly #authorizer: Authorizer | undefined;
  readonly #headers = new MessageHeaders();
  #transport: Transport;
  #mayTrySse: boolean;
  /** Resolves when the next message may be sent. */
  #ready: Promise<unknown> = Promise.resolve();
  /** The host's `initialize` and `notifications/initialized`. */
  #handshake: Outgoing[] = [];
  #renewal: Promise<void> | undefined;
  /** From revision 2026-07-28 on, a client cancels a request by dropping it, and sends no notification. */
  #cancelsByDropping = false;
  #isClosed = false;

  constructor(options: RemoteTapOptions, settings: Settings, host: Host, secrets: Secrets) {
    this.#authorizer = settings.maySignIn ? new Authorizer(options, settings, secrets) : undefined;
    const receive = (body: Buffer, details: HttpDetails): Promise<void> =>
      host.deliver(body, details, (step) => this.#headers.learn(step));
    this.#context = { endpoint: new Endpoint(settings, this.#authorizer), host, receive };
    this.#secrets = secrets;
    this.#transport = new (options.transport === 'sse' ? LegacySse : StreamableHttp)(this.#context);
    this.#mayTrySse = options.transport === undefined;
  }

  async send(message: Outgoing): Promise<unknown> {
    const [first] = message.messages;
    const method = methodOf(message);
    // A server may wait for this response before it finishes what the queue waits for.
    if (first?.kind === 'response') return this.#carry(message);
    if (method === 'notifications/cancelled' && this.#cancelsByDropping) return;
    if (first?.kind === 'request')
      this.#cancelsByDropping = revisionIn(first) !== undefined && this.#transport instanceof StreamableHttp;
    if (method === 'initialize') this.#handshake = [message];
    if (method === 'notifications/initialized') this.#handshake[1] = message;

    const signal = this.#cancelsByDropping ? signalOfCancellation(message) : undefined;
    const ready = this.#ready;
    const carried = ready.then(() => (message.isCancelled() ? undefined : this.#carry(message, signal)));
    if (method === 'initialize') this.#ready = message.settled;
    if (first?.kind !== 'request') this.#ready = ready.then(() => within(NOTIFICATION_WAIT_MS, carried));
    if (first?.kind !== 'request') return carried;
    return method === 'subscriptions/listen' ? undefined : message.settled;
  }

  close(): Promise<unknown> {
    const unfinished = this.#authorizer?.unfinished;
    if (unfinished) this.#context.host.failAll(unfinished);
    this.#isClosed = true;
    return Promise.all([this.#transport.close(), this.#authorizer?.close()]);
  }

  async #carry(message: Outgoing, signal?: AbortSignal): Promise<void> {
    const { host, receive } = this.#context;
    try {
      await this.#sendInLiveSession(message, signal);
    } catch (error) {
      const isRequest = message.messages[0]?.kind === 'request';
      if (this.#isClosed || (isRequest && !host.awaits(message))) return;
      const refusal = error instanceof Refusal ? error : undefined;
      const details = { ...message.details, status: refusal?.status };
      if (isRequest && refusal && isErrorResponse(refusal.body))
        await receive(Buffer.from(this.#secrets.maskSentIn(refusal.body.toString('latin1')), 'latin1'), details);
      if (!isRequest || host.awaits(message)) host.fail(details, messageOf(error));
    }
  }

  async #sendInLiveSession(message: Outgoing, signal?: AbortSignal): Promise<void> {
    const send = (transport: Transport): Promise<void> =>
      transport.send(message, this.#headers.of(message.messages[0]), signal);
    const transport = this.#transport;
    try {
      return await send(transport);
    } catch (error) {
      const isRefusedHandshake = error instanceof Refusal && methodOf(message) === 'initialize';
      if (isRefusedHandshake && this.#mayTrySse && NOT_STREAMABLE.includes(error.status))
        await this.#switchToSse(error);
      else if (error instanceof SessionEnded && this.#needsNewSession(message)) await this.#renew(transport, error);
      else throw error;
    }
    if (!message.isCancelled()) await send(this.#transport);
  }

  /** A response or a notification belongs to the session that has ended. */
  #needsNewSession(message: Outgoing): boolean {
    return (
      message.messages[0]?.kind === 'request' && this.#handshake[0] !== undefined && this.#handshake[0] !== message
    );
  }

  async #switchToSse(refusal: Refusal): Promise<void> {
    if (isErrorResponse(refusal.body)) throw refusal;
    const legacy = new LegacySse(this.#context);
    await legacy.open().catch((error) => {
      throw error instanceof Refusal ? refusal : new Error(`${refusal.message}; and as SSE: ${messageOf(error)}`);
    });
    this.#transport = legacy;
    this.#mayTrySse = false;
  }

  /** A stdio client never starts a second session, so the tap repeats its handshake, and keeps the answer to itself. */
  async #renew(ended: Transport, reason: SessionEnded): Promise<void> {
    if (this.#transport !== ended) return;
    this.#renewal ??= this.#repeatHandshake(ended, reason).finally(() => {
      this.#renewal = undefined;
    });
    await this.#renewal;
  }

  async #repeatHandshake(ended: Transport, reason: SessionEnded): Promise<void> {
    const [initialize, initialized] = this.#handshake;
    if (!initialize) throw reason;
    let takeAnswer: ((answer: Response) => void) | undefined;
    const answered = new Promise<Response>((resolve) => {
      takeAnswer = resolve;
    });
    const receive = async (body: Buffer, details: HttpDetails): Promise<void> => {
      const [message] = takeAnswer ? readMessages(frameOfLine(body.toString(), 'server')).messages : [];
      if (message?.kind !== 'response') return this.#context.receive(body, details);
      takeAnswer?.(message);
      takeAnswer = undefined;
    };
    const fresh = new (ended instanceof LegacySse ? LegacySse : StreamableHttp)({ ...this.#context, receive });
    try {
      const sent = fresh.send(initialize, {}).then(() => within(REPEATED_HANDSHAKE_MS, answered));
      const answer = await Promise.race([answered, sent]);
      if (!answer || answer.error) throw new Error(answer ? excerptJson(answer.error) : 'the server did not answer');
      if (initialized) await fresh.send(initialized, this.#headers.of(initialized.messages[0]));
    } catch (error) {
      void fresh.close();
      throw new Error(`the session has ended, and no new one could be started: ${messageOf(error)}`);
    }
    this.#transport = fresh;
    void ended.close();
    this.#context.host.report(`started a new session, since the last one has ended (${reason.message})`);
  }
}

function signalOfCancellation({ settled, isCancelled }: Outgoing): AbortSignal {
  const cancelled = new AbortController();
  void settled.then(() => isCancelled() && cancelled.abort());
  return cancelled.signal;
}

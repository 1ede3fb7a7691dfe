import type { IncomingMessage } from 'node:http';
import type { HttpDetails } from '../../protocol/http.js';
import { asObject, isObject } from '../../text/json-shapes.js';
import { parseIfPossible } from '../../text/json-walk.js';
import { BodyReader } from './body-reader.js';
import { type Account, failure } from './connection.js';
import { EndpointRewriter } from './endpoint-rewriter.js';
import type { ServerEvent } from './event-stream.js';
import { compressionOf, headerTable, isEventStream, sessionOf } from './headers.js';
import { legacySession, type RequestLog } from './request-log.js';

export const QUOTED_BODY_BYTES = 4096;

/** Records what came of one HTTP request: the server's messages, and why an awaited response did not come. */
export class ResponseLog {
  /** The rewriter is set if the response may start with an address that has to change. */
  rewriter: EndpointRewriter | undefined;
  readonly #log: RequestLog;
  /** The status and headers, which go with the response's first frame. */
  #head: Pick<HttpDetails, 'status' | 'headers'> = {};
  /** Settles the responses that the request still awaits. The first outcome stands. */
  #outcome: (() => void) | undefined;
  #awaitedResponse = false;
  #resumable = false;
  #hadUnreadable = false;
  #isLegacyStream = false;

  constructor(log: RequestLog) {
    this.#log = log;
  }

  /** Records a 2xx response, from the chunks that are pushed to the reader. */
  readSuccess(response: IncomingMessage): BodyReader {
    const log = this.#log;
    const { request, handshake } = log;
    const isStream = isEventStream(response);
    const session = handshake === 'initialize' ? sessionOf(response, log.connections.protocol) : undefined;
    this.#head = { status: response.statusCode, headers: headerTable(response) };
    if (handshake !== 'stream' || !isStream) log.endHandshake(session);
    if (log.isProtocol && log.sessionless && request.method === 'POST' && session === undefined)
      log.connections.acceptedWithoutSession(handshake === 'initialize');
    if (!log.sessionless && request.method === 'DELETE') log.connections.retire(log.connection);
    if (log.sessionless && request.method === 'GET' && isStream && !compressionOf(response))
      this.rewriter = new EndpointRewriter(
        (address) => log.upstream.follow(address, log.request)?.forClient ?? address,
      );

    // A legacy SSE server says "Accepted", and answers on its stream.
    const answersElsewhere = response.statusCode === 202 || log.isLegacy;
    const mayAnswer = log.isProtocol && request.method === 'POST';
    const isAnswer = mayAnswer && !answersElsewhere && /json/i.test(response.headers['content-type'] ?? '');
    return new BodyReader(response, {
      event: isStream ? (event) => this.#readEvent(event) : undefined,
      undecodable: (reason) => {
        if (mayAnswer || isStream) this.#lose(reason);
      },
      end: (rest, whole) => {
        const holdsMessage = isAnswer ? rest.length > 0 : mayAnswer && rest.includes('"jsonrpc"');
        if (isStream && rest.length > 0) this.#describeUnfinished('the stream ended within an event', rest);
        else if (holdsMessage && !whole) this.#describeUnfinished('the body did not end', rest);
        else if (holdsMessage) this.#add(rest);
        if (answersElsewhere) this.#conclude(() => {});
        else if (!whole) this.#serverStopped('the response broke off');
        else if (this.#hadUnreadable) this.#conclude(() => log.leaveOpen(null));
        else this.#serverStopped(`${statusLine(response)} ended with no answer${isStream ? '' : quoted(rest)}`);
      },
    });
  }

  /** Records a response that is not 2xx, given the start of its body. */
  async readRefusal(response: IncomingMessage, start: Buffer[]): Promise<void> {
    const log = this.#log;
    let body: Buffer = Buffer.alloc(0);
    const reader = new BodyReader(response, {
      undecodable() {},
      end(rest) {
        body = Buffer.from(log.withoutEchoes(rest.toString('latin1')), 'latin1');
      },
    });
    for (const chunk of log.isProtocol ? start : []) await reader.push(chunk);
    reader.end(true);

    const { statusCode: status = 0, headers } = response;
    const kept = Object.entries(headerTable(response)).map(([name, value]) => [name, log.withoutEchoes(value)]);
    this.#head = { status, headers: log.isProtocol ? Object.fromEntries(kept) : undefined };
    log.endHandshake();
    if (status === 404 && !log.sessionless) log.connections.retire(log.connection);
    if (status < 400 && headers.location !== undefined) {
      this.#redirected(response, headers.location);
      return;
    }
    const answers = isErrorResponse(body);
    if (answers) this.#add(body);
    this.fail(statusLine(response) + (answers ? '' : quoted(body)), status);
  }

  /** Records a failure as a frame, whether or not a response is awaited. */
  fail(line: string, status?: number): void {
    if (this.#outcome) return;
    this.#log.endHandshake();
    this.#describe(failure(line), { status });
    this.#conclude(() => this.#describeIfAwaited(failure(line)));
  }

  /** A disconnect cancels a request that has no session. Within a session the server works on, as when stdin closes. */
  clientLeft(): void {
    const account: Account = { from: 'client', event: 'interruption', line: 'the client disconnected' };
    if (this.#isLegacyStream) this.#endLegacySession(account);
    else if (!this.#log.sessionless) this.#interrupt(account, null);
    else this.#conclude(() => this.#describeIfAwaited({ ...account, event: 'cancellation' }));
  }

  /** The request's last bytes may have come after its outcome. */
  close(): void {
    if (this.#log.awaitsResponse && !this.#awaitedResponse) this.#outcome?.();
    this.#log.close();
  }

  #readEvent({ type, id, data }: ServerEvent): void {
    this.#resumable ||= Boolean(id);
    if (type === 'endpoint') this.#readEndpoint(data.toString());
    else if (type === 'message' && data.length > 0) this.#add(data, id);
  }

  #readEndpoint(address: string): void {
    const log = this.#log;
    const followed = log.upstream.follow(address, log.request);
    this.#describe({ from: 'server', event: 'endpoint', line: `endpoint ${withoutQuery(address)}` });
    if (!followed || (followed.forClient !== address && this.rewriter?.replaced !== address))
      this.#lose('the server named an address for messages that leads around the tap');
    this.#isLegacyStream ||= log.handshake === 'stream';
    if (followed) log.endHandshake(legacySession(followed.target));
  }

  #redirected(response: IncomingMessage, location: string): void {
    const log = this.#log;
    const line = `${statusLine(response)} to ${withoutQuery(location)}`;
    const stays = log.upstream.follow(location, log.request) !== undefined;
    if (!stays && log.isProtocol) this.#lose('the server redirected its client to another origin, around the tap');
    // After any redirect but 307 and 308, a client repeats a POST as a GET, without its message.
    if (log.request.method === 'POST' && response.statusCode !== 307 && response.statusCode !== 308) {
      this.fail(line, response.statusCode);
      return;
    }
    this.#describe({ from: 'server', event: 'redirect', line });
    const closingAccount = stays ? failure(`${line} was not followed`) : null;
    this.#conclude(() => log.leaveOpen(closingAccount));
  }

  /** With event ids, the client can resume the stream, and the answer may yet come. */
  #serverStopped(line: string): void {
    if (this.#isLegacyStream) this.#endLegacySession(failure('the server ended its stream with no answer'));
    else if (!this.#resumable) this.#conclude(() => this.#describeIfAwaited(failure(line)));
    else this.#interrupt({ from: 'server', event: 'interruption', line }, failure(`${line}, and was not resumed`));
  }

  #interrupt(account: Account, closingAccount: Account | null): void {
    this.#conclude(() => this.#describeIfAwaited(account) && this.#log.leaveOpen(closingAccount));
  }

  #endLegacySession(account: Account): void {
    this.#conclude(() => this.#log.connection.abandon(account));
    this.#log.connections.retire(this.#log.connection);
  }

  #conclude(outcome: () => void): void {
    if (this.#outcome) return;
    this.#outcome = outcome;
    this.#awaitedResponse = this.#log.awaitsResponse;
    outcome();
  }

  #add(message: Buffer, eventId?: string): void {
    const details = { ...this.#log.details, ...this.#takeHead(), eventId };
    if (!this.#log.connection.add('server', message, details)) this.#hadUnreadable = true;
  }

  /** Clients discard an event or a body that has no end, so it is no message. */
  #describeUnfinished(what: string, data: Buffer): void {
    this.#describe({ from: 'server', event: 'interruption', line: what + quoted(data) });
  }

  #describeIfAwaited(account: Account): boolean {
    const { awaitsResponse } = this.#log;
    if (awaitsResponse) this.#describe(account);
    return awaitsResponse;
  }

  #describe(account: Account, more: Partial<HttpDetails> = {}): void {
    this.#log.describe(account, account.from === 'server' ? { ...more, ...this.#takeHead() } : more);
  }

  #takeHead(): Partial<HttpDetails> {
    const head = this.#head;
    this.#head = head.status === undefined ? {} : { status: head.status };
    return head;
  }

  #lose(reason: string): void {
    this.#hadUnreadable = true;
    this.#log.connection.recorder.markLoss(reason);
  }
}

/** Revision 2026-07-28 sends its JSON-RPC errors with a status of 400 or more. */
export function isErrorResponse(body: Buffer): boolean {
  const { id, error } = asObject(parseIfPossible(body.toString()));
  return isObject(error) && id !== undefined && id !== null;
}

function statusLine({ statusCode, statusMessage }: IncomingMessage): string {
  return `HTTP ${statusCode} ${statusMessage}`.trim();
}

export function quoted(body: Buffer): string {
  const text = body.toString('utf8', 0, QUOTED_BODY_BYTES).trim();
  return text && `: ${text}${body.length > QUOTED_BODY_BYTES ? '…' : ''}`;
}

/** A query may hold a session's id or a sign-in code. */
export function withoutQuery(address: string): string {
  return address.replace(/[?#].*/s, '').replace(/(?<=\/\/)[^/]*@/, '');
}

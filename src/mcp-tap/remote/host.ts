import { linesOf, withoutLf } from '../../os/lines.js';
import { ERROR } from '../../protocol/error-codes.js';
import { Pairing, type Step } from '../../protocol/exchanges.js';
import { frameOfLine, type Protocol, peerOf, type Sender } from '../../protocol/frame.js';
import { errorOfFailure, type HttpDetails } from '../../protocol/http.js';
import type { Message } from '../../protocol/message.js';
import { ownLine, say } from '../../shim/own-lines.js';
import type { Recorder } from '../../shim/recorder.js';
import { stringifyJson } from '../../text/json.js';
import { asOneLine } from '../http/connection.js';
import type { Secrets } from './secrets.js';

const LF = 0x0a;

/** One line of the host's. */
export interface Outgoing {
  /** The line's exact bytes, without the LF. */
  bytes: Buffer;
  /** A batch holds several messages, and a line that is no JSON-RPC holds none. */
  messages: Message[];
  /** Whether the host has cancelled the request in this line. */
  isCancelled(): boolean;
  details: HttpDetails;
  /** Resolves once each request in it is answered, failed or cancelled. */
  settled: Promise<void>;
}

/** The stdio side of the tap. Each message is in the journal before it is passed on, and is there once however often it is sent. */
export class Host {
  readonly #protocol: Protocol;
  readonly #peer: Sender;
  readonly #recorder: Recorder | undefined;
  readonly #secrets: Secrets;
  readonly #pairing: Pairing;
  readonly #unsettled = new Map<number | undefined, () => void>();
  #requests = 0;
  #written: Promise<unknown> = Promise.resolve();

  constructor(protocol: Protocol, recorder: Recorder | undefined, secrets: Secrets) {
    this.#protocol = protocol;
    this.#peer = peerOf(protocol);
    this.#recorder = recorder;
    this.#secrets = secrets;
    this.#pairing = new Pairing(protocol);
  }

  /** Resolves once the host has taken all that was delivered so far. */
  get written(): Promise<unknown> {
    return this.#written;
  }

  async *lines(): AsyncGenerator<Outgoing> {
    for await (const line of linesOf(process.stdin)) {
      const bytes = withoutLf(line);
      if (/^\s*$/.test(bytes.toString('latin1'))) continue;
      const details = this.newRequest('POST');
      const settled = new Promise<void>((resolve) => this.#unsettled.set(details.request, resolve));
      const steps = this.#record('client', bytes, details);
      const isCancelled = (): boolean => steps[0]?.kind === 'request' && steps[0].exchange.cancelled;
      yield { bytes, messages: steps.map(({ message }) => message), isCancelled, details, settled };
    }
  }

  newRequest(method: string): HttpDetails {
    return { request: ++this.#requests, method };
  }

  awaits({ details }: Outgoing): boolean {
    return this.#pairing.awaitedIn(details.request).length > 0;
  }

  /** `inspect` sees the message before the host can act on it. */
  async deliver(body: Buffer, details: HttpDetails, inspect?: (step: Step) => void): Promise<void> {
    const { line, folded } = asOneLine(body);
    for (const step of this.#record(this.#peer, line, folded ? { ...details, folded } : details)) inspect?.(step);
    await this.#write(line);
  }

  /**
   * Answers the open requests of one HTTP request with an error, as stdio has no other way to report one. The recording
   * has the reason as an HTTP failure, and not as something that the peer said.
   */
  fail(details: HttpDetails, reason: string): void {
    const line = this.#secrets.maskIn(reason).replace(/\s*[\r\n]\s*/g, ' ');
    const steps = this.#record(this.#peer, Buffer.from(line), { ...details, event: 'failure' });
    const ofPeer = errorOfFailure(frameOfLine(line, this.#peer));
    const isWellFormed = Number.isInteger(ofPeer.code) && typeof ofPeer.message === 'string';
    const error = isWellFormed ? ofPeer : { code: ERROR.internal, message: `${this.#protocol}-tap: ${line}` };
    say(this.#protocol, line);
    for (const { exchange } of steps)
      void this.#write(Buffer.from(stringifyJson({ jsonrpc: '2.0', id: exchange?.request.id, error })));
  }

  failAll(reason: string): void {
    const open = this.#pairing.unansweredHttpRequests();
    for (const request of open) this.fail({ request, method: 'POST' }, reason);
    if (open.length === 0) this.report(reason);
  }

  /** Tells the user, and the recording, of something that the tap did or saw. */
  report(text: string): void {
    const masked = this.#secrets.maskIn(text);
    this.#recorder?.chunk(2, Buffer.from(ownLine(this.#protocol, masked)));
    say(this.#protocol, masked);
  }

  #record(from: Sender, line: Buffer, http: HttpDetails): Step[] {
    this.#recorder?.httpFrame(from === 'client' ? 0 : 1, line, { http, unterminated: false });
    const { steps } = this.#pairing.add({ ...frameOfLine(line.toString(), from), http });
    for (const request of [http.request, ...steps.map(({ exchange }) => exchange?.httpRequest)]) {
      if (this.#pairing.awaitedIn(request).length > 0) continue;
      this.#unsettled.get(request)?.();
      this.#unsettled.delete(request);
    }
    return steps;
  }

  #write(line: Buffer): Promise<unknown> {
    this.#written = new Promise((resolve) => process.stdout.write(Buffer.concat([line, Buffer.of(LF)]), resolve));
    return this.#written;
  }
}

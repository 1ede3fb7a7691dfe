import { withoutLf } from '../../os/lines.js';
import { Pairing } from '../../protocol/exchanges.js';
import { frameOfLine, MAX_FRAME_BYTES, type Protocol } from '../../protocol/frame.js';
import type { HttpDetails, HttpEvent } from '../../protocol/http.js';
import type { Recorder } from '../../shim/recorder.js';
import { credentialsInHeaders, maskHttp } from '../../store/masking/http.js';
import { parseIfPossible } from '../../text/json-walk.js';

const [LF, CR, SPACE] = [0x0a, 0x0d, 0x20];

type Side = 'client' | 'server';

/** A frame that describes HTTP, in the tap's own words. */
export interface Account {
  from: Side;
  event: HttpEvent;
  line: string;
}

export function failure(line: string): Account {
  return { from: 'server', event: 'failure', line };
}

/** The recording of one HTTP session, or of the traffic that has none. */
export class HttpConnection {
  readonly recorder: Recorder;
  /** How many HTTP requests are under way. */
  active = 0;
  readonly mask: boolean;
  /** Tells which HTTP requests still await a response, by the rule that readers will use. */
  readonly #pairing: Pairing;
  /** For HTTP requests that are over and still await a response, what to record if none comes. Null records nothing. */
  readonly #closingAccounts = new Map<number, Account | null>();
  /**
   * The path and headers that each side sent last. They may hold credentials, and a side mostly sends the same ones
   * again.
   */
  readonly #lastGiven: Record<Side, Required<Pick<HttpDetails, 'path' | 'headers'>>> = {
    client: { path: '', headers: {} },
    server: { path: '', headers: {} },
  };
  #requests = 0;

  constructor(protocol: Protocol, recorder: Recorder, mask: boolean) {
    this.#pairing = new Pairing(protocol);
    this.recorder = recorder;
    this.mask = mask;
  }

  nextRequest(): number {
    return ++this.#requests;
  }

  /** Records a message. Returns whether readers will be able to read it. */
  add(from: Side, body: Buffer, details: HttpDetails, unterminated = false): boolean {
    const { line, folded } = asOneLine(body);
    const http = folded ? { ...details, folded } : details;
    this.#noteCredentials(from, details);
    // A token comes with every request, so it is kept out of the journal as well.
    this.recorder.httpFrame(from === 'client' ? 0 : 1, line, {
      http: this.mask ? maskHttp(http) : http,
      unterminated,
    });
    if (line.length > MAX_FRAME_BYTES) return false;
    return !this.#pairing.add({ ...frameOfLine(line.toString(), from), unterminated, http }).unreadable;
  }

  #noteCredentials(from: Side, { headers = {}, path = '' }: HttpDetails): void {
    const last = this.#lastGiven[from];
    const fresh = Object.entries(headers).filter(([name, value]) => value !== last.headers[name]);
    const credentials = credentialsInHeaders(Object.fromEntries(fresh), from);
    const words = path && path !== last.path ? [path] : [];
    if (words.length + credentials.length > 0) this.recorder.noteCredentials({ words, credentials });
    if (path || fresh.length > 0) this.#lastGiven[from] = { path, headers };
  }

  describe({ from, event, line }: Account, details: HttpDetails): void {
    this.add(from, Buffer.from(line.replace(/\s*[\r\n]\s*/g, ' ').trim()), { ...details, event });
  }

  awaitsResponse(request: number): boolean {
    return this.#pairing.awaitedIn(request).length > 0;
  }

  leaveOpen(request: number, closingAccount: Account | null): void {
    this.#closingAccounts.set(request, closingAccount);
  }

  /** Records, for each request that still awaits a response, why none can come any more. */
  abandon(account: Account): void {
    for (const request of this.#pairing.unansweredHttpRequests()) {
      const closingAccount = this.#closingAccounts.get(request);
      if (closingAccount !== null) this.describe(closingAccount ?? account, { request, method: 'POST' });
      this.#closingAccounts.set(request, null);
    }
  }
}

/** A frame is one line. In JSON a line break means what a space does; anything else must not become JSON by it. */
export function asOneLine(body: Buffer): { line: Buffer; folded: boolean } {
  const line = withoutLf(body);
  if (!line.includes(LF)) return { line, folded: false };
  const isJson = line.length <= MAX_FRAME_BYTES && parseIfPossible(line.toString('latin1')) !== undefined;
  // The bytes are copied one by one, since a replacement in a string would keep a record of every match in memory.
  const joined = Buffer.allocUnsafe(line.length);
  let length = 0;
  for (let index = 0; index < line.length; index++) {
    const byte = line[index] ?? 0;
    if (byte === LF) joined[length++] = isJson ? SPACE : CR;
    else if (!(isJson && byte === CR && line[index + 1] === LF)) joined[length++] = byte;
  }
  return { line: joined.subarray(0, length), folded: true };
}

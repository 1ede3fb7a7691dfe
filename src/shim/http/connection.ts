import { Pairing } from '../../model/exchanges.js';
import { MAX_FRAME_BYTES } from '../../model/frame.js';
import type { HttpDetails } from '../../model/http.js';
import { maskHttp } from '../../store/mask-http.js';
import type { Recorder } from '../recorder.js';
import type { Account, Side } from './account.js';

/** The recording of one HTTP session, or of the traffic that has none. */
export class HttpConnection {
  readonly recorder: Recorder;
  /** How many HTTP requests are under way. */
  active = 0;
  readonly #mask: boolean;
  /** Tells which HTTP requests are still owed an answer, by the rule that readers will use. */
  readonly #pairing = new Pairing('mcp');
  /** For HTTP requests that are over and still owed an answer, what to say if none comes. Null to say nothing. */
  readonly #lastWords = new Map<number, Account | null>();
  #requests = 0;

  constructor(recorder: Recorder, mask: boolean) {
    this.recorder = recorder;
    this.#mask = mask;
  }

  nextRequest(): number {
    return ++this.#requests;
  }

  /** Records a message. Returns whether readers will be able to read it. */
  add(from: Side, body: Buffer, details: HttpDetails, unterminated = false): boolean {
    const { line, folded } = asOneLine(body);
    const http = folded ? { ...details, folded } : details;
    // A token comes with every request, so it is kept out of the journal as well.
    this.recorder.httpFrame(from === 'client' ? 0 : 1, line, {
      http: this.#mask ? maskHttp(http) : http,
      unterminated,
    });
    const cut = line.length > MAX_FRAME_BYTES;
    const frame = { number: 0, connection: '', at: 0, from, line: line.toString(), masked: false, cut, unterminated };
    return !this.#pairing.add({ ...frame, http }).unreadable;
  }

  describe({ from, event, line }: Account, details: HttpDetails): void {
    this.add(from, Buffer.from(line.replace(/\s*[\r\n]\s*/g, ' ').trim()), { ...details, event });
  }

  isOwed(request: number): boolean {
    return this.#pairing.awaited().some(({ httpRequest }) => httpRequest === request);
  }

  leaveOpen(request: number, lastWord: Account | null): void {
    this.#lastWords.set(request, lastWord);
  }

  /** No more answers can come. */
  abandon(account: Account): void {
    for (const request of new Set(this.#pairing.awaited().map(({ httpRequest = 0 }) => httpRequest))) {
      const lastWord = this.#lastWords.get(request);
      if (lastWord !== null) this.describe(lastWord ?? account, { request, method: 'POST' });
      this.#lastWords.set(request, null);
    }
  }
}

/** A frame is one line. In JSON a line break means what a space does; anything else must not become JSON by it. */
function asOneLine(body: Buffer): { line: Buffer; folded: boolean } {
  const line = body.at(-1) === 0x0a ? body.subarray(0, -1) : body;
  if (!line.includes(0x0a)) return { line, folded: false };
  const text = line.toString('latin1');
  const joined = isJson(text) ? text.replace(/\r?\n/g, ' ') : text.replaceAll('\n', '\r');
  return { line: Buffer.from(joined, 'latin1'), folded: true };
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

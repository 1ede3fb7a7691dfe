import { randomUUID } from 'node:crypto';
import { ERROR } from '../../protocol/error-codes.js';
import type { Request, RequestId } from '../../protocol/message.js';
import { asObject, stringifyJson } from '../../text/json.js';
import { getOrAdd } from '../../text/lists.js';
import { Playback, type Script } from '../playback.js';
import type { Recorded } from '../recorded.js';
import { type LiveClient, Outlet, type SessionAddress } from './outlet.js';
import type { RecordedSession, TurnScript } from './scripts.js';

const UNFINISHED = 'The recording ends before this turn does.';

/** One session of the live client. It plays one script at a time, so that nothing overtakes what was before it. */
export class LiveSession {
  readonly address: SessionAddress;
  readonly #client: LiveClient;
  readonly #outlets = new Map<RecordedSession, Outlet>();
  readonly #turns = new Set<Playback>();
  readonly #others = new Set<Playback>();
  readonly #takenOver = new WeakSet<Playback>();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(client: LiveClient, address: SessionAddress) {
    this.#client = client;
    this.address = address;
  }

  /** Answers the request that opens the session. History is played only if it was recorded for the same method. */
  open(recorded: RecordedSession, { id, method }: Request): void {
    const outlet = this.#outletFor(recorded);
    const script = recorded.openings.find(({ request }) => request.method === method) ?? recorded.openings[0];
    const response = script?.request.response;
    if (script?.request.method === method) {
      this.#playBetween(script, outlet, id);
      return;
    }
    const sessionId = /\/(?:new|fork)$/.test(method) ? this.address.id : undefined;
    const result = { ...asObject(response?.result), sessionId };
    this.#client.peer.write(outlet.rewrite(stringifyJson({ jsonrpc: '2.0', id, result })));
    if (!script || !response) return;
    const messages = script.messages.slice(script.messages.indexOf(response) + 1);
    this.#playBetween({ at: response.at, messages }, outlet);
  }

  /** Resolves when the turn is over, with false if `takeOver` left it open. */
  playTurn(turn: TurnScript, id: RequestId): Promise<boolean> {
    this.catchUp();
    const playback = new Playback(turn, this.#client.speed);
    this.#turns.add(playback);
    const over = this.#queue.then(async () => {
      if (!(await this.#play(turn, playback, id))) rest.stop();
      return !this.#takenOver.has(playback);
    });
    this.#queue = over;
    const after = { at: turn.messages.at(-1)?.at ?? turn.at, messages: turn.after };
    const rest = this.#playBetween(after, this.#outletFor(turn.session));
    return over;
  }

  /** What was recorded between turns does not hold up a new one. */
  catchUp(): void {
    for (const playback of this.#others) playback.hurry();
  }

  cancel(): void {
    for (const playback of this.#turns) playback.cancel();
  }

  /** Stops playing, and leaves it to the caller to end the turn. */
  takeOver(): void {
    for (const playback of [...this.#turns, ...this.#others]) {
      this.#takenOver.add(playback);
      playback.stop();
    }
    for (const outlet of this.#outlets.values()) outlet.releaseTerminals();
  }

  /** Resolves when all that has been asked for so far is played, with what follows its last turn. */
  async played(): Promise<void> {
    await this.#queue;
  }

  /** Plays all that is left with no pauses. */
  async finish(): Promise<void> {
    for (const playback of [...this.#turns, ...this.#others]) playback.hurry();
    await this.played();
  }

  /** Resolves with whether the turn came to its recorded end. */
  async #play(turn: TurnScript, playback: Playback, id: RequestId): Promise<boolean> {
    const { peer, version } = this.#client;
    const outlet = this.#outletFor(turn.session);
    let answered = false;
    const accept = (): void => {
      if (!answered) peer.respond(id, { messageId: randomUUID() });
      answered = true;
    };
    if (version >= 2 && !playback.isStopped && !turn.messages.some(isAgentResponse)) accept();
    outlet.beginTurn();
    const finished = await playback.play((message) => {
      // A recorded v2 turn may have taken several prompts.
      if (message.kind === 'response' && answered) return undefined;
      answered ||= message.kind === 'response';
      return outlet.send(message, id, playback);
    });
    this.#turns.delete(playback);
    if (finished && turn.ended) return true;

    outlet.releaseTerminals();
    if (this.#takenOver.has(playback)) return false;
    if (finished) this.#client.warn(UNFINISHED);
    if (version >= 2) {
      accept();
      const update = { sessionUpdate: 'state_update', state: 'idle', stopReason: finished ? 'error' : 'cancelled' };
      peer.notify('session/update', { sessionId: this.address.id, update });
    } else if (finished) peer.fail(id, ERROR.internal, UNFINISHED);
    else peer.respond(id, { stopReason: 'cancelled' });
    return false;
  }

  #playBetween(script: Script, outlet: Outlet, id: RequestId = null): Playback {
    const playback = new Playback(script, this.#client.speed);
    this.#others.add(playback);
    this.#queue = this.#queue
      .then(() => playback.play((message) => outlet.send(message, id, playback)))
      .then(() => this.#others.delete(playback));
    return playback;
  }

  #outletFor(recorded: RecordedSession): Outlet {
    return getOrAdd(this.#outlets, recorded, () => new Outlet(this.#client, recorded, this.address));
  }
}

function isAgentResponse({ kind, fromClient }: Recorded): boolean {
  return kind === 'response' && !fromClient;
}

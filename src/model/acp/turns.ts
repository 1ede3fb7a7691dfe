import { ERROR } from '../../protocol/error-codes.js';
import type { Exchange } from '../../protocol/exchanges.js';
import type { Frame } from '../../protocol/frame.js';
import type { Response } from '../../protocol/message.js';
import { TurnBoundaries } from '../../protocol/turns.js';
import { asString, isObject, type JsonObject } from '../../text/json.js';
import type { Session, Turn } from '../session.js';
import type { TokenCounter } from './token-counter.js';

/** Adds to an ACP session the turns that it has on one connection. */
export class SessionTurns {
  readonly #session: Session;
  readonly #tokens: TokenCounter;
  readonly #boundaries = new TurnBoundaries<Turn, Frame>({
    began: (frame) => this.#begin(frame),
    ended: (turn, outcome, frame) => this.#end(turn, outcome, frame),
  });

  #lastEnded = 0;

  constructor(session: Session, tokens: TokenCounter) {
    this.#tokens = tokens;
    this.#session = session;
  }

  get running(): readonly Turn[] {
    return this.#boundaries.running;
  }

  /** The turn that is at work: the oldest one, unless a later one has ended, as when an agent drops a prompt for the next. */
  get current(): Turn | undefined {
    return this.running.find(({ number }) => number > this.#lastEnded) ?? this.running[0];
  }

  prompted({ request }: Exchange, frame: Frame, version: number): Turn | undefined {
    return this.#boundaries.prompted(request, version, frame);
  }

  answered({ request }: Exchange, response: Response, frame: Frame, version: number): void {
    const turn = this.#boundaries.unanswered.get(request);
    if (turn && response.error?.code === ERROR.cancelled) turn.cancelled = true;
    this.#boundaries.answered(request, response, version, frame);
  }

  stateChanged(update: JsonObject, frame: Frame): void {
    this.#boundaries.stateChanged(update, frame);
  }

  /** Takes the id in a `$/cancel_request`. */
  cancelPrompt(id: unknown, frame: Frame): void {
    for (const [prompt, turn] of this.#boundaries.unanswered) if (prompt.id === id) markCancelled(turn, frame);
  }

  cancel(frame: Frame): void {
    for (const turn of this.running) markCancelled(turn, frame);
  }

  close(frame: Frame): void {
    this.cancel(frame);
    this.#boundaries.sessionClosed(frame);
  }

  #begin({ number: frame, at, connection }: Frame): Turn {
    const { id, turns } = this.#session;
    const turn: Turn = {
      session: id,
      number: turns.length + 1,
      connection,
      prompt: '',
      answer: '',
      frame,
      startedAt: at,
      endFrame: null,
      endedAt: null,
      stopReason: null,
      error: null,
      cancelled: false,
      cancelledAt: null,
      tokens: null,
      cost: null,
    };
    turns.push(turn);
    return turn;
  }

  #end(turn: Turn, outcome: JsonObject, frame: Frame): void {
    const { stopReason, error } = outcome;
    this.#lastEnded = Math.max(this.#lastEnded, turn.number);
    turn.endFrame = frame.number;
    turn.endedAt = frame.at;
    turn.stopReason = asString(stopReason) ?? null;
    turn.error = isObject(error) ? error : null;
    turn.cancelled ||= stopReason === 'cancelled';
    this.#tokens.turnEnded(turn, outcome);
  }
}

function markCancelled(turn: Turn, { at }: Frame): void {
  turn.cancelled = true;
  turn.cancelledAt ??= at;
}

import { REQUEST_CANCELLED } from '../../protocol/acp-codes.js';
import type { Exchange } from '../../protocol/exchanges.js';
import type { Frame } from '../../protocol/frame.js';
import type { Response } from '../../protocol/message.js';
import { asObject, asString, isObject, type JsonObject } from '../../text/json.js';
import type { Session, Turn } from '../session.js';
import type { TokenCounter } from './token-counter.js';

/** Follows the turns that one ACP session has on one connection. */
export class SessionTurns {
  readonly #session: Session;
  readonly #tokens: TokenCounter;
  readonly #unanswered = new Map<Exchange, Turn>();
  readonly #idempotencyKeys = new Set<string>();
  #open: Turn[] = [];
  /** ACP v2: the agent has said that it is working. */
  #working = false;

  constructor(session: Session, tokens: TokenCounter) {
    this.#tokens = tokens;
    this.#session = session;
  }

  get running(): readonly Turn[] {
    return this.#open;
  }

  /** In v1 each prompt is a turn. In v2 a prompt joins the work in progress, and a retry is no new prompt. */
  prompted(exchange: Exchange, frame: Frame, version: number): Turn | undefined {
    const key = exchange.request.params.idempotencyKey;
    if (version >= 2 && typeof key === 'string') {
      if (this.#idempotencyKeys.has(key)) return undefined;
      this.#idempotencyKeys.add(key);
    }
    const turn = (version >= 2 ? this.#open[0] : undefined) ?? this.#begin(frame);
    this.#unanswered.set(exchange, turn);
    return turn;
  }

  /** In v2 the response only confirms that the prompt was taken, unless it is an error. */
  answered(exchange: Exchange, { result, error }: Response, frame: Frame, version: number): void {
    const own = this.#unanswered.get(exchange);
    if (!own) return;
    this.#unanswered.delete(exchange);
    own.cancelled ||= error?.code === REQUEST_CANCELLED;
    const outcome = error ? { error } : asObject(result);
    if (version < 2) this.#end(own, outcome, frame);
    else if (error && this.#unanswered.size === 0 && !this.#working) this.#end(this.#open[0], outcome, frame);
  }

  /** A v2 `state_update`. An `idle` with no work before it and no stop reason is a snapshot, not an end. */
  stateChanged(update: JsonObject, frame: Frame): void {
    const [turn] = this.#open;
    const { state, stopReason } = update;
    if (state === 'running' || state === 'requires_action') {
      if (!turn) this.#begin(frame);
      this.#working = true;
    } else if (state === 'idle' && turn && (this.#working || (stopReason && this.#unanswered.size === 0))) {
      this.#end(turn, update, frame);
      if (this.#unanswered.size > 0) this.#begin(frame);
    }
  }

  /** Takes the id in a `$/cancel_request`. */
  cancelPrompt(id: unknown, frame: Frame): void {
    for (const [{ request }, turn] of this.#unanswered) if (request.id === id) markCancelled(turn, frame);
  }

  cancel(frame: Frame): void {
    for (const turn of this.#open) markCancelled(turn, frame);
  }

  close(frame: Frame): void {
    this.cancel(frame);
    for (const turn of this.#open) this.#end(turn, {}, frame);
    this.#unanswered.clear();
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
    this.#open.push(turn);
    return turn;
  }

  #end(turn: Turn | undefined, outcome: JsonObject, frame: Frame): void {
    if (!turn) return;
    const { stopReason, error } = outcome;
    this.#open = this.#open.filter((open) => open !== turn);
    this.#working = false;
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

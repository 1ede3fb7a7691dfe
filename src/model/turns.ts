import type { Exchange } from './exchanges.js';
import type { JsonObject } from './json.js';

export interface Turn {
  session: string;
  /** Counted from 1 within the session. */
  number: number;
}

interface OpenTurn extends Turn {
  /** ACP v2: the agent has said that it is working. */
  working: boolean;
}

/** Follows the turns of one ACP session. */
export class SessionTurns {
  readonly id: string;
  count: number;
  readonly #unanswered = new Set<Exchange>();
  readonly #idempotencyKeys = new Set<string>();
  #open: OpenTurn[] = [];

  constructor(id: string, earlierTurns: number) {
    this.id = id;
    this.count = earlierTurns;
  }

  get running(): readonly Turn[] {
    return this.#open;
  }

  /** In v1 each prompt is a turn. In v2 a prompt joins the work in progress, and a retry is no new prompt. */
  prompted(exchange: Exchange, version: number): void {
    const key = exchange.request.params.idempotencyKey;
    if (version >= 2 && typeof key === 'string') {
      if (this.#idempotencyKeys.has(key)) return;
      this.#idempotencyKeys.add(key);
    }
    this.#unanswered.add(exchange);
    if (version < 2 || this.#open.length === 0) this.#begin();
  }

  /** In v2 the response only confirms that the prompt was taken, unless it is an error. */
  answered(exchange: Exchange, failed: boolean, version: number): void {
    const index = [...this.#unanswered].indexOf(exchange);
    if (!this.#unanswered.delete(exchange)) return;
    if (version < 2) this.#open.splice(index, 1);
    else if (failed && this.#unanswered.size === 0 && !this.#open[0]?.working) this.#open = [];
  }

  /** A v2 `state_update`. An `idle` with no work before it and no stop reason is a snapshot, not an end. */
  stateChanged({ state, stopReason }: JsonObject): void {
    const [turn] = this.#open;
    if (state === 'running' || state === 'requires_action') {
      (turn ?? this.#begin()).working = true;
    } else if (state === 'idle' && turn && (turn.working || (stopReason && this.#unanswered.size === 0))) {
      this.#open = [];
      if (this.#unanswered.size > 0) this.#begin();
    }
  }

  close(): void {
    this.#open = [];
    this.#unanswered.clear();
  }

  #begin(): OpenTurn {
    const turn = { session: this.id, number: ++this.count, working: false };
    this.#open.push(turn);
    return turn;
  }
}

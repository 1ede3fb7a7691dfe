import { asObject, type JsonObject } from '../text/json.js';
import { getOrAdd } from '../text/lists.js';
import { AcpVersion, sessionIdOf, updateOf } from './acp.js';
import type { Step } from './exchanges.js';
import type { Message, Request, Response } from './message.js';

/** `cause` is whatever the caller passed along with the message, such as its frame. */
interface TurnListener<Turn, Cause> {
  began(cause: Cause): Turn;
  /** `outcome` is the prompt's result, an object with its `error`, or the state that ended the turn. */
  ended(turn: Turn, outcome: JsonObject, cause: Cause): void;
}

/** Decides when the turns of one ACP session begin and end. */
export class TurnBoundaries<Turn, Cause = void> {
  /** The turn of each prompt that has no response yet. */
  readonly unanswered = new Map<Request, Turn>();
  /** The running turns, the oldest first. Only v1 can have several. */
  running: readonly Turn[] = [];
  readonly #listener: TurnListener<Turn, Cause>;
  readonly #idempotencyKeys = new Set<string>();
  /** ACP v2: the agent has said that it is working. */
  #working = false;

  constructor(listener: TurnListener<Turn, Cause>) {
    this.#listener = listener;
  }

  /** In v1 each prompt is a turn. In v2 a prompt joins the work in progress, and a retry is no new prompt. */
  prompted(prompt: Request, version: number, cause: Cause): Turn | undefined {
    const key = prompt.params.idempotencyKey;
    if (version >= 2 && typeof key === 'string') {
      if (this.#idempotencyKeys.has(key)) return undefined;
      this.#idempotencyKeys.add(key);
    }
    const turn = (version >= 2 ? this.running[0] : undefined) ?? this.#begin(cause);
    this.unanswered.set(prompt, turn);
    return turn;
  }

  /** In v1 the response ends the turn. In v2 it only confirms that the prompt was taken, unless it is an error. */
  answered(prompt: Request, { result, error }: Response, version: number, cause: Cause): void {
    const own = this.unanswered.get(prompt);
    if (!this.unanswered.delete(prompt)) return;
    const outcome = error ? { error } : asObject(result);
    if (version < 2) this.#end(own, outcome, cause);
    else if (error && this.unanswered.size === 0 && !this.#working) this.#end(this.running[0], outcome, cause);
  }

  /** Takes a v2 `state_update`. An `idle` with no work before it and no stop reason is a snapshot, not an end. */
  stateChanged(update: JsonObject, cause: Cause): void {
    const [turn] = this.running;
    const { state, stopReason } = update;
    if (state === 'running' || state === 'requires_action') {
      if (!turn) this.#begin(cause);
      this.#working = true;
    } else if (state === 'idle' && turn && (this.#working || (stopReason && this.unanswered.size === 0))) {
      this.#end(turn, update, cause);
      if (this.unanswered.size > 0) this.#begin(cause);
    }
  }

  sessionClosed(cause: Cause): void {
    for (const turn of this.running) this.#end(turn, {}, cause);
    this.unanswered.clear();
  }

  #begin(cause: Cause): Turn {
    const turn = this.#listener.began(cause);
    this.running = [...this.running, turn];
    return turn;
  }

  #end(turn: Turn | undefined, outcome: JsonObject, cause: Cause): void {
    if (!turn) return;
    this.running = this.running.filter((other) => other !== turn);
    this.#working = false;
    this.#listener.ended(turn, outcome, cause);
  }
}

/** Where a log starts within a turn, only a stop reason shows that an agent's message ends that turn. */
export function givesStopReason(message: Message): boolean {
  if (message.kind === 'response') return asObject(message.result).stopReason !== undefined;
  const { state, stopReason } = updateOf(message);
  return state === 'idle' && Boolean(stopReason);
}

interface RunningTurn {
  onEnd: (() => void)[];
}

/** Follows every session of one ACP connection, for a caller that only asks whether a turn is running. */
export class RunningTurns {
  readonly #version = new AcpVersion();
  readonly #sessions = new Map<unknown, TurnBoundaries<RunningTurn>>();
  readonly #onBoundary: (session: unknown) => void;

  /** `onBoundary` is called whenever a turn begins or ends. */
  constructor(onBoundary: (session: unknown) => void = () => {}) {
    this.#onBoundary = onBoundary;
  }

  add({ message, exchange }: Step): void {
    this.#version.add(message, exchange?.request);
    const version = this.#version.value;
    const turns = this.#turnsOf(sessionIdOf(message, exchange?.request));
    const update = updateOf(message);
    if (update.sessionUpdate === 'state_update') turns.stateChanged(update);
    if (message.kind === 'request' && message.method === 'session/prompt') turns.prompted(message, version);
    if (message.kind !== 'response' || !exchange) return;
    turns.answered(exchange.request, message, version);
    if (exchange.request.method === 'session/close' && !message.error) turns.sessionClosed();
  }

  get isAnyRunning(): boolean {
    return [...this.#sessions.values()].some(({ running }) => running.length > 0);
  }

  isRunning(session: unknown): boolean {
    return this.#turnsOf(session).running.length > 0;
  }

  /** Resolves when the session's oldest running turn ends, and at once if it has none. */
  ended(session: unknown): Promise<void> {
    const [turn] = this.#turnsOf(session).running;
    return turn ? new Promise((resolve) => turn.onEnd.push(resolve)) : Promise.resolve();
  }

  #turnsOf(session: unknown): TurnBoundaries<RunningTurn> {
    const listener: TurnListener<RunningTurn, void> = {
      began: () => {
        this.#onBoundary(session);
        return { onEnd: [] };
      },
      ended: ({ onEnd }) => {
        this.#onBoundary(session);
        for (const wake of onEnd) wake();
      },
    };
    return getOrAdd(this.#sessions, session, () => new TurnBoundaries(listener));
  }
}

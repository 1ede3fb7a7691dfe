import { randomUUID } from 'node:crypto';
import { textOf } from '../model/call.js';
import { updateOf } from '../protocol/acp.js';
import { ERROR } from '../protocol/error-codes.js';
import type { Step } from '../protocol/exchanges.js';
import type { Request } from '../protocol/message.js';
import { LiveSession } from '../replay/agent/live-session.js';
import type { LiveClient } from '../replay/agent/outlet.js';
import type { TurnScript } from '../replay/agent/scripts.js';
import { TapsError } from '../text/errors.js';
import { asArray, type JsonObject } from '../text/json.js';
import { attachmentsOf } from './attachments.js';
import type { SessionChannel } from './channel.js';
import type { ReplaySettings, TurnState } from './state.js';

const FAILURE = { code: ERROR.internal, message: 'The mock agent was told to fail.' };

interface OpenTurn extends Pick<TurnState, 'number' | 'by'> {
  /** A turn has one prompt in ACP v1. In v2 a prompt joins the work in progress, and work may begin with none. */
  prompts: Request[];
  isCancelled?: boolean;
}

/** The open turns of one session, each played by hand or by a replay. */
export class Turns {
  readonly #channel: SessionChannel;
  readonly #client: LiveClient;
  readonly #live: LiveSession;
  readonly #open = new Set<OpenTurn>();
  readonly #unanswered = new Set<Request>();
  /** ACP v2: the result of each prompt that has an `idempotencyKey`. */
  readonly #results = new Map<unknown, unknown>();
  /** ACP v2: the state that the client was last told. */
  #state: unknown = 'idle';
  #count = 0;
  #scripts = 0;
  #questions = 0;

  constructor(channel: SessionChannel, client: LiveClient) {
    this.#channel = channel;
    this.#client = { ...client };
    this.#live = new LiveSession(this.#client, channel);
  }

  /** A script is being played, or what was recorded after its turn. */
  get isPlaying(): boolean {
    return this.#scripts > 0;
  }

  state(): TurnState[] {
    return [...this.#open].map(({ number, by, prompts }) => {
      const content = prompts.flatMap(({ params }) => asArray(params.prompt));
      // In v2 all turns are one piece of work, which the script will end.
      const player = this.#channel.version >= 2 && this.isPlaying ? 'replay' : by;
      return { number, by: player, prompt: textOf({ content }), attachments: attachmentsOf(content) };
    });
  }

  /** Takes each message that the agent has sent for this session. */
  observe({ kind, message, exchange }: Step): void {
    if (kind === 'response' && exchange && this.#unanswered.delete(exchange.request)) {
      const key = exchange.request.params.idempotencyKey;
      if (key && this.#channel.version >= 2 && !message.error) this.#results.set(key, message.result);
    }
    const { sessionUpdate, state } = updateOf(message);
    if (sessionUpdate !== 'state_update' || this.#channel.version < 2 || state === 'unknown') return;
    this.#state = state;
    if (state === 'idle') for (const turn of this.#byHand()) this.#open.delete(turn);
    else if (this.#open.size === 0) this.#begin('hand', []);
  }

  /** Answers a prompt that was sent before, and returns whether it was. */
  answersRetry({ id, params }: Request): boolean {
    const result = this.#results.get(params.idempotencyKey);
    if (result) this.#channel.peer.respond(id, result);
    return Boolean(result);
  }

  openByHand(prompt: Request): void {
    this.#live.catchUp();
    this.#unanswered.add(prompt);
    this.#takeByHand([prompt]);
  }

  /** Resolves when the script has been played or stopped. */
  async play(prompt: Request, script: TurnScript, { speed, sideEffects }: ReplaySettings): Promise<void> {
    Object.assign(this.#client, { speed, sideEffects });
    this.#unanswered.add(prompt);
    const turn = this.#begin('replay', [prompt]);
    this.#scripts++;
    const isOver = await this.#live.playTurn(script, prompt.id);
    this.#open.delete(turn);
    if (!isOver) this.#takeByHand(turn.prompts);
    if (!isOver && turn.isCancelled) this.cancel();
    await this.#live.played();
    this.#scripts--;
  }

  stopPlaying(): Promise<void> {
    this.#live.takeOver();
    return this.#live.played();
  }

  end(number: unknown, stopReason: string): void {
    const turn = this.#byHand().find((open) => open.number === number);
    if (!turn) throw new TapsError('USAGE', 'That turn is not open any more.');
    this.#open.delete(turn);
    const { peer, version } = this.#channel;
    if (version >= 2) this.#tell({ state: 'idle', stopReason, error: stopReason === 'error' ? FAILURE : undefined });
    else
      for (const { id } of turn.prompts) {
        if (stopReason === 'error') peer.fail(id, FAILURE.code, FAILURE.message);
        else peer.respond(id, { stopReason });
      }
  }

  cancel(): void {
    for (const turn of this.#open) turn.isCancelled = true;
    this.#live.cancel();
    for (const { number } of this.#byHand()) this.end(number, 'cancelled');
  }

  awaitsAnswer(requestId: unknown): boolean {
    return [...this.#unanswered].some(({ id }) => id === requestId);
  }

  /** In ACP v2 the client is told that the work waits for its user. */
  async waitForUser(ask: () => Promise<unknown>): Promise<void> {
    this.#questions++;
    if (this.#state === 'running') this.#tell({ state: 'requires_action' });
    await ask();
    if (--this.#questions === 0 && this.#state === 'requires_action') this.#tell({ state: 'running' });
  }

  /** ACP v2 wants this when a session is resumed. */
  repeatState(): void {
    this.#tell({ state: this.#state });
  }

  #takeByHand(prompts: Request[]): void {
    const { peer, version } = this.#channel;
    const [running] = version < 2 ? [] : this.#byHand();
    if (running) running.prompts.push(...prompts);
    else this.#begin('hand', prompts);
    if (version < 2) return;
    for (const { id, params } of prompts.filter((prompt) => this.#unanswered.has(prompt))) {
      const messageId = randomUUID();
      peer.respond(id, { messageId });
      this.#channel.update('user_message', { messageId, content: params.prompt });
    }
    if (this.#state === 'idle') this.#tell({ state: 'running' });
  }

  #begin(by: OpenTurn['by'], prompts: Request[]): OpenTurn {
    const turn = { number: ++this.#count, by, prompts };
    this.#open.add(turn);
    return turn;
  }

  #byHand(): OpenTurn[] {
    return [...this.#open].filter(({ by }) => by === 'hand');
  }

  #tell(state: JsonObject): void {
    this.#channel.update('state_update', state);
  }
}

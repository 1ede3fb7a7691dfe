import type { Notification } from '../../protocol/message.js';
import { asObject } from '../../text/json.js';
import type { Answer } from '../peer.js';

interface OpenTurn {
  /** Undefined if the agent left first. */
  ended: Promise<true | undefined>;
  end(reached: true | undefined): void;
  working: boolean;
}

/** Lets a client wait until a live session is idle: v1 says so in the prompt's response, and v2 in an update. */
export class TurnEnds {
  readonly #open = new Map<unknown, OpenTurn>();

  prompted(session: unknown, answer: Answer): void {
    if (!this.#open.has(session)) {
      let end: OpenTurn['end'] = () => {};
      const ended = new Promise<true | undefined>((resolve) => {
        end = resolve;
      });
      this.#open.set(session, { ended, end, working: false });
    }
    const turn = this.#open.get(session);
    void answer.then((response) => {
      if (!response) turn?.end(undefined);
      else if (response.error || asObject(response.result).stopReason) this.#end(session);
    });
  }

  note({ params }: Notification): void {
    const { sessionUpdate, state, stopReason } = asObject(params.update);
    const turn = this.#open.get(params.sessionId);
    if (!turn || sessionUpdate !== 'state_update') return;
    if (state !== 'idle') turn.working = true;
    else if (turn.working || stopReason) this.#end(params.sessionId);
  }

  ended(session: unknown): Promise<true | undefined> {
    return this.#open.get(session)?.ended ?? Promise.resolve(true);
  }

  close(): void {
    for (const turn of this.#open.values()) turn.end(undefined);
  }

  #end(session: unknown): void {
    this.#open.get(session)?.end(true);
    this.#open.delete(session);
  }
}

import { sessionOf } from './acp/agent.js';
import type { PairedFrame } from './exchanges.js';
import type { RunModel } from './run.js';

/** The session of a frame, by its number. Null stands for a frame of a call that could not be placed. */
export type SessionOfFrame = (frame: number) => string | null | undefined;

/** Finds the session of each frame that has one: ACP messages, and the MCP frames of calls. */
export class FrameSessions {
  readonly #ofMessages = new Map<number, string>();

  /** Takes the frames of agents' connections. */
  add({ frame, steps }: PairedFrame): void {
    for (const step of steps) {
      const session = sessionOf(step);
      if (session === undefined) continue;
      this.#ofMessages.set(frame.number, session);
      if (step.exchange) this.#ofMessages.set(step.exchange.frame, session);
    }
  }

  of({ calls }: RunModel): SessionOfFrame {
    const ofCalls = new Map<number, string | null>();
    for (const { call, frames } of calls) for (const number of frames) ofCalls.set(number, call.session);
    return (frame) => this.#ofMessages.get(frame) ?? ofCalls.get(frame);
  }
}

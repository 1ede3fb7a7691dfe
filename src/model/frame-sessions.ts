import type { PairedFrame } from '../protocol/exchanges.js';
import { sessionOf } from './acp/agent.js';
import type { RunModel } from './run.js';

/** The session of a frame, by its number. Null stands for a frame of a call that could not be placed. */
export type SessionOfFrame = (frame: number) => string | null | undefined;

/** Finds the session of each frame that has one: ACP messages, and the MCP frames of calls. */
export class FrameSessions {
  /** By frame number. */
  readonly #ofMessages: (string | undefined)[] = [];
  /** Each frame is parsed into a copy of its session's id, of which one is enough. */
  readonly #ids = new Map<string, string>();

  /** Takes the frames of agents' connections. */
  add({ frame, steps }: PairedFrame): void {
    for (const step of steps) {
      const id = sessionOf(step);
      if (id === undefined) continue;
      if (!this.#ids.has(id)) this.#ids.set(id, id);
      const session = this.#ids.get(id);
      this.#ofMessages[frame.number] = session;
      if (step.exchange) this.#ofMessages[step.exchange.frame] = session;
    }
  }

  of({ calls }: RunModel): SessionOfFrame {
    let ofCalls: Map<number, string | null> | undefined;
    return (frame) => {
      ofCalls ??= new Map(calls.flatMap(({ call, frames }) => frames.map((number) => [number, call.session] as const)));
      return this.#ofMessages[frame] ?? ofCalls.get(frame);
    };
  }
}

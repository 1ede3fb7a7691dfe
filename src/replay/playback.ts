import { EventEmitter, once } from 'node:events';
import { within } from '../os/waits.js';
import type { Recorded } from './recorded.js';

/** What followed one message of the client. The client's own messages in it are its answers, and its cancelling. */
export interface Script {
  at: number;
  messages: Recorded[];
}

/** Sends one message. For a request that reached the client, it returns the wait for the answer. */
export type Send = (message: Recorded) => Promise<unknown> | undefined;

/** How a replay speaks to the person who runs it. Its standard output belongs to the protocol. */
export interface Reporter {
  warn(message: string): void;
  /** The client asked for something that the recording does not hold. */
  miss(message: string): void;
}

export interface ReplayOptions {
  speed: number;
  /** Leaves out what belongs to other sessions. */
  session?: string;
  reporter: Reporter;
}

/** The MCP SDKs drop a notice of progress that they read together with its response. */
const AFTER_PROGRESS_MS = 25;

/** Plays one script, once. */
export class Playback {
  readonly #script: Script;
  readonly #speed: number;
  /** Where the recorded client cancelled, or -1. */
  readonly #cancelledAt: number;
  readonly #events = new EventEmitter();
  readonly #hurried = once(this.#events, 'hurry');
  readonly #cancelled = once(this.#events, 'cancel');
  #position = 0;
  #stopped = false;

  /** A speed of 2 halves each pause, and 0 leaves them out. */
  constructor(script: Script, speed: number) {
    this.#script = script;
    this.#speed = speed;
    this.#cancelledAt = script.messages.findIndex(isCancelling);
  }

  get isStopped(): boolean {
    return this.#stopped;
  }

  /** Resolves with whether the script was played to its end. */
  async play(send: Send): Promise<boolean> {
    const answers = new Map<Recorded | undefined, Promise<unknown> | undefined>();
    // Each message's time is measured from this origin, so that late timers do not add up.
    let origin = { recorded: this.#script.at, live: performance.now() };
    let previous: Recorded | undefined;
    for (const message of this.#script.messages) {
      if (message.fromClient && message.kind === 'response') {
        // The live client takes its own time to answer, in place of the recorded one's.
        const answer = answers.get(message.request);
        if (answer) {
          await Promise.race([answer, this.#cancelled]);
          origin = { recorded: message.at, live: performance.now() };
        }
      } else {
        const due = this.#speed === 0 ? 0 : origin.live + (message.at - origin.recorded) / this.#speed;
        const wait = Math.max(due - performance.now(), leastPause(previous, message));
        if (wait > 0) await within(Math.ceil(wait), this.#hurried);
      }
      if (this.#stopped) return false;
      this.#position++;
      if (message.fromClient) continue;

      const answer = send(message);
      answers.set(message, answer);
      previous = message;
      if (answer && this.#lacksAnswer(message)) await Promise.race([answer, this.#cancelled]);
    }
    return !this.#stopped;
  }

  /** Plays the rest with no pauses. */
  hurry(): void {
    this.#events.emit('hurry');
  }

  /** Where the recorded client cancelled too, what followed is played at once. Anywhere else it stops. */
  cancel(): void {
    this.#stopped ||= this.#cancelledAt === -1 || this.#position < this.#cancelledAt;
    this.#events.emit('cancel');
    this.hurry();
  }

  stop(): void {
    this.#stopped = true;
    this.cancel();
  }

  /** The recording does not show how long this request was waited for. */
  #lacksAnswer(message: Recorded): boolean {
    return message.kind === 'request' && !message.response && !message.cancelled && this.#cancelledAt === -1;
  }
}

export function isCancelling(message: Recorded): boolean {
  return message.fromClient && message.kind === 'notification';
}

function leastPause(previous: Recorded | undefined, next: Recorded): number {
  const afterProgress = previous?.kind === 'notification' && previous.method === 'notifications/progress';
  return afterProgress && next.kind === 'response' ? AFTER_PROGRESS_MS : 0;
}

import type { AnyMessage, Stream } from '@agentclientprotocol/sdk';
import { AgentFold } from '../model/acp/agent.js';
import type { Report } from '../model/acp/reports.js';
import { Sessions } from '../model/acp/sessions.js';
import type { Profile } from '../model/agents/profile.js';
import type { Session, Turn } from '../model/session.js';
import { Pairing } from '../protocol/exchanges.js';
import type { Connection, Frame, Sender } from '../protocol/frame.js';
import { frameOfLine } from '../protocol/frame.js';
import { mayHoldCredential } from '../store/masking/masker.js';

/** The folds read no more of a connection than this. */
const CONNECTION = { id: '1', protocol: 'acp' } as Connection;

/** What has been said so far, folded by the same rules as a recording, and there even if the recording is not. */
export class Transcript {
  /** The recording has only masks in the place of the credentials that these may hold. */
  readonly framesWithCredentials: Frame[] = [];
  readonly #sessions = new Sessions();
  readonly #fold = new AgentFold(CONNECTION, this.#sessions);
  readonly #pairing = new Pairing('acp');
  readonly #waiting = new Set<() => void>();
  #count = 0;

  /** Passes a stream on without its updates: the SDK would print a complaint about each kind that it does not know. */
  watch({ readable, writable }: Stream): Stream {
    const writer = writable.getWriter();
    const incoming = new TransformStream<AnyMessage, AnyMessage>({
      transform: (message, controller) => {
        this.#add('agent', message);
        if (!('method' in message) || message.method !== 'session/update') controller.enqueue(message);
      },
    });
    const outgoing = new WritableStream<AnyMessage>({
      write: (message) => {
        this.#add('client', message);
        return writer.write(message);
      },
    });
    return { readable: readable.pipeThrough(incoming), writable: outgoing };
  }

  get profile(): Profile {
    return this.#fold.profile;
  }

  session(id: string): Session | undefined {
    return this.#sessions.current().findLast((session) => session.id === id);
  }

  /** All that the agent has said of a call. */
  report(sessionId: string, toolCallId: string | null): Report | undefined {
    return this.#fold.sessions.get(sessionId)?.reports.all.findLast(({ entry }) => entry.toolCallId === toolCallId);
  }

  /** Resolves with the session's last turn, as soon as none is running. */
  turnEnded(sessionId: string): Promise<Turn> {
    return new Promise((resolve) => {
      const check = (): void => {
        const running = this.#fold.runningTurns().some(({ session }) => session === sessionId);
        const turn = running ? undefined : this.session(sessionId)?.turns.at(-1);
        if (!turn) return;
        this.#waiting.delete(check);
        resolve(turn);
      };
      this.#waiting.add(check);
      check();
    });
  }

  #add(from: Sender, message: AnyMessage): void {
    const frame = { ...frameOfLine(JSON.stringify(message), from), number: ++this.#count, connection: CONNECTION.id };
    if (mayHoldCredential(frame.line)) this.framesWithCredentials.push(frame);
    this.#fold.add(this.#pairing.add(frame));
    for (const check of this.#waiting) check();
  }
}

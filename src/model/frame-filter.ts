import type { PairedFrame, Step } from '../protocol/exchanges.js';
import type { Connection, Frame, Sender } from '../protocol/frame.js';
import { stepWithin } from '../protocol/proxy.js';
import { getOrAdd } from '../text/lists.js';
import { sessionOf } from './acp/sessions.js';
import type { RunModel } from './run.js';

/** A frame, with what its first JSON-RPC message is. */
export interface DescribedFrame extends Frame {
  /** `text` is any line with no JSON-RPC message in it. */
  kind: 'request' | 'response' | 'notification' | 'text';
  /** The method of a request or notification. */
  method: string | null;
  /** For a response, the method of its request. */
  answers: string | null;
  /** Only for a `proxy/successor` and its response: the method of the message within. */
  innerMethod?: string;
}

export interface FrameFilter {
  from?: Sender;
  /** A connection's id, or else its name. */
  connection?: string;
  /** Requests and notifications of this method, and the responses to them. */
  method?: string;
  /** Text to find in the line, whatever its case. */
  grep?: string;
  /** The frames of one ACP session, with those of its calls. */
  session?: string;
  /** A frame's number: that frame, and `context` frames on each side. */
  around?: number;
  /** The default is 5. */
  context?: number;
}

export function describeFrame({ frame, steps: [step] }: PairedFrame): DescribedFrame {
  const innerMethod = step && methodOf(stepWithin(step));
  // V8 keeps a spread that is followed by more keys until a full collection, which makes memory grow with the run.
  return Object.assign(
    {},
    frame,
    {
      kind: step?.kind ?? 'text',
      method: step && step.kind !== 'response' ? step.message.method : null,
      answers: step?.kind === 'response' ? (step.exchange?.request.method ?? null) : null,
    } as const,
    innerMethod === undefined ? {} : { innerMethod },
  );
}

function methodOf(step: Step | undefined): string | undefined {
  return (step?.kind === 'response' ? step.exchange?.request : step?.message)?.method;
}

/** The part of a filter that a frame can answer by itself. */
export function matchesFrame({ frame, steps }: PairedFrame, { from, method, grep }: FrameFilter): boolean {
  if (from !== undefined && frame.from !== from) return false;
  if (method !== undefined) {
    const methods = steps.flatMap((step) => [methodOf(step), methodOf(stepWithin(step))]);
    if (!methods.includes(method)) return false;
  }
  return (
    grep === undefined || [frame.line, frame.sent].some((text) => text?.toLowerCase().includes(grep.toLowerCase()))
  );
}

/** The connections that an id, or else a name, stands for. */
export function connectionsNamed({ connections }: { connections: Connection[] }, wanted: string): string[] {
  const byId = connections.filter(({ id }) => id === wanted);
  return (byId.length > 0 ? byId : connections.filter(({ name }) => name === wanted)).map(({ id }) => id);
}

/** The session of a frame, by its number. Null stands for a frame of a call that could not be placed. */
export type SessionOfFrame = (frame: number) => string | null | undefined;

/** Finds the session of each frame that has one: ACP messages, and the MCP frames of calls. */
export class FrameSessions {
  /** The session of each frame, by the frame's number. */
  readonly #ofMessages: (string | undefined)[] = [];
  /** Each frame is parsed into a new copy of its session's id. This keeps one copy of each. */
  readonly #ids = new Map<string, string>();

  /** Takes the frames of agents' connections. */
  add({ frame, steps }: PairedFrame): void {
    for (const step of steps) {
      const id = sessionOf(stepWithin(step) ?? step);
      if (id === undefined) continue;
      const session = getOrAdd(this.#ids, id, () => id);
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

import type { PairedFrame } from '../protocol/exchanges.js';
import type { Connection, Frame, Sender } from '../protocol/frame.js';

/** A frame, with what its first JSON-RPC message is. */
export interface DescribedFrame extends Frame {
  /** `text` is any line with no JSON-RPC message in it. */
  kind: 'request' | 'response' | 'notification' | 'text';
  /** That of a request or notification. */
  method: string | null;
  /** For a response, the method of its request. */
  answers: string | null;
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
  /** 5 unless given. */
  context?: number;
}

export function describeFrame({ frame, steps: [step] }: PairedFrame): DescribedFrame {
  // V8 keeps a spread that is followed by more keys until a full collection, which makes memory grow with the run.
  return Object.assign({}, frame, {
    kind: step?.kind ?? 'text',
    method: step && step.kind !== 'response' ? step.message.method : null,
    answers: step?.kind === 'response' ? (step.exchange?.request.method ?? null) : null,
  } as const);
}

/** The part of a filter that a frame can answer by itself. */
export function matchesFrame({ frame, steps }: PairedFrame, { from, method, grep }: FrameFilter): boolean {
  if (from !== undefined && frame.from !== from) return false;
  if (method !== undefined) {
    const methods = steps.map((step) => (step.kind === 'response' ? step.exchange?.request : step.message)?.method);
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

import type { JsonObject } from '../text/json.js';

/** The kinds of connection. */
export const PROTOCOLS = ['acp', 'mcp'] as const;
export type Protocol = (typeof PROTOCOLS)[number];

export const SENDERS = ['client', 'agent', 'server', 'stderr'] as const;
export type Sender = (typeof SENDERS)[number];

/** The longest line that is kept whole. */
export const MAX_FRAME_BYTES = 64 * 1024 * 1024;

/** The other side of a client. */
export function peerOf(protocol: Protocol): 'agent' | 'server' {
  return protocol === 'acp' ? 'agent' : 'server';
}

/** Who can send within a connection, in the order of the child's descriptors. */
export function sendersOf(protocol: Protocol): Sender[] {
  return ['client', peerOf(protocol), 'stderr'];
}

/** One tap's lifetime: one wrapped process, or one HTTP session. */
export interface Connection {
  /** Unique within its run. */
  id: string;
  protocol: Protocol;
  name: string;
  /** The tap had no `--name` and took one from its command. */
  nameGuessed: boolean;
  /** The connection of the agent that started this one. */
  parent: string | null;
  command: string[] | null;
  cwd: string | null;
  /** The address of a server that is reached over HTTP, with its credentials masked. */
  url: string | null;
  /** This is false if the connection was recorded with `--no-mask`. */
  mask: boolean;
  /**
   * This is false if the connection was imported from a log without times. The times of its frames then give only their
   * order.
   */
  timed: boolean;
  startedAt: number;
  endedAt: number | null;
  exitCode: number | null;
  signal: string | null;
  live: boolean;
  complete: boolean;
  /** Why the connection is incomplete. */
  loss: string | null;
}

/** The loss of a connection from which an export took all but one session, and nothing that bears on that one. */
export function lossOfSessionExport(session: string): string {
  return `only session ${session} was exported, with all of its calls`;
}

/** Whether a connection has all frames of its sessions. Its calls can then be judged, though others may be missing. */
export function hasWholeSessions({ complete, loss }: Connection): boolean {
  return complete || /^only session .* was exported, with all of its calls$/s.test(loss ?? '');
}

export interface RunSummary {
  name: string;
  /** Epoch milliseconds. */
  startedAt: number;
  /** A tap is still adding to the run. */
  live: boolean;
  /** None of the run's connections has lost anything. */
  complete: boolean;
  connections: Connection[];
}

/** One line that crossed a tap. */
export interface Frame {
  /** The frame's place in the run, counted from 1 in order of time. */
  number: number;
  connection: string;
  /** Epoch milliseconds, with a fraction. */
  at: number;
  from: Sender;
  /** The line has no LF. Bytes that are no UTF-8 read as U+FFFD here, and are exact in `base64`. */
  line: string;
  base64?: string;
  /** What was forwarded in place of `line`, where `--tap-mcp` changed it. */
  sent?: string;
  sentBase64?: string;
  masked: boolean;
  /** Only the start of the line was kept. */
  cut: boolean;
  /** The stream ended without an LF after this line. */
  unterminated: boolean;
  /** How the frame travelled, if over HTTP. The tap writes `HttpDetails`. */
  http?: JsonObject;
  /** What an importer guessed or reshaped. */
  note?: string;
}

/** The witnesses that see no traffic. */
export const OBSERVERS = ['disk', 'model', 'faults'] as const;
export type Observer = (typeof OBSERVERS)[number];

/** What such a witness noted about the agent of a connection. It is stored beside the frames, and has no number. */
export interface Observation {
  connection: string;
  at: number;
  from: Observer;
  /** A JSON object on one line. */
  line: string;
}

export function isObserver(from: string): from is Observer {
  return OBSERVERS.some((observer) => observer === from);
}

/** A frame for a line that no tap recorded, so that it can be read and paired like one. */
export function frameOfLine(line: string, from: Sender): Frame {
  return { number: 0, connection: '', at: Date.now(), from, line, masked: false, cut: false, unterminated: false };
}

/** The exact bytes of a frame's line, as the tap received it. */
export function receivedBytes(frame: Pick<Frame, 'line' | 'base64'>): Buffer {
  return frame.base64 === undefined ? Buffer.from(frame.line) : Buffer.from(frame.base64, 'base64');
}

/** The exact bytes that the tap forwarded in their place, if it changed them. */
export function rewrittenBytes(frame: Pick<Frame, 'sent' | 'sentBase64'>): Buffer | undefined {
  return frame.sent === undefined ? undefined : receivedBytes({ line: frame.sent, base64: frame.sentBase64 });
}

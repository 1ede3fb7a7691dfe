// What the mock agent and its page say to each other.
import type { Action } from './forms.js';

export const STOP_REASONS = ['end_turn', 'max_tokens', 'max_turn_requests', 'refusal', 'cancelled', 'error'];

/** The texts of an action's form. */
export type Fields = Partial<Record<string, string>>;

export interface SessionState {
  id: string;
  cwd: string;
  mode: string;
  /** The turn that is open, and who plays it. */
  turn: { prompt: string; by: 'hand' | 'replay' } | null;
  /** The ids of the tool calls that were sent by hand, the latest first. */
  toolCalls: string[];
  /** The commands that are running. */
  terminals: { id: string; command: string }[];
}

export interface LogState {
  name: string;
  sessions: { id: string; agent: string; prompts: string[]; problem: string | null }[];
}

export interface MockState {
  client: string | null;
  /** The actions that the client's capabilities leave out. */
  unoffered: Action[];
  sessions: SessionState[];
  log: LogState | null;
  /** `session` is an index into the log's sessions. */
  replay: { session: number; played: number } | null;
}

/** One message, or a request with its response. */
export interface Row {
  number: number;
  at: number;
  from: 'client' | 'agent' | 'note';
  name: string;
  summary: string;
  body: string;
  /** Only for a request. `text` is a file's content or a command's output. */
  answer?: { status: 'waiting' | 'answered' | 'error'; summary: string; body: string; text?: string };
}

export const MAX_ROWS = 1000;

/** A row takes the place of an earlier one with its number. */
export type MockEvent = { state: MockState } | { rows: Row[] };

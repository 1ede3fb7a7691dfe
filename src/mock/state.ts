// What the mock agent and its page say to each other.
import type { Action } from './forms.js';

export const STOP_REASONS = ['end_turn', 'max_tokens', 'max_turn_requests', 'refusal', 'cancelled', 'error'];

/** The texts of an action's form. */
export type Fields = Partial<Record<string, string>>;

/** A block of a prompt that is not text. */
export interface Attachment {
  type: string;
  /** The attachment's address or media type. */
  name: string;
  bytes?: number;
}

export interface TurnState {
  /** Counts the session's turns, so that a late click cannot end the next one. */
  number: number;
  by: 'hand' | 'replay';
  prompt: string;
  attachments: Attachment[];
}

export interface ListedToolCall {
  id: string;
  title: string;
  status: string;
}

export interface CommandState {
  number: number;
  line: string;
  status: 'starting' | 'running' | 'stopping';
}

export interface SessionState {
  id: string;
  cwd: string;
  closed: boolean;
  mode: string;
  modes: string[];
  /** The open turns, the oldest first. */
  turns: TurnState[];
  /** The calls that were sent by hand or by a replay, the latest first. */
  toolCalls: ListedToolCall[];
  commands: CommandState[];
  /** How many turns of the replay this session has begun. */
  played: number;
}

export interface LogState {
  name: string;
  sessions: { id: string; agent: string; version: number; prompts: string[] }[];
}

export interface ReplaySettings {
  /** An index into the log's sessions. */
  session: number;
  speed: number;
  sideEffects: boolean;
}

export interface MockState {
  client: { name: string; version: number } | null;
  /** The actions that the client's capabilities leave out. */
  unoffered: Action[];
  sessions: SessionState[];
  loading: { name: string; frames: number } | null;
  log: LogState | null;
  replay: ReplaySettings | null;
}

/** Why a recorded session cannot be played to a client. Nothing is translated. */
export function versionProblem(recorded: number, live = recorded): string | undefined {
  if (recorded === live) return undefined;
  const advice = live > recorded ? ` Start taps mock with --acp-version ${recorded}.` : '';
  return `It is of ACP v${recorded}, and the client speaks v${live}.${advice}`;
}

/** A row's message, the file's content or command's output in its answer, and that answer. */
export const PARTS = ['text', 'message', 'answer'] as const;
export type Part = (typeof PARTS)[number];

/** A text, or the two ends of a long one. */
export interface Excerpt {
  start: string;
  omitted: number;
  end: string;
}

/** One message, or a request with its response. */
export interface Row {
  number: number;
  at: number;
  session?: string;
  from: 'client' | 'agent' | 'note';
  name: string;
  summary: string;
  /** Only a request has an answer. */
  answer?: { status: 'waiting' | 'answered' | 'error'; summary: string };
  parts: Partial<Record<Part, Excerpt>>;
}

export const MAX_ROWS = 1000;

/** A row takes the place of an earlier one with its number. */
export interface MockEvent {
  state: MockState;
  rows: Row[];
}

import type { ContentBlock, PermissionOption, PlanEntry, SessionConfigOption } from '@agentclientprotocol/sdk';
import type { ToolCallState } from '../protocol/tool-calls.js';
import type { JsonObject } from '../text/json.js';

/** One ACP session. Its values are as recorded, not validated. One that is loaded again later is still one. */
export interface Session {
  id: string;
  /** The agent's connection on which it first appears. */
  connection: string;
  /** The session that started this one as its subagent. */
  parent: string | null;
  cwd: string | null;
  title: string | null;
  /** The number and time of the frame in which it first appears. */
  frame: number;
  startedAt: number;
  /** These four are the latest that the agent gave. Cost is cumulative, and `context` is how full the window is. */
  mode: string | null;
  configOptions: SessionConfigOption[];
  context: { used: number; size: number } | null;
  cost: Cost | null;
  turns: Turn[];
  /** All that happened, in order: within turns, between them, and as replayed history. */
  entries: Entry[];
}

export interface Cost {
  amount: number;
  currency: string;
}

export interface Tokens {
  /** Input tokens with the cached ones, whether or not the agent counts them apart. */
  input: number;
  output: number;
  total: number;
  cachedRead: number;
  cachedWrite: number;
  /** More may have been spent than this. */
  mayBePartial: boolean;
  /** The count may include tokens that were counted before. */
  mayBeCumulative: boolean;
}

export interface Turn {
  session: string;
  /** The turn's number, counted from 1 within the session. */
  number: number;
  connection: string;
  /** The text of its prompts, and of the agent's messages; each joined by LF. */
  prompt: string;
  answer: string;
  frame: number;
  startedAt: number;
  /** This is null while the turn runs, or if the agent never ended it. */
  endFrame: number | null;
  endedAt: number | null;
  stopReason: string | null;
  /** The JSON-RPC error, if the prompt failed that way. */
  error: JsonObject | null;
  /** The client asked to cancel it, or the agent said that it was cancelled. */
  cancelled: boolean;
  /** When the client first asked to cancel the turn. */
  cancelledAt: number | null;
  /** The tokens that the agent counted for this turn. */
  tokens: Tokens | null;
  /** How much the session's cost grew during it. */
  cost: Cost | null;
}

interface EntryBase {
  /** The number and time of its first frame. */
  frame: number;
  at: number;
  turn: number | null;
  /** History that the agent sent again when the session was loaded. It is shown, and never counted. */
  replayed: boolean;
  /** The `_meta` of the entry's message. */
  meta: JsonObject | null;
}

/** A message or thought, with its chunks folded into one. */
export interface MessageEntry extends EntryBase {
  kind: 'message';
  role: 'user' | 'agent' | 'thought';
  /** Neighbouring text chunks are one block. */
  content: ContentBlock[];
  text: string;
}

/** What the agent says of one tool call, after all its updates. */
export interface ToolCallEntry extends EntryBase, Omit<ToolCallState, 'meta'> {
  kind: 'tool-call';
  toolCallId: string;
  /** When the call got its final status. */
  endedAt: number | null;
  /** The numbers of all frames that speak of it. */
  frames: number[];
  /** The `number` of the run's call that it is. Null for replayed history. */
  call: number | null;
}

export interface PlanUpdateEntry extends EntryBase {
  kind: 'plan';
  /** The whole plan as it then stood. None if it was removed, or is only `text`. */
  entries: PlanEntry[];
  text: string | null;
}

export const PERMISSION_OUTCOMES = ['allowed', 'denied', 'cancelled', 'pending', 'unknown'] as const;

export interface PermissionEntry extends EntryBase {
  kind: 'permission';
  toolCallId: string | null;
  title: string | null;
  /** In ACP v2 a request can be about a command, and name its terminal. */
  command: string | null;
  terminalId: string | null;
  options: PermissionOption[];
  optionId: string | null;
  /**
   * The outcome follows from the chosen option's kind. `unknown` is an error, or an option that was not offered or is
   * of another kind.
   */
  outcome: (typeof PERMISSION_OUTCOMES)[number];
  /** The agent took the request back before it was answered. */
  withdrawn: boolean;
  endFrame: number | null;
  endedAt: number | null;
}

/** A request to the client for a file. */
export interface FileEntry extends EntryBase {
  kind: 'file';
  action: 'read' | 'write';
  path: string;
  content: string | null;
  status: 'success' | 'error' | 'pending';
  /** The JSON-RPC error, if the client refused it. */
  error: JsonObject | null;
}

/** A command that the client was asked to run (v1), or that the agent says it runs (v2). */
export interface TerminalEntry extends EntryBase {
  kind: 'terminal';
  by: 'client' | 'agent';
  terminalId: string | null;
  /** The program with its arguments, joined by spaces. */
  command: string;
  /** The program and its arguments, if the client was given them apart. */
  argv: string[] | null;
  cwd: string | null;
  output: string;
  /** The client kept only the end of its output, or was not asked for it after the command had ended. */
  truncated: boolean;
  exitCode: number | null;
  signal: string | null;
  /** The first frame that shows it to have exited, or to have been killed or released. */
  endFrame: number | null;
  /** The JSON-RPC error, if the client refused it. */
  error: JsonObject | null;
}

export type EditorRequest = FileEntry | TerminalEntry;

/** A change of mode (`name` is `mode`) or of a config option. */
export interface SettingEntry extends EntryBase {
  kind: 'setting';
  name: string;
  value: unknown;
}

export interface SubagentEntry extends EntryBase {
  kind: 'subagent';
  /** The id of the subagent's own session. */
  session: string;
  title: string | null;
}

/** Any other update or request, kept as it came. */
export interface OtherEntry extends EntryBase {
  kind: 'other';
  /** The method, or for an update its `sessionUpdate`. */
  name: string;
  value: JsonObject;
}

export type Entry =
  | MessageEntry
  | ToolCallEntry
  | PlanUpdateEntry
  | PermissionEntry
  | FileEntry
  | TerminalEntry
  | SettingEntry
  | SubagentEntry
  | OtherEntry;

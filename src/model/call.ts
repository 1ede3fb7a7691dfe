import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import type { RequestId } from '../protocol/message.js';
import { asObject, asObjects, asString, type JsonObject } from '../text/json.js';
import type { ToolCallEntry } from './session.js';

export const CALL_STATUSES = ['success', 'error', 'cancelled', 'denied', 'pending'] as const;
export type CallStatus = (typeof CALL_STATUSES)[number];

const STATUS_OF_ACP = new Map<string, CallStatus>([
  ['completed', 'success'],
  ['failed', 'error'],
  ['in_progress', 'pending'],
]);

/** ACP has other words than ours for the same statuses, and a reader should meet only one set. */
export function statusInOurWords(acpStatus: string): string {
  return STATUS_OF_ACP.get(acpStatus) ?? acpStatus;
}

/** The status to show for a call's report. With nothing to compare it to, that is the call's own. */
export function statusOfReport({ verdict, status }: Call, report: ToolCallEntry): string {
  return verdict === 'reported-only' ? status : statusInOurWords(report.status);
}

/** The kinds of tool that ACP defines. Its version 2 allows others too. */
export const TOOL_KINDS = [
  'read',
  'edit',
  'delete',
  'move',
  'search',
  'execute',
  'think',
  'fetch',
  'switch_mode',
  'other',
] as const;

export const VERDICTS = ['confirmed', 'contradicted', 'phantom', 'unreported', 'reported-only', 'wire-only'] as const;
export type Verdict = (typeof VERDICTS)[number];

export type Certainty = 'certain' | 'possible' | 'ruled-out';

/** How a report and the wire were joined. `order` means that equal candidates left only that. */
export type Basis = 'id' | 'arguments' | 'name' | 'order';

export interface Progress {
  at: number;
  progress: number;
  total: number | null;
  message: string | null;
}

/** What the agent says of a call. */
export interface Reported {
  toolCallId: string;
  title: string | null;
  /** The status in ACP's words, such as `completed` or `failed`. */
  status: string;
  /** The arguments are null if the agent did not give them as values. */
  arguments: JsonObject | null;
  /** The text blocks of its content, joined by LF. */
  text: string | null;
  /** The number of the frame in which it first appears. */
  frame: number;
}

/** One logical tool call: as the wire shows it where it does, else as the agent reports it. Nothing is validated. */
export interface Call {
  /** The call's place among the run's calls, counted from 1. */
  number: number;
  tool: string;
  /** The server is null for a built-in tool, or if the report does not say. */
  server: string | null;
  /** `{}` when the request had none. Null when only a report shows the call, and gives none. */
  arguments: JsonObject | null;
  /** ACP's word for what it does, such as `execute` or `edit`. Null without a report. */
  kind: string | null;
  status: CallStatus;
  /** A command's exit code, if the editor or the agent gave it. */
  exitCode: number | null;
  /** The result comes only from the wire, as are `text` and `progress`. */
  result: CallToolResult | null;
  /** The JSON-RPC error, if the request failed that way. Any other failure that a tap saw has only a `message`. */
  error: JsonObject | null;
  /** The result's text blocks, joined by LF. Null without a result. */
  text: string | null;
  progress: Progress[];
  /** The result as the agent fed it back to a scripted model. Null with any other model, or if it gave none. */
  told: string | null;
  /** The kind of fault that the harness injected into it, such as `hang`. */
  fault: string | null;
  /** The session and turn of the report. With no report, those of the agent's turn, if exactly one was running. */
  session: string | null;
  turn: number | null;
  startedAt: number;
  durationMs: number | null;
  verdict: Verdict;
  basis: Basis | null;
  /** `frame` is the number of the request's frame. */
  wire: { connection: string; requestId: RequestId; frame: number } | null;
  reported: Reported | null;
}

/** The number of the frame that shows a call best. */
export function frameOf({ wire, reported }: Call): number {
  return wire?.frame ?? reported?.frame ?? 1;
}

export function textOf(result: JsonObject): string {
  return asObjects(result.content)
    .filter((block) => block.type === 'text')
    .map((block) => asString(block.text) ?? '')
    .join('\n');
}

/** The text blocks of a report's content, joined by LF. Null if it has no content. */
export function reportedText({ content }: ToolCallEntry): string | null {
  return content.length === 0 ? null : textOf({ content: content.map((item) => asObject(item).content) });
}

import type { ToolCallStatus } from '@agentclientprotocol/sdk';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { asArray, asObject, asString, type JsonObject } from './json.js';
import type { RequestId } from './message.js';

export const CALL_STATUSES = ['success', 'error', 'cancelled', 'denied', 'pending'] as const;
export type CallStatus = (typeof CALL_STATUSES)[number];

export type Verdict = 'confirmed' | 'contradicted' | 'phantom' | 'unreported' | 'reported-only' | 'wire-only';

/** One logical tool call. Its values are as recorded, not validated. */
export interface Call {
  /** Its place among the run's calls, counted from 1. */
  number: number;
  tool: string;
  server: string;
  /** `{}` when the request had none. */
  arguments: JsonObject;
  status: CallStatus;
  result: CallToolResult | null;
  /** The JSON-RPC error, if the request failed that way. */
  error: JsonObject | null;
  /** The result's text blocks, joined by LF. Null without a result. */
  text: string | null;
  /** Null unless exactly one turn of the server's agent was running when the call was sent. */
  session: string | null;
  turn: number | null;
  startedAt: number;
  durationMs: number | null;
  /** `wire-only` in a run with no tapped agent, else null: an agent's reports are not joined to the wire. */
  verdict: Verdict | null;
  basis: 'id' | 'arguments' | 'name' | 'order' | null;
  /** `frame` is the number of the request's frame. */
  wire: { connection: string; requestId: RequestId; frame: number } | null;
  reported: { toolCallId: string; title: string | null; status: ToolCallStatus } | null;
}

export function textOf(result: JsonObject): string {
  return asArray(result.content)
    .map(asObject)
    .filter((block) => block.type === 'text')
    .map((block) => asString(block.text) ?? '')
    .join('\n');
}

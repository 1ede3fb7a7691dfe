import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { type Call, type CallStatus, type Reported, textOf } from '../call.js';
import { asObject, type JsonObject } from '../json.js';
import type { DefinedCall } from '../mcp/server.js';
import type { RecordedServer } from '../mcp/server-names.js';
import type { PermissionEntry, Session, ToolCallEntry, Turn } from '../session.js';
import { elapsedMs } from '../text.js';
import { readingOf } from './arguments.js';
import type { Place } from './places.js';
import type { Said, Sent } from './sides.js';
import type { Disagreement } from './values.js';

/** One side's account of a call, with how far it can be trusted. Undefined is what that side does not say. */
export interface Account {
  tool: string;
  /** Every name that its server has for certain, and those that it may have. */
  serverNames: readonly string[];
  possibleServerNames: readonly string[];
  arguments: JsonObject | undefined;
  status: CallStatus;
  result: CallToolResult | null | undefined;
  text: string | null | undefined;
  durationMs: number | null | undefined;
  masked: boolean;
  /** Why its outcome may not be what the recording shows. */
  outcomeDoubt: string | undefined;
}

/** A call, with what assertions and checks must know about it. */
export interface CallEvidence {
  call: Call;
  onWire: Account | undefined;
  asReported: Account | undefined;
  server: RecordedServer | undefined;
  wire: DefinedCall | undefined;
  report: ToolCallEntry | undefined;
  /** The connection of that report, and the frame that gave it its final status. */
  reportedOn: string | undefined;
  reportEnd: number | undefined;
  session: Session | undefined;
  turn: Turn | undefined;
  permissions: PermissionEntry[];
  /** The numbers of its frames on both sides, in order. */
  frames: number[];
  disagreements: Disagreement[];
  /** Its session and turn, and then those of the sessions above a subagent's. None if it could not be placed. */
  places: Place[];
  /** An equal call in another turn could as well have been this one. */
  placeGuessed: boolean;
  /** Why an accusation that the frames suggest is not made. */
  verdictDoubt: string | undefined;
  /** For a call that only the agent shows: why no tap would have seen it. */
  blindSpot: string | undefined;
  /** With a blind spot: texts in which an agent that we do not know may have named the tool. */
  hints: string[];
}

export function accountOfSent({ wire, server }: Sent): Account {
  return {
    tool: wire.tool,
    serverNames: server.names,
    possibleServerNames: server.entries.map(({ name }) => name),
    arguments: wire.arguments as JsonObject,
    status: wire.status,
    result: wire.result as CallToolResult | null,
    text: wire.result && textOf(wire.result),
    durationMs: durationOf(wire.startedAt, wire.endedAt, server.fold.connection.timed),
    masked: wire.masked,
    outcomeDoubt: doubtAbout(wire, server),
  };
}

export function accountOfSaid(
  said: Said,
  { tool, serverNames, possibleServerNames }: Pick<Account, 'tool' | 'serverNames' | 'possibleServerNames'>,
): Account {
  const { report, agent } = said;
  const { entry } = report;
  const mayBeLost = report.endFrame === null && (!agent.connection.complete || agent.unreadableUpdate !== undefined);
  return {
    tool,
    serverNames,
    possibleServerNames,
    arguments: readingOf(said.arguments, said.sent?.wire),
    status: statusOf(said),
    result: undefined,
    text: reportedText(entry) ?? undefined,
    durationMs: durationOf(entry.at, entry.endedAt, agent.connection.timed),
    masked: report.masked,
    outcomeDoubt: mayBeLost ? 'its last update may be among what was lost' : undefined,
  };
}

export function reportedOf({ report: { entry }, arguments: values, sent }: Said): Reported {
  const { toolCallId, title, status, frame } = entry;
  return {
    toolCallId,
    title,
    status,
    arguments: readingOf(values, sent?.wire) ?? null,
    text: reportedText(entry),
    frame,
  };
}

function reportedText({ content }: ToolCallEntry): string | null {
  return content.length === 0 ? null : textOf({ content: content.map((item) => asObject(item).content) });
}

/** A call may never get a final status, and a cancelled one is often reported as failed. */
function statusOf({ report, denied, cancelled, permissions }: Said): CallStatus {
  const { status } = report.entry;
  if (denied) return 'denied';
  if (status === 'completed') return 'success';
  const { turn, endFrame, endedAfterCancel, session } = report;
  const cutOff =
    cancelled && (endFrame === null ? turn?.endFrame !== null : endedAfterCancel || session.parent !== null);
  if (status === 'cancelled' || cutOff || permissions.at(-1)?.outcome === 'cancelled') return 'cancelled';
  return status === 'failed' ? 'error' : 'pending';
}

function durationOf(from: number, to: number | null, timed: boolean): number | null | undefined {
  if (!timed) return undefined;
  return to === null ? null : elapsedMs(from, to);
}

function doubtAbout(wire: DefinedCall, { fold }: RecordedServer): string | undefined {
  const { connection, unreadableResponse = 0 } = fold;
  if (wire.ambiguous) return 'its request id was shared with another open request';
  if (wire.status !== 'pending') return undefined;
  if (wire.taskCompleted) return 'its task completed, and the result was not fetched';
  if (!connection.complete) return 'its response may be among what was lost';
  return unreadableResponse > wire.frames[0]
    ? `its response may be in frame ${unreadableResponse}, which is no JSON-RPC`
    : undefined;
}

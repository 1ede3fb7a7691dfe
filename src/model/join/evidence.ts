import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { hasWholeSessions } from '../../protocol/frame.js';
import type { JsonObject } from '../../text/json.js';
import { elapsedMs } from '../../text/text.js';
import type { Profile } from '../agents/profile.js';
import type { Naming } from '../agents/tool-catalogue.js';
import type { Disagreement } from '../arguments/values.js';
import { type Call, type CallStatus, type Certainty, reportedText, textOf } from '../call.js';
import type { McpCall } from '../mcp/calls.js';
import type { RecordedServer } from '../mcp/server-names.js';
import type { ModelSide } from '../model-side.js';
import type { PermissionEntry, Session, ToolCallEntry, Turn } from '../session.js';
import { readingOf } from './arguments.js';
import type { Death } from './deaths.js';
import type { Denial } from './denials.js';
import type { Place } from './places.js';
import { meansTool, type ReportedCall, type WireCall } from './sides.js';

/** An accusation that the frames suggest, and do not prove. */
export interface OpenVerdict {
  reason: string;
  mayBe: ('phantom' | 'contradicted' | 'unreported' | 'ran-after-denial')[];
}

/** A call that only the agent shows: as a rule, one of its own tools. */
export interface Unsent extends Pick<ReportedCall, 'claims' | 'requests' | 'terminals' | 'strayRequests'> {
  profile: Profile;
  /** Whether the call did its work. */
  ran: Certainty;
  /** The last diffs that its report showed. */
  diffs: JsonObject[];
  /** Those that it showed when it last asked for permission. */
  askedDiffs: JsonObject[];
  /** Why no tap would have seen the call, had it been sent. */
  blindSpot: string | undefined;
  /** A request that was joined to nothing may be this very call. */
  mayBeOnWire: boolean;
}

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
  /** The text is of a command, whose output may have more. */
  isTextPartial?: boolean;
  durationMs: number | null | undefined;
  masked: boolean;
  /** Why its outcome may not be what the recording shows. */
  outcomeDoubt: string | undefined;
}

type Names = Pick<Account, 'tool' | 'serverNames' | 'possibleServerNames'>;

/** A call, with what assertions and checks must know about it. */
export interface CallEvidence {
  call: Call;
  onWire: Account | undefined;
  asReported: Account | undefined;
  /** The wire's account. Without one, the report's, with what the editor or a tap saw of the outcome. */
  account: Account;
  server: RecordedServer | undefined;
  wire: McpCall | undefined;
  report: ToolCallEntry | undefined;
  /** The connection of that report, and the frame that gave it its final status. */
  reportedOn: string | undefined;
  reportEnd: number | undefined;
  session: Session | undefined;
  turn: Turn | undefined;
  permissions: PermissionEntry[];
  /** The numbers of its frames on both sides, in order. */
  frames: number[];
  /** Where the report is wrong for certain. */
  disagreements: Disagreement[];
  /** The call's session and turn, then those of the sessions above a subagent's. None if it could not be placed. */
  places: Place[];
  /** An equal call in another turn could as well have been this one. */
  placeGuessed: boolean;
  open: OpenVerdict | undefined;
  denial: Denial | undefined;
  death: Death | undefined;
  unsent: Unsent | undefined;
  /** The report of the subagent that made a request which has no report of its own. */
  delegation: ToolCallEntry | undefined;
  /** The agent reports a failure, though it had the result of a call that succeeded. */
  failsForNoReason: boolean;
  /** This is undefined unless a scripted model is known to have asked for this very call. */
  modelSide?: ModelSide;
  /** What the report gives as the result, if the wire has another. Few readers ask, and it takes time. */
  otherText(): string | undefined;
  /** What the editor gave the call as a file's text or a terminal's output, if that is known in full. */
  editorText(): string | undefined;
  /** What `otherText` gives, unless the report tells truly that it has put a long result in a file. */
  misreportedText(): string | undefined;
}

export function accountOfWire(wire: WireCall): Account {
  const { mcp, server } = wire;
  const { tool, serverNames, possibleServerNames } = namesOf(wire);
  return {
    tool,
    serverNames,
    possibleServerNames,
    arguments: mcp.arguments as JsonObject,
    status: mcp.status,
    result: mcp.result as CallToolResult | null,
    text: mcp.result && textOf(mcp.result),
    durationMs: durationOf(mcp.startedAt, mcp.endedAt, server.fold.connection.timed),
    masked: mcp.masked,
    outcomeDoubt: doubtAbout(mcp, server),
  };
}

export function accountOfReported(reported: ReportedCall): Account {
  const { report, agent, claims } = reported;
  const { entry } = report;
  const mayBeLost = report.endFrame === null && agent.mayLackReports;
  // The fields are listed one by one, since a spread would make each account several times as large, and slow.
  const { tool, serverNames, possibleServerNames } = identify(reported);
  return {
    tool,
    serverNames,
    possibleServerNames,
    arguments: readingOf(reported, reported.wire),
    status: statusOf(reported),
    result: undefined,
    text: reportedText(entry) ?? undefined,
    isTextPartial: claims.role === 'shell' && !showsWholeOutput(reported),
    durationMs: durationOf(entry.at, entry.endedAt, agent.connection.timed),
    masked: report.masked,
    outcomeDoubt: mayBeLost ? 'its last update may be among what was lost' : undefined,
  };
}

/** A command's output may be cut, or be only in a terminal. */
function showsWholeOutput({ report, claims: { output } }: ReportedCall): boolean {
  return (
    report.terminalIds.size === 0 &&
    output?.isWhole === true &&
    (reportedText(report.entry) ?? '').includes(output.text.trim())
  );
}

function identify(reported: ReportedCall): Names {
  const { wire, claims } = reported;
  const [meant] = claims.certain;
  if (wire && (!meant || meansTool(reported, wire))) return namesOf(wire);
  const namesIn = (naming: Naming | undefined): string[] => naming?.servers.flatMap(({ names }) => names) ?? [];
  const names = namesIn(meant);
  if (meant)
    return { tool: meant.tool, serverNames: meant.servers.length === 1 ? names : [], possibleServerNames: names };
  if (claims.stated) return { tool: claims.stated.tool, serverNames: [claims.stated.server], possibleServerNames: [] };
  const bare = claims.namings.find(({ whole, exact }) => whole && exact);
  return { tool: bare?.tool ?? claims.name, serverNames: [], possibleServerNames: claims.namings.flatMap(namesIn) };
}

function namesOf({ mcp, server }: WireCall): Names {
  return { tool: mcp.tool, serverNames: server.names, possibleServerNames: server.entries.map(({ name }) => name) };
}

/** A call may never get a final status, and a cancelled one is often reported as failed. */
export function statusOf(
  { report, claims, denied, cancelled, wasClosedByCancel, permissions, terminals }: ReportedCall,
  hasRun = !denied,
): CallStatus {
  const { status, exitCode = terminals.at(-1)?.exitCode } = claims;
  if (!hasRun) return 'denied';
  if (status === 'completed') return exitCode || claims.wasKilled ? 'error' : 'success';
  const cutOff = cancelled && (report.endFrame === null ? report.turn?.endFrame !== null : wasClosedByCancel);
  if (status === 'cancelled' || cutOff || (cancelled && permissions.at(-1)?.outcome === 'cancelled'))
    return 'cancelled';
  return status === 'failed' || exitCode ? 'error' : 'pending';
}

function durationOf(from: number, to: number | null, timed: boolean): number | null | undefined {
  if (!timed) return undefined;
  return to === null ? null : elapsedMs(from, to);
}

function doubtAbout(mcp: McpCall, { fold }: RecordedServer): string | undefined {
  const { connection, unreadableResult = 0 } = fold;
  if (mcp.ambiguous) return 'its request id was shared with another open request';
  if (mcp.status !== 'pending') return undefined;
  if (mcp.taskCompleted) return 'its task ended, and the result was not fetched';
  if (!hasWholeSessions(connection)) return 'its response may be among what was lost';
  return unreadableResult > mcp.frames[0]
    ? `its response may be in frame ${unreadableResult}, which is no JSON-RPC`
    : undefined;
}

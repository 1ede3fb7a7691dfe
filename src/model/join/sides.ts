import { asObject, type JsonObject } from '../../text/json.js';
import { countWhile } from '../../text/lists.js';
import type { AgentFold, GivenServer } from '../acp/agent.js';
import { isDenial, type Report } from '../acp/reports.js';
import { keyOfArguments, keysOfReported } from '../agents/arguments.js';
import { type Claims, claimsOf } from '../agents/claims.js';
import { runsInBackground } from '../agents/generic.js';
import type { Naming, ToolCatalogue } from '../agents/tool-catalogue.js';
import type { Basis } from '../call.js';
import type { Endings } from '../endings.js';
import type { McpCall } from '../mcp/calls.js';
import type { RecordedServer } from '../mcp/server-names.js';
import { resolvePath } from '../paths.js';
import type { EditorRequest, PermissionEntry, Session, TerminalEntry, Turn } from '../session.js';

/** What the join knows of a run, apart from its calls. */
export interface Circumstances {
  agents: AgentFold[];
  servers: RecordedServer[];
  unrecorded: GivenServer[];
  endings: Endings;
  /** Whether the disk witness leaves room for a write of this file at this frame. False without that witness. */
  mayBeOnDisk(path: string, frame: number): boolean;
  /** Every frame before this time has been read. */
  asOf: number;
}

/** A call as the wire shows it. The join orders everything by frame number. */
export interface WireCall {
  mcp: McpCall;
  server: RecordedServer;
  /** The request's arguments, and its tool's `inputSchema`. */
  args: JsonObject;
  schema: unknown;
  /** The key of the arguments, made when first needed: a call that is joined by id, or has no agent, needs none. */
  argumentKey?: string;
  start: number;
  /** The frame of the outcome. Infinite while there is none. */
  end: number;
  reported?: ReportedCall;
  basis?: Basis;
  /** The report whose id the request carries, even if that report was joined to another attempt. */
  owner?: ReportedCall;
  /** Several requests carry the id of one report that names no tool, such as a script's, which has its own outcome. */
  sharesOwner?: boolean;
  /** The other reports that would have fitted as well. */
  rivals?: ReportedCall[];
  /** More reports were open than the join compares, so it proves nothing that none was joined to this request. */
  crowded?: boolean;
  /** A subagent sent it after the user had denied its tool for good. */
  repeatsDenied?: boolean | undefined;
  batch?: Batch;
  /** The request failed, and was sent again for the same call of a batch. */
  isRetriedInBatch?: boolean;
}

/** A call as an agent reports it. */
export interface ReportedCall {
  report: Report;
  agent: AgentFold;
  claims: Claims;
  argumentKeys: string[];
  permissions: PermissionEntry[];
  isDenial(permission: PermissionEntry): boolean;
  /** The call's last request for permission was denied. */
  denied: boolean;
  /** The denied request had another id, and too little in common with this report to be about it for certain. */
  isDenialGuessed: boolean;
  /** The request for permission under another id, if this is the only call of its turn that it can be about. */
  question?: Report | undefined;
  /** The call went ahead after an equal call was denied, in its turn or for good, and before any answer about itself. */
  repeatsDenied?: boolean;
  /** The frame in which a subagent that may be this call's began to work, after the user had denied the call. */
  subagentFrame?: number | undefined;
  /** What the call asked of the editor, and the terminals of the agent's own that show it. */
  requests: EditorRequest[];
  terminals: TerminalEntry[];
  /** Requests to the editor that may be its work, and that no report is about for certain. */
  strayRequests: EditorRequest[];
  runsInBackground: boolean;
  /** The call, its turn, or the turn of a session above it was cancelled. */
  cancelled: boolean;
  /** When the call's turn was cancelled. */
  cancelledAt: number | null;
  /** The call was still open at that cancel. An agent may close such a call in whatever way. */
  wasClosedByCancel: boolean;
  /** The call's turn. A subagent that has none of its own works within that of the session at the top. */
  turn: Turn | undefined;
  start: number;
  /** The frame of its final status. A report with none is taken to end at `latest`. */
  end: number;
  /**
   * The call's request may come before or after its report, but only between the start of its turn and that of the
   * next.
   */
  earliest: number;
  latest: number;
  wire?: WireCall;
  batch?: Batch;
}

/** A report that lists several calls, and the requests that were found for them. */
export interface Batch {
  reported: ReportedCall;
  requests: WireCall[];
  /** Why its status `completed` may be untrue of one of them. */
  doubt?: string | undefined;
}

const MAX_NESTING = 32;

/** The APIs of models allow a tool's name 64 characters, so agents shorten one that is longer. */
const SHORTENED_LENGTH = 60;

export function toWireCall(mcp: McpCall, server: RecordedServer): WireCall {
  const [args, schema] = [asObject(mcp.arguments), mcp.definition?.inputSchema];
  return { mcp, server, args, schema, start: mcp.frames[0], end: mcp.endFrame ?? Number.POSITIVE_INFINITY };
}

export function argumentKeyOf(wire: WireCall): string {
  wire.argumentKey ??= keyOfArguments(wire.mcp.arguments);
  return wire.argumentKey;
}

export function toReportedCall(report: Report, agent: AgentFold, catalogue: ToolCatalogue): ReportedCall {
  const { entry, session, turn, permissions } = report;
  const claims = claimsOf(report, agent.profile, catalogue);
  // A subagent works within the turn of the session at the top.
  const { turns, frame: opened } = topOf(session, agent);
  const begun = countWhile(turns, ({ frame }) => frame < entry.frame);
  const outer = session.parent === null ? (turn ?? turns[begun - 1]) : turns[begun - 1];
  const latest = Math.max(
    turns[begun]?.frame ?? Number.POSITIVE_INFINITY,
    turn?.endFrame ?? 0,
    entry.frames.at(-1) ?? 0,
  );
  const cancelledTurn = [turn, session.parent === null ? undefined : outer].find((one) => one?.cancelled);
  const isDenied = (permission: PermissionEntry): boolean =>
    isDenial(permission, cancelledTurn) && !(report.cancelAsked && permission.outcome === 'cancelled');
  const asked = permissions.at(-1);
  const cancelled = report.cancelAsked || cancelledTurn !== undefined;
  const outlastsOuter =
    session.parent !== null &&
    outer?.cancelled === true &&
    (entry.endedAt ?? Number.POSITIVE_INFINITY) >= (outer.cancelledAt ?? outer.endedAt ?? 0);
  return {
    report,
    agent,
    claims,
    argumentKeys: keysOfReported(claims.arguments),
    permissions,
    isDenial: isDenied,
    denied: asked !== undefined && isDenied(asked),
    isDenialGuessed: false,
    requests: [],
    terminals: [],
    runsInBackground: runsInBackground(report),
    strayRequests: [],
    cancelled,
    wasClosedByCancel: report.endedAfterCancel || outlastsOuter,
    cancelledAt: report.cancelAsked ? null : (cancelledTurn?.cancelledAt ?? cancelledTurn?.endedAt ?? null),
    turn: turn ?? (session.parent === null ? undefined : outer),
    start: entry.frame,
    end: report.endFrame ?? latest,
    earliest: outer?.frame ?? opened,
    latest,
  };
}

export function topOf(session: Session, agent: AgentFold, depth = 0): Session {
  const parent = session.parent === null ? undefined : agent.sessions.get(session.parent)?.session;
  return parent && depth < MAX_NESTING ? topOf(parent, agent, depth + 1) : session;
}

/** Whether a naming may be of this call. */
export function fits({ tool, servers, qualified }: Naming, { mcp, server }: WireCall): boolean {
  return tool === mcp.tool && (!qualified || servers.some((named) => isServerNamed(named.names, server)));
}

/** Servers are compared by name, since one may be recorded over several connections. */
export function isServerNamed(names: readonly string[], server: RecordedServer): boolean {
  return names.includes(server.names[0]) || server.entries.some(({ name }) => names.includes(name));
}

/** A server below an agent works for that agent. One with no parent may work for any. */
export function mayServe({ fold }: RecordedServer, agent: AgentFold): boolean {
  const own = fold.connection;
  if (own.parent !== null) return own.parent === agent.connection.id;
  const { startedAt, endedAt } = agent.connection;
  return (
    own.startedAt <= (endedAt ?? Number.POSITIVE_INFINITY) && startedAt <= (own.endedAt ?? Number.POSITIVE_INFINITY)
  );
}

export function outcomesDiffer({ claims: { status } }: ReportedCall, { mcp }: WireCall): boolean {
  return (status === 'completed' && mcp.status === 'error') || (status === 'failed' && mcp.status === 'success');
}

/** Whether the status may mean success: it is none of ACP's, or it may be a late update that overwrote `completed`. */
export function hasUnclearStatus({ claims, report }: ReportedCall): boolean {
  return (
    report.isReopened === true ||
    !['pending', 'in_progress', 'completed', 'failed', 'cancelled'].includes(claims.status)
  );
}

/** Whether a report says that it is a call of an MCP tool, and not of which. */
export function isAnonymous({ report, claims }: ReportedCall): boolean {
  return claims.programmaticName === undefined && /^\W*mcp\W*(tool)?\W*(call)?\W*$/i.test(report.entry.title ?? '');
}

/** Whether a report goes by the name of some tool, and not by words about one. */
export function hasToolName({ claims }: ReportedCall): boolean {
  return claims.programmaticName !== undefined || /^\w*([a-z][A-Z]|_)\w*$/.test(claims.name);
}

/** An agent may show a server's tool as ACP shows a read or an edit: by its file alone. */
export function sharesPath({ claims, report, requests }: ReportedCall, { args }: WireCall): boolean {
  if (requests.length > 0 || claims.paths.length === 0) return false;
  const isReported = (value: unknown): boolean =>
    typeof value === 'string' && claims.paths.includes(resolvePath(report.session.cwd, value));
  return Object.values(args).flat().some(isReported);
}

export function isShortened({ claims }: ReportedCall): boolean {
  return claims.name.length >= SHORTENED_LENGTH;
}

export type PairTest = (reported: ReportedCall, wire: WireCall) => boolean;

// The weakest test first: the report may mean the request's tool, gives just its name, or is sure to mean it.
export const mentionsTool: PairTest = (reported, wire) => reported.claims.namings.some((one) => fits(one, wire));
export const namesTool: PairTest = (reported, wire) =>
  reported.claims.namings.some((one) => one.whole && fits(one, wire));
export const meansTool: PairTest = (reported, wire) => reported.claims.certain.some((one) => fits(one, wire));

export function join(reported: ReportedCall, wire: WireCall, basis: Basis, rivals: ReportedCall[]): void {
  reported.wire = wire;
  Object.assign(wire, { reported, basis: rivals.length > 0 ? 'order' : basis, rivals });
}

/** The requests to the editor that are or may be a report's, in order of time. */
export function editorRequestsOf({ requests, strayRequests }: ReportedCall): EditorRequest[] {
  return [...requests, ...strayRequests].sort((one, other) => one.frame - other.frame);
}

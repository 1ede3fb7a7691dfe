import type { AgentFold } from '../acp/agent.js';
import type { Report } from '../acp/reports.js';
import { countWhile } from '../bisect.js';
import type { Basis } from '../call.js';
import { stringifyJson } from '../json.js';
import type { DefinedCall } from '../mcp/server.js';
import type { RecordedServer } from '../mcp/server-names.js';
import type { PermissionEntry, Session } from '../session.js';
import type { Naming, ToolCatalogue } from '../tool-naming.js';
import {
  type Agreement,
  argumentsOf,
  compareArguments,
  keyOfArguments,
  keysOfReported,
  type ReportedArguments,
} from './arguments.js';
import { type Label, labelsOf, ownNameOf } from './labels.js';

/** A call as the wire shows it. The join orders everything by frame number. */
export interface Sent {
  wire: DefinedCall;
  server: RecordedServer;
  /** Made when it is first needed: a call that is joined by id, or has no agent, needs none. */
  argumentKey?: string;
  start: number;
  /** Infinite while it has no outcome. */
  end: number;
  said?: Said;
  basis?: Basis;
  /** The report whose id it carries, also if another attempt was joined to that. */
  owner?: Said;
  /** Other calls carry the id of a report that names none: it is of a script, with an outcome of its own. */
  sharesOwner?: boolean;
  /** The other reports that would have fitted as well. */
  rivals?: Said[];
  /** It had more candidates than were compared, so being left alone proves nothing. */
  crowded?: boolean;
}

/** A call as an agent reports it. */
export interface Said {
  report: Report;
  agent: AgentFold;
  labels: Label[];
  namings: Naming[];
  /** What to call it if no known tool fits. */
  ownName: string | undefined;
  arguments: ReportedArguments;
  argumentKeys: string[];
  permissions: PermissionEntry[];
  denied: boolean;
  /** It, its turn, or the turn of a session above it was cancelled. */
  cancelled: boolean;
  start: number;
  /** Without a final status, that of its reach. */
  end: number;
  /** The wire may come before the report, or after it, but within these: its turn, and the pause after that. */
  earliest: number;
  latest: number;
  sent?: Sent;
}

const MAX_NESTING = 32;

/** What an MCP client says of a result that it would not take, or no longer waited for. */
const REFUSED_BY_CLIENT = /schema|structured ?content|timed? ?out/i;

export function toSent(wire: DefinedCall, server: RecordedServer): Sent {
  return {
    wire,
    server,
    start: wire.frames[0],
    end: wire.endFrame ?? Number.POSITIVE_INFINITY,
  };
}

export function argumentKeyOf(sent: Sent): string {
  sent.argumentKey ??= keyOfArguments(sent.wire.arguments);
  return sent.argumentKey;
}

export function toSaid(report: Report, agent: AgentFold, catalogue: ToolCatalogue): Said {
  const { entry, session, turn, permissions, names, titles, metas } = report;
  const nameInId = agent.traits.nameInId?.exec(entry.toolCallId)?.[1];
  const words = { names, titles, metas, rawInput: entry.rawInput, nameInId };
  const labels = labelsOf(words);
  const values = argumentsOf(report, agent.traits);
  // A subagent works within the turn of the session at the top.
  const { turns, frame: opened } = topOf(session, agent);
  const begun = countWhile(turns, ({ frame }) => frame < entry.frame);
  const outer = session.parent === null ? (turn ?? turns[begun - 1]) : turns[begun - 1];
  const latest = Math.max(
    turns[begun]?.frame ?? Number.POSITIVE_INFINITY,
    turn?.endFrame ?? 0,
    entry.frames.at(-1) ?? 0,
  );
  const outcome = permissions.at(-1)?.outcome;
  return {
    report,
    agent,
    labels,
    namings: catalogue.namings(labels),
    ownName: ownNameOf(words),
    arguments: values,
    argumentKeys: keysOfReported(values),
    permissions,
    denied: outcome === 'denied',
    cancelled: Boolean(
      report.cancelAsked || outcome === 'cancelled' || turn?.cancelled || (session.parent !== null && outer?.cancelled),
    ),
    start: entry.frame,
    end: report.endFrame ?? latest,
    earliest: outer?.frame ?? opened,
    latest,
  };
}

function topOf(session: Session, agent: AgentFold, depth = 0): Session {
  const parent = session.parent === null ? undefined : agent.sessions.get(session.parent)?.session;
  return parent && depth < MAX_NESTING ? topOf(parent, agent, depth + 1) : session;
}

/** The namings by which a report may be this call. */
export function namingsFor({ namings }: Said, { wire, server }: Sent): Naming[] {
  return namings.filter(
    ({ tool, servers, qualified }) =>
      tool === wire.tool && (!qualified || servers.some((named) => isSame(named.names, server))),
  );
}

/** A server may be recorded over several connections. */
export function isSame(names: readonly string[], server: RecordedServer): boolean {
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

export function outcomesDiffer({ report: { entry } }: Said, { wire }: Sent): boolean {
  return (
    (entry.status === 'completed' && wire.status === 'error') ||
    (entry.status === 'failed' && wire.status === 'success')
  );
}

/** One says success and the other failure, and nothing explains that. */
export function outcomesClash(said: Said, sent: Sent): boolean {
  const { report, cancelled, denied } = said;
  const { wire, start, end } = sent;
  if (cancelled || wire.ambiguous || !outcomesDiffer(said, sent)) return false;
  const { status, content, rawOutput } = report.entry;
  if (status === 'completed') return true;
  const gaveUp = report.endFrame !== null && start < report.endFrame && report.endFrame < end;
  const excuse = REFUSED_BY_CLIENT.exec(stringifyJson([content, rawOutput]))?.[0];
  return denied || !(gaveUp || wire.droppable || (excuse && !stringifyJson(wire.result).includes(excuse)));
}

export const mentionsIt = (said: Said, sent: Sent): boolean => namingsFor(said, sent).length > 0;
export const namesIt = (said: Said, sent: Sent): boolean => namingsFor(said, sent).some(({ whole }) => whole);
export const agreement = (said: Said, sent: Sent): Agreement => compareArguments(said.arguments, sent.wire);
export const agrees = (said: Said, sent: Sent): boolean => mentionsIt(said, sent) && agreement(said, sent) === 'equal';

export function join(said: Said, sent: Sent, basis: Basis, rivals: Said[]): void {
  said.sent = sent;
  Object.assign(sent, { said, basis: rivals.length > 0 ? 'order' : basis, rivals });
}

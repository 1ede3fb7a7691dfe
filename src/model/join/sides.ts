import type { AgentFold } from '../acp/agent.js';
import type { Report } from '../acp/reports.js';
import type { Basis } from '../call.js';
import type { DefinedCall } from '../mcp/server.js';
import type { RecordedServer } from '../mcp/server-names.js';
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
  argumentKey: string;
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
  denied: boolean;
  start: number;
  /** Without a final status, that of its reach. */
  end: number;
  /** The wire may come before the report, or after it, but within these: its turn, and the pause after that. */
  earliest: number;
  latest: number;
  sent?: Sent;
}

export function toSent(wire: DefinedCall, server: RecordedServer): Sent {
  return {
    wire,
    server,
    argumentKey: keyOfArguments(wire.arguments),
    start: wire.frames[0],
    end: wire.endFrame ?? Number.POSITIVE_INFINITY,
  };
}

export function toSaid(report: Report, agent: AgentFold, catalogue: ToolCatalogue): Said {
  const { entry, session, turn, turnsBefore } = report;
  const words = { ...report, rawInput: entry.rawInput, nameInId: agent.traits.nameInId?.exec(entry.toolCallId)?.[1] };
  const labels = labelsOf(words);
  const values = argumentsOf(report);
  const nextTurn = session.turns[turnsBefore]?.frame ?? Number.POSITIVE_INFINITY;
  const latest = Math.max(nextTurn, turn?.endFrame ?? 0, entry.frames.at(-1) ?? 0);
  return {
    report,
    agent,
    labels,
    namings: catalogue.namings(labels),
    ownName: ownNameOf(words),
    arguments: values,
    argumentKeys: keysOfReported(values),
    denied: report.permissions.at(-1)?.outcome === 'denied',
    start: entry.frame,
    end: report.endFrame ?? latest,
    earliest: (turn ?? session.turns[turnsBefore - 1])?.frame ?? session.frame,
    latest,
  };
}

/** The namings by which a report may be this call. */
export function namingsFor({ namings }: Said, { wire, server }: Sent): Naming[] {
  return namings.filter(
    ({ tool, servers, qualified }) =>
      tool === wire.tool && (!qualified || servers.some((named) => isSame(named.names, server))),
  );
}

/** A bare name may be that of a built-in tool, which as a rule has a kind. */
export function looksLikeMcp({ report, agent }: Said, { whole, exact, field }: Naming): boolean {
  return whole && exact && field !== 'id' && report.entry.toolKind === 'other' && !agent.traits.namesServer;
}

export function isSearch({ report }: Said): boolean {
  return report.entry.toolKind === 'search' || report.titles.some((title) => /^\W*(tool ?)?search/i.test(title));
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

/** Whether one says success and the other failure. */
export function outcomesClash({ report }: Said, { wire }: Sent): boolean {
  if (report.turn?.cancelled || wire.ambiguous || report.permissions.at(-1)?.outcome === 'cancelled') return false;
  const { status } = report.entry;
  return (status === 'completed' && wire.status === 'error') || (status === 'failed' && wire.status === 'success');
}

export const mentionsIt = (said: Said, sent: Sent): boolean => namingsFor(said, sent).length > 0;
export const namesIt = (said: Said, sent: Sent): boolean => namingsFor(said, sent).some(({ whole }) => whole);
export const agreement = (said: Said, sent: Sent): Agreement => compareArguments(said.arguments, sent.wire);
export const agrees = (said: Said, sent: Sent): boolean => mentionsIt(said, sent) && agreement(said, sent) === 'equal';

export function join(said: Said, sent: Sent, basis: Basis, rivals: Said[]): void {
  said.sent = sent;
  Object.assign(sent, { said, basis: rivals.length > 0 ? 'order' : basis, rivals });
}

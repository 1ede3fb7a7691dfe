import { getOrAdd } from '../../text/lists.js';
import type { AgentFold } from '../acp/agent.js';
import type { Certainty } from '../call.js';
import type { RecordedServer } from '../mcp/server-names.js';
import type { ReportedCall, WireCall } from './sides.js';

export type OwnServerTest = (server: RecordedServer, agent: AgentFold) => Certainty;

interface Known {
  /** The names of the servers in its reports. */
  names: Set<string>;
  /** What its MCP client calls itself. */
  clients: Set<string | undefined>;
  /** The spans in which the agent was running a command of its own. */
  commands: [from: number, to: number][];
}

/** Tells an agent's own servers from those of a test that it merely launched, which can have the same name. */
export function findOwnServers(reports: ReportedCall[], calls: WireCall[]): OwnServerTest {
  const byAgent = new Map<AgentFold, Known>();
  const knownOf = (agent: AgentFold): Known =>
    getOrAdd(byAgent, agent, () => ({ names: new Set(), clients: new Set(), commands: [] }));
  for (const { agent, claims, report, wire } of reports) {
    const known = knownOf(agent);
    const endedAt = report.entry.endedAt ?? report.turn?.endedAt ?? Number.POSITIVE_INFINITY;
    for (const { servers } of claims.certain) for (const { names } of servers) known.names.add(names[0] ?? '');
    if (!wire && claims.role === 'shell' && claims.namings.length === 0)
      known.commands.push([report.entry.at, endedAt]);
  }
  const joined = new Set<RecordedServer>();
  for (const { server, reported } of calls) {
    if (!reported) continue;
    joined.add(server);
    knownOf(reported.agent).names.add(server.names[0]);
    knownOf(reported.agent).clients.add(server.fold.clientName);
  }

  const launched = new Map<RecordedServer, boolean>();
  return (server, agent) => {
    const isGiven = server.entries.some(({ connection }) => connection === agent.connection.id);
    if (joined.has(server) || (isGiven && server.traced)) return 'certain';
    const { names, clients, commands } = knownOf(agent);
    const { connection, clientName } = server.fold;
    const { startedAt, parent } = connection;
    // An agent may start a server only when it needs it, and so while a command runs.
    if (getOrAdd(launched, server, () => commands.some(([from, to]) => from <= startedAt && startedAt <= to)))
      return clientName !== undefined && clients.has(clientName) ? 'possible' : 'ruled-out';
    if (clients.size > 0 && !clients.has(clientName)) return parent === null && !isGiven ? 'ruled-out' : 'possible';
    return isGiven || names.has(server.names[0]) ? 'certain' : 'possible';
  };
}

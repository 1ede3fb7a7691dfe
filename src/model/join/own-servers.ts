import type { AgentFold } from '../acp/agent.js';
import type { Certainty } from '../call.js';
import type { RecordedServer } from '../mcp/server-names.js';
import type { ReportedCall, WireCall } from './sides.js';

interface Known {
  /** The names of the servers in its reports. */
  names: Set<string>;
  /** What its MCP client calls itself. */
  clients: Set<string | undefined>;
  /** When it was running a command of its own. */
  commands: [from: number, to: number][];
}

/** Tells an agent's own servers from those of a test that it merely launched, which can have the same name. */
export class OwnServers {
  readonly #joined = new Set<RecordedServer>();
  readonly #known = new Map<AgentFold, Known>();
  readonly #launched = new Map<RecordedServer, boolean>();

  constructor(reports: ReportedCall[], calls: WireCall[]) {
    for (const { agent, claims, report, wire } of reports) {
      const known = this.#of(agent);
      for (const { servers } of claims.certain) for (const { names } of servers) known.names.add(names[0] ?? '');
      if (!wire && claims.role === 'shell' && claims.namings.length === 0)
        known.commands.push([
          report.entry.at,
          report.entry.endedAt ?? report.turn?.endedAt ?? Number.POSITIVE_INFINITY,
        ]);
    }
    for (const { server, reported } of calls) {
      if (!reported) continue;
      this.#joined.add(server);
      this.#of(reported.agent).names.add(server.names[0]);
      this.#of(reported.agent).clients.add(server.fold.clientName);
    }
  }

  isOwn(server: RecordedServer, agent: AgentFold): Certainty {
    const isGiven = server.entries.some(({ connection }) => connection === agent.connection.id);
    if (this.#joined.has(server) || (isGiven && server.traced)) return 'certain';
    const { names, clients, commands } = this.#of(agent);
    const { connection, clientName } = server.fold;
    const { startedAt, parent } = connection;
    const launched = this.#launched.get(server) ?? commands.some(([from, to]) => from <= startedAt && startedAt <= to);
    this.#launched.set(server, launched);
    // An agent may start a server only when it needs it, and so while a command runs.
    if (launched) return clientName !== undefined && clients.has(clientName) ? 'possible' : 'ruled-out';
    if (clients.size > 0 && !clients.has(clientName)) return parent === null && !isGiven ? 'ruled-out' : 'possible';
    return isGiven || names.has(server.names[0]) ? 'certain' : 'possible';
  }

  #of(agent: AgentFold): Known {
    const known = this.#known.get(agent) ?? { names: new Set(), clients: new Set(), commands: [] };
    this.#known.set(agent, known);
    return known;
  }
}

import { type PairedFrame, RunPairing } from '../protocol/exchanges.js';
import type { Connection, Frame } from '../protocol/frame.js';
import { AgentFold, type GivenServer } from './acp/agent.js';
import { Sessions } from './acp/sessions.js';
import { Endings } from './endings.js';
import { ExchangeLog, type ExchangeRecord } from './exchange-log.js';
import type { UnreportedRequest } from './join/editor.js';
import type { CallEvidence } from './join/evidence.js';
import { joinCalls } from './join/join.js';
import type { LoneCommand } from './join/lone-commands.js';
import { McpOverAcp } from './mcp/over-acp.js';
import { ServerFold } from './mcp/server.js';
import { nameServers, type RecordedServer } from './mcp/server-names.js';
import type { Session, Turn } from './session.js';

export type { CallEvidence };

export interface RunModel {
  connections: Connection[];
  /** Some frame holds a JSON-RPC message. */
  hasMessages: boolean;
  agents: AgentFold[];
  servers: RecordedServer[];
  unrecordedServers: GivenServer[];
  sessions: Session[];
  /** Those of agents that are still alive. */
  runningTurns: Turn[];
  calls: CallEvidence[];
  loneCommands: LoneCommand[];
  /** The commands and writes of the editor's that no report can be about. */
  unreportedRequests: UnreportedRequest[];
  endings: Endings;
  /** The ids of the connections that are another one again, behind a second tap. They add nothing to the rest. */
  secondTaps: Set<string>;
  /** In order of their requests. MCP over ACP has an exchange of each protocol. */
  exchanges: ExchangeRecord[];
}

interface AgentParts {
  agent: AgentFold;
  log: ExchangeLog;
  tunnel: McpOverAcp;
}

/** Folds a run's frames, given in order of time, into its sessions and calls. It can go on as a live run grows. */
export class RunFold {
  readonly #pairing = new RunPairing();
  readonly #sessions = new Sessions();
  readonly #endings = new Endings();
  readonly #agents = new Map<string, AgentParts>();
  readonly #servers = new Map<string, ServerFold>();
  readonly #connections = new Map<string, Connection>();
  #hasMessages = false;

  /** Takes new connections, and the present state of known ones. */
  include(connections: Connection[]): this {
    this.#pairing.include(connections);
    for (const connection of connections) {
      const { id, protocol } = connection;
      this.#connections.set(id, connection);
      const known = this.#agents.get(id)?.agent ?? this.#servers.get(id);
      if (known) known.connection = connection;
      else if (protocol === 'mcp') this.#servers.set(id, new ServerFold(connection));
      else {
        const agent = new AgentFold(connection, this.#sessions);
        this.#agents.set(id, { agent, log: new ExchangeLog('acp'), tunnel: new McpOverAcp(agent) });
      }
    }
    return this;
  }

  add(frame: Frame): PairedFrame | undefined {
    const paired = this.#pairing.add(frame);
    if (!paired) return undefined;
    this.#endings.add(frame);
    this.#hasMessages ||= paired.steps.length > 0;
    this.#servers.get(frame.connection)?.add(paired);
    const parts = this.#agents.get(frame.connection);
    parts?.agent.add(paired);
    parts?.log.add(paired);
    parts?.tunnel.add(paired);
    return paired;
  }

  /** `asOf` is a time before which every frame has been added. The taps of a live run are not read at one instant. */
  model(asOf = Number.POSITIVE_INFINITY): RunModel {
    const parts = [...this.#agents.values()];
    const agents = parts.map(({ agent }) => agent);
    const folds = [...this.#servers.values(), ...parts.flatMap(({ tunnel }) => tunnel.servers())];
    const { servers, unrecorded, secondTaps } = nameServers(agents, folds);
    const endings = this.#endings;
    const sessions = this.#sessions.current();
    return {
      connections: [...this.#connections.values()],
      hasMessages: this.#hasMessages,
      agents,
      servers,
      unrecordedServers: unrecorded,
      sessions,
      runningTurns: agents.filter(({ connection }) => connection.live).flatMap((agent) => agent.runningTurns()),
      ...joinCalls({ agents, servers, unrecorded, endings, asOf }, sessions),
      endings,
      secondTaps,
      exchanges: [...parts, ...servers.map(({ fold }) => fold)]
        .flatMap(({ log }) => log.records)
        .sort((one, other) => one.frame - other.frame),
    };
  }
}

export function foldRun(connections: Connection[], frames: Iterable<Frame>, asOf?: number): RunModel {
  const fold = new RunFold().include(connections);
  for (const frame of frames) fold.add(frame);
  return fold.model(asOf);
}

export function agentsById({ agents }: RunModel): Map<string, AgentFold> {
  return new Map(agents.map((agent) => [agent.connection.id, agent]));
}

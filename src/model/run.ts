import { type PairedFrame, RunPairing } from '../protocol/exchanges.js';
import type { Connection, Frame, Observation, Observer } from '../protocol/frame.js';
import { append } from '../text/lists.js';
import { AgentFold, type GivenServer } from './acp/agent.js';
import { Sessions } from './acp/sessions.js';
import { diskOfTurns, mayHaveChanged, type TurnDisk } from './disk/turn-disk.js';
import { Endings } from './endings.js';
import type { ExchangeRecord } from './exchange-log.js';
import { markInjectedFaults } from './injected-faults.js';
import type { CallEvidence } from './join/evidence.js';
import { type Joined, joinCalls } from './join/join.js';
import { ServerFold } from './mcp/server.js';
import { nameServers, type RecordedServer } from './mcp/server-names.js';
import { findInnerAgents } from './second-taps.js';
import type { Session, Turn } from './session.js';
import { joinModelSides } from './told.js';

export type { CallEvidence };

export interface RunModel extends Joined {
  connections: Connection[];
  /** Some frame holds a JSON-RPC message. */
  hasMessages: boolean;
  /** The fold of every witness. A rule picks those that it reads by their class. */
  folds: Fold[];
  agents: AgentFold[];
  servers: RecordedServer[];
  unrecordedServers: GivenServer[];
  sessions: Session[];
  /** The open turns of agents that are still alive. */
  runningTurns: Turn[];
  endings: Endings;
  /** The ids of the connections that are another one again, behind a second tap. They add nothing to the rest. */
  secondTaps: Set<string>;
  /** What each witness that sees no traffic has noted, for its own fold to read. */
  observations: Map<Observer, Observation[]>;
  /** All exchanges, in order of their requests. MCP over ACP has an exchange of each protocol. */
  exchanges: ExchangeRecord[];
}

/** What one witness makes of the frames of one connection. */
export interface Fold {
  /** The run keeps this up to date while the connection is live. */
  connection: Connection;
  add(paired: PairedFrame): void;
}

/** The fold for each kind of connection. A connection of any other kind is listed in the run, and proves nothing. */
const WITNESSES = new Map<string, (connection: Connection, sessions: Sessions) => Fold>([
  ['acp', (connection, sessions) => new AgentFold(connection, sessions)],
  ['mcp', (connection) => new ServerFold(connection)],
]);

/** Folds a run's frames, given in order of time, into its sessions and calls. It can go on as a live run grows. */
export class RunFold {
  readonly #pairing = new RunPairing();
  readonly #sessions = new Sessions();
  readonly #endings = new Endings();
  readonly #folds = new Map<string, Fold>();
  readonly #connections = new Map<string, Connection>();
  readonly #observations = new Map<Observer, Observation[]>();
  #hasMessages = false;

  /** Takes new connections, and the present state of known ones. */
  include(connections: Connection[]): this {
    this.#pairing.include(connections);
    for (const connection of connections) {
      const { id, protocol } = connection;
      this.#connections.set(id, connection);
      const fold = this.#folds.get(id) ?? WITNESSES.get(protocol)?.(connection, this.#sessions);
      if (fold) this.#folds.set(id, Object.assign(fold, { connection }));
    }
    return this;
  }

  add(frame: Frame): PairedFrame | undefined {
    const paired = this.#pairing.add(frame);
    const fold = this.#folds.get(frame.connection);
    if (!paired || !fold) return paired;
    this.#endings.add(frame);
    this.#hasMessages ||= paired.steps.length > 0;
    fold.add(paired);
    return paired;
  }

  /** Observations may be added before, among or after the frames. */
  observe(observation: Observation): void {
    append(this.#observations, observation.from, observation);
  }

  /** `asOf` is a time before which every frame has been added. The taps of a live run are not read at one instant. */
  model(asOf = Number.POSITIVE_INFINITY): RunModel {
    const folds = [...this.#folds.values()];
    const tapped = folds.filter((fold) => fold instanceof ServerFold);
    const { agents, givenTo, outerOf } = this.#agentsOnce(folds.filter((fold) => fold instanceof AgentFold));
    for (const fold of tapped) {
      const own = this.#connections.get(fold.connection.id) ?? fold.connection;
      const parent = outerOf.get(own.parent ?? '');
      fold.connection = parent === undefined ? own : { ...own, parent };
    }
    const tunnelled = agents.flatMap(({ tunnel }) => tunnel.servers());
    const { servers, unrecorded, secondTaps } = nameServers(givenTo, [...tapped, ...tunnelled]);
    const endings = this.#endings;
    const sessions = this.#sessions.current().filter(({ connection }) => !outerOf.has(connection));
    const connections = [...this.#connections.values()];
    // Few runs have a refused write, and only those need the disk here.
    let disks: Map<Turn, TurnDisk> | undefined;
    const mayBeOnDisk = (path: string, frame: number): boolean => {
      disks ??= diskOfTurns({ connections, sessions, observations: this.#observations });
      return mayHaveChanged(disks, path, frame);
    };
    const joined = joinCalls({ agents, servers, unrecorded, endings, mayBeOnDisk, asOf }, sessions);
    joinModelSides(joined.calls, this.#observations.get('model'));
    markInjectedFaults(joined.calls, this.#observations.get('faults'));
    return {
      connections,
      hasMessages: this.#hasMessages,
      folds,
      agents,
      servers,
      unrecordedServers: unrecorded,
      sessions,
      runningTurns: agents.filter(({ connection }) => connection.live).flatMap((agent) => agent.runningTurns()),
      ...joined,
      endings,
      secondTaps: new Set([...secondTaps, ...outerOf.keys()]),
      observations: this.#observations,
      exchanges: [...agents, ...servers.map(({ fold }) => fold)]
        .flatMap(({ log }) => log.records)
        .sort((one, other) => one.frame - other.frame),
    };
  }

  /** An agent behind two taps is known by the outer one. Only the inner one saw its servers as it was given them. */
  #agentsOnce(all: AgentFold[]): {
    agents: AgentFold[];
    givenTo: Map<string, GivenServer[]>;
    outerOf: Map<string, string>;
  } {
    const givenTo = new Map(all.map(({ connection, given }) => [connection.id, [...given.values()]]));
    const outerOf = new Map<string, string>();
    // What a witness of the inner tap has noted goes by that tap's turns, so those must stay.
    const isObserved = (id: string): boolean =>
      [...this.#observations.values()].flat().some(({ connection }) => connection === id);
    for (const [
      inner,
      {
        connection: { id: connection },
      },
    ] of findInnerAgents(all)) {
      if (isObserved(inner.connection.id)) continue;
      outerOf.set(inner.connection.id, connection);
      givenTo.delete(inner.connection.id);
      givenTo.set(
        connection,
        [...inner.given.values()].map((entry) => ({ ...entry, connection })),
      );
    }
    return { agents: all.filter(({ connection }) => !outerOf.has(connection.id)), givenTo, outerOf };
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

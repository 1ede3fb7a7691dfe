import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { AgentFold, type GivenServer } from './agent.js';
import { type Call, textOf } from './call.js';
import { pairFrames } from './exchanges.js';
import type { Connection, Frame } from './frame.js';
import type { JsonObject } from './json.js';
import { ServerFold } from './server.js';
import { nameServers } from './server-names.js';
import type { SessionTurns, Turn } from './turns.js';
import type { WireCall } from './wire-calls.js';

export interface RecordedServer {
  /** Every name that it answers to, the best first. */
  names: [string, ...string[]];
  fold: ServerFold;
}

/** A call, with what an assertion must know about how far it can be trusted. */
export interface CallEvidence {
  call: Call;
  server: RecordedServer;
  frames: number[];
  masked: boolean;
  /** Why the call's outcome may not be what the recording shows. */
  outcomeDoubt: string | undefined;
}

export interface RunModel {
  connections: Connection[];
  agents: AgentFold[];
  servers: RecordedServer[];
  unrecordedServers: GivenServer[];
  sessions: Map<string, SessionTurns>;
  runningTurns: Turn[];
  calls: CallEvidence[];
}

interface PlacedCall {
  wire: WireCall;
  server: RecordedServer;
  turn: Turn | undefined;
}

/** Folds a run's frames, given in order of time, into calls and the context needed to judge them. */
export function foldRun(connections: Connection[], frames: Iterable<Frame>): RunModel {
  const sessions = new Map<string, SessionTurns>();
  const agents = new Map<string, AgentFold>();
  const servers = new Map<string, RecordedServer>();
  for (const connection of connections) {
    if (connection.protocol === 'acp') agents.set(connection.id, new AgentFold(connection, sessions));
    else servers.set(connection.id, { names: [connection.name], fold: new ServerFold(connection) });
  }

  const endOf = ({ connection }: AgentFold): number => connection.endedAt ?? Number.MAX_VALUE;
  const ending = [...agents.values()].filter(({ connection }) => !connection.live).sort((a, b) => endOf(b) - endOf(a));
  const placed: PlacedCall[] = [];

  for (const paired of pairFrames(connections, frames)) {
    for (let agent = ending.at(-1); agent && endOf(agent) < paired.frame.at; agent = ending.at(-1)) ending.pop()?.end();
    agents.get(paired.frame.connection)?.add(paired);
    const server = servers.get(paired.frame.connection);
    if (!server) continue;
    for (const wire of server.fold.add(paired)) {
      const turns = agents.get(server.fold.connection.parent ?? '')?.runningTurns() ?? [];
      placed.push({ wire, server, turn: turns.length === 1 ? turns[0] : undefined });
    }
  }

  const folds = [...servers.values()].map((server) => server.fold);
  const { namesOf, unrecorded } = nameServers([...agents.values()], folds);
  for (const server of servers.values()) server.names = namesOf.get(server.fold) ?? server.names;
  return {
    connections,
    agents: [...agents.values()],
    servers: [...servers.values()],
    unrecordedServers: unrecorded,
    sessions,
    runningTurns: [...agents.values()]
      .filter(({ connection }) => connection.live)
      .flatMap((agent) => agent.runningTurns()),
    calls: placed.map((call, index) => toEvidence(call, index + 1, agents.size > 0)),
  };
}

function toEvidence({ wire, server, turn }: PlacedCall, number: number, agentTapped: boolean): CallEvidence {
  const call: Call = {
    number,
    tool: wire.tool,
    server: server.names[0],
    arguments: wire.arguments as JsonObject,
    status: wire.status,
    result: wire.result as CallToolResult | null,
    error: wire.error,
    text: wire.result && textOf(wire.result),
    session: turn?.session ?? null,
    turn: turn?.number ?? null,
    startedAt: wire.startedAt,
    // Epoch milliseconds in a double are exact to about a microsecond.
    durationMs: wire.endedAt === null ? null : Math.round((wire.endedAt - wire.startedAt) * 1000) / 1000,
    verdict: agentTapped ? null : 'wire-only',
    basis: null,
    wire: { connection: server.fold.connection.id, requestId: wire.requestId, frame: wire.frames[0] },
    reported: null,
  };
  return { call, server, frames: wire.frames, masked: wire.masked, outcomeDoubt: doubtAbout(wire, server.fold) };
}

function doubtAbout(wire: WireCall, { connection, unreadableResponse = 0 }: ServerFold): string | undefined {
  if (wire.ambiguous) return 'its request id was shared with another open request';
  if (wire.status !== 'pending') return undefined;
  if (!connection.complete) return 'its response may be among what was lost';
  return unreadableResponse > wire.frames[0]
    ? `its response may be in frame ${unreadableResponse}, which is no JSON-RPC`
    : undefined;
}

import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { AgentFold, type GivenServer } from './agent.js';
import { type Call, textOf } from './call.js';
import { pairFrames } from './exchanges.js';
import type { Connection, Frame } from './frame.js';
import type { JsonObject } from './json.js';
import { ServerFold } from './server.js';
import { nameServers, type RecordedServer } from './server-names.js';
import type { SessionTurns, Turn } from './turns.js';
import type { WireCall } from './wire-calls.js';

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
  /** One for each agent that had the session. */
  sessions: SessionTurns[];
  runningTurns: Turn[];
  calls: CallEvidence[];
}

interface SentCall {
  wire: WireCall;
  fold: ServerFold;
  /** The turn of the server's agent that was running, if it was the only one. */
  turn: Turn | undefined;
}

/** Folds a run's frames, given in order of time, into calls and the context needed to judge them. */
export function foldRun(connections: Connection[], frames: Iterable<Frame>): RunModel {
  const latestSessions = new Map<string, SessionTurns>();
  const agentsById = new Map<string, AgentFold>();
  const foldsById = new Map<string, ServerFold>();
  for (const connection of connections) {
    if (connection.protocol === 'acp') agentsById.set(connection.id, new AgentFold(connection, latestSessions));
    else foldsById.set(connection.id, new ServerFold(connection));
  }

  const sent: SentCall[] = [];
  for (const paired of pairFrames(connections, frames)) {
    agentsById.get(paired.frame.connection)?.add(paired);
    const fold = foldsById.get(paired.frame.connection);
    if (!fold) continue;
    for (const wire of fold.add(paired)) {
      const turns = agentsById.get(fold.connection.parent ?? '')?.runningTurns() ?? [];
      sent.push({ wire, fold, turn: turns.length === 1 ? turns[0] : undefined });
    }
  }

  const agents = [...agentsById.values()];
  const { servers, unrecorded } = nameServers(agents, [...foldsById.values()]);
  const serverOf = new Map(servers.map((server) => [server.fold, server]));
  return {
    connections,
    agents,
    servers,
    unrecordedServers: unrecorded,
    sessions: agents.flatMap((agent) => [...agent.sessions.values()]),
    runningTurns: agents.filter(({ connection }) => connection.live).flatMap((agent) => agent.runningTurns()),
    calls: sent.flatMap((call, index) => {
      const server = serverOf.get(call.fold);
      return server ? toEvidence(call, server, index + 1, agents.length > 0) : [];
    }),
  };
}

function toEvidence(
  { wire, turn: running }: SentCall,
  server: RecordedServer,
  number: number,
  agentTapped: boolean,
): CallEvidence {
  // A server that was given only to other sessions may well be working for them in the background.
  const { entries } = server;
  const turn =
    running && (entries.length === 0 || entries.some(({ sessions }) => sessions.has(running.session)))
      ? running
      : undefined;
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
  if (wire.taskCompleted) return 'its task completed, and the result was not fetched';
  if (!connection.complete) return 'its response may be among what was lost';
  return unreadableResponse > wire.frames[0]
    ? `its response may be in frame ${unreadableResponse}, which is no JSON-RPC`
    : undefined;
}

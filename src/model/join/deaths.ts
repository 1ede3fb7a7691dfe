import { type Connection, hasWholeSessions } from '../../protocol/frame.js';
import { excerpt } from '../../text/text.js';
import { hasCrashed, hasExitStatus } from '../endings.js';
import { type Circumstances, mayServe, type ReportedCall, type WireCall } from './sides.js';

/** A process that ended with a call open. */
export interface Death {
  /** Who ended, with its exit status and its last stderr. */
  message: string;
  /** If false, the process may have been told to stop by its client. */
  isCertain: boolean;
}

/** An agent sees its server's output end before the tap has seen the process end. */
const EXIT_DELAY_MS = 2000;

export function deathDuring(
  run: Circumstances,
  wire: WireCall | undefined,
  reported: ReportedCall | undefined,
): Death | undefined {
  const ofAgent = reported && !reported.cancelled ? deathOfAgent(run, reported) : undefined;
  const ofServer = wire && deathOfServer(run, wire, reported);
  return ofServer?.isCertain ? ofServer : (ofAgent ?? ofServer);
}

function deathOfAgent(
  run: Circumstances,
  { agent: { connection, version }, report, permissions }: ReportedCall,
): Death | undefined {
  if (!hasExitStatus(connection) || !hasWholeSessions(connection)) return undefined;
  // In v2 a call may go on in the background after its turn.
  const isAtWork = report.turn?.endFrame === null || (version >= 2 && hasCrashed(connection));
  if (report.endFrame !== null || !isAtWork) return undefined;
  // People close their editor on a question that they do not want to answer.
  if (!hasCrashed(connection) && permissions.at(-1)?.outcome === 'pending') return undefined;
  return deathOf(run, connection, `agent ${excerpt(connection.name, 40)}`, hasCrashed(connection));
}

function deathOfServer(run: Circumstances, wire: WireCall, reported: ReportedCall | undefined): Death | undefined {
  const { mcp, server } = wire;
  const { serverId, unreadableResponse = 0 } = server.fold;
  // A script between two taps may hide how the server ended.
  const connection = server.innerTaps.find(hasCrashed) ?? server.fold.connection;
  if (mcp.status !== 'pending' || mcp.requestId === null || mcp.taskCompleted || mcp.ambiguous) return undefined;
  if (serverId !== null || connection.live || !hasWholeSessions(connection)) return undefined;
  const crashed = hasCrashed(connection);
  const mayBeAnswered = unreadableResponse > wire.start;
  if (mcp.waitsFor === 'input' || (!crashed && (mcp.waitsFor === 'task' || mayBeAnswered))) return undefined;

  const endedAt = connection.endedAt ?? 0;
  if (reported?.cancelled && (reported.cancelledAt ?? 0) <= endedAt) return undefined;
  // A log does not say how a server ended, but an agent may have gone on after it.
  if (!hasExitStatus(connection)) {
    const hasOutlived = connection.endedAt !== null && (reported?.report.entry.endedAt ?? 0) > endedAt;
    return hasOutlived ? deathOf(run, connection, `server ${excerpt(server.names[0], 40)}`, false) : undefined;
  }
  const turnEnd = reported?.report.turn?.endedAt ?? Number.POSITIVE_INFINITY;
  const hasParent = server.fold.connection.parent !== null;
  const agent = reported?.agent ?? run.agents.find((one) => hasParent && mayServe(server, one));
  const agentEnd = agent?.connection.endedAt ?? Number.POSITIVE_INFINITY;
  const delay = crashed ? EXIT_DELAY_MS : 0;
  // The agent had given up on the call, as after a timeout, and the server may have been stopped later.
  const wasGivenUp = turnEnd + delay < endedAt;
  if (wasGivenUp && (!crashed || connection.signal === 'SIGKILL' || agentEnd < endedAt + delay)) return undefined;
  const mayBeStopped = wasGivenUp || agentEnd < endedAt - delay;
  const wasAwaited =
    (reported?.report.entry.endedAt ?? 0) >= endedAt ||
    (reported?.report.endFrame === null && Number.isFinite(turnEnd));
  return deathOf(run, connection, `server ${excerpt(server.names[0], 40)}`, !mayBeStopped && (crashed || wasAwaited));
}

function deathOf({ endings }: Circumstances, connection: Connection, who: string, isCertain: boolean): Death {
  return { message: `${who} ${endings.describe(connection, 'while the call was open')}`, isCertain };
}

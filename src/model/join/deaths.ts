import { type Connection, hasWholeSessions } from '../../protocol/frame.js';
import { spell } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import { EXIT_DELAY_MS, hasCrashed, hasCrashedWith, hasExitStatus } from '../endings.js';
import type { ToolCallEntry, Turn } from '../session.js';
import { type Circumstances, mayServe, type ReportedCall, type WireCall } from './sides.js';

/** A process that ended with a call open. */
export interface Death {
  /** Who ended, with its exit status and its last stderr. */
  message: string;
  isCertain: boolean;
  /** What else may have happened, if it is not certain. */
  doubt: string;
}

const NEVER = Number.POSITIVE_INFINITY;
/** No client gives up on a call sooner than this. */
const SHORTEST_TIMEOUT_MS = 1000;

/** For a request with no report, `turns` were running when it was sent, and `delegation` is its subagent's report. */
export function deathDuring(
  run: Circumstances,
  wire: WireCall | undefined,
  reported: ReportedCall | undefined,
  turns: Turn[] = reported?.report.turn ? [reported.report.turn] : [],
  delegation?: ToolCallEntry,
): Death | undefined {
  const ofAgent = reported && !reported.cancelled ? deathOfAgent(run, reported) : undefined;
  const ofServer = wire && deathOfServer(run, wire, reported, turns, delegation);
  return ofServer?.isCertain ? ofServer : (ofAgent ?? ofServer);
}

function deathOfAgent(
  run: Circumstances,
  { agent: { connection, version }, report, permissions, denied, turn }: ReportedCall,
): Death | undefined {
  if (report.endFrame !== null || !hasWholeSessions(connection)) return undefined;
  const crashed = hasCrashed(connection);
  // People close their editor on a question that they do not want to answer, or have just refused.
  if (!crashed && (denied || permissions.at(-1)?.outcome === 'pending')) return undefined;
  const who = `agent ${excerpt(connection.name, 40)}`;
  // An error with no code is the tap's own account of HTTP. The exit status is then the tap's too.
  if (connection.url !== null && turn?.error && turn.error.code === undefined)
    return breakOf(who, spell(turn.error.message));
  // In v2 a call may go on in the background after its turn.
  const mayBeInBackground = version >= 2 && !denied;
  const isAtWork =
    turn?.endFrame === null || (turn && hasCrashedWith(turn, connection)) || (crashed && mayBeInBackground);
  return isAtWork && hasExitStatus(connection) ? deathOf(run, connection, who, crashed) : undefined;
}

function deathOfServer(
  run: Circumstances,
  wire: WireCall,
  reported: ReportedCall | undefined,
  turns: Turn[],
  delegation: ToolCallEntry | undefined,
): Death | undefined {
  const { mcp, server } = wire;
  const who = `server ${excerpt(server.names[0], 40)}`;
  const cancelledAt = reported
    ? reported.cancelled
      ? (reported.cancelledAt ?? 0)
      : NEVER
    : lastOf(turns, 'cancelledAt');
  const failedAt = reported?.claims.status === 'completed' ? NEVER : (reported?.report.entry.endedAt ?? NEVER);
  const turnEnd = lastOf(turns, 'endedAt');
  if (mcp.httpBreak) {
    const { at, line } = mcp.httpBreak;
    return Math.min(cancelledAt, turnEnd, failedAt + EXIT_DELAY_MS) < at ? undefined : breakOf(who, line);
  }

  const { serverId, unreadableResponse = 0 } = server.fold;
  // A script between two taps may hide how the server ended.
  const connection = server.innerTaps.find(hasCrashed) ?? server.fold.connection;
  if (mcp.status !== 'pending' || mcp.requestId === null || mcp.taskCompleted || mcp.ambiguous) return undefined;
  if (serverId !== null || connection.live || !hasWholeSessions(connection)) return undefined;
  const crashed = hasCrashed(connection);
  const mayBeAnswered = unreadableResponse > wire.start;
  if (mcp.waitsFor === 'input' || (!crashed && (mcp.waitsFor === 'task' || mayBeAnswered))) return undefined;

  const endedAt = connection.endedAt ?? 0;
  if (cancelledAt <= endedAt) return undefined;
  // A log does not say how a server ended, but an agent may have gone on after it.
  if (!hasExitStatus(connection)) {
    const lastAtWork = reported ? (reported.report.entry.endedAt ?? 0) : Number.isFinite(turnEnd) ? turnEnd : 0;
    const hasOutlived = connection.endedAt !== null && lastAtWork > endedAt;
    return hasOutlived ? deathOf(run, connection, who, false) : undefined;
  }
  const hasParent = server.fold.connection.parent !== null;
  const agent = reported?.agent ?? run.agents.find((one) => hasParent && mayServe(server, one));
  const agentEnd = agent?.connection.endedAt ?? NEVER;
  const delay = crashed ? EXIT_DELAY_MS : 0;
  // The agent had given up on the call, as after a timeout, and the server may have been stopped later.
  const wasGivenUp = Math.min(turnEnd + delay, failedAt + EXIT_DELAY_MS) < endedAt;
  if (wasGivenUp && (!crashed || wasKilled(connection) || agentEnd < endedAt + delay)) return undefined;
  // An agent whose editor quits stops its servers, and a server that is at work may then exit with any status.
  const hasQuit = turnEnd === NEVER && failedAt === NEVER && agentEnd < endedAt + delay;
  const subagentEnd = delegation?.endedAt ?? 0;
  const hasGivenUp = Math.min(turnEnd, failedAt, subagentEnd > mcp.startedAt ? subagentEnd : NEVER) < endedAt;
  const mayBeStopped =
    wasGivenUp || mayFollowTimeout(wire, connection, hasGivenUp) || hasQuit || agentEnd < endedAt - delay;
  const wasAwaited =
    (reported?.report.entry.endedAt ?? 0) >= endedAt ||
    (reported?.report.endFrame === null && Number.isFinite(turnEnd));
  return deathOf(run, connection, who, !mayBeStopped && (crashed || wasAwaited));
}

/**
 * Whether a client may have stopped its server because the oldest open call timed out. `hasGivenUp` proves nothing, since
 * a client may also report a crash before the tap has seen it.
 */
function mayFollowTimeout({ mcp, server }: WireCall, connection: Connection, hasGivenUp: boolean): boolean {
  const end = connection.endedAt ?? 0;
  const oldest = server.fold.calls.find(
    ({ status, endedAt }) => status === 'pending' || (status === 'cancelled' && end - (endedAt ?? 0) < EXIT_DELAY_MS),
  );
  const isSlow = end - (oldest ?? mcp).startedAt >= SHORTEST_TIMEOUT_MS;
  if (!hasCrashed(connection)) return isSlow;
  if (wasKilled(connection)) return hasGivenUp || (isSlow && oldest !== mcp);
  return hasGivenUp && isSlow && connection.signal === null;
}

function wasKilled({ signal, exitCode }: Connection): boolean {
  return signal === 'SIGKILL' || exitCode === 137;
}

/** When the last of these turns was cancelled, or ended. */
function lastOf(turns: Turn[], time: 'cancelledAt' | 'endedAt'): number {
  return turns.length === 0 ? NEVER : Math.max(...turns.map((turn) => turn[time] ?? NEVER));
}

function breakOf(who: string, account: string): Death {
  const message = `the connection to ${who} broke while the call was open: ${excerpt(account, 200)}`;
  return { message, isCertain: false, doubt: 'HTTP does not tell a crash from a fault of the network' };
}

function deathOf({ endings }: Circumstances, connection: Connection, who: string, isCertain: boolean): Death {
  return {
    message: `${who} ${endings.describe(connection, 'while the call was open')}`,
    isCertain,
    doubt: 'it may have been told to stop',
  };
}

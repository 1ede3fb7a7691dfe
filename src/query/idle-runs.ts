import { type Endings, hasCrashed, hasCrashedWith } from '../model/endings.js';
import { describeError } from '../model/error-words.js';
import type { ExchangeRecord } from '../model/exchange-log.js';
import type { RecordedServer } from '../model/mcp/server-names.js';
import { agentsById, type RunModel } from '../model/run.js';
import type { Session, Turn } from '../model/session.js';
import { ERROR } from '../protocol/error-codes.js';
import type { Connection } from '../protocol/frame.js';
import { isInitialize } from '../protocol/proxy.js';
import { asObject } from '../text/json.js';
import { excerpt } from '../text/text.js';
import type { Scope } from './call-filter.js';

// A run may be recorded whole although its work was never done: an agent or server failed to start, had the wrong
// tap, or refused its prompt. Finding nothing bad in such a run proves nothing.

const opensServer = (method: string): boolean => ['initialize', 'server/discover', 'tools/list'].includes(method);
export const NO_PROMPT_YET = 'is running, and has had no prompt yet';
export const SESSION_OPENINGS = ['session/new', 'session/load', 'session/resume'];
const STEPS_TO_A_TURN = ['authenticate', 'auth/login', ...SESSION_OPENINGS, 'session/prompt'];
const opensAgent = (method: string): boolean => isInitialize(method) || SESSION_OPENINGS.includes(method);

/** Why an expectation cannot hold on what was not found. */
export function whyAbsenceIsNoProof(model: RunModel, scope: Scope): string[] {
  const turns = turnsIn(model, scope);
  return [
    ...notBegun(model),
    ...stoppedBeforeAnyTurn(model),
    ...turns.flatMap((turn) => refusal(turn) ?? []),
    ...cutOffTurns(model, turns, ({ endFrame }) => endFrame === null),
  ];
}

/** An agent takes a while to start, and whatever is forbidden has not happened by then. */
export function awaitedPrompts({ agents, sessions }: RunModel, { session }: Scope): string[] {
  const meant = sessions.filter(({ id }) => (session ?? id) === id);
  if (meant.some(({ parent, turns }) => parent !== null || turns.length > 0)) return [];
  return agents
    .filter((agent) => agent.connection.live && (session === undefined || agent.sessions.has(session)))
    .map(({ connection }) => `agent ${excerpt(connection.name)} ${NO_PROMPT_YET}`);
}

/** Why `taps check` cannot pass the run. One turn that was taken is enough for it, and an editor may quit mid-turn. */
export function whyNothingWasChecked(model: RunModel, scope: Scope): string[] {
  const turns = turnsIn(model, scope);
  const refusals = turns.flatMap((turn) => refusal(turn) ?? []);
  return [
    ...notBegun(model),
    ...awaitedPrompts(model, scope),
    ...(refusals.length === turns.length ? refusals : []),
    ...cutOffTurns(model, turns, (turn, agent) =>
      turn.endFrame === null ? hasCrashed(agent) : hasCrashedWith(turn, agent),
    ),
  ];
}

/** The turns within a scope. With no session named, those of subagents are left out, since they are not the user's. */
export function turnsIn({ sessions }: RunModel, { session, turn }: Scope): Turn[] {
  const meant = sessions.filter(({ id, parent }) => (session === undefined ? parent === null : id === session));
  return meant.flatMap(({ turns }) => turns.filter(({ number }) => (turn ?? number) === number));
}

/** Whether the session was loaded or resumed, or the recording starts within it. */
export function hasUnrecordedPast({ exchanges }: RunModel, { id, parent }: Session): boolean {
  return parent === null && !exchanges.some(({ method, session }) => method === 'session/new' && session === id);
}

export function describeTurn({ number, session }: Turn): string {
  return `turn ${number} of session ${excerpt(session)}`;
}

function notBegun({ hasMessages, exchanges, connections }: RunModel): string[] {
  if (!hasMessages) return ['the run has no messages'];
  const greetings = exchanges.filter(({ method }) => method === 'initialize');
  const answered = new Set(
    exchanges.filter(({ responseFrame }) => responseFrame !== null).map(({ connection }) => connection),
  );
  const waiting = new Set(greetings.map(({ connection }) => connection).filter((id) => !answered.has(id)));
  return connections
    .filter(({ id, live }) => live && waiting.has(id))
    .map(({ name }) => `${excerpt(name)} has not answered initialize`);
}

/** A run with no turn is idle only if the last step towards one did not fail. A prompt may fail before it is a turn. */
function stoppedBeforeAnyTurn(model: RunModel): string[] {
  if (model.sessions.some(({ turns }) => turns.length > 0) || failedAgents(model).length > 0) return [];
  const last = model.exchanges.findLast(({ method }) => STEPS_TO_A_TURN.includes(method));
  const connection = last && agentsById(model).get(last.connection)?.connection;
  if (!connection || last.status === 'success' || (last.status === 'pending' && connection.live)) return [];
  const ending = last.error ? `failed: ${excerpt(describeError(last.error), 200)}` : 'got no answer';
  return [`agent ${excerpt(connection.name)} had no turn, and its ${last.method} ${ending}`];
}

function refusal(turn: Turn): string | undefined {
  if (turn.stopReason === 'refusal') return `the prompt of ${describeTurn(turn)} was refused`;
  if (turn.cancelled || !(turn.error || turn.stopReason === 'error')) return undefined;
  return `the prompt of ${describeTurn(turn)} failed${turn.error ? `: ${excerpt(describeError(turn.error), 200)}` : ''}`;
}

function cutOffTurns(model: RunModel, turns: Turn[], isCutOff: (turn: Turn, agent: Connection) => boolean): string[] {
  const agents = agentsById(model);
  return turns.flatMap((turn) => {
    const connection = agents.get(turn.connection)?.connection;
    if (!connection || connection.live || !isCutOff(turn, connection)) return [];
    return `agent ${excerpt(connection.name)} ${model.endings.describe(connection, `in the middle of ${describeTurn(turn)}`)}`;
  });
}

/** A server that is asked for its tools has got going once it says which it has. A probe or a crash is no start. */
function isGoing({ fold: { calls, log, connection } }: RecordedServer): boolean {
  if (calls.length > 0) return true;
  const lists = log.records.filter(({ method }) => method === 'tools/list');
  if (lists.length > 0)
    return lists.some(({ status, error }) => status === 'success' || error?.code === ERROR.methodNotFound);
  const isEnough = (method: string): boolean =>
    !opensServer(method) || (method === 'initialize' && !hasCrashed(connection));
  return log.records.some(({ from, status, method }) => from === 'client' && status === 'success' && isEnough(method));
}

/** Names the servers that never got going. One that was started several times needs to have got going once. */
export function failedServers({ endings }: RunModel, servers: RecordedServer[]): string[] {
  // A start that failed has not given the server's own name, so it is known by its command too.
  const keysOf = ({ names: [name], fold: { connection } }: RecordedServer): string[] => [
    name,
    JSON.stringify(connection.command ?? connection.url ?? [name]),
  ];
  const going = new Set(servers.filter(isGoing).flatMap(keysOf));
  return servers.flatMap((server) => {
    const [name] = server.names;
    const { connection, log, serverId } = server.fold;
    if (serverId !== null || keysOf(server).some((key) => going.has(key))) return [];
    const failure = failureOf(endings, connection, log.records, opensServer);
    return failure ? `server ${excerpt(name)} ${failure}` : [];
  });
}

/** Names the agents that never got going. One that was started several times needs to have got going once. */
export function failedAgents({ agents, sessions, exchanges, endings }: RunModel): string[] {
  const opened = exchanges.filter(({ method, status }) => SESSION_OPENINGS.includes(method) && status === 'success');
  const ids = new Set([...opened, ...sessions.flatMap(({ turns }) => turns)].map(({ connection }) => connection));
  const going = new Set(agents.flatMap(({ connection: { id, name } }) => (ids.has(id) ? name : [])));
  return agents.flatMap(({ connection }) => {
    if (going.has(connection.name)) return [];
    const own = exchanges.filter((exchange) => exchange.connection === connection.id);
    const failure = failureOf(endings, connection, own, opensAgent);
    return failure ? `agent ${excerpt(connection.name)} ${failure}` : [];
  });
}

function failureOf(
  endings: Endings,
  connection: Connection,
  exchanges: ExchangeRecord[],
  opens: (method: string) => boolean,
): string | undefined {
  const { live, exitCode, signal } = connection;
  // A client whose probe is refused goes on with `initialize`.
  const last = exchanges.findLast(({ method, responseFrame }) => responseFrame !== null && opens(method));
  if (last?.status === 'error')
    return `never got going: its ${last.method} failed${last.error ? `: ${excerpt(describeError(last.error), 200)}` : ''}`;
  if (live) return undefined;
  if (exchanges.some(({ from, responseFrame }) => from !== 'client' || responseFrame !== null)) {
    // A host may kill a process that it has only probed.
    const isIdle = exchanges.every(({ responseFrame }) => responseFrame !== null);
    const hasFailed = hasCrashed(connection) && !(isIdle && signal === 'SIGKILL');
    return hasFailed ? endings.describe(connection, 'before it had got going') : undefined;
  }
  const wasExpected = exitCode || signal || exchanges.some(({ method }) => method === 'initialize');
  return wasExpected
    ? endings.describe({ ...connection, exitCode: exitCode || null }, 'before it had answered')
    : undefined;
}

/** A tap reads only its own protocol, so behind the wrong one every call goes unseen. */
export function wrongTaps({ connections, exchanges }: RunModel): string[] {
  const protocols = new Map(connections.map(({ id, protocol }) => [id, protocol]));
  const wrong = new Set(
    exchanges
      .filter((one) => protocols.get(one.connection) === one.protocol && isOfOtherProtocol(one))
      .map(({ connection }) => connection),
  );
  return connections
    .filter(({ id }) => wrong.has(id))
    .map(({ id, name, protocol }) => {
      const advice =
        protocol === 'acp'
          ? 'is an MCP server behind acp-tap; put mcp-tap before it'
          : 'is an ACP agent behind mcp-tap; put acp-tap before it';
      return `connection ${excerpt(id)} (${excerpt(name)}) has the wrong tap: it ${advice}`;
    });
}

function isOfOtherProtocol({ protocol, from, method, result, status }: ExchangeRecord): boolean {
  if (from !== 'client') return false;
  const { protocolVersion, serverInfo, agentInfo, info, agentCapabilities } =
    method === 'initialize' ? asObject(result) : asObject({});
  if (protocol === 'acp')
    return (
      (typeof protocolVersion === 'string' && serverInfo !== undefined) ||
      /^(tools\/(list|call)|server\/discover)$/.test(method)
    );
  return (
    (typeof protocolVersion === 'number' && (agentInfo ?? info ?? agentCapabilities) !== undefined) ||
    (/^session\/(new|prompt|load)$/.test(method) && status !== 'error')
  );
}

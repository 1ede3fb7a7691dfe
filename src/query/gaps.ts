import { mayBeNamed } from '../model/mcp/server-names.js';
import type { RunModel } from '../model/run.js';
import type { Turn } from '../model/session.js';
import type { Connection } from '../protocol/frame.js';
import { excerpt } from '../text/text.js';
import { tokensOf } from '../text/words.js';
import type { Scope } from './call-filter.js';
import { hiddenSubagents, unseenServerCalls, type Wanted, WORK_ENTRIES, workWithNoCall } from './gaps-in-calls.js';
import {
  describeTurn,
  failedAgents,
  failedServers,
  NO_PROMPT_YET,
  whyAbsenceIsNoProof,
  wrongTaps,
} from './idle-runs.js';
import { mayMean } from './match.js';

const WORK = /^(?:fs\/|terminal\/|session\/(?:prompt|request_permission)$|resources\/read$|prompts\/get$)/;
const NO_AGENT = 'no agent was tapped in this run';
const NO_SERVER = 'no server named';
export const NO_TURN = 'no turn was recorded';

/** The reasons why a run may have had matching calls that its recording does not show. */
export function findGaps(model: RunModel, filter: Wanted): string[] {
  const { evidence = 'wire', verdict, status } = filter;
  const needsAgent = evidence === 'reported' || status === 'denied' || (verdict ?? 'wire-only') !== 'wire-only';
  const needsServers = (evidence !== 'reported' && status !== 'denied') || verdict !== undefined;
  const gaps = [
    ...(needsServers ? serverGaps(model, filter) : unknownServer(model, filter)),
    ...(needsAgent || evidence === 'any' ? [...unreadableUpdates(model), ...requestWithNoSession(model)] : []),
    ...straySessions(model, filter),
    ...(needsAgent && model.agents.length === 0 ? [NO_AGENT] : []),
    ...hiddenSubagents(model, filter),
    ...unseenServerCalls(model, filter),
    ...workWithNoCall(model, filter),
    ...runGaps(model, filter),
  ];
  return [...new Set(gaps)];
}

/** The reasons why the recording may lack an MCP message. What an agent does with its own tools is none. */
export function findServerGaps(model: RunModel, { server, session }: Pick<Wanted, 'server' | 'session'>): string[] {
  return [...new Set([...serverGaps(model, { server, session }), ...runGaps(model, { session })])];
}

/** The reasons why the recording may lack something that crossed an ACP connection. */
export function findAgentGaps(model: RunModel, scope: Scope): string[] {
  return model.agents.length === 0
    ? [NO_AGENT, ...wrongTaps(model)]
    : [
        ...unreadableUpdates(model),
        ...requestWithNoSession(model),
        ...straySessions(model, scope),
        ...runGaps(model, scope),
      ];
}

/** The reasons, other than what was not recorded, why it proves nothing that no call is accused. */
export function findJoinGaps(model: RunModel, scope: Scope): string[] {
  const hasBothSides = model.agents.length > 0 && model.servers.length > 0;
  const unreadable = [...model.servers.flatMap(({ fold }) => unreadableRequest(fold)), ...unreadableUpdates(model)];
  const failed = [...wrongTaps(model), ...failedAgents(model), ...failedServers(model, model.servers)];
  return [...new Set([...failed, ...(hasBothSides ? unreadable : []), ...unfinishedTurns(model, scope)])];
}

/** All that an agent does behind two taps of one run is recorded twice. */
export function agentsTappedTwice({ agents }: RunModel): string[] {
  const lineOf = ({ command }: Connection): string => command?.join(' ') ?? '';
  return agents
    .filter(({ connection }) => lineOf(connection).includes('acp-tap'))
    .flatMap(({ connection: outer, sessions }) => {
      const inner = agents.find(
        (one) =>
          lineOf(outer).endsWith(` ${lineOf(one.connection)}`) &&
          [...one.sessions.keys()].some((id) => sessions.has(id)),
      );
      return inner
        ? `${describeConnection(inner.connection)} is behind a second acp-tap, so its work counts twice`
        : [];
    });
}

export function incompleteConnections({ connections }: Pick<RunModel, 'connections'>): string[] {
  return connections
    .filter(({ complete }) => !complete)
    .map((connection) => `${describeConnection(connection)} is incomplete: ${excerpt(connection.loss ?? '')}`);
}

export function missingServers({ unrecordedServers, sessions: all }: RunModel, { server, session }: Wanted): string[] {
  // A subagent has the servers of the session above it.
  const isChild = all.some(({ id, parent }) => id === session && parent !== null);
  return unrecordedServers
    .filter(({ name }) => (server ?? name) === name)
    .filter(({ sessions }) => session === undefined || isChild || sessions.size === 0 || sessions.has(session))
    .map(({ name, command }) => {
      const why = command
        ? 'it had no tap (see acp-tap --tap-mcp) or was never started'
        : 'it is no stdio server (see acp-tap --tap-http)';
      return `the agent was given server ${excerpt(name)}, which was not recorded: ${why}`;
    });
}

function describeConnection({ id, name }: Connection): string {
  return `connection ${excerpt(id)} (${excerpt(name)})`;
}

/** Whether a gap says only that the run has no agent, no turn, or not the server that was asked about. */
export function isAbsentParty(gap: string): boolean {
  return (
    gap === NO_AGENT ||
    /^no turn (\d+ )?was recorded$/.test(gap) ||
    gap.endsWith(NO_PROMPT_YET) ||
    gap.startsWith(NO_SERVER)
  );
}

/** Whether the run is of an agent that was opened, was recorded whole, and was never given any work. */
export function isUnprompted(model: RunModel): boolean {
  const { agents, sessions, calls, exchanges } = model;
  return (
    agents.length > 0 &&
    calls.length === 0 &&
    sessions.every(({ turns }) => turns.length === 0) &&
    !exchanges.some(({ method }) => WORK.test(method)) &&
    findAgentGaps(model, {}).length + whyAbsenceIsNoProof(model, {}).length === 0
  );
}

function runGaps(model: RunModel, scope: Scope): string[] {
  return [
    ...wrongTaps(model),
    ...failedAgents(model),
    ...model.agents.flatMap(unreadableRequest),
    ...unfinishedTurns(model, scope),
    ...overtakingTurns(model, scope),
    ...incompleteConnections(model),
  ];
}

/** The work of a prompt that waits goes to the turn before it. If it then ends first, it did not wait. */
function overtakingTurns({ sessions }: RunModel, { session, turn: number }: Scope): string[] {
  return sessions.flatMap(({ id, turns }) => {
    const [earlier, turn] = number && (session ?? id) === id ? [turns[number - 2], turns[number - 1]] : [];
    const hasOvertaken = earlier && turn?.endFrame && turn.endFrame < (earlier.endFrame ?? Number.POSITIVE_INFINITY);
    return hasOvertaken ? `turn ${number} ended before the turn before it, so its work may be listed there` : [];
  });
}

function requestWithNoSession({ exchanges }: RunModel): string[] {
  const homeless = exchanges.find(
    (one) => one.protocol === 'acp' && one.from === 'agent' && one.session === null && WORK.test(one.method),
  );
  return homeless ? [`the request in frame ${homeless.frame} names no session`] : [];
}

/** A session that nobody opened may be that of an unannounced subagent. A request gets its place from its report there. */
function straySessions({ sessions }: RunModel, { session, turn }: Scope): string[] {
  if ((session ?? turn) === undefined) return [];
  const strays = sessions.filter(
    ({ id, parent, cwd, turns, entries }) =>
      id !== session &&
      (parent ?? cwd) === null &&
      turns.length === 0 &&
      entries.some(({ kind, replayed }) => !replayed && WORK_ENTRIES.includes(kind)),
  );
  return strays.map(({ id }) => `nobody opened session ${excerpt(id)}, so its work may be of any turn`);
}

function serverGaps(model: RunModel, filter: Wanted): string[] {
  const { server } = filter;
  const meant = model.servers.filter((one) => server === undefined || mayBeNamed(one, server));
  const missing = missingServers(model, filter);
  if (server !== undefined && missing.length + meant.length === 0) return [noSuchServer(model, server)];
  return [...missing, ...failedServers(model, meant), ...meant.flatMap(({ fold }) => unreadableRequest(fold))];
}

/** A misspelt name would match nothing, and prove nothing. */
export function unknownServer(model: RunModel, { server }: Wanted): string[] {
  if (server === undefined || model.servers.some((one) => mayBeNamed(one, server))) return [];
  const isKnown = model.calls.some(({ call }) => call.server === server);
  return isKnown ? [] : [noSuchServer(model, server)];
}

function noSuchServer({ servers, calls }: RunModel, server: string): string {
  const reported = calls.find(({ account }) => account.serverNames.includes(server));
  if (reported) return `call ${reported.call.number} is reported on server ${excerpt(server)}, which had no tap`;
  const mention = calls.find((one) => mayMean(one, server));
  if (mention)
    return `the report of call ${mention.call.number} mentions ${excerpt(server)}, and no such server had a tap`;
  const alike = servers
    .flatMap(({ names }) => names)
    .find((name) => tokensOf(name).join('') === tokensOf(server).join(''));
  if (alike) return `${excerpt(server)} is no server of the run; did you mean ${excerpt(alike)}?`;
  const recorded = [...new Set(servers.map(({ names }) => names[0]))].join(', ');
  return `${NO_SERVER} ${excerpt(server)} was recorded${recorded && `; the run has ${excerpt(recorded)}`}`;
}

function unreadableRequest(fold: { connection: Connection; unreadableRequest: number | undefined }): string[] {
  return unreadableFrame(fold.unreadableRequest, 'to', fold.connection);
}

function unreadableUpdates({ agents }: RunModel): string[] {
  return agents.flatMap(({ unreadableUpdate, connection }) => unreadableFrame(unreadableUpdate, 'by', connection));
}

function unreadableFrame(frame: number | undefined, way: 'to' | 'by', connection: Connection): string[] {
  if (frame === undefined) return [];
  return [`frame ${frame}, sent ${way} ${describeConnection(connection)}, is no JSON-RPC that we can read`];
}

function unfinishedTurns({ runningTurns, sessions }: RunModel, { session, turn }: Scope): string[] {
  const children = new Set(sessions.filter(({ parent }) => parent !== null).map(({ id }) => id));
  const isMeant = (one: Turn): boolean =>
    (session ?? one.session) === one.session && (turn ?? one.number) === one.number;
  const running = runningTurns.filter((one) => children.has(one.session) || isMeant(one));
  const gaps = running.map((one) => `${describeTurn(one)} is still running`);
  const isRecorded = turn === undefined || sessions.some(({ turns }) => turns.some(isMeant));
  return isRecorded ? gaps : [...gaps, `no turn ${turn} was recorded`];
}

import type { ExchangeRecord } from '../model/exchange-log.js';
import type { Connection } from '../model/frame.js';
import type { RecordedServer } from '../model/mcp/server-names.js';
import type { RunModel } from '../model/run.js';
import { excerpt } from '../model/text.js';

// What never got going could do nothing, so it proves nothing that it did not. A misspelt command must not pass a test.

const SERVER_OPENINGS = ['initialize', 'server/discover', 'tools/list'];
const SESSION_OPENINGS = ['session/new', 'session/load', 'session/resume'];

/** A server that was started several times needs to have got going once. */
export function failedServers(servers: RecordedServer[]): string[] {
  const isGoing = ({ fold }: RecordedServer): boolean =>
    fold.calls.length > 0 || fold.log.records.some(({ from, status }) => from === 'client' && status === 'success');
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
    const failure = failureOf(connection, log.records, SERVER_OPENINGS);
    return failure ? `server ${excerpt(name)} ${failure}` : [];
  });
}

export function failedAgents({ agents, sessions, exchanges }: RunModel): string[] {
  if (sessions.some(({ turns }) => turns.length > 0)) return [];
  if (exchanges.some(({ method, status }) => SESSION_OPENINGS.includes(method) && status === 'success')) return [];
  return agents.flatMap(({ connection }) => {
    const own = exchanges.filter((exchange) => exchange.connection === connection.id);
    const failure = failureOf(connection, own, ['initialize', ...SESSION_OPENINGS]);
    return failure ? `agent ${excerpt(connection.name)} ${failure}` : [];
  });
}

function failureOf(
  { live, exitCode, signal }: Connection,
  exchanges: ExchangeRecord[],
  openings: string[],
): string | undefined {
  const refused = exchanges.findLast(({ method, status }) => status === 'error' && openings.includes(method));
  if (refused) return `never got going: its ${refused.method} failed`;
  if (live || exchanges.some(({ from, responseFrame }) => from !== 'client' || responseFrame !== null))
    return undefined;
  if (exitCode || signal)
    return `${signal ? `died of ${excerpt(signal)}` : `exited with ${exitCode}`} before it had answered`;
  return exchanges.some(({ method }) => method === 'initialize') ? 'ended before it had answered' : undefined;
}

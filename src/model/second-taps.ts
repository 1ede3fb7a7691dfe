// One process may be behind two taps, as when the script that starts it has a tap of its own.

import type { Connection } from '../protocol/frame.js';
import { canonicalJson } from '../text/json.js';
import { MAX_COMPARED } from '../text/lists.js';
import type { AgentFold } from './acp/agent.js';
import type { ExchangeLog, ExchangeRecord } from './exchange-log.js';
import { programOf } from './program-names.js';

/** Each tap reads its own clock. */
const CLOCK_TOLERANCE_MS = 0.5;

interface Tapped {
  connection: Connection;
  log: ExchangeLog;
}

/** Finds the agents that are another one again, each with its outer one. A session that both continued hides that. */
export function findInnerAgents(agents: AgentFold[]): Map<AgentFold, AgentFold> {
  const found = new Map<AgentFold, AgentFold>();
  const startOf = ({ log }: AgentFold): number => log.records[0]?.startedAt ?? 0;
  const outers: AgentFold[] = [];
  for (const agent of agents.toSorted((one, other) => startOf(one) - startOf(other))) {
    const outer = outers.slice(-MAX_COMPARED).findLast((one) => isAgentWithin(agent, one));
    if (outer) found.set(agent, outer);
    else outers.push(agent);
  }
  return found;
}

function isAgentWithin(inner: AgentFold, outer: AgentFold): boolean {
  const { id, command } = inner.connection;
  const outerCommand = outer.connection.command;
  // Two agents of one program may get the same requests at the same time.
  if (!command || !outerCommand || programOf(command) === programOf(outerCommand)) return false;
  const sessions = [...inner.sessions.values()];
  return (
    sessions.length > 0 && sessions.every(({ session }) => session.connection === id) && hasRequestsWithin(inner, outer)
  );
}

/** Whether one connection has the requests and responses of another's client, each within the other's in time. */
export function hasRequestsWithin(inner: Tapped, outer: Tapped, isTimed = (_record: ExchangeRecord) => true): boolean {
  const [inside = [], outside = []] = [inner, outer].map(({ log }) =>
    log.records.filter(({ from }) => from === 'client'),
  );
  // The taps of a live run are not read at one instant.
  if (inside.length === 0 || (inside.length > outside.length && !outer.connection.live)) return false;
  // In a log with no times, or with coarse ones, a later launch seems to lie within the one that it followed.
  if ((outer.connection.endedAt ?? Number.POSITIVE_INFINITY) <= (inside[0]?.startedAt ?? 0)) return false;
  return inside.every((record, index) => {
    const twin = outside[index];
    return twin ? (!isTimed(record) || isAround(twin, record)) && isEqual(twin, record) : index > 0;
  });
}

function isAround(outer: ExchangeRecord, inner: ExchangeRecord): boolean {
  const endOf = ({ endedAt, status }: ExchangeRecord): number =>
    (status === 'cancelled' ? null : endedAt) ?? Number.POSITIVE_INFINITY;
  return outer.startedAt <= inner.startedAt + CLOCK_TOLERANCE_MS && endOf(inner) <= endOf(outer) + CLOCK_TOLERANCE_MS;
}

function isEqual(outer: ExchangeRecord, inner: ExchangeRecord): boolean {
  // A tap may rewrite the servers that it passes on.
  const requestOf = ({ id, method, params }: ExchangeRecord): string =>
    canonicalJson([id, method, { ...params, mcpServers: null }]);
  const responseOf = ({ result, error }: ExchangeRecord): string => canonicalJson([result, error]);
  return (
    requestOf(outer) === requestOf(inner) && (outer.responseFrame === null || responseOf(outer) === responseOf(inner))
  );
}

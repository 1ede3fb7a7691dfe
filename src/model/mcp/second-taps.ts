import { canonicalJson } from '../../text/json.js';
import { MAX_COMPARED } from '../../text/lists.js';
import type { ExchangeRecord } from '../exchange-log.js';
import type { RecordedServer } from './server-names.js';

/** Each tap reads its own clock. */
const CLOCK_TOLERANCE_MS = 0.5;

/**
 * Finds the connections that are another one again, as when the script that starts a server has a tap of its own. The
 * inner one has the outer one's requests and responses, and each of them lies within the outer one's in time.
 * Returns each with its outer one.
 */
export function findSecondTaps(servers: RecordedServer[]): Map<RecordedServer, RecordedServer> {
  const found = new Map<RecordedServer, RecordedServer>();
  const used = servers.filter(({ fold }) => fold.serverId === null && fold.log.records.length > 0);
  const startOf = ({ fold }: RecordedServer): number => (fold.calls[0] ?? fold.log.records[0])?.startedAt ?? 0;
  const outers: RecordedServer[] = [];
  for (const server of used.length > 1 ? used.sort((one, other) => startOf(one) - startOf(other)) : []) {
    const outer = outers.slice(-MAX_COMPARED).findLast((one) => isWithin(server, one));
    if (outer) found.set(server, outer);
    else outers.push(server);
  }
  return found;
}

function isWithin(inner: RecordedServer, outer: RecordedServer): boolean {
  if (areSiblings(inner, outer) || inner.fold.ownName !== outer.fold.ownName) return false;
  const [inside = [], outside = []] = [inner, outer].map(({ fold }) =>
    fold.log.records.filter(({ from }) => from === 'client'),
  );
  // The taps of a live run are not read at one instant.
  if (inside.length === 0 || (inside.length > outside.length && !outer.fold.connection.live)) return false;
  // With no tap's own record of its start, only the times of calls are relied on.
  const onlyCallsAreTimed = inner.fold.connection.command === null && inner.fold.calls.length > 0;
  return inside.every((record, index) => {
    const twin = outside[index];
    if (!twin) return index > 0;
    return ((onlyCallsAreTimed && record.method !== 'tools/call') || isAround(twin, record)) && isEqual(twin, record);
  });
}

/** Two servers may get the same requests at the same time. */
function areSiblings(one: RecordedServer, other: RecordedServer): boolean {
  const [first, second] = [one.fold.connection, other.fold.connection];
  if (one.traced && other.traced) return true;
  if (one.entries.length > 0 && other.entries.length > 0 && one.entries[0]?.name !== other.entries[0]?.name)
    return true;
  if (first.command && second.command) return programOf(first.command) === programOf(second.command);
  if (first.url ?? second.url) return first.url === second.url;
  // A host's log has no commands. It knows each server by one name, and each session starts its own.
  const isPerSession = one.entries.some(({ sessions }) => sessions.size > 1);
  return !first.command && !second.command && (one.names[0] !== other.names[0] || isPerSession);
}

/** Without the arguments that only configure it: `node server.js` of `node server.js --env prod`. */
function programOf([program = '', ...args]: string[]): string {
  const isLauncher =
    /(^|[\\/])(node|npx|npm|pnpm|yarn|bunx?|deno|python[\d.]*|uvx?|\w*sh|env|docker)(\.exe|\.cmd)?$/.test(program);
  return isLauncher ? `${program} ${args.find((word) => !/^(-|run$|exec$)/.test(word))}` : program;
}

function isAround(outer: ExchangeRecord, inner: ExchangeRecord): boolean {
  const endOf = ({ endedAt, status }: ExchangeRecord): number =>
    (status === 'cancelled' ? null : endedAt) ?? Number.POSITIVE_INFINITY;
  return outer.startedAt <= inner.startedAt + CLOCK_TOLERANCE_MS && endOf(inner) <= endOf(outer) + CLOCK_TOLERANCE_MS;
}

function isEqual(outer: ExchangeRecord, inner: ExchangeRecord): boolean {
  const requestOf = ({ id, method, params }: ExchangeRecord): string => canonicalJson([id, method, params]);
  const responseOf = ({ result, error }: ExchangeRecord): string => canonicalJson([result, error]);
  return (
    requestOf(outer) === requestOf(inner) && (outer.responseFrame === null || responseOf(outer) === responseOf(inner))
  );
}

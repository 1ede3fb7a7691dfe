import type { ExchangeRecord } from '../exchange-log.js';
import { canonicalJson } from '../json.js';
import type { RecordedServer } from './server-names.js';

/** Each tap reads its own clock. */
const CLOCK_TOLERANCE_MS = 0.5;
/** Looking only this far keeps the time linear. */
const MAX_COMPARED = 64;

/**
 * Finds the connections that are another one again, as when the script that starts a server has a tap of its own. The
 * inner one has the outer one's requests and responses, and each of its calls lies within the outer one's in time.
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
  // The same command twice is two servers, and so are two entries that the agent was given.
  if ((inner.traced && outer.traced) || (addressOf(inner) !== undefined && addressOf(inner) === addressOf(outer)))
    return false;
  // A host's log has no commands, and knows each server by one name.
  if (addressOf(inner) === addressOf(outer) && inner.names[0] !== outer.names[0]) return false;
  if (inner.fold.ownName !== outer.fold.ownName) return false;
  const [inside = [], outside = []] = [inner, outer].map(({ fold }) =>
    fold.log.records.filter(({ from }) => from === 'client'),
  );
  // The taps of a live run are not read at one instant.
  if (inside.length === 0 || (inside.length > outside.length && !outer.fold.connection.live)) return false;
  const hasCalls = inner.fold.calls.length > 0;
  return inside.every((record, index) => {
    const twin = outside[index];
    if (!twin) return index > 0;
    return ((hasCalls && record.method !== 'tools/call') || isAround(twin, record)) && isEqual(twin, record);
  });
}

function addressOf({ fold: { connection } }: RecordedServer): string | undefined {
  return connection.command?.join('\0') ?? connection.url ?? undefined;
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

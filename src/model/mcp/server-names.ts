import type { Connection } from '../../protocol/frame.js';
import { MAX_COMPARED } from '../../text/lists.js';
import type { GivenServer } from '../acp/agent.js';
import { MASK, replaceMasks } from '../masks.js';
import { programOf, startsMcpTap } from '../program-names.js';
import { hasRequestsWithin } from '../second-taps.js';
import type { ServerFold } from './server.js';

export interface RecordedServer {
  fold: ServerFold;
  /** Every name that the server answers to, the best first. */
  names: [string, ...string[]];
  /** The `mcpServers` entries that it may have been started from. With several names, it has one of them. */
  entries: GivenServer[];
  /** The entries were found by command line or id, and not only by a name that another process could share. */
  traced: boolean;
  /** The connections of further taps behind this one. */
  innerTaps: Connection[];
}

export interface NamedServers {
  servers: RecordedServer[];
  /** What an agent was given that no connection accounts for. */
  unrecorded: GivenServer[];
  secondTaps: Set<string>;
}

/** Works out which recorded server each `mcpServers` entry became. One connection never vouches for two names. */
export function nameServers(givenTo: Map<string, GivenServer[]>, folds: ServerFold[]): NamedServers {
  const allGiven = [...givenTo.values()].flat();
  const claims = new Map<GivenServer, number>();
  const recorded = new Set<GivenServer>();

  // An HTTP session that is older than its tap has no handshake, but is with the same server as the others.
  const addressOf = ({ connection }: ServerFold): string => `${connection.name} ${connection.url}`;
  const named = folds.filter(({ connection, ownName }) => connection.url !== null && ownName !== undefined);
  const nameAt = new Map(named.map((fold) => [addressOf(fold), fold.ownName]));
  for (const fold of folds) fold.ownName ??= nameAt.get(addressOf(fold));

  const servers = folds.map((fold): RecordedServer => {
    const { name, nameGuessed, parent } = fold.connection;
    const given = givenTo.get(parent ?? '') ?? allGiven;
    const traced = given.filter((entry) => leadsTo(entry, fold));
    const entries = traced.length > 0 ? traced : entriesByName(fold, given);
    const entryNames = [...new Set(entries.map((entry) => entry.name))];
    for (const entry of entries) {
      const count = (claims.get(entry) ?? 0) + 1;
      claims.set(entry, count);
      if (count >= entryNames.length) recorded.add(entry);
    }
    const others = [...(entryNames.length === 1 ? entryNames : []), ...(fold.ownName ? [fold.ownName] : [])];
    const [best = name, ...rest] = new Set(nameGuessed ? [...others, name] : [name, ...others]);
    return { fold, names: [best, ...rest], entries, traced: traced.length > 0, innerTaps: [] };
  });
  const inner = findSecondTaps(servers);
  for (const [{ names, entries, fold }, outer] of inner) {
    outer.innerTaps.push(fold.connection);
    outer.names.push(...names.filter((name) => !outer.names.includes(name)));
    if (outer.entries.length === 0) outer.entries = entries;
  }
  return {
    servers: servers.filter((server) => !inner.has(server)),
    unrecorded: allGiven.filter((entry) => !recorded.has(entry)),
    secondTaps: new Set([...inner.keys()].map(({ fold }) => fold.connection.id)),
  };
}

/** Whether a server has a name for certain, or may have it. */
export function mayBeNamed({ names, entries }: RecordedServer, name: string): boolean {
  return names.includes(name) || entries.some((entry) => entry.name === name);
}

function leadsTo(entry: GivenServer, { connection, serverId }: ServerFold): boolean {
  if (serverId !== null || entry.serverId !== null) return entry.serverId === serverId;
  if (connection.url === null) return isTapCommandOf(entry.command ?? [], connection);
  if (entry.command !== null) return isUrlTapCommandOf(entry.command, connection);
  const isChild = connection.parent === entry.connection && !connection.nameGuessed;
  return isChild && entry.name === connection.name;
}

/** Finds entries whose tap is hidden in a script or behind an address. The server's own command line has none. */
function entriesByName({ connection, ownName }: ServerFold, given: GivenServer[]): GivenServer[] {
  const { command, name, nameGuessed } = connection;
  const possible = given.filter((entry) => {
    if (entry.serverId !== null) return false;
    if (connection.url !== null) return entry.command === null && mayLeadThroughTap(entry, connection);
    return command === null || (entry.command && !mayBeSame(entry.command.join('\0'), command.join('\0')));
  });
  const known = (nameGuessed ? [ownName, name] : [name, ownName]).find((own) =>
    possible.some((entry) => entry.name === own),
  );
  return possible.filter((entry) => entry.name === known);
}

/** Whether an entry may have the tap's address. One that has the server's own goes around the tap. */
function mayLeadThroughTap(entry: GivenServer, { url }: Connection): boolean {
  return entry.url === null || url === null ? entry.url !== url : !mayBeSame(entry.url, url);
}

/** The same secret has another mask in a frame than in its connection. A mask never stands for a word in the open. */
function mayBeSame(one: string, other: string): boolean {
  return replaceMasks(one, () => MASK) === replaceMasks(other, () => MASK);
}

function isTapCommandOf(words: string[], { command, name, nameGuessed }: Connection): boolean {
  const length = words.length - (command?.length ?? words.length);
  if (length <= 0 || !command?.every((word, index) => mayBeSame(word, words[length + index] ?? ''))) return false;
  const prefix = words.slice(0, length);
  return startsMcpTap(prefix) && valueOfFlag(prefix, '--name') === (nameGuessed ? undefined : name);
}

/** With `--stdio` the address may be in a variable, and then only the name tells. */
function isUrlTapCommandOf(words: string[], { url, name, nameGuessed }: Connection): boolean {
  if (!startsMcpTap(words) || !words.includes('--stdio')) return false;
  const given = valueOfFlag(words, '--url');
  const isSameAddress =
    given === undefined ? !nameGuessed : URL.canParse(given) && mayBeSame(new URL(given).href, url ?? '');
  return isSameAddress && valueOfFlag(words, '--name') === (nameGuessed ? undefined : name);
}

function valueOfFlag(words: string[], flag: string): string | undefined {
  const at = words.findLastIndex((word) => word === flag || word.startsWith(`${flag}=`));
  return words[at] === flag ? words[at + 1] : words[at]?.slice(flag.length + 1);
}

/**
 * Finds the connections that are another one again, as when the script that starts a server has a tap of its own. The
 * inner one has the outer one's requests and responses, and each of them lies within the outer one's in time.
 * Returns each with its outer one.
 */
function findSecondTaps(servers: RecordedServer[]): Map<RecordedServer, RecordedServer> {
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
  // With no tap's own record of its start, only the times of calls are relied on.
  const onlyCallsAreTimed = inner.fold.connection.command === null && inner.fold.calls.length > 0;
  return hasRequestsWithin(inner.fold, outer.fold, ({ method }) => !onlyCallsAreTimed || method === 'tools/call');
}

/** Whether two connections are known to be of two servers, which may well get the same requests at the same time. */
function areSiblings(one: RecordedServer, other: RecordedServer): boolean {
  const [first, second] = [one.fold.connection, other.fold.connection];
  // An entry's command may hold several taps, and then it leads to each of them.
  if (one.traced && other.traced && !one.entries.some((entry) => other.entries.includes(entry))) return true;
  if (one.entries.length > 0 && other.entries.length > 0 && one.entries[0]?.name !== other.entries[0]?.name)
    return true;
  if (first.command && second.command) return programOf(first.command) === programOf(second.command);
  if (first.url ?? second.url) return first.url === second.url;
  // A host's log has no commands. It knows each server by one name, and each session starts its own.
  const isPerSession = one.entries.some(({ sessions }) => sessions.size > 1);
  return !first.command && !second.command && (one.names[0] !== other.names[0] || isPerSession);
}

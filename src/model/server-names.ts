import type { AgentFold, GivenServer } from './agent.js';
import type { Connection } from './frame.js';
import type { ServerFold } from './server.js';
import { startsMcpTap } from './tap-words.js';

export interface RecordedServer {
  fold: ServerFold;
  /** Every name that it answers to, the best first. */
  names: [string, ...string[]];
  /** The `mcpServers` entries that it may have been started from. With several names, it has one of them. */
  entries: GivenServer[];
}

export interface NamedServers {
  servers: RecordedServer[];
  /** What an agent was given that no connection accounts for. */
  unrecorded: GivenServer[];
}

/** Works out which recorded server each `mcpServers` entry became. One connection never vouches for two names. */
export function nameServers(agents: AgentFold[], folds: ServerFold[]): NamedServers {
  const givenTo = new Map(agents.map((agent) => [agent.connection.id, [...agent.given.values()]]));
  const allGiven = [...givenTo.values()].flat();
  const claims = new Map<GivenServer, number>();
  const recorded = new Set<GivenServer>();

  const servers = folds.map((fold): RecordedServer => {
    const { name, nameGuessed, parent } = fold.connection;
    const entries = entriesOf(fold, givenTo.get(parent ?? '') ?? allGiven);
    const entryNames = [...new Set(entries.map((entry) => entry.name))];
    for (const entry of entries) {
      const count = (claims.get(entry) ?? 0) + 1;
      claims.set(entry, count);
      if (count >= entryNames.length) recorded.add(entry);
    }
    const others = [...(entryNames.length === 1 ? entryNames : []), ...(fold.ownName ? [fold.ownName] : [])];
    const [best = name, ...rest] = new Set(nameGuessed ? [...others, name] : [name, ...others]);
    return { fold, names: [best, ...rest], entries };
  });
  return { servers, unrecorded: allGiven.filter((entry) => !recorded.has(entry)) };
}

/** Whether a server has a name for certain, or may have it. */
export function mayBeNamed({ names, entries }: RecordedServer, name: string): boolean {
  return names.includes(name) || entries.some((entry) => entry.name === name);
}

/** The strongest sign that finds an entry decides. */
function entriesOf({ connection, ownName }: ServerFold, given: GivenServer[]): GivenServer[] {
  const tapping = given.filter((entry) => isTapCommandOf(entry.command ?? [], connection));
  if (tapping.length > 0) return tapping;

  // The tap may be hidden in a script, which leaves only the names. The server's bare command line has no tap in it.
  const { command, name, nameGuessed } = connection;
  const possible = given.filter(
    (entry) => command === null || (entry.command && entry.command.join('\0') !== command.join('\0')),
  );
  const known = (nameGuessed ? [ownName, name] : [name, ownName]).find((own) =>
    possible.some((entry) => entry.name === own),
  );
  return possible.filter((entry) => entry.name === known);
}

function isTapCommandOf(words: string[], { command, name, nameGuessed }: Connection): boolean {
  const length = words.length - (command?.length ?? words.length);
  if (length <= 0 || !command?.every((word, index) => word === words[length + index])) return false;
  const prefix = words.slice(0, length);
  const flag = prefix.findLastIndex((word) => word === '--name' || word.startsWith('--name='));
  const givenName = prefix[flag] === '--name' ? prefix[flag + 1] : prefix[flag]?.slice('--name='.length);
  return startsMcpTap(prefix) && givenName === (nameGuessed ? undefined : name);
}

import type { AgentFold, GivenServer } from './agent.js';
import type { ServerFold } from './server.js';

export interface ServerNames {
  /** Every name that a server answers to, the best first. */
  namesOf: Map<ServerFold, [string, ...string[]]>;
  /** What an agent was given that no connection accounts for. */
  unrecorded: GivenServer[];
}

/** Works out which recorded server each `mcpServers` entry became. */
export function nameServers(agents: AgentFold[], servers: ServerFold[]): ServerNames {
  const namesOf: ServerNames['namesOf'] = new Map();
  const recorded = new Set<GivenServer>();

  for (const server of servers) {
    const { name, nameGuessed, parent } = server.connection;
    const given = agents
      .filter((agent) => parent === null || parent === agent.connection.id)
      .flatMap((agent) => agent.given);
    const entries = entriesOf(server, given);
    for (const entry of entries) recorded.add(entry);
    const others = [...entries.map((entry) => entry.name), ...(server.ownName ? [server.ownName] : [])];
    const [best = name, ...rest] = new Set(nameGuessed ? [...others, name] : [name, ...others]);
    namesOf.set(server, [best, ...rest]);
  }
  return { namesOf, unrecorded: agents.flatMap((agent) => agent.given).filter((entry) => !recorded.has(entry)) };
}

/** The strongest sign that finds an entry decides, so that one server never vouches for another. */
function entriesOf({ connection, ownName }: ServerFold, given: GivenServer[]): GivenServer[] {
  const { command, name, nameGuessed } = connection;
  const wrapsIt = (entry: GivenServer): boolean => command !== null && wraps(entry.command ?? [], command);
  // An entry that is the server's bare command line started it with no tap.
  const mayBeTapped = (entry: GivenServer): boolean =>
    command === null || (entry.command !== null && entry.command.join('\0') !== command.join('\0'));
  const signs: ((entry: GivenServer) => boolean)[] = [
    (entry) => wrapsIt(entry) && entry.name === name,
    wrapsIt,
    (entry) => !nameGuessed && entry.name === name && mayBeTapped(entry),
    (entry) => entry.name === ownName && mayBeTapped(entry),
    (entry) => entry.name === name && mayBeTapped(entry),
  ];
  return signs.map((sign) => given.filter(sign)).find((entries) => entries.length > 0) ?? [];
}

function wraps(outer: string[], inner: string[]): boolean {
  const prefix = outer.length - inner.length;
  return prefix > 0 && inner.every((word, index) => word === outer[prefix + index]);
}

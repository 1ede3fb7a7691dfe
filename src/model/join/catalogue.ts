// The servers and tools of a run, under each name by which a report may call them.
import { ToolCatalogue } from '../agents/tool-catalogue.js';
import type { ServerFold } from '../mcp/server.js';
import type { RecordedServer } from '../mcp/server-names.js';
import type { Circumstances } from './sides.js';

/** A server that was recorded over several connections is one entry. */
export function catalogueOf({ servers, unrecorded }: Circumstances): ToolCatalogue {
  type Entry = { names: string[]; tools: Set<string>; titles: Map<string, string>; schemas: Map<string, unknown> };
  const byName = new Map<string, Entry>();
  const add = (names: string[], fold?: ServerFold): void => {
    const known = byName.get(names[0] ?? '') ?? { names: [], tools: new Set(), titles: new Map(), schemas: new Map() };
    known.names = [...new Set([...known.names, ...names])];
    for (const tool of fold?.tools ?? []) known.tools.add(tool);
    for (const { name, title, annotations, inputSchema } of fold?.definitions.values() ?? []) {
      known.schemas.set(name, inputSchema);
      for (const words of [title, annotations?.title]) if (typeof words === 'string') known.titles.set(words, name);
    }
    byName.set(names[0] ?? '', known);
  };
  // Two instances of one program give themselves one name, and the user may have chosen that name for one of them.
  const chosen = new Set([...servers.flatMap(chosenNamesOf), ...unrecorded.map(({ name }) => name)]);
  for (const server of servers) {
    const [first, ...others] = server.names;
    const own = chosenNamesOf(server);
    add([first, ...others.filter((name) => own.length === 0 || !chosen.has(name)), ...own], server.fold);
  }
  for (const { name } of unrecorded) add([name]);
  return new ToolCatalogue([...byName.values()]);
}

function chosenNamesOf({ entries, fold: { connection } }: RecordedServer): string[] {
  return [...entries.map(({ name }) => name), ...(connection.nameGuessed ? [] : [connection.name])];
}

import type { Protocol } from '../protocol/frame.js';
import { asObject, isObject, type JsonObject } from '../text/json.js';
import type { Section } from './host-table.js';

/** Where a config keeps one command line. */
export interface Launch {
  /** The keys that lead to the table that holds it. */
  path: string[];
  /** The key of its program. The arguments are under `args`, unless this holds one list of all the words. */
  key: string;
}

/** An agent or a server in a config. */
export interface Entry {
  name: string;
  protocol: Protocol;
  /** The keys that lead to the entry in its file. */
  path: string[];
  /** The folder that Claude Code keeps it for. */
  project: string | undefined;
  fields: JsonObject;
  disabled: boolean;
  launch: Launch | undefined;
  /** The entry's program and arguments, if it has a well-formed command line. */
  words: string[] | undefined;
}

/** The types of an entry that starts a command. */
export const LOCAL_TYPES = ['stdio', 'local', 'custom'];

/** Zed's first form, Cline's nested form, the usual one, and Goose's. */
const LAUNCHES: Launch[] = [
  { path: ['command'], key: 'path' },
  { path: ['transport'], key: 'command' },
  { path: [], key: 'command' },
  { path: [], key: 'cmd' },
];

export function entriesIn(value: unknown, sections: Section[]): Entry[] {
  return sections.flatMap(([protocol, ...keys]) =>
    expand(value, keys).flatMap((section) =>
      Object.entries(asObject(valueAt(value, section))).flatMap(([name, fields]): Entry[] => {
        if (!isObject(fields) || isOlderVsCodeSection([...section, name], fields)) return [];
        const within = LAUNCHES.find(({ path, key }) => valueAt(fields, [...path, key]) != null);
        const launch = within && { path: [...section, name, ...within.path], key: within.key };
        const disabled = fields.enabled === false || fields.disabled === true;
        const project = section[keys.indexOf('*')];
        const words = launch && wordsAt(value, launch);
        return [{ name, protocol, path: [...section, name], project, fields, disabled, launch, words }];
      }),
    ),
  );
}

export function labelOf({ name, project }: Entry): string {
  return project === undefined ? name : `${name} (for ${project})`;
}

export function wordsAt(value: unknown, { path, key }: Launch): string[] | undefined {
  const { [key]: program, args } = asObject(valueAt(value, path));
  const rest = args ?? [];
  const words: unknown[] = Array.isArray(program) ? program : Array.isArray(rest) ? [program, ...rest] : [];
  // In YAML a port is written without quotes.
  const wellFormed = typeof words[0] === 'string' && words[0] !== '' && words.every((word) => typeof word !== 'object');
  return wellFormed ? words.map(String) : undefined;
}

/** The variables that an entry gives its program. */
export function variablesOf({ fields }: Entry): JsonObject {
  const { env, environment, envs } = { ...fields, ...asObject(fields.command), ...asObject(fields.transport) };
  return asObject(env ?? environment ?? envs);
}

export function valueAt(value: unknown, path: string[]): unknown {
  return path.reduce((table, key) => (isObject(table) && Object.hasOwn(table, key) ? table[key] : undefined), value);
}

function expand(value: unknown, keys: string[]): string[][] {
  const star = keys.indexOf('*');
  if (star === -1) return [keys];
  return Object.keys(asObject(valueAt(value, keys.slice(0, star)))).map((key) => keys.with(star, key));
}

/** OpenCode keeps its entries under `mcp`, where VS Code kept a table of them. */
function isOlderVsCodeSection(path: string[], fields: JsonObject): boolean {
  return path.join() === 'mcp,servers' && Object.values(fields).every(isObject);
}

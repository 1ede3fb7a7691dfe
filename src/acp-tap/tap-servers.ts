import { startsMcpTap } from '../model/program-names.js';
import { setAsideName } from '../shim/child-environment.js';
import { type CommandLine, canUseLauncher } from '../shim/tap-command.js';
import { asArray, asObject, asString, type JsonObject } from '../text/json-shapes.js';
import { applyEdits, type Edit, parseIfPossible, type Span, walkJson } from '../text/json-walk.js';

/** A stdio entry of `mcpServers`. */
export interface StdioEntry {
  words: string[];
  /** The names of the variables in the entry's `env`. */
  variables: string[];
  /** The folder of the session that the entry was given for. */
  cwd: string | undefined;
}

interface LocatedEntry {
  entry: JsonObject;
  cwd: string | undefined;
  /** Where the value at a path within the entry stands in the line. */
  spanOf(path: string): Span | undefined;
}

/** Returns the words to put before an entry's command. Undefined leaves the entry as it is. */
type PrefixFor = (name: string | undefined, entry: StdioEntry) => CommandLine | undefined;

/** The taps that are wanted: for stdio entries, for `http` and `sse` entries, or both. */
export interface Taps {
  prefixFor?: PrefixFor;
  addressFor?: (name: string | undefined, url: string, cwd: string | undefined) => Promise<string | undefined>;
}

const METHODS_WITH_SERVERS = new Set(['session/new', 'session/load', 'session/resume', 'session/fork']);

/** The paths to visit, in a message or in a batch of them. */
const ON_THE_WAY =
  /^(?:\/\d+)?(?:\/params(?:\/mcpServers(?:\/\d+(?:\/(?:command|args|url|env(?:\/\d+(?:\/name)?)?))?)?)?)?$/;

/**
 * Puts a tap before the servers in a request's `mcpServers`. Only `command`, `args` and `url` change and, where there is
 * no launcher, the names of Node's variables. Returns undefined if there is nothing to do.
 */
export function tapServersIn(line: Buffer, taps: Taps): Buffer | undefined | Promise<Buffer | undefined> {
  const parsed = parseIfPossible(line.toString());
  if (parsed === undefined) return undefined;
  // Latin-1 has one character for each byte, so any bytes come back as they were.
  const text = line.toString('latin1');
  const spans = locate(text);
  const entries = (Array.isArray(parsed) ? parsed : [parsed]).flatMap((message, index) => {
    const { method, params } = asObject(message);
    if (!METHODS_WITH_SERVERS.has(asString(method) ?? '')) return [];
    const list = `${Array.isArray(parsed) ? `/${index}` : ''}/params/mcpServers`;
    return asArray(asObject(params).mcpServers).map((entry, place) => ({
      entry: asObject(entry),
      cwd: asString(asObject(params).cwd),
      spanOf: (key: string) => spans.get(`${list}/${place}/${key}`),
    }));
  });
  const { prefixFor, addressFor } = taps;
  const ofCommands = prefixFor ? entries.flatMap((entry) => editsFor(entry, text, prefixFor)) : [];
  const ofUrls = entries.flatMap(({ entry: { type, name, url }, cwd, spanOf }) => {
    const span = spanOf('url');
    if (!addressFor || !span || typeof url !== 'string' || (type !== 'http' && type !== 'sse')) return [];
    return addressFor(asString(name), url, cwd).then((address) =>
      address ? [{ ...span, text: asBytes(address) }] : [],
    );
  });
  const edited = (edits: Edit[]): Buffer | undefined =>
    edits.length === 0 ? undefined : Buffer.from(applyEdits(text, edits), 'latin1');
  return ofUrls.length === 0
    ? edited(ofCommands)
    : Promise.all(ofUrls).then((more) => edited(ofCommands.concat(...more)));
}

/** With duplicate keys the last one stands, as it does for the agent. */
function locate(text: string): Map<string, Span> {
  const spans = new Map<string, Span>();
  walkJson(text, '', {
    enter: (path, key) =>
      !String(key).includes('/') && ON_THE_WAY.test(`${path}/${key}`) ? `${path}/${key}` : undefined,
    leave: (path, span) => void spans.set(path, span),
  });
  return spans;
}

function editsFor({ entry, cwd, spanOf }: LocatedEntry, text: string, prefixFor: PrefixFor): Edit[] {
  const { type = 'stdio', command, args = null, name } = entry;
  const commandSpan = spanOf('command');
  const words = asArray(args);
  const valid =
    typeof command === 'string' &&
    (args === null || Array.isArray(args)) &&
    words.every((word) => typeof word === 'string');
  if (type !== 'stdio' || !valid || !commandSpan || startsMcpTap([command, ...words])) return [];

  const variables = asArray(entry.env).map((variable) => asString(asObject(variable).name) ?? '');
  const prefix = prefixFor(asString(name), { words: [command, ...words], variables, cwd });
  if (!prefix) return [];
  const renamings = canUseLauncher(variables) ? [] : setAside(variables, spanOf);
  const program = asBytes(prefix.command);
  const leading = [...prefix.args.map(asBytes), text.slice(commandSpan.start, commandSpan.end)].join();
  const argsSpan = spanOf('args');
  if (!argsSpan || !('args' in entry))
    return [{ ...commandSpan, text: `${program},"args":[${leading}]` }, ...renamings];

  const inside = argsSpan.start + 1;
  const argsEdit =
    args === null
      ? { ...argsSpan, text: `[${leading}]` }
      : { start: inside, end: inside, text: words.length > 0 ? `${leading},` : leading };
  return [{ ...commandSpan, text: program }, argsEdit, ...renamings];
}

function setAside(variables: string[], spanOf: LocatedEntry['spanOf']): Edit[] {
  return variables.flatMap((name, index) => {
    const span = spanOf(`env/${index}/name`);
    return span && setAsideName(name) !== name ? { ...span, text: asBytes(setAsideName(name)) } : [];
  });
}

function asBytes(word: string): string {
  return Buffer.from(JSON.stringify(word)).toString('latin1');
}

import { basename } from 'node:path';
import type { RecordedServer } from '../../model/mcp/server-names.js';
import type { RunModel } from '../../model/run.js';
import { statOf } from '../../os/paths.js';
import { asArray, asObject, asObjects, asString } from '../../text/json.js';
import { escapeWord } from '../environment.js';
import { STDIO_RELAY } from '../faults/injector.js';
import { IN_FOLDER } from '../launch.js';
import type { McpServerOptions } from '../options.js';

/** How to start a recorded server again. Its variables and headers are taken from the environment, by their names. */
export function serverOptionsOf(
  { fold, names }: RecordedServer,
  { exchanges }: RunModel,
): McpServerOptions | undefined {
  const { command: recorded, cwd, url } = fold.connection;
  const entry = exchanges
    .flatMap(({ params }) => asObjects(params.mcpServers))
    .findLast(({ name }) => names.some((own) => own === name));
  if (url !== null)
    return { url, type: entry?.type === 'sse' ? 'sse' : undefined, headers: references(entry?.headers) };

  // What the harness itself put before the server is taken off again.
  const words = basename(recorded?.[1] ?? '') === basename(STDIO_RELAY) ? (recorded ?? []).slice(3) : (recorded ?? []);
  const changesFolder = IN_FOLDER.every((word, index) => word === words[index]);
  const [folder, command, ...args] = changesFolder ? words.slice(IN_FOLDER.length) : [cwd, ...words];
  if (!command) return undefined;
  return {
    command: escapeWord(command),
    args: args.map((word) => escapeWord(word ?? '')),
    env: references(entry?.env),
    cwd: folder && statOf(folder)?.isDirectory() ? folder : undefined,
  };
}

function references(pairs: unknown): Record<string, string> | undefined {
  const names = asArray(pairs).flatMap((pair) => asString(asObject(pair).name) ?? []);
  const own = names.filter((name) => !['HOME', 'TMPDIR'].includes(name));
  const variableOf = (name: string): string => (/^\w+$/.test(name) ? name : name.replace(/\W/g, '_').toUpperCase());
  return own.length > 0 ? Object.fromEntries(own.map((name) => [name, `\${${variableOf(name)}}`])) : undefined;
}

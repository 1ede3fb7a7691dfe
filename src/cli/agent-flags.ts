import type { InferredOptionTypes } from 'yargs';
import type { AgentOptions, McpServerOptions } from '../harness/options.js';
import { type AgentChoice, PRESET_NAMES } from '../harness/presets.js';
import { splitWords } from '../os/programs.js';
import { excerpt } from '../text/text.js';
import { choiceFlag, nameFlag, repeatable, usageError, type ValueFlag, valueFlag } from './command.js';

type Pair<Value = string> = [name: string, value: Value];

/** A flag for NAME=VALUE. Its errors never show the value, which may be a credential. */
function pairFlag<Value>(form: string, describe: string, parse: (text: string) => Value): ValueFlag<Pair<Value>[]> {
  return repeatable(
    valueFlag(`${form}: ${describe}`, (text): Pair<Value> => {
      const [, key, value] = /^([^=\s/]+)=(.*\S.*)$/s.exec(text) ?? [];
      if (key === undefined || value === undefined) throw new Error(`takes ${form}`);
      return [key, parse(value)];
    }),
  );
}

function parseServer(text: string): McpServerOptions {
  if (/^https?:\/\//i.test(text)) return { url: text };
  const words = splitWords(text);
  const first = words.findIndex((word) => !/^\w+=/.test(word));
  const [command, ...args] = first === -1 ? [] : words.slice(first);
  if (!command) throw new Error('needs a command after the name');
  return { command, args, env: Object.fromEntries(words.slice(0, first).map(parseVariable)) };
}

function parseVariable(text: string): Pair {
  const [, name, value] = /^(\w+)(?:=(.*))?$/s.exec(text) ?? [];
  if (name === undefined) throw new Error('takes NAME or NAME=VALUE');
  return [name, value ?? `\${${name}}`];
}

function parseHeader(text: string): Pair {
  const [, name, value] = /^([\w-]+): *(.*)$/.exec(text) ?? [];
  if (name === undefined || value === undefined) throw new Error("takes 'SERVER=Name: value'");
  return [name, value];
}

/** What a scenario file would say of one agent. */
export const AGENT_FLAGS = {
  mcp: pairFlag('NAME=COMMAND or NAME=URL', 'a server to give the agent', parseServer),
  header: pairFlag("'SERVER=Name: value'", 'a header for an HTTP server', parseHeader),
  env: repeatable(valueFlag('NAME or NAME=VALUE: a variable for the agent', parseVariable)),
  permissions: choiceFlag('Answer every request alike', ['allow', 'deny']),
  allow: repeatable(nameFlag('Allow only SERVER:TOOL, SERVER:* or builtin:KIND (default: the tools of --mcp)')),
  'auth-method': nameFlag('Sign in this way'),
  mode: nameFlag("The session's mode"),
  'config-option': pairFlag('ID=VALUE', 'a config option of the session', String),
  'acp-version': choiceFlag('Speak only this version', ['1', '2']),
};

/** With a preset, the words of `command` are further arguments. */
export function agentOf(
  args: InferredOptionTypes<typeof AGENT_FLAGS>,
  preset: string | undefined,
  command: string[],
): AgentChoice {
  if (args.permissions && args.allow) throw usageError('Give --permissions or --allow, not both.', 'run');
  const own: Partial<AgentOptions> = {
    env: Object.fromEntries(args.env ?? []),
    mcpServers: serversOf(args.mcp ?? [], args.header ?? []),
    permissions: args.permissions ?? args.allow,
    authMethod: args['auth-method'],
    mode: args.mode,
    configOptions: Object.fromEntries(args['config-option'] ?? []),
    acpVersion: args['acp-version'] && ({ 1: 1, 2: 2 } as const)[args['acp-version']],
  };
  const [program, ...words] = command;
  const agent = preset
    ? PRESET_NAMES.includes(preset) && { ...own, agent: preset, args: command }
    : program && { ...own, command: program, args: words };
  if (agent) return agent;
  const problem = preset ? `There is no preset ${excerpt(preset)}.` : 'Name a scenario file, or an agent.';
  throw usageError(`${problem} Put the agent's command after --, or use --agent ${PRESET_NAMES.join('|')}.`, 'run');
}

function serversOf(pairs: Pair<McpServerOptions>[], headers: Pair<Pair>[]): Record<string, McpServerOptions> {
  const servers = new Map<string, McpServerOptions>();
  for (const [name, server] of pairs) {
    if (servers.has(name)) throw usageError(`--mcp names ${excerpt(name)} twice.`, 'run');
    servers.set(name, server);
  }
  for (const [name, [header, value]] of headers) {
    const server = servers.get(name);
    if (!server || !('url' in server))
      throw usageError(`--header names ${excerpt(name)}, which is no HTTP server of --mcp.`, 'run');
    server.headers = { ...server.headers, [header]: value };
  }
  return Object.fromEntries(servers);
}

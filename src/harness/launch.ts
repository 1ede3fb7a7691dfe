import { resolve } from 'node:path';
import type { McpServer } from '@agentclientprotocol/sdk';
import { DUMMY_KEY } from '../model/agents/preset.js';
import { startsMcpTap } from '../model/program-names.js';
import { realPath, statOf } from '../os/paths.js';
import { anchored, findProgram, isPath } from '../os/programs.js';
import { thisMachine } from '../shim/machine.js';
import { hostsOfAgent, policyAgainst } from '../shim/policy.js';
import { maskCommand } from '../store/masking/command-lines.js';
import { TapsError } from '../text/errors.js';
import { excerpt, printable } from '../text/text.js';
import { AgentError } from './agent-error.js';
import { expand, expandValues, expandWord, minimalEnvironment, type Scope } from './environment.js';
import type { AgentOptions, HttpServer, StdioServer } from './options.js';
import { PRESETS } from './presets.js';

/** ACP has no field for a server's folder, and `npm start` or `python -m` needs the right one. */
export const IN_FOLDER = ['/bin/sh', '-c', 'cd "$0" && exec "$@"'] as const;

/** An agent and its servers with nothing left to look up. */
export interface Launch {
  command: string;
  args: string[];
  env: Record<string, string>;
  servers: McpServer[];
  /** The command line of each stdio server, as it was given. */
  serverCommands: [name: string, words: string[]][];
}

export function existingFolder(path: string, role: string): string {
  if (!statOf(path)?.isDirectory()) throw new TapsError('USAGE', `${role} ${excerpt(path, 300)} is not a folder.`);
  return realPath(path);
}

/** How an agent is led to its scripted model, and away from the user's home. */
export interface ScriptedLaunch {
  url: string;
  home: Record<string, string>;
  env: Record<string, string> | undefined;
}

/** Finds each program and variable before anything starts, since an agent keeps quiet about a server that fails. */
export function planLaunch(
  options: AgentOptions,
  workspace: string,
  baseDir: string,
  scripted?: ScriptedLaunch,
): Launch {
  const variables = { ...process.env, TAPS_WORKSPACE: workspace, ...(scripted && { TAPS_MODEL_URL: scripted.url }) };
  const usual = minimalEnvironment();
  // A scenario that also runs with a real model may name the user's key or address. Ours take their place.
  const isOurs = (name: string): boolean =>
    scripted !== undefined && [DUMMY_KEY, scripted.url].some((value) => scripted.env?.[name]?.startsWith(value));
  const named = Object.fromEntries(Object.entries(options.env ?? {}).filter(([name]) => !isOurs(name)));
  const env: Record<string, string> = {
    ...usual,
    ...(scripted && { ...scripted.home, TAPS_MODEL_URL: scripted.url, ...scripted.env }),
    ...expandValues(named, { variables, owner: "the agent's environment" }),
  };
  // A server would inherit the agent's throw-away home, and `npx` or `uv` would find nothing of its own there.
  const ownHome = Object.entries(usual).filter(([name]) => scripted && name in scripted.home);
  const withOwnHome = (server: StdioServer): StdioServer => ({
    ...server,
    env: { ...Object.fromEntries(ownHome.map(([name]) => [name, `\${${name}}`])), ...server.env },
  });
  const word = (text: string): string => expandWord(text, { variables, owner: "the agent's command" });
  return {
    command: requireProgram(word(options.command), env.PATH, baseDir, 'the agent'),
    args: (options.args ?? []).map((text) => (workspace === baseDir ? word(text) : anchored(word(text), baseDir))),
    env,
    servers: Object.entries(options.mcpServers ?? {}).map(([name, server]) => {
      const scope = { variables, owner: `the server ${excerpt(name)}` };
      return 'url' in server
        ? httpEntry(name, server, scope)
        : stdioEntry(name, withOwnHome(server), scope, workspace, baseDir);
    }),
    serverCommands: Object.entries(options.mcpServers ?? {}).flatMap(([name, server]) =>
      'url' in server ? [] : [[name, [server.command, ...(server.args ?? [])].map(word)]],
    ),
  };
}

/** A server gets a full path, a shell for its folder and a tap. Each would hide it from a policy that goes by its command. */
export function requireNoPolicy(launch: Launch, agentName: string | undefined, workspace: string): void {
  const { command, args, env, serverCommands } = launch;
  const starters = { hosts: hostsOfAgent([command, ...args, agentName ?? '']), folders: [workspace] };
  const own = thisMachine();
  const machine = { ...own, home: env.HOME ?? own.home, env: { TAPS_SYSTEM_ROOT: own.env.TAPS_SYSTEM_ROOT, ...env } };
  for (const [name, words] of serverCommands) {
    const reason = policyAgainst(words, starters, machine);
    if (reason)
      throw new AgentError('NOT_OFFERED', `The server ${excerpt(name)} cannot be tapped: ${printable(reason)}.`);
  }
}

function requireProgram(program: string, path: string | undefined, folder: string, owner: string): string {
  const found = findProgram(program, path, folder);
  if (found) return found;
  const shown = excerpt(maskCommand([program])[0] ?? '', 300);
  const refuse = (why: string): Error => new AgentError('COMMAND_NOT_FOUND', `Cannot start ${owner}: ${shown} ${why}`);
  if (isPath(program) && statOf(resolve(folder, program))?.isFile()) throw refuse('is not executable.');
  const install = PRESETS.find(({ command }) => command[0] === program)?.install;
  const hint = /\s/.test(program)
    ? ' Give its arguments apart from it.'
    : install
      ? ` Install it with: ${install}`
      : '';
  throw refuse(`${isPath(program) ? 'does not exist' : 'is not on the PATH, or is not executable'}.${hint}`);
}

function httpEntry(name: string, server: HttpServer, scope: Scope): McpServer {
  const url = expand(server.url, scope);
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
    throw new TapsError('USAGE', `The url of ${scope.owner} is no http:// or https:// address.`);
  const headers = pairsOf(expandValues(server.headers, scope));
  return { type: server.type ?? 'http', name, url, headers };
}

function stdioEntry(name: string, server: StdioServer, scope: Scope, workspace: string, baseDir: string): McpServer {
  const { owner } = scope;
  const env = expandValues(server.env, scope);
  const folder = existingFolder(resolve(baseDir, expand(server.cwd ?? '', scope)), `The cwd of ${owner},`);
  const command = requireProgram(expandWord(server.command, scope), env.PATH ?? process.env.PATH, folder, owner);
  const args = (server.args ?? []).map((word) => expandWord(word, scope));
  const entry = { name, command, args, env: pairsOf(env) };
  if (folder === workspace) return entry;
  // A shell would hide a tap of the user's own, and drop a variable with a name such as `log.level`.
  const shellWouldHarm =
    startsMcpTap([command, ...args]) || Object.keys(env).some((key) => !/^[A-Za-z_]\w*$/.test(key));
  if (process.platform === 'win32' || shellWouldHarm)
    return { ...entry, args: args.map((word) => anchored(word, folder)) };
  const [shell, ...flags] = IN_FOLDER;
  return { ...entry, command: shell, args: [...flags, folder, command, ...args] };
}

function pairsOf(values: Record<string, string>): { name: string; value: string }[] {
  return Object.entries(values).map(([name, value]) => ({ name, value }));
}

import { existsSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, sep } from 'node:path';
import { realPath, statOf } from '../os/paths.js';
import type { Machine } from '../shim/machine.js';
import { hostsOfAgent, policyAgainst } from '../shim/policy.js';
import type { Server } from '../shim/policy-table.js';
import { canUseLauncher } from '../shim/tap-command.js';
import { attempt } from '../text/errors.js';
import { asArray, asObject, asString } from '../text/json.js';
import { readConfigFile } from './config-file.js';
import { type Entry, LOCAL_TYPES, variablesOf } from './entries.js';
import { type Config, findConfigs } from './find-configs.js';
import { UNKNOWN_HOST } from './host-table.js';
import { mayReplace } from './replace-file.js';

const CONNECTION_KEYS = /^(?:type|url|headers|oauth|auth|scopes)$|token|_headers$|^oauth_/;

/** Whether a `command` is a program with its arguments, rather than a path with spaces in it. */
export function isCommandLine(command: string): boolean {
  const [first = '', ...rest] = command.trim().split(/\s+/);
  if (rest.length === 0 || existsSync(command)) return false;
  if (/^["']/.test(first) || !/[/\\]/.test(first) || rest.some((word) => /^(?:--?\w|[/@]|\.\/)/.test(word)))
    return true;
  return (
    statOf(first)?.isFile() || /[/\\](?:node|npx|uvx?|python[\d.]*|docker|bun|deno|java)(?:\.exe|\.cmd)?$/.test(first)
  );
}

/** Why a file must be left alone, if it must. */
export function obstacleToEditing({ file, scope }: Config): string | undefined {
  if (scope === 'system') return "its file is an administrator's: name it with --config to edit it";
  if (!mayReplace(file.path)) return 'its file, or the folder of that, is read-only';
  return statSync(file.path).nlink > 1
    ? 'its file has other hard links, which would keep the old text: make them symbolic links'
    : undefined;
}

/** Why no tap can go before an entry, if none can. Its host's policy is another matter. */
export function obstacleToWrapping(entry: Entry, config: Config, machine: Machine): string | undefined {
  const { words } = entry;
  const fields = { ...entry.fields, ...asObject(entry.fields.transport) };
  const type =
    asString(fields.type ?? fields.transportType)
      ?.trim()
      .toLowerCase() || undefined;
  const isLocal = type === undefined || LOCAL_TYPES.includes(type);
  if (!isLocal) return `its type is "${type}", which is not known to start a command`;
  if (!entry.launch) {
    const byExtension = 'settings' in fields || fields.source === 'extension';
    return byExtension ? 'an extension starts it, so it has no command' : 'it has no command';
  }
  if (!words) return 'its command is not a program with a list of words';
  return obstacleToStartingTap(entry, config, machine) ?? obstacleInProgram(words[0] ?? '', config);
}

/** Why no tap can start in an entry's place, whatever it would run. */
export function obstacleToStartingTap(entry: Entry, config: Config, machine: Machine): string | undefined {
  if (entry.fields.remote === true) return 'it runs on a remote machine, where our paths do not exist';
  return obstacleInOtherFiles(entry, config, machine) ?? obstacleWithNoLauncher(entry, config, machine);
}

/** Where a host merges its files key by key, a part of another entry would be mixed with the tap's command line. */
function obstacleInOtherFiles({ name, launch }: Entry, { file, host }: Config, machine: Machine): string | undefined {
  if (!host.mergesEntries) return undefined;
  const mixes = ({ fields }: Entry): boolean =>
    launch
      ? !Array.isArray(fields.command) && 'command' in fields !== 'args' in fields
      : Object.keys(fields).some((key) => CONNECTION_KEYS.test(key) || key === 'command');
  const other = findConfigs(machine, { host: host.id }).configs.find(
    (config) =>
      realPath(config.file.path) !== realPath(file.path) &&
      config.entries.some((entry) => entry.name === name && mixes(entry)),
  );
  return other && `${host.title} may merge it with the entry of that name in ${other.file.path}`;
}

/** Why an entry cannot be wrapped where no launcher can stand before its tap. */
function obstacleWithNoLauncher(entry: Entry, { file, host }: Config, { platform }: Machine): string | undefined {
  const variables = variablesOf(entry);
  if (canUseLauncher(Object.keys(variables), platform)) return undefined;
  if (variables.NODE_OPTIONS)
    return "its NODE_OPTIONS would act on the tap too: move them into its program's arguments";
  const { ssh_connections, wsl_connections } = asObject(file.value);
  const hasRemoteProjects = host.startsRemotely && [ssh_connections, wsl_connections].flatMap(asArray).length > 0;
  return entry.protocol === 'acp' && hasRemoteProjects
    ? `${host.title} also starts it in your remote projects, where this machine's Node does not exist`
    : undefined;
}

/** A tap starts its command with no shell. */
function obstacleInProgram(program: string, { host }: Config): string | undefined {
  if (isCommandLine(program)) {
    const isPlain = !/^\s*\w+=|[;&|<>`()\n]/.test(program);
    return host.command === 'splits' && isPlain
      ? undefined
      : 'its command is a whole command line: keep the program there, and move the rest into args';
  }
  const needsShell = /^~[/\\]/.test(program) || (host.command === 'shell' && program.includes('$'));
  return needsShell ? 'its program needs a shell to expand it, and a tap uses none: write the full path' : undefined;
}

/** Why a policy forbids a tap before this server of an entry, if one does. */
export type PolicyCheck = (entry: Entry, server: Server) => string | undefined;

export function policyCheckFor(config: Config, machine: Machine): PolicyCheck {
  const hosts = hostsThatStart(config, machine);
  const folders = foldersOf(config, hosts.includes('claude-code') ? claudeProjects(machine) : [], machine);
  return ({ protocol, project }, server) => {
    if (protocol !== 'mcp') return undefined;
    const starters = { hosts, folders: project === undefined ? folders : [project] };
    return policyAgainst(server, starters, machine, (path) => readConfigFile(path).value);
  };
}

/** The servers of one file may be started by several hosts, each under its own policy. */
export function hostsThatStart(config: Config, machine: Machine): string[] {
  const hosts = [config.host, ...config.places.map(({ host }) => host)].map(({ id }) => id);
  const paths = [config.file.path, ...config.places.map(({ path }) => path)];
  if (paths.some((path) => basename(path) === '.mcp.json') || config.host === UNKNOWN_HOST)
    hosts.push('claude-code', 'vscode');
  if (hosts.includes('vscode')) hosts.push('copilot');
  if (hosts.includes('zed')) hosts.push(...agentsOfZed(config, machine));
  return [...new Set(hosts)];
}

/** Zed hands its servers to each of its agents. */
function agentsOfZed(config: Config, machine: Machine): string[] {
  const entries = [config, ...findConfigs(machine, { host: 'zed' }).configs].flatMap((found) => found.entries);
  return entries.flatMap(({ protocol, name, words = [] }) =>
    protocol === 'acp' ? hostsOfAgent([name, ...words]) : [],
  );
}

/** A project's servers start in its folder and below, and the user's in every project. */
function foldersOf({ file, scope }: Config, projects: string[], { cwd }: Machine): string[] {
  const folder = dirname(file.path);
  const root = basename(folder).startsWith('.') ? dirname(folder) : folder;
  return [folder, ...[cwd, ...projects].filter((other) => scope !== 'project' || (other + sep).startsWith(root + sep))];
}

/** The folders in which Claude Code has been used. */
function claudeProjects({ env, home }: Machine): string[] {
  const state = attempt(() => readConfigFile(join(env.CLAUDE_CONFIG_DIR || home, '.claude.json')).value);
  return Object.keys(asObject(asObject(state).projects)).filter((folder) => isAbsolute(folder));
}

import { basename, dirname, isAbsolute, join, sep } from 'node:path';
import type { Machine } from '../shim/machine.js';
import { hostsOfAgent, policyAgainst } from '../shim/policy.js';
import { POLICIES } from '../shim/policy-table.js';
import { attempt } from '../text/errors.js';
import { asObject } from '../text/json.js';
import { readConfigFile } from './config-file.js';
import type { Entry } from './entries.js';
import { type Config, findConfigs } from './find-configs.js';
import { UNKNOWN_HOST } from './host-table.js';

/** Why a policy forbids a tap before these words of an entry, if one does. */
export type PolicyCheck = (entry: Entry, words: string[]) => string | undefined;

export function policyCheckFor(config: Config, machine: Machine): PolicyCheck {
  const hosts = hostsThatStart(config, machine);
  const folders = foldersOf(config, hosts.includes('claude-code') ? claudeProjects(machine) : [], machine);
  return ({ protocol, project }, words) => {
    if (protocol !== 'mcp') return undefined;
    const starters = { hosts, folders: project === undefined ? folders : [project] };
    return policyAgainst(words, starters, machine, (path) => readConfigFile(path).value);
  };
}

/** The servers of one file may be started by several hosts, each under its own policy. */
function hostsThatStart(config: Config, machine: Machine): string[] {
  const hosts = [config.host, ...config.places.map(({ host }) => host)].map(({ id }) => id);
  const paths = [config.file.path, ...config.places.map(({ path }) => path)];
  if (paths.some((path) => basename(path) === '.mcp.json') || config.host === UNKNOWN_HOST)
    hosts.push('claude-code', 'vscode');
  if (hosts.includes('vscode')) hosts.push('copilot');
  if (hosts.includes('zed')) hosts.push(...agentsOfZed(config, machine));
  return [...new Set(hosts)].filter((host) => host in POLICIES);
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

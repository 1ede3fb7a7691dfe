import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { findProgram } from '../../os/programs.js';
import { type Machine, pathsInFolder } from '../../shim/machine.js';
import { attempt } from '../../text/errors.js';
import { readConfigFile } from '../config-file.js';
import type { Entry } from '../entries.js';
import type { Config } from '../find-configs.js';
import { isInRunnerCache, launcherWords, type TapSettings, tapWords } from '../installation.js';
import { quote, Refusal } from '../splice.js';
import type { Conversion } from './convert.js';
import { carriedVariables } from './url-entry.js';

const LAUNCH = z.object({ args: z.array(z.string()).default([]), env: z.record(z.string(), z.string()).default({}) });
const AGENT = z.object({
  version: z.string(),
  distribution: z.object({
    npx: LAUNCH.extend({ package: z.string() }).optional(),
    binary: z.record(z.string(), LAUNCH.extend({ cmd: z.string() })).optional(),
  }),
});
const REGISTRY = z.object({ agents: z.array(z.looseObject({ id: z.string() })) });

const SYSTEMS: Partial<Record<string, string>> = { win32: 'windows' };
const PROCESSORS: Partial<Record<string, string>> = { x64: 'x86_64', arm64: 'aarch64' };

/** How Zed would start an agent of its registry. */
export interface RegistryAgent {
  version: string;
  command: string[];
  env: Record<string, string>;
}

/** Zed installs and starts registry agents itself. `extension` is their older name. */
export function isRegistryAgent({ protocol, fields }: Entry): boolean {
  return protocol === 'acp' && (fields.type === 'registry' || fields.type === 'extension');
}

/** Refuses if Zed's copy of the registry does not say how to start the agent here. */
export function readRegistryAgent(id: string, config: Config, machine: Machine): RegistryAgent {
  const path = registryPath(config, machine);
  const { version, distribution } = agentIn(path, id);
  const platform = `${SYSTEMS[machine.platform] ?? machine.platform}-${PROCESSORS[process.arch]}`;
  const { npx, binary: { [platform]: binary } = {} } = distribution;
  if (binary) {
    const program = downloadedProgram(join(dirname(path), id), version, binary.cmd);
    if (!program)
      throw new Refusal(`it is a registry agent, and Zed has not downloaded version ${version}: start it once in Zed`);
    return { version, command: [program, ...binary.args], env: binary.env };
  }
  if (!npx) throw new Refusal(`it is a registry agent with no build for ${platform}`);
  if (!findProgram('npx', machine.env.PATH, machine.cwd))
    throw new Refusal('it is a registry agent that needs npx, which is not on the PATH');
  return { version, command: ['npx', '--yes', '--', npx.package, ...npx.args], env: npx.env };
}

/** The version in Zed's copy of the registry, if that can be read and is later than this one. */
export function newerVersionOf(id: string, version: string, config: Config, machine: Machine): string | undefined {
  const listed = attempt(() => agentIn(registryPath(config, machine), id).version);
  // A tilde is added so that a release sorts after its pre-releases.
  const isLater = listed && `${listed}~`.localeCompare(`${version}~`, 'en', { numeric: true }) > 0;
  return isLater ? listed : undefined;
}

/** The entry keeps the registry's id, since only under that does Zed keep `ANTHROPIC_API_KEY` from Claude, or give Gemini its key. */
export function registryConversion(entry: Entry, { version, command, env }: RegistryAgent, tap: string[]): Conversion {
  const [program, ...args] = [...tap, ...command];
  const carried = carriedVariables(entry.fields, 'env');
  return {
    path: entry.path,
    removed: ['type', 'env', 'command', 'args'],
    added: { type: 'custom', command: program, args },
    variablesKey: 'env',
    carried,
    fixed: Object.fromEntries(
      Object.entries(env).filter(([name]) => !carried.some(({ variable }) => variable === name)),
    ),
    agent: { command, version },
  };
}

/** The words of a tap before a registry agent. Only Zed has such entries, whatever the file is called. */
export function tapOfRegistryAgent(entry: Entry, config: Config, settings: TapSettings, machine: Machine): string[] {
  const inZed = { ...config, host: { ...config.host, startsRemotely: true } };
  return [...launcherWords(entry, inZed, machine), ...tapWords('acp', settings)];
}

/** An entry that the user can fill in, for an agent that cannot be converted. None with the paths of a cache. */
export function replacementOf(
  entry: Entry,
  config: Config,
  asked: Partial<TapSettings>,
  machine: Machine,
): string | undefined {
  const { name } = entry;
  const settings = { name, mask: true, tapMcp: true, tapFiles: true, ...asked };
  const words = tapOfRegistryAgent(entry, config, settings, machine);
  if (words.some(isInRunnerCache)) return undefined;
  const [command, ...args] = [...words, '<AGENT PROGRAM>', '<ITS ARGUMENTS>'].map(quote);
  return `${quote(name)}: { "type": "custom", "command": ${command}, "args": [${args.join(', ')}] }`;
}

function agentIn(path: string, id: string): z.infer<typeof AGENT> {
  if (!existsSync(path))
    throw new Refusal(`it is a registry agent, and Zed has not yet fetched its registry to ${path}`);
  let found: unknown;
  try {
    found = REGISTRY.parse(readConfigFile(path).value).agents.find((agent) => agent.id === id);
    if (found) return AGENT.parse(found);
  } catch {
    throw new Refusal(`it is a registry agent, and ${path} is damaged or of a form that this version does not know`);
  }
  throw new Refusal(`it is a registry agent, and ${path} has none of that id`);
}

function registryPath({ file }: Config, { platform, env, home }: Machine): string {
  const flatpak = /^.*\/\.var\/app\/[^/]+(?=\/config\/)/.exec(file.path)?.[0];
  const folders: Partial<Record<string, string>> = {
    darwin: join(home, 'Library/Application Support/Zed'),
    win32: join(env.LOCALAPPDATA || join(home, 'AppData/Local'), 'Zed'),
  };
  const data = flatpak
    ? join(flatpak, 'data')
    : env.FLATPAK_XDG_DATA_HOME || env.XDG_DATA_HOME || join(home, '.local/share');
  return join(folders[platform] ?? join(data, 'zed'), 'external_agents/registry/registry.json');
}

/** Zed names a download's folder after its version. Earlier builds used only a hash, and then the newest is the one in use. */
function downloadedProgram(agentFolder: string, version: string, command: string): string | undefined {
  const versioned = `v_${version.replace(/[^\w.-]/g, '-')}_`;
  const folders = pathsInFolder(agentFolder)
    .filter((folder) => basename(folder).startsWith(versioned) || /^v_[\da-f]+$/.test(basename(folder)))
    .filter((folder) => !command.includes('..') && existsSync(join(folder, command)))
    .sort((one, other) => statSync(other).mtimeMs - statSync(one).mtimeMs);
  return folders[0] && join(folders[0], command);
}

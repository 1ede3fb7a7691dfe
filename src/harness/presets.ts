import type { Preset } from '../model/agents/preset.js';
import { PROFILES } from '../model/agents/profiles.js';
import { packageFile } from '../os/package-files.js';
import type { AgentOptions } from './options.js';

/** An agent by its preset, its command, or both. */
export interface AgentChoice extends Partial<AgentOptions> {
  agent?: string | undefined;
}

const demoScript = (name: string): string => packageFile('dist', 'demo', `${name}.js`);

export const demoAgent: AgentOptions = {
  command: process.execPath,
  args: [demoScript('agent')],
  mcpServers: { shipping: { command: process.execPath, args: [demoScript('server')] } },
};

const NETWORK = /^(?:(?:https?|all|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(?:FILE|DIR)|XDG_\w+_HOME)$/i;

export const PRESETS = PROFILES.flatMap(({ preset }) => preset ?? []);
export const PRESET_NAMES = [...PRESETS.map(({ name }) => name), 'demo'];

export function presetNamed(name: string | undefined): Preset | undefined {
  return PRESETS.find((preset) => preset.name === name);
}

/**
 * The user's arguments come after the preset's own, and their variables and servers win. With a scripted model, none
 * of the caller's keys and settings is passed on.
 */
export function withPreset({ agent, ...own }: AgentChoice, isScripted = false): AgentOptions {
  const base = agent === 'demo' ? demoAgent : startOf(presetNamed(agent), isScripted);
  return {
    ...own,
    command: own.command ?? base.command ?? '',
    acpVersion: own.acpVersion ?? base.acpVersion,
    args: [...(base.args ?? []), ...(own.args ?? [])],
    env: { ...base.env, ...own.env },
    mcpServers: { ...base.mcpServers, ...own.mcpServers },
  };
}

function startOf(preset: Preset | undefined, isScripted: boolean): Partial<AgentOptions> {
  if (!preset) return {};
  const [command, ...args] = preset.command;
  const { acpVersion } = preset;
  if (isScripted) return { command, acpVersion, args: [...args, ...(preset.scripted.args ?? [])] };
  const passed = Object.keys(process.env).filter(
    (key) => /^\w+$/.test(key) && (preset.variables.test(key) || NETWORK.test(key)),
  );
  return { command, acpVersion, args, env: Object.fromEntries(passed.map((key) => [key, `\${${key}}`])) };
}

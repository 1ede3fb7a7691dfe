import { dirname, resolve } from 'node:path';
import { AGENTS_FILE, agentsOf } from '../harness/agents-file.js';
import type { AgentOptions } from '../harness/options.js';
import { PRESET_NAMES, withPreset } from '../harness/presets.js';
import { parseFile, readDataFile } from '../query/data-file.js';
import { optionsSchema } from '../query/options.js';

export interface BridgeSettings {
  /** The agents, by the key that `initialize_client` takes. */
  agents: Map<string, AgentOptions>;
  /** Where the relative paths of `agents` start. */
  baseDir: string;
  db: string;
  run: string;
  mask: boolean;
  /** Every agent's requests are held, whatever the client asks for. */
  manual: boolean;
  maxWaitMs: number;
}

/** The presets and the user's own agents, which take the place of presets of the same name. */
export function readBridgeConfig(path: string | undefined): Pick<BridgeSettings, 'agents' | 'baseDir'> {
  if (path === undefined)
    return {
      agents: new Map(PRESET_NAMES.map((name) => [name, withPreset({ agent: name })])),
      baseDir: process.cwd(),
    };
  const file = readDataFile(path);
  const config = parseFile(file, optionsSchema(AGENTS_FILE));
  const presets = Object.fromEntries(PRESET_NAMES.map((name) => [name, null]));
  const chosen = agentsOf(file, { ...config, agents: { ...presets, ...config.agents } });
  const agents = new Map([...chosen].map(([name, choice]) => [name, withPreset(choice)]));
  return { agents, baseDir: dirname(resolve(path)) };
}

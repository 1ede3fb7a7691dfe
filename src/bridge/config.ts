import { dirname, resolve } from 'node:path';
import { AGENTS_FILE, agentsOf, parseFile } from '../harness/agents-file.js';
import { presetAgents } from '../harness/presets.js';
import { readDataFile } from '../query/data-file.js';
import { optionsSchema } from '../query/options.js';
import type { BridgeSettings } from './bridge.js';

/** The presets and the user's own agents, which take the place of presets of the same name. */
export function readBridgeConfig(path: string | undefined): Pick<BridgeSettings, 'agents' | 'baseDir'> {
  if (path === undefined) return { agents: presetAgents(), baseDir: process.cwd() };
  const file = readDataFile(path);
  const config = parseFile(file, optionsSchema(AGENTS_FILE));
  const presets = Object.fromEntries([...presetAgents().keys()].map((name) => [name, null]));
  const agents = agentsOf(file, { ...config, agents: { ...presets, ...config.agents } });
  return { agents, baseDir: dirname(resolve(path)) };
}

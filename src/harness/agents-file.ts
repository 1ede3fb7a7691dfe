import * as z from 'zod/mini';
import type { DataFile } from '../query/data-file.js';
import { NAME, type Options, oneOf, optionsSchema } from '../query/options.js';
import { excerpt } from '../text/text.js';
import { AGENT_OPTIONS, type AgentOptions } from './options.js';
import { fromPreset, PRESET_NAMES } from './presets.js';

const AGENT = optionsSchema({
  preset: oneOf(PRESET_NAMES).check(z.describe("Default, without a command: the agent's own name")),
  ...AGENT_OPTIONS,
});

/** The keys of a file that defines agents. Servers and permissions can be set for all agents, and for each. */
export const AGENTS_FILE = {
  agents: z
    .record(NAME, z.nullable(AGENT), 'must be an object of agents by name')
    .check(z.describe('The agents, by name')),
  mcpServers: AGENT_OPTIONS.mcpServers,
  permissions: AGENT_OPTIONS.permissions,
};

/** Each agent of a file, with its preset and what the file sets for all. */
export function agentsOf(
  file: DataFile,
  { agents = {}, mcpServers, permissions }: Options<typeof AGENTS_FILE>,
): Map<string, AgentOptions> {
  const entries = Object.entries(agents).map(([name, entry]): [string, AgentOptions] => {
    const { preset, command, ...rest } = entry ?? {};
    const own = { permissions, ...rest, mcpServers: { ...mcpServers, ...rest.mcpServers } };
    const options = command && !preset ? { ...own, command } : fromPreset(preset ?? name, { ...own, command });
    if (options) return [name, options];
    const problem = `the agent ${excerpt(name)} needs a command, or a preset: ${PRESET_NAMES.join(', ')}`;
    throw file.problemAt(['agents', name], problem);
  });
  return new Map(entries);
}

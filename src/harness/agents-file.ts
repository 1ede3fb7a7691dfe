import * as z from 'zod/mini';
import type { DataFile } from '../query/data-file.js';
import { NAME, type Options, oneOf, optionsSchema } from '../query/options.js';
import { excerpt } from '../text/text.js';
import { AGENT_OPTIONS } from './options.js';
import { type AgentChoice, PRESET_NAMES } from './presets.js';

const AGENT = optionsSchema({
  preset: oneOf(PRESET_NAMES).check(z.describe("Default, without a command: the agent's own name")),
  ...AGENT_OPTIONS,
});

/** The keys of a file that defines agents. Servers, permissions and capabilities can be set for all agents, and for each. */
export const AGENTS_FILE = {
  agents: z
    .record(NAME, z.nullable(AGENT), 'must be an object of agents by name')
    .check(z.describe('The agents, by name')),
  mcpServers: AGENT_OPTIONS.mcpServers,
  permissions: AGENT_OPTIONS.permissions,
  clientCapabilities: AGENT_OPTIONS.clientCapabilities,
};

/** Each agent of a file, with what the file sets for all. */
export function agentsOf(
  file: DataFile,
  { agents = {}, mcpServers, permissions, clientCapabilities }: Options<typeof AGENTS_FILE>,
): Map<string, AgentChoice> {
  const entries = Object.entries(agents).map(([name, entry]): [string, AgentChoice] => {
    const { preset, command, ...rest } = entry ?? {};
    const own = { permissions, clientCapabilities, ...rest, mcpServers: { ...mcpServers, ...rest.mcpServers } };
    if (command && !preset) return [name, { ...own, command }];
    if (PRESET_NAMES.includes(preset ?? name)) return [name, { ...own, command, agent: preset ?? name }];
    const problem = `the agent ${excerpt(name)} needs a command, or a preset: ${PRESET_NAMES.join(', ')}`;
    throw file.problemAt(['agents', name], problem);
  });
  return new Map(entries);
}

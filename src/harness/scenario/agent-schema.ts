import { z } from 'zod';
import type { DataFile } from '../../query/data-file.js';
import { messageOf } from '../../text/errors.js';
import { excerpt } from '../../text/text.js';
import type { AgentOptions, McpServerOptions } from '../options.js';
import { problemOfEntry } from '../permissions.js';
import { fromPreset, PRESET_NAMES } from '../presets.js';

export const NAME = z.string().min(1);

/** YAML reads `8080` and `true` as other things than text, where nobody means them to be. */
const WORD = z.union([z.string(), z.int(), z.boolean()], 'must be a text; put it in quotes').transform(String);
const VARIABLES = z.record(NAME, WORD).optional();

const SERVER = z
  .strictObject({
    command: NAME.optional().describe('The program of a stdio server'),
    args: z.array(WORD).optional(),
    env: VARIABLES,
    cwd: NAME.optional().describe("Where it runs. Default: this file's folder"),
    url: NAME.optional().describe('The address of an HTTP server'),
    headers: VARIABLES,
    type: z.enum(['stdio', 'http', 'sse']).optional(),
  })
  .transform(({ command, args, env, cwd, url, headers, type }, context): McpServerOptions => {
    if (command && !(url ?? headers) && (type ?? 'stdio') === 'stdio') return { command, args, env, cwd };
    if (url && !(command ?? args ?? env ?? cwd) && type !== 'stdio') return { url, headers, type };
    context.addIssue({ code: 'custom', message: 'needs either command (with args, env, cwd) or url (with headers)' });
    return z.NEVER;
  });

const ALLOW_LIST = z.array(
  z.string().superRefine((entry, context) => {
    const message = problemOfEntry(entry);
    if (message) context.addIssue({ code: 'custom', message });
  }),
);

/** Can be set for all agents of a file, and for each. */
export const SHARED = {
  mcpServers: z.record(NAME, SERVER).optional().describe('The MCP servers to give, by name'),
  permissions: z
    .union([z.enum(['allow', 'deny']), ALLOW_LIST], 'must be allow, deny, or a list such as [shipping:shipping_quote]')
    .optional()
    .describe('allow, deny, or a list of SERVER:TOOL, SERVER:* and builtin:KIND'),
};

const AGENT = z.strictObject({
  preset: z.enum(PRESET_NAMES).optional().describe("Default, without a command: the agent's own name"),
  command: NAME.optional(),
  args: z.array(WORD).optional(),
  env: VARIABLES.describe('Added to a minimal environment'),
  authMethod: NAME.optional(),
  mode: NAME.optional(),
  configOptions: z.record(NAME, WORD).optional().describe('Session config options, by id'),
  acpVersion: z.literal([1, 2]).optional(),
  ...SHARED,
});

export const AGENTS = z.record(NAME, AGENT.nullable()).describe('The agents, by name');

type AgentsPart = z.output<z.ZodObject<typeof SHARED>> & { agents: z.output<typeof AGENTS> };

/** Throws the first problem, with its line. A misspelt key comes first, since it explains a missing one. */
export function parseFile<Schema extends z.ZodType>(file: DataFile, schema: Schema): z.output<Schema> {
  const parsed = schema.safeParse(file.value, {
    error: ({ input }) => (input === undefined ? 'is missing' : undefined),
  });
  if (parsed.success) return parsed.data;
  const { issues } = parsed.error;
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];
  const path = (issue?.path ?? []).map((key) => (typeof key === 'number' ? key : String(key)));
  if (issue?.code !== 'unrecognized_keys')
    throw file.problemAt(path, `${excerpt(path.join('.')) || 'the file'}: ${messageOf(issue?.message)}`);
  const [key = ''] = issue.keys;
  const owner = path.length === 0 ? schema : path.at(-2) === 'mcpServers' ? SERVER.in : AGENT;
  const known = owner instanceof z.ZodObject ? Object.keys(owner.shape).filter((name) => name !== '$schema') : [];
  throw file.problemAt([...path, key], `unknown key "${excerpt(key)}"; the keys here are ${known.join(', ')}`);
}

/** Each agent of a file, with its preset and what the file sets for all. */
export function agentsOf(file: DataFile, { agents, mcpServers, permissions }: AgentsPart): Map<string, AgentOptions> {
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

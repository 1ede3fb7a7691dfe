import { META_PREFIX } from '../../model/mcp/server.js';
import { asObject, asObjects, type JsonObject, spell } from '../../text/json.js';
import { STATELESS } from './mcp-schema.js';
import type { CheckedMessage } from './message.js';
import { lookUp, type Need, type Use } from './needs.js';

const MCP: Record<string, Need> = {
  'tools/list': ['peer', 'tools'],
  'tools/call': ['peer', 'tools'],
  'prompts/list': ['peer', 'prompts'],
  'prompts/get': ['peer', 'prompts'],
  'resources/list': ['peer', 'resources'],
  'resources/templates/list': ['peer', 'resources'],
  'resources/read': ['peer', 'resources'],
  'resources/subscribe': ['peer', 'resources.subscribe'],
  'logging/setLevel': ['peer', 'logging'],
  'notifications/message': ['peer', 'logging'],
  'completion/complete': ['peer', 'completions'],
  'sampling/createMessage': ['client', 'sampling'],
  'roots/list': ['client', 'roots'],
  'elicitation/create': ['client', 'elicitation'],
};

/** What these need before 2026-07-28, where a notice of change goes to whoever is connected. */
const NOTICES: Record<string, Need> = {
  'notifications/tools/list_changed': ['peer', 'tools.listChanged'],
  'notifications/prompts/list_changed': ['peer', 'prompts.listChanged'],
  'notifications/resources/list_changed': ['peer', 'resources.listChanged'],
  'notifications/resources/updated': ['peer', 'resources.subscribe'],
  'notifications/roots/list_changed': ['client', 'roots.listChanged'],
};

/** A result may hold requests for input. */
export function mcpUsesOf({ kind, method, params, result, revision }: CheckedMessage): Use[] {
  if (kind !== 'response') return [[method, needsOf(method, params, revision)]];
  const inputs = asObjects(Object.values(asObject(result?.inputRequests))).map(
    (input): Use => [spell(input.method), needsOf(spell(input.method), asObject(input.params), STATELESS)],
  );
  return revision >= STATELESS && result?.resultType === 'task'
    ? [...inputs, ['a result of the type task', [['client', `extensions.${META_PREFIX}tasks`]]]]
    : inputs;
}

function needsOf(method: string, params: JsonObject, revision: string): Need[] {
  // The first revisions had completion, and no capability for it.
  if (method === 'completion/complete' && revision && revision < '2025-03-26') return [];
  if (revision >= '2025-11-25') {
    if (method === 'elicitation/create' && params.mode === 'url') return [['client', 'elicitation.url']];
    if (method === 'sampling/createMessage' && params.tools) return [['client', 'sampling.tools']];
    if (method === 'tools/call' && params.task && revision < STATELESS) return [['peer', 'tasks.requests.tools.call']];
  }
  return [...lookUp(MCP, method), ...(revision < STATELESS ? lookUp(NOTICES, method) : [])];
}

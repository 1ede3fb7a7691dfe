import type { Report } from '../model/acp/reports.js';
import { ownNameOf } from '../model/join/labels.js';
import { asObject, type JsonObject } from '../model/json.js';
import { nameReportedCall, ToolCatalogue } from '../model/tool-naming.js';
import type { PermissionQuestion } from './dialect.js';
import type { PermissionRequest } from './options.js';
import type { ListedServer } from './recorded-servers.js';

interface McpTool {
  server: string;
  tool: string;
}

/** Most agents say what a request is about only in earlier updates, which `report` has merged with the request's own. */
export function describeRequest(
  { sessionId, toolCallId, title, command, options }: PermissionQuestion,
  report: Report | undefined,
  servers: ListedServer[],
): PermissionRequest {
  const entry = report?.entry;
  const subject = {
    title: entry?.title ?? title,
    kind: command === null ? (entry?.toolKind ?? 'other') : 'execute',
    rawInput: command === null ? (entry?.rawInput ?? null) : { command },
  };
  const fields = { ...subject, name: entry?.name, _meta: Object.assign({}, ...(report?.metas ?? [])) };
  const { server = null, tool = null } = (command === null && mcpToolOf(fields, servers)) || {};
  return { sessionId, toolCallId, ...subject, server, tool, options };
}

/**
 * A wrong answer here runs a command that nobody allowed. The agent's code writes `name`, `kind` and `_meta`, but the
 * model writes the input of a built-in tool, and often its title; so those two count only under conditions.
 */
function mcpToolOf({ name, title, kind, rawInput, _meta }: JsonObject, servers: ListedServer[]): McpTool | undefined {
  const catalogue = new ToolCatalogue(servers);
  const namedBy = (fields: JsonObject): McpTool | undefined => {
    const { server, tool, certain } = nameReportedCall(fields, catalogue);
    if (!certain || server === undefined || tool === undefined) return undefined;
    const listed = servers.find(({ names }) => names.includes(server))?.tools ?? [];
    return listed.length === 0 || listed.includes(tool) ? { server, tool } : undefined;
  };

  const byAgent = namedBy({ name, _meta });
  if (byAgent) return byAgent;
  const { command, cmd } = asObject(rawInput);
  const script = command ?? cmd;
  const byTitle = namedBy({ name, title, _meta });
  if (kind !== 'other') {
    const byInput = script === undefined ? namedBy({ rawInput }) : undefined;
    return byInput?.server === byTitle?.server && byInput?.tool === byTitle?.tool ? byTitle : undefined;
  }
  if (script !== undefined && String(title).includes(String(script))) return undefined;
  return byTitle ?? byBareName({ name, title, _meta }, servers);
}

/** With no server beside it, a name could also be a built-in tool's; but those have a kind of their own. */
function byBareName({ name, title, _meta }: JsonObject, servers: ListedServer[]): McpTool | undefined {
  const texts = (value: unknown): string[] => (typeof value === 'string' ? [value] : []);
  const tool = ownNameOf({ names: texts(name), titles: texts(title), metas: [asObject(_meta)], rawInput: null }) ?? '';
  const [owner, rival] = servers.filter(({ tools }) => tools.includes(tool));
  return owner && !rival ? { server: owner.names[0], tool } : undefined;
}

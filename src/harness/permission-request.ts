import type { Report } from '../model/acp/reports.js';
import { type Claims, claimsOf } from '../model/agents/claims.js';
import { envelopeOf } from '../model/agents/labels.js';
import type { Profile } from '../model/agents/profile.js';
import { type StatedTool, ToolCatalogue } from '../model/agents/tool-catalogue.js';
import { asObject } from '../text/json.js';
import type { PermissionQuestion } from './dialect.js';
import type { PermissionRequest } from './permissions.js';
import type { ListedServer } from './recorded-servers.js';

type McpTool = Pick<StatedTool, 'server' | 'tool'>;

/** Most agents say what a request is about only in earlier updates, which `report` has merged with the request's own. */
export function describeRequest(
  { sessionId, toolCallId, title, command, options }: PermissionQuestion,
  report: Report | undefined,
  profile: Profile,
  servers: ListedServer[],
): PermissionRequest {
  const request = { sessionId, toolCallId, title: report?.entry.title ?? title, server: null, tool: null, options };
  if (command !== null) return { ...request, kind: 'execute', rawInput: { command } };
  if (!report) return { ...request, kind: 'other', rawInput: null };
  const claims = claimsOf(report, profile, new ToolCatalogue(servers));
  const { server = null, tool = null } = mcpToolOf(claims, report, servers) ?? {};
  return {
    ...request,
    kind: claims.isMcp ? report.entry.toolKind : claims.kind,
    rawInput: report.entry.rawInput ?? null,
    server,
    tool,
  };
}

/**
 * A wrong answer here runs a command that nobody allowed. The agent's code writes `name`, `kind` and `_meta`, but the
 * model writes the input of a built-in tool, and often its title; so those two count only under conditions.
 */
function mcpToolOf(claims: Claims, { entry }: Report, servers: ListedServer[]): McpTool | undefined {
  if (claims.isMcp === false) return undefined;
  const known = claims.certain.flatMap(({ servers: [server], tool, whole, label: { field } }): StatedTool[] =>
    whole && server?.names[0] ? [{ server: server.names[0], tool, field }] : [],
  );
  const named = [...known, ...(claims.stated ? [claims.stated] : [])].filter(({ server, tool }) => {
    const listed = servers.find(({ names }) => names.includes(server))?.tools ?? [];
    return listed.length === 0 || listed.includes(tool);
  });
  const [byTitle, byInput] = ['title', 'input'].map((wanted) => named.find(({ field }) => field === wanted));
  const byAgent = named.find(({ field }) => field !== 'title' && field !== 'input');
  if (byAgent) return byAgent;

  const { command, cmd } = asObject(entry.rawInput);
  const script = command ?? cmd;
  if (entry.toolKind !== 'other') {
    const agree = script === undefined && byInput?.server === byTitle?.server && byInput?.tool === byTitle?.tool;
    return agree ? byTitle : undefined;
  }
  if (script !== undefined && String(entry.title).includes(String(script))) return undefined;
  if (byTitle) return byTitle;
  const bare = byBareName(claims.name, servers);
  const inInput = envelopeOf(entry.rawInput)?.server;
  return inInput === undefined || inInput === bare?.server ? bare : undefined;
}

/** With no server beside it, a name could also be a built-in tool's; but those have a kind of their own. */
function byBareName(tool: string, servers: ListedServer[]): McpTool | undefined {
  const [owner, rival] = servers.filter(({ tools }) => tools.includes(tool));
  return owner && !rival ? { server: owner.names[0], tool } : undefined;
}

import type { Step } from '../../../protocol/exchanges.js';
import type { Frame } from '../../../protocol/frame.js';
import { asArray, asObject, asString, type JsonObject, spell } from '../../../text/json.js';
import { excerpt } from '../../../text/text.js';
import type { Handshake } from '../handshake.js';
import { STATELESS } from '../mcp-schema.js';
import type { Rule } from '../rule.js';

/** A capability that a message needs. `peer` is the agent or the server. */
type Need = [offeredBy: 'client' | 'peer', path: string];

const ACP_V1: Record<string, Need> = {
  'fs/read_text_file': ['client', 'fs.readTextFile'],
  'fs/write_text_file': ['client', 'fs.writeTextFile'],
  'terminal/create': ['client', 'terminal'],
  'session/load': ['peer', 'loadSession'],
  'session/list': ['peer', 'sessionCapabilities.list'],
  'session/resume': ['peer', 'sessionCapabilities.resume'],
  'session/close': ['peer', 'sessionCapabilities.close'],
  logout: ['peer', 'auth.logout'],
};

/** What these methods need in both versions, under the key that each has for a session's capabilities. */
const ACP_SESSION: Record<string, string> = {
  'session/delete': 'delete',
  'session/fork': 'fork',
  'session/archive': 'archive',
  'session/unarchive': 'archive',
  'session/status': 'status',
  'session/options': 'options',
  'session/set_title': 'title',
};

const ACP_CONTENT: Record<string, string> = { image: 'image', audio: 'audio', resource: 'embeddedContext' };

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

export const capabilityNotOffered = {
  id: 'capability-not-offered',
  level: 'warning',
  explanation: 'One side used what the other did not offer.',
  watchFrames: (handshake) => (paired) => paired.steps.flatMap((step) => [...unoffered(step, paired.frame, handshake)]),
} as const satisfies Rule;

function* unoffered(step: Step, frame: Frame, handshake: Handshake): Iterable<string> {
  const isAcp = handshake.connection.protocol === 'acp';
  for (const [method, needs] of usesOf(step, isAcp, handshake.versionOf(step, frame))) {
    for (const [side, path] of needs) {
      const capabilities = side === 'peer' ? handshake.peerCapabilities : handshake.clientCapabilitiesFor(step, frame);
      const who = side === 'client' ? side : isAcp ? 'agent' : 'server';
      if (capabilities && !path.split('.').reduce((value: unknown, key) => asObject(value)[key], capabilities))
        yield `${excerpt(method)} needs ${excerpt(path)}, which the ${who} did not offer`;
    }
  }
}

/** The methods that a message uses, each with what it needs. A result may hold requests for input. */
function usesOf({ message }: Step, isAcp: boolean, version: string | number | undefined): [string, Need[]][] {
  if (message.kind === 'response')
    return Object.values(asObject(asObject(message.result).inputRequests))
      .map((input) => spell(asObject(input).method))
      .map((method) => [method, mcpNeeds(method, STATELESS)]);
  const { method, params } = message;
  return [[method, isAcp ? acpNeeds(method, params, Number(version)) : mcpNeeds(method, asString(version))]];
}

function acpNeeds(method: string, params: JsonObject, version: number): Need[] {
  // Nearly every frame is one of these.
  if (method === 'session/update') return [];
  const [session, prompt, mcp] =
    version < 2
      ? ['sessionCapabilities', 'promptCapabilities', 'mcpCapabilities']
      : ['session', 'session.prompt', 'session.mcp'];
  const typesOf = (items: unknown): unknown[] => [...new Set(asArray(items).map((item) => asObject(item).type))];
  const under = (root: string, keys: unknown[]): Need[] =>
    keys.flatMap((key): Need[] => (key ? [['peer', `${root}.${spell(key)}`]] : []));
  const contents = typesOf(params.prompt).flatMap((type) => lookUp(ACP_CONTENT, spell(type)));
  const transports = typesOf(params.mcpServers).filter((type) => version >= 2 || type !== 'stdio');
  return [
    ...(version < 2 ? lookUp(ACP_V1, method) : []),
    ...(method === 'elicitation/create' ? [['client', 'elicitation'] satisfies Need] : []),
    ...under(session, lookUp(ACP_SESSION, method)),
    ...under(prompt, contents),
    ...under(mcp, transports),
  ];
}

function mcpNeeds(method: string, revision: string | undefined): Need[] {
  // The first revisions had completion, and no capability for it.
  return method === 'completion/complete' && revision && revision < '2025-03-26' ? [] : lookUp(MCP, method);
}

function lookUp<Value>(table: Record<string, Value>, key: string): Value[] {
  return Object.hasOwn(table, key) ? [table[key] as Value] : [];
}

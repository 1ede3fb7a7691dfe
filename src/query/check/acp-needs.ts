import { OPENS_SESSION } from '../../protocol/acp.js';
import { asArray, asObject, asObjects, type JsonObject, spell } from '../../text/json.js';
import type { CheckedMessage } from './message.js';
import { lookUp, type Need, type Use } from './needs.js';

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

/** The capability that each of these params needs in a request that opens a session. */
const ACP_SETUP = {
  additionalDirectories: 'additionalDirectories',
  systemPrompt: 'systemPrompt',
  configOptions: 'options',
};

/** The updates that a client of v1 gets only if it asks. */
const V1_UPDATES: Record<string, string> = {
  notice: 'session.notices',
  compaction_update: 'session.compaction',
  compaction_summary_chunk: 'session.compaction',
  prompt_suggestions_update: 'session.promptSuggestions',
  cursor_update: 'session.cursors',
  plan_update: 'plan',
  plan_removed: 'plan',
  subagent_update: 'subagents',
  session_message: 'subagents',
  session_message_chunk: 'subagents',
};

export function acpUsesOf({ kind, method, params, result, update, version }: CheckedMessage): Use[] {
  const uses: Use[] = [];
  if (method === 'session/update') {
    const name = spell(update.sessionUpdate);
    for (const path of version === 1 ? lookUp(V1_UPDATES, name) : []) uses.push([name, [['client', path]]]);
  } else if (kind !== 'response') uses.push([method, needsOfRequest(method, params, version)]);
  if (version === 1 && asObjects((result ?? update).configOptions).some(({ type }) => type === 'boolean'))
    uses.push(['a config option of the type boolean', [['client', 'session.configOptions.boolean']]]);
  if (method === 'initialize' && asObjects(result?.authMethods).some(({ type }) => type === 'terminal'))
    uses.push(['a way to sign in of the type terminal', [['client', 'auth.terminal']]]);
  return uses;
}

function needsOfRequest(method: string, params: JsonObject, version: number): Need[] {
  const [session, prompt, mcp] =
    version < 2
      ? ['sessionCapabilities', 'promptCapabilities', 'mcpCapabilities']
      : ['session', 'session.prompt', 'session.mcp'];
  const typesOf = (items: unknown): unknown[] => [...new Set(asArray(items).map((item) => asObject(item).type))];
  const under = (root: string, keys: unknown[]): Need[] =>
    keys.flatMap((key): Need[] => (key ? [['peer', `${root}.${spell(key)}`]] : []));
  const contents = typesOf(params.prompt).flatMap((type) => lookUp(ACP_CONTENT, spell(type)));
  const transports = typesOf(params.mcpServers).filter((type) => version >= 2 || type !== 'stdio');
  const setup = Object.entries(OPENS_SESSION.test(method) ? ACP_SETUP : {}).flatMap(([param, key]) =>
    [params[param] ?? []].flat().length > 0 ? key : [],
  );
  const mode = params.mode === 'form' || params.mode === 'url' ? `.${params.mode}` : '';
  return [
    ...(version === 1 ? lookUp(ACP_V1, method) : []),
    ...(method === 'elicitation/create' ? [['client', `elicitation${mode}`] satisfies Need] : []),
    ...(method.startsWith('providers/') ? [['peer', 'providers'] satisfies Need] : []),
    ...under(session, [...lookUp(ACP_SESSION, method), ...setup]),
    ...under(prompt, contents),
    ...under(mcp, transports),
  ];
}

import type { McpServer } from '@agentclientprotocol/sdk';
import { configIdOf } from '../model/acp/settings.js';
import { modeIdsOf, valuesOfOption } from '../protocol/acp.js';
import { asObject, asObjects, type JsonObject } from '../text/json.js';
import { excerpt } from '../text/text.js';
import { AgentError, notOffered } from './agent-error.js';
import type { Dialect } from './dialect.js';
import type { AgentOptions } from './options.js';

/** A session config option. Null `values` are true and false. */
interface Setting {
  id: string;
  isMode: boolean;
  values: string[] | null;
}

/** Reads the `configOptions` in a response of either version. */
function settingsOf(response: unknown): Setting[] {
  const options = asObjects(asObject(response).configOptions);
  return options.map((option) => ({
    id: configIdOf(option),
    isMode: option.category === 'mode' || configIdOf(option) === 'mode',
    values: option.type === 'boolean' ? null : valuesOfOption(option).filter((value) => typeof value === 'string'),
  }));
}

export async function signIn(dialect: Dialect, methodId: string): Promise<void> {
  const method = dialect.authMethods.find(({ id }) => id === methodId);
  const offered = dialect.authMethods.map(({ id }) => id);
  if (!method) throw notOffered('auth method', methodId, offered);
  if (method.type === 'terminal') {
    const advice = 'Sign in with the agent itself first, and then name no method.';
    throw new AgentError('AUTH_REQUIRED', `The auth method ${excerpt(methodId)} needs a terminal. ${advice}`);
  }
  await dialect.agent.request(dialect.version === 1 ? 'authenticate' : 'auth/login', { methodId });
}

/** Returns the response, which may have any shape: the SDK does not check what an agent of v1 answers. */
export async function newSession({ agent, version }: Dialect, cwd: string, servers: McpServer[]): Promise<JsonObject> {
  const mcpServers = version === 1 ? servers : servers.map((server) => ({ type: 'stdio', ...server }));
  return asObject(await agent.request('session/new', { cwd, mcpServers }));
}

/** Sets the mode, and then each config option in its order. */
export async function configure(
  { agent, version }: Dialect,
  session: JsonObject,
  options: AgentOptions,
): Promise<void> {
  const { mode, configOptions = {} } = options;
  const { sessionId } = session;
  const modes = modeIdsOf(session).filter((id) => typeof id === 'string');
  let settings = settingsOf(session);
  const set = async (configId: string, value: string | boolean): Promise<void> => {
    const type = typeof value === 'boolean' ? 'boolean' : version === 1 ? undefined : 'id';
    // One setting may change the others.
    settings = settingsOf(await agent.request('session/set_config_option', { sessionId, configId, type, value }));
  };

  if (mode !== undefined) {
    const setting = settings.find(({ isMode, values }) => isMode && values?.includes(mode));
    const offered = [...modes, ...settings.flatMap(({ isMode, values }) => (isMode && values) || [])];
    if (modes.includes(mode)) await agent.request('session/set_mode', { sessionId, modeId: mode });
    else if (setting) await set(setting.id, mode);
    else throw notOffered('mode', mode, [...new Set(offered)]);
  }
  for (const [id, value] of Object.entries(configOptions)) {
    const setting = settings.find((candidate) => candidate.id === id);
    const ids = settings.map((candidate) => candidate.id);
    if (!setting) throw notOffered('config option', id, ids);
    const text = String(value);
    const offered = setting.values ?? ['true', 'false'];
    if (!offered.includes(text)) throw notOffered(excerpt(id), text, offered);
    await set(id, setting.values ? text : text === 'true');
  }
}

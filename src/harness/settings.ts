import { configIdOf } from '../model/acp/settings.js';
import { asArray, asObject, asString } from '../text/json.js';
import { excerpt } from '../text/text.js';
import { AgentError, notOffered } from './agent-error.js';
import type { Dialect, OpenedSession, Setting } from './dialect.js';
import type { AgentOptions } from './options.js';

/** Reads the `configOptions` of either version. Values may come in groups. */
export function settingsOf(configOptions: unknown): Setting[] {
  return asArray(configOptions).map((entry) => {
    const { category, type, options } = asObject(entry);
    const choices = asArray(options).flatMap((option) => asObject(option).options ?? option);
    const name = configIdOf(asObject(entry));
    return {
      id: name,
      isMode: category === 'mode' || name === 'mode',
      values: type === 'boolean' ? null : choices.flatMap((choice) => asString(asObject(choice).value) ?? []),
    };
  });
}

export async function signIn(dialect: Dialect, methodId: string): Promise<void> {
  const method = dialect.authMethods.find(({ id }) => id === methodId);
  const offered = dialect.authMethods.map(({ id }) => id);
  if (!method) throw notOffered('auth method', methodId, offered);
  if (method.needsTerminal) {
    const advice = 'Sign in with the agent itself first, and then name no method.';
    throw new AgentError('AUTH_REQUIRED', `The auth method ${excerpt(methodId)} needs a terminal. ${advice}`);
  }
  await dialect.signIn(methodId);
}

/** Sets the mode, and then each config option in its order. */
export async function configure(dialect: Dialect, session: OpenedSession, options: AgentOptions): Promise<void> {
  const { mode, configOptions = {} } = options;
  let { settings } = session;
  if (mode !== undefined) {
    const setting = settings.find(({ isMode, values }) => isMode && values?.includes(mode));
    const offered = [...session.modes, ...settings.flatMap(({ isMode, values }) => (isMode && values) || [])];
    if (session.modes.includes(mode)) await dialect.setMode(session.id, mode);
    else if (setting) settings = await dialect.set(session.id, setting.id, mode);
    else throw notOffered('mode', mode, [...new Set(offered)]);
  }
  for (const [id, value] of Object.entries(configOptions)) {
    const setting = settings.find((candidate) => candidate.id === id);
    const ids = settings.map((candidate) => candidate.id);
    if (!setting) throw notOffered('config option', id, ids);
    const text = String(value);
    const offered = setting.values ?? ['true', 'false'];
    if (!offered.includes(text)) throw notOffered(excerpt(id), text, offered);
    settings = await dialect.set(session.id, id, setting.values ? text : text === 'true');
  }
}

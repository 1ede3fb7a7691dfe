import { win32 } from 'node:path';
import { configIdOf } from '../../model/acp/settings.js';
import { OPENS_SESSION, valuesOfOption } from '../../protocol/acp.js';
import type { Request } from '../../protocol/message.js';
import { excerptJson, type JsonObject } from '../../text/json.js';

/** What an agent has listed for a session. A list that is not known allows anything. */
export interface Offers {
  modes?: unknown[];
  configOptions?: JsonObject[];
}

/** Why a real agent would refuse a request's params. A stand-in that took them would hide the client's bug. */
export function refusalOf({ method, params }: Request, { modes, configOptions }: Offers = {}): string | undefined {
  const { cwd, prompt, modeId, configId, value } = params;
  // Windows' rule also takes the paths of POSIX.
  if (OPENS_SESSION.test(method) && !(typeof cwd === 'string' && win32.isAbsolute(cwd)))
    return `${method} needs an absolute path as its cwd, and got ${cwd === undefined ? 'none' : excerptJson(cwd)}.`;
  if (method === 'session/prompt' && !Array.isArray(prompt)) return 'session/prompt needs a list as its prompt.';
  if (method === 'session/set_mode') return notAmong('mode', modeId, modes);
  if (method !== 'session/set_config_option' || !configOptions) return undefined;

  const named = configOptions.filter((option) => configIdOf(option) === configId);
  return (
    notAmong('config option', configId, configOptions.map(configIdOf)) ??
    notAmong(
      'value',
      value,
      named.every(({ type }) => /^(?:select|boolean)$/.test(String(type))) ? named.flatMap(valuesOfOption) : undefined,
    )
  );
}

function notAmong(noun: string, value: unknown, listed: unknown[] | undefined): string | undefined {
  if (!listed || listed.includes(value)) return undefined;
  return `There is no ${noun} ${excerptJson(value ?? null)}. The agent offers ${excerptJson([...new Set(listed)])}.`;
}

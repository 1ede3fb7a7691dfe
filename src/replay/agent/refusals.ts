import { win32 } from 'node:path';
import { configIdOf } from '../../model/acp/settings.js';
import { OPENS_SESSION, SIGNS_IN, valuesOfOption } from '../../protocol/acp.js';
import type { Request } from '../../protocol/message.js';
import { excerptJson, type JsonObject } from '../../text/json.js';

/** What an agent has listed for a session. A list that is not known allows anything. */
export interface SessionOffers {
  modes?: unknown[];
  configOptions?: JsonObject[];
}

interface Offers extends SessionOffers {
  version: number;
  signIns: unknown[];
}

/** Why a real agent would refuse a request's params. A stand-in that took them would hide the client's bug. */
export function refusalsOf(request: Request, offers: Offers): string[] {
  const refusals = OPENS_SESSION.test(request.method)
    ? [refusalOfFolder(request), refusalOfServers(request, offers)]
    : [refusalOfOther(request, offers)];
  return refusals.filter((refusal) => refusal !== undefined);
}

function refusalOfFolder({ method, params: { cwd } }: Request): string | undefined {
  // Windows' rule also takes the paths of POSIX.
  if (typeof cwd === 'string' && win32.isAbsolute(cwd)) return undefined;
  return `${method} needs an absolute path as its cwd, and got ${cwd === undefined ? 'none' : excerptJson(cwd)}.`;
}

/** The schema lets an agent read null as an empty list. The value is not repeated, since it may hold credentials. */
function refusalOfServers({ method, params: { mcpServers } }: Request, { version }: Offers): string | undefined {
  if (mcpServers === null || Array.isArray(mcpServers)) return undefined;
  if (mcpServers !== undefined) return `${method} needs a list as its mcpServers.`;
  const isRequired = version < 2 && /\/(?:new|load)$/.test(method);
  return isRequired ? `${method} needs mcpServers in ACP v1, if only an empty list.` : undefined;
}

function refusalOfOther({ method, params }: Request, { signIns, modes, configOptions }: Offers): string | undefined {
  const { methodId, prompt, modeId, configId, value } = params;
  if (SIGNS_IN.test(method)) return notAmong('auth method', methodId, signIns);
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

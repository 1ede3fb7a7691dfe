import type { PermissionOption } from '@agentclientprotocol/sdk';
import { TOOL_KINDS } from '../model/call.js';
import { TapsError } from '../text/errors.js';
import { isObject } from '../text/json.js';
import { excerpt } from '../text/text.js';
import type { PermissionOutcome } from './dialect.js';
import type { PermissionAnswer, PermissionCallback, PermissionPolicy } from './options.js';
import { notOffered } from './settings.js';

const BUILT_IN = 'builtin';
const KINDS = [...TOOL_KINDS, '*'];

export function callbackFor(policy: PermissionPolicy | undefined, servers: string[]): PermissionCallback {
  if (typeof policy === 'function') return policy;
  if (typeof policy === 'string') return () => policy;
  if (!policy) return ({ server }) => server !== null && servers.includes(server);
  for (const entry of policy) {
    const problem = problemOfEntry(entry);
    if (problem) throw new TapsError('USAGE', `Bad allow-list: ${problem}`);
  }
  return ({ server, tool, kind }) =>
    [tool ?? kind, '*'].some((name) => policy.includes(`${server ?? BUILT_IN}:${name}`));
}

/** What is wrong with an entry of an allow-list. It would otherwise allow nothing, and say nothing. */
export function problemOfEntry(entry: string): string | undefined {
  const [, server, name = ''] = /^([^*]+):([^:*\s]+|\*)$/.exec(entry) ?? [];
  if (server === undefined) return `"${excerpt(entry)}" is none of SERVER:TOOL, SERVER:* and ${BUILT_IN}:KIND`;
  if (server !== BUILT_IN || KINDS.includes(name)) return undefined;
  return `"${excerpt(entry)}" names no kind of tool; the kinds are ${KINDS.join(', ')}`;
}

/** Anything but a clear yes is a no. A choice for this time only is preferred: an agent may save the others. */
export function outcomeOf(answer: PermissionAnswer, options: PermissionOption[]): PermissionOutcome {
  if (isObject(answer)) {
    const ids = options.map(({ optionId }) => optionId);
    if (!ids.includes(answer.optionId)) throw notOffered('permission option', String(answer.optionId), ids);
    return { outcome: 'selected', optionId: answer.optionId };
  }
  const verb = answer === true || answer === 'allow' ? 'allow' : 'reject';
  const [option] = ['once', 'always'].flatMap((span) => options.filter(({ kind }) => kind === `${verb}_${span}`));
  return option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' };
}

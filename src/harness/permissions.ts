import type { PermissionOption, RequestPermissionOutcome } from '@agentclientprotocol/sdk';
import { TOOL_KINDS } from '../model/call.js';
import { isObject } from '../text/json.js';
import { excerpt } from '../text/text.js';
import { notOffered } from './agent-error.js';

/** What an agent asks to be allowed. */
export interface PermissionRequest {
  sessionId: string;
  toolCallId: string | null;
  title: string | null;
  /** ACP's kind of tool: `read`, `edit`, `execute`, `other` and so on. */
  kind: string;
  /** `server` and `tool` are null unless the request is for certain about a call of that MCP tool. */
  server: string | null;
  tool: string | null;
  /** The call's input as the agent reported it, if it did. */
  rawInput: unknown;
  options: PermissionOption[];
}

export type PermissionAnswer = boolean | 'allow' | 'deny' | { optionId: string };

/** `signal` aborts when the answer is no longer wanted. */
export type PermissionCallback = (
  request: PermissionRequest,
  signal: AbortSignal,
) => PermissionAnswer | Promise<PermissionAnswer>;

/** A list allows only what it names: `server:tool`, `server:*` or `builtin:kind`. */
export type PermissionPolicy = 'allow' | 'deny' | string[] | PermissionCallback;

const BUILT_IN = 'builtin';
const KINDS = [...TOOL_KINDS, '*'];

export function callbackFor(policy: PermissionPolicy | undefined, servers: string[]): PermissionCallback {
  if (typeof policy === 'function') return policy;
  if (typeof policy === 'string') return () => policy;
  if (!policy) return ({ server }) => server !== null && servers.includes(server);
  return ({ server, tool, kind }) =>
    [tool ?? kind, '*'].some((name) => policy.includes(`${server ?? BUILT_IN}:${name}`));
}

/** What is wrong with an entry of an allow-list. It would otherwise allow nothing, and say nothing. */
export function problemOfEntry(entry: string): string | undefined {
  const [, server, name = ''] = /^([^*]+):([^:*\s]+|\*)$/.exec(entry) ?? [];
  if (server === undefined)
    return `is "${excerpt(entry)}", which is none of SERVER:TOOL, SERVER:* and ${BUILT_IN}:KIND`;
  if (server !== BUILT_IN || KINDS.includes(name)) return undefined;
  return `is "${excerpt(entry)}", which names no kind of tool; the kinds are ${KINDS.join(', ')}`;
}

/** Anything but a clear yes is a no. A choice for this time only is preferred: an agent may save the others. */
export function outcomeOf(answer: PermissionAnswer, options: PermissionOption[]): RequestPermissionOutcome {
  if (isObject(answer)) {
    const ids = options.map(({ optionId }) => optionId);
    if (!ids.includes(answer.optionId)) throw notOffered('permission option', String(answer.optionId), ids);
    return { outcome: 'selected', optionId: answer.optionId };
  }
  const verb = answer === true || answer === 'allow' ? 'allow' : 'reject';
  const [option] = ['once', 'always'].flatMap((span) => options.filter(({ kind }) => kind === `${verb}_${span}`));
  return option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' };
}

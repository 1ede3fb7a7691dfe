import type { Protocol } from '../../protocol/frame.js';
import { asObject, excerptJson, isObject } from '../../text/json.js';

const MEMBERS = ['jsonrpc', 'id', 'method', 'params', 'result', 'error'];

/** What is wrong with a line as JSON-RPC. The MCP SDKs drop such a message without a word to its sender. */
export function envelopeProblemOf(
  value: unknown,
  protocol: Protocol,
  version: string | number | undefined,
): string | undefined {
  if (Array.isArray(value)) {
    if (version !== undefined && version !== '2025-03-26') return 'this version has no batches';
    return value.map((item) => envelopeProblemOf(item, protocol, version)).find((problem) => problem);
  }
  const message = asObject(value);
  const { jsonrpc, id, params, error } = message;
  if (jsonrpc !== '2.0') return 'jsonrpc must be "2.0"';
  if ('result' in message && (error ?? null) !== null) return 'it has both a result and an error';
  if (
    (error ?? null) !== null &&
    !(Number.isInteger(asObject(error).code) && typeof asObject(error).message === 'string')
  )
    return 'an error needs a whole number as its code, and a message';
  if ((params ?? null) !== null && !isObject(params)) return 'params must be an object';

  const mayBeNull = error !== undefined || (protocol === 'acp' && version !== 2);
  const isValidId =
    typeof id === 'string' || typeof id === 'bigint' || Number.isInteger(id) || (id === null && mayBeNull);
  if (id !== undefined && !isValidId) return `${excerptJson(id)} is no id: that is a string or a whole number`;
  if (protocol === 'acp') return undefined;
  if (typeof id === 'bigint') return 'the official SDKs drop a message whose id is above 2^53';
  const extra = Object.keys(message).find((key) => !MEMBERS.includes(key));
  return extra === undefined
    ? undefined
    : `the official SDKs drop a message with the extra member ${excerptJson(extra)}`;
}

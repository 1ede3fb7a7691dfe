import type { PairedFrame } from '../../../protocol/exchanges.js';
import type { Protocol } from '../../../protocol/frame.js';
import { isInitialize } from '../../../protocol/proxy.js';
import { asObject, asString, excerptJson, isObject } from '../../../text/json.js';
import { excerpt } from '../../../text/text.js';
import { acpProblemOf } from '../acp-schema.js';
import type { Handshake } from '../handshake.js';
import { mcpProblemOf } from '../mcp-schema.js';
import { isMadeUp } from '../message.js';
import type { Rule } from '../rule.js';
import { isLogLine, isUnreadable } from './stdout-noise.js';

export const invalidMessage = {
  id: 'invalid-message',
  level: 'warning',
  explanation:
    "A message breaks JSON-RPC, or its method's schema in the version that was agreed, or has a form that the MCP SDKs drop.",
  sections: { acp: 'schema', mcp: 'basic#messages' },
  watchFrames: (handshake) => (paired) => {
    const { frame, unreadable } = paired;
    if (isLogLine(paired, handshake.connection)) return [];
    if (isUnreadable(paired)) {
      const topic = `the ${frame.from} sent what is no JSON-RPC that we can read`;
      return [{ message: `${topic}: ${excerpt(frame.line, 80)}`, topic }];
    }
    const problem = unreadable || isMadeUp(frame) ? undefined : problemOf(paired, handshake);
    return problem ? [problem] : [];
  },
} as const satisfies Rule;

function problemOf({ steps, frame, json }: PairedFrame, handshake: Handshake): string | undefined {
  const { protocol } = handshake.connection;
  for (const step of steps) {
    const version = handshake.versionOf(step, frame);
    const envelope = step === steps[0] && envelopeProblemOf(json, protocol, version);
    if (envelope) return `the ${frame.from} sent a message that is not valid JSON-RPC here: ${envelope}`;
    if (step.kind === 'response' && step.message.error) continue;
    // A client may offer one version in the form of both, and only the response settles it.
    const isOffer = step.kind === 'request' && isInitialize(step.message.method);
    const problem =
      protocol === 'mcp'
        ? mcpProblemOf(step, frame.from, asString(version))
        : acpProblemOf(step, frame.from, Number(version));
    if (problem && !(isOffer && protocol === 'acp' && !acpProblemOf(step, frame.from, 1))) return problem;
  }
  return undefined;
}

/** What is wrong with a line as JSON-RPC. The MCP SDKs drop such a message without a word to its sender. */
function envelopeProblemOf(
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
  const { code, message: reason } = asObject(error);
  if ((error ?? null) !== null && !(Number.isInteger(code) && typeof reason === 'string'))
    return 'an error needs a whole number as its code, and a message';
  if ((params ?? null) !== null && !isObject(params)) return 'params must be an object';

  const mayBeNull = error !== undefined || (protocol === 'acp' && version !== 2);
  const isValidId =
    typeof id === 'string' || typeof id === 'bigint' || Number.isInteger(id) || (id === null && mayBeNull);
  if (id !== undefined && !isValidId) return `${excerptJson(id)} is no id: that is a string or a whole number`;
  if (protocol === 'acp') return undefined;
  if (typeof id === 'bigint') return 'the official SDKs drop a message whose id is above 2^53';
  if (params === null) return 'the official SDKs drop a message whose params is null: leave it out';
  // A serializer that writes every field gives a result an `error` of null.
  const own = typeof message.method === 'string' ? ['method', 'params'] : [error ? 'error' : 'result'];
  const extra = Object.keys(message).find((key) => !['jsonrpc', 'id', ...own].includes(key));
  return extra === undefined
    ? undefined
    : `the official SDKs drop a message with the extra member ${excerptJson(extra)}`;
}

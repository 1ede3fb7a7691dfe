import type { PairedFrame } from '../../../protocol/exchanges.js';
import { describesHttp } from '../../../protocol/http.js';
import { asString } from '../../../text/json-shapes.js';
import { excerpt } from '../../../text/text.js';
import { acpProblemOf } from '../acp-schema.js';
import { envelopeProblemOf } from '../envelope.js';
import type { Handshake } from '../handshake.js';
import { mcpProblemOf } from '../mcp-schema.js';
import type { Rule } from '../rule.js';
import { isLogLine, isUnreadable } from './stdout-noise.js';

export const invalidMessage = {
  id: 'invalid-message',
  level: 'warning',
  explanation:
    "A message breaks JSON-RPC, or its method's schema in the version that was agreed, or has a form that the MCP SDKs drop.",
  watchFrames: (handshake) => (paired) => {
    const { frame, unreadable } = paired;
    if (isUnreadable(paired) && !isLogLine(paired, handshake.connection))
      return [`the ${frame.from} sent what is no JSON-RPC that we can read: ${excerpt(frame.line, 80)}`];
    // An importer has made up the shape of a frame whose payload was not logged.
    const isMadeUp = describesHttp(frame) || (frame.note !== undefined && frame.masked);
    const problem = unreadable || isMadeUp ? undefined : problemOf(paired, handshake);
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
    const isOffer = step.kind === 'request' && step.message.method === 'initialize';
    const problem =
      protocol === 'mcp'
        ? mcpProblemOf(step, frame.from, asString(version))
        : acpProblemOf(step, frame.from, Number(version));
    if (problem && !(isOffer && protocol === 'acp' && !acpProblemOf(step, frame.from, 1))) return problem;
  }
  return undefined;
}

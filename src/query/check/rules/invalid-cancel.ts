import { spell } from '../../../text/json.js';
import { STATELESS } from '../mcp-schema.js';
import { quote } from '../message.js';
import type { Rule } from '../rule.js';

export const invalidCancel = {
  id: 'invalid-cancel',
  level: 'warning',
  explanation: "A cancellation names a request that its sender never made, or MCP's `initialize`.",
  sections: { acp: 'cancellation', mcp: 'basic/utilities/cancellation#behavior-requirements' },
  needsEveryFrame: true,
  watchMessages() {
    const made = new Set<string>();
    return function* ({ method, params, fromClient, frame, revision, step }) {
      if (step.kind === 'request') made.add(`${fromClient} ${spell(step.message.id)}`);
      if (method !== 'notifications/cancelled' && method !== '$/cancel_request') return;
      const { requestId } = params;
      // Over HTTP a cancellation may overtake its request.
      const isKnown = requestId === undefined || frame.http || made.has(`${fromClient} ${spell(requestId)}`);
      // From this revision on, a server ends a subscription by its client's id.
      const endsSubscription = revision >= STATELESS && made.has(`true ${spell(requestId)}`);
      if (step.exchange?.request.method === 'initialize')
        yield 'the client cancelled initialize, which is the one request that it must not cancel';
      else if (!isKnown && !endsSubscription)
        yield `the ${frame.from} cancelled id ${quote(requestId)}; it may cancel only a request that it has sent`;
    };
  },
} as const satisfies Rule;

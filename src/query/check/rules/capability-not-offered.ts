import { asObject } from '../../../text/json.js';
import { excerpt } from '../../../text/text.js';
import { acpUsesOf } from '../acp-needs.js';
import { mcpUsesOf } from '../mcp-needs.js';
import type { Rule } from '../rule.js';

/** The dot within the name of an extension parts no keys. */
const BETWEEN_KEYS = /\.(?!modelcontextprotocol\/)/;

export const capabilityNotOffered = {
  id: 'capability-not-offered',
  level: 'warning',
  explanation: 'One side used what the other did not offer.',
  sections: { acp: 'initialization#capabilities', mcp: '2025-11-25/basic/lifecycle#capability-negotiation' },
  watchMessages: (handshake) =>
    function* (message) {
      const isAcp = handshake.connection.protocol === 'acp';
      for (const [what, needs] of isAcp ? acpUsesOf(message) : mcpUsesOf(message)) {
        for (const [side, path] of needs) {
          const capabilities =
            side === 'peer' ? handshake.peerCapabilities : handshake.clientCapabilitiesFor(message.step, message.frame);
          const who = side === 'client' ? side : isAcp ? 'agent' : 'server';
          if (
            capabilities &&
            !path.split(BETWEEN_KEYS).reduce((value: unknown, key) => asObject(value)[key], capabilities)
          )
            yield `${excerpt(what)} needs ${excerpt(path)}, which the ${who} did not offer`;
        }
      }
    },
} as const satisfies Rule;

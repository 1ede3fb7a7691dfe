import { utf8Length } from '../../../text/text.js';
import type { Rule } from '../rule.js';

const MIB = 1024 * 1024;
const LIMITS_MIB = { acp: 32, mcp: 10 };

export const oversizedMessage = {
  id: 'oversized-message',
  level: 'warning',
  explanation: 'Legal, but the official SDKs close a stdio connection on a line this long.',
  sections: { acp: 'transports#stdio', mcp: '2025-11-25/basic/transports#stdio' },
  watchMessages({ connection: { protocol, url } }) {
    const limit = LIMITS_MIB[protocol];
    // A batch is many messages in one frame.
    let measured = 0;
    return function* ({ frame }) {
      // No character takes more than three bytes, so most lines need not be measured.
      if (url !== null || frame.http || frame.number === measured || frame.line.length * 3 <= limit * MIB) return;
      measured = frame.number;
      const bytes = utf8Length(frame.line);
      if (bytes > limit * MIB)
        yield `the ${frame.from} sent a line of ${bytes} bytes; that is legal, but by default the official TypeScript SDK closes the connection above ${limit} MiB`;
    };
  },
} as const satisfies Rule;

import { hasMask } from '../../../model/masks.js';
import { spell } from '../../../text/json.js';
import { excerpt } from '../../../text/text.js';
import { STATELESS } from '../mcp-schema.js';
import { quote, toolsIn } from '../message.js';
import type { Rule } from '../rule.js';
import { schemasWithin } from '../schema-walk.js';

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

export const invalidHeaderMark = {
  id: 'invalid-header-mark',
  level: 'warning',
  explanation:
    'MCP 2026-07-28: an `x-mcp-header` has a bad or repeated name, or is on a property that cannot be a header.',
  sections: { mcp: '2026-07-28/server/tools#x-mcp-header' },
  watchMessages: () =>
    function* (message) {
      if (message.revision < STATELESS) return;
      for (const { name, inputSchema } of toolsIn(message)) {
        const headers = new Set<string>();
        for (const [path, { 'x-mcp-header': header, type }] of schemasWithin('inputSchema', inputSchema)) {
          if (header === undefined || hasMask(spell(header))) continue;
          const broken = (demand: string): string =>
            `${excerpt(name, 60)}: ${excerpt(path)} has the x-mcp-header ${quote(header)}; ${demand}, or clients over HTTP drop the tool`;
          if (typeof header !== 'string' || !HEADER_NAME.test(header))
            yield broken('it must be the name of an HTTP header');
          else if (headers.has(header.toLowerCase())) yield broken('no other property may have that name');
          else if (['number', 'object', 'array'].includes(spell(type)))
            yield broken('the property must be a string, an integer or a boolean');
          headers.add(spell(header).toLowerCase());
        }
      }
    },
} as const satisfies Rule;

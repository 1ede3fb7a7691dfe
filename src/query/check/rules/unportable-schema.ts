import { hasMask } from '../../../model/masks.js';
import { asObject } from '../../../text/json.js';
import { excerpt } from '../../../text/text.js';
import { quote, toolsIn } from '../message.js';
import type { Rule } from '../rule.js';
import { schemasWithin } from '../schema-walk.js';

export const unportableSchema = {
  id: 'unportable-schema',
  level: 'warning',
  explanation:
    'Legal, but model APIs refuse an `inputSchema` with a union, `enum` or `not` at its top, a name such as `ids[]`, or an array with no `items`.',
  sections: { mcp: 'server/tools#tool' },
  watchMessages: () =>
    function* (message) {
      for (const { name, inputSchema } of toolsIn(message)) {
        const refused = (what: string): string =>
          `${excerpt(name, 60)}: ${what}; that is legal, but model APIs refuse it, and a client then drops the tool or fails its whole request`;
        const atTop = ['anyOf', 'oneOf', 'allOf', 'enum', 'not'].find((keyword) => keyword in asObject(inputSchema));
        if (atTop) yield refused(`inputSchema has ${atTop} at its top, not within a property`);
        for (const key of Object.keys(asObject(asObject(inputSchema).properties)))
          if (!/^[\w.-]{1,64}$/.test(key) && !hasMask(key))
            yield refused(`the argument ${quote(key)} is not named with 1 to 64 letters, digits, _, . and -`);
        for (const [path, { type, items, prefixItems }] of schemasWithin('inputSchema', inputSchema))
          if ([type].flat().includes('array') && items === undefined && prefixItems === undefined)
            yield refused(`${excerpt(path)} is an array with no items`);
      }
    },
} as const satisfies Rule;

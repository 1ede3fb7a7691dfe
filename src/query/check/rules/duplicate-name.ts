import { hasMask } from '../../../model/masks.js';
import { asObjects, asString } from '../../../text/json.js';
import { quote } from '../message.js';
import type { Rule } from '../rule.js';

/** ACP v1 has `id` for some of these keys. */
const LISTS: Record<'acp' | 'mcp', [list: string, key: string, sinceVersion: number][]> = {
  acp: [
    ['options', 'optionId', 1],
    ['authMethods', 'methodId', 1],
    ['configOptions', 'configId', 1],
    ['mcpServers', 'name', 2],
    ['availableCommands', 'name', 2],
  ],
  mcp: [['tools', 'name', 0]],
};

export const duplicateName = {
  id: 'duplicate-name',
  level: 'warning',
  explanation: 'One list has two tools, options, ways to sign in or, in ACP v2, servers or commands of one name.',
  sections: { acp: 'schema', mcp: '2025-11-25/server/tools#tool-names' },
  watchMessages: ({ connection }) =>
    function* ({ kind, method, params, result, update, version }) {
      if (method.startsWith('_')) return;
      const holder = kind === 'request' ? params : (result ?? update);
      for (const [list, key, since] of LISTS[connection.protocol]) {
        if (!Array.isArray(holder[list]) || version < since) continue;
        const names = new Set<string>();
        for (const item of asObjects(holder[list])) {
          const name = asString(item[key] ?? item.id);
          if (name === undefined || hasMask(name)) continue;
          if (names.has(name))
            yield `${list} has ${quote(name)} twice; each entry needs its own ${key in item ? key : 'id'}`;
          names.add(name);
        }
      }
    },
} as const satisfies Rule;

import { getOrAdd } from '../../../text/lists.js';
import { acpSchemaOf } from '../acp-schema.js';
import { quote, quoteChoices } from '../message.js';
import type { Rule } from '../rule.js';

/** A field of an update, the union in the SDK's schema that has its values, and the key that tags that union. */
type OpenField = [field: string, union: string, tag?: string];

const OF_ANY_UPDATE: OpenField = ['sessionUpdate', 'SessionUpdate', 'sessionUpdate'];
const FIELDS = new Map<string, OpenField[]>([
  [
    'tool_call_update',
    [
      ['kind', 'ToolKind'],
      ['status', 'ToolCallStatus'],
    ],
  ],
  [
    'state_update',
    [
      ['state', 'StateUpdate', 'state'],
      ['stopReason', 'IdleStateUpdate', 'stopReason'],
    ],
  ],
]);

export const reservedValue = {
  id: 'reserved-value',
  level: 'warning',
  explanation: "ACP v2: a kind, a status or a stop reason is not one of the version's, and does not start with `_`.",
  sections: { acp: 'v2/extensibility#enum-and-tagged-union-variants' },
  watchMessages() {
    const known = new Map<string, string[]>();
    return function* ({ update, version }) {
      if (version !== 2 || typeof update.sessionUpdate !== 'string') return;
      for (const [field, union, tag] of [OF_ANY_UPDATE, ...(FIELDS.get(update.sessionUpdate) ?? [])]) {
        const value = update[field];
        if (typeof value !== 'string' || value.startsWith('_')) continue;
        const allowed = getOrAdd(known, union, () => acpSchemaOf(version).valuesOf(union, tag));
        if (!allowed.includes(value))
          yield `the agent sent the ${field} ${quote(value)}; a value of its own must start with _, and ACP has ${quoteChoices(allowed)}`;
      }
    };
  },
} as const satisfies Rule;

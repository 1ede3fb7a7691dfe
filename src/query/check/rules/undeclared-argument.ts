import { hasMask } from '../../../model/masks.js';
import { asArray, asObject, isObject } from '../../../text/json.js';
import { excerpt } from '../../../text/text.js';
import { quoteChoices } from '../message.js';
import type { Rule } from '../rule.js';

/**
 * With one of these keywords a schema says something of further keys, and `tool-schema-mismatch` holds the call to
 * that.
 */
const OPEN_ENDED = [
  'additionalProperties',
  'unevaluatedProperties',
  'patternProperties',
  'propertyNames',
  'dependentSchemas',
  'dependencies',
  '$ref',
  'anyOf',
  'oneOf',
  'allOf',
  'if',
];

export const undeclaredArgument = {
  id: 'undeclared-argument',
  level: 'warning',
  explanation: "Legal, but servers drop an argument that the tool's schema does not name, as after it was renamed.",
  sections: { mcp: 'server/tools#tool' },
  *test({ calls }) {
    for (const { call, wire } of calls) {
      const schema = asObject(wire?.definition?.inputSchema);
      const { properties } = schema;
      if (!wire || wire.listing?.changed || !isObject(properties) || OPEN_ENDED.some((keyword) => keyword in schema))
        continue;
      const isDeclared = (key: string): boolean =>
        Object.hasOwn(properties, key) || asArray(schema.required).includes(key);
      const strangers = Object.keys(asObject(wire.arguments)).filter((key) => !isDeclared(key) && !hasMask(key));
      if (strangers.length === 0) continue;
      const message = `${excerpt(call.tool, 60)}: its schema does not name ${excerpt(strangers.sort().join(' or '), 80)} (it names ${quoteChoices(Object.keys(properties))}); that is legal, but the official SDK drops such an argument unseen`;
      yield { message, frame: wire.frames[0], connection: call.wire?.connection ?? null, call: call.number };
    }
  },
} as const satisfies Rule;

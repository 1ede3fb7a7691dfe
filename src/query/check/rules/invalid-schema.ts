import { hasMask } from '../../../model/masks.js';
import { isObject, spell } from '../../../text/json.js';
import { excerpt } from '../../../text/text.js';
import { STATELESS } from '../mcp-schema.js';
import { quote, toolsIn } from '../message.js';
import type { Rule } from '../rule.js';
import { schemasWithin } from '../schema-walk.js';

const TYPES: unknown[] = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];

const isSchema = (value: unknown): boolean => isObject(value) || typeof value === 'boolean';

/** What every dialect of JSON Schema since draft 4 agrees on. */
const KEYWORDS: [keyword: string, allowed: string, isValid: (value: unknown) => boolean][] = [
  ['type', `among ${TYPES.join(', ')}`, (value) => [value].flat().every((type) => TYPES.includes(type))],
  ['required', 'a list of names', (value) => Array.isArray(value) && value.every((name) => typeof name === 'string')],
  ['properties', 'an object of schemas', (value) => isObject(value) && Object.values(value).every(isSchema)],
  ['items', 'a schema', (value) => [value].flat().every(isSchema)],
  ['enum', 'a list', Array.isArray],
];

export const invalidSchema = {
  id: 'invalid-schema',
  level: 'warning',
  explanation: "A tool's schema misuses a keyword, or before 2026-07-28 its `outputSchema` is not of an object.",
  sections: { mcp: 'server/tools#tool' },
  watchMessages: () =>
    function* (message) {
      const { revision } = message;
      for (const { name, inputSchema, outputSchema } of toolsIn(message)) {
        const tool = excerpt(name, 60);
        if (
          isObject(outputSchema) &&
          outputSchema.type !== 'object' &&
          revision >= '2025-06-18' &&
          revision < STATELESS
        ) {
          const words = `${tool}: outputSchema.type is ${quote(outputSchema.type)}; before ${STATELESS} it must be object, and the official SDK refuses the whole list`;
          yield { message: words, section: 'schema#tool' };
        }
        for (const [path, schema] of [
          ...schemasWithin('inputSchema', inputSchema),
          ...schemasWithin('outputSchema', outputSchema),
        ])
          for (const [keyword, allowed, isValid] of KEYWORDS) {
            const value = schema[keyword];
            if (value !== undefined && !isValid(value) && !hasMask(spell(value)))
              yield `${tool}: ${excerpt(path)}.${keyword} is ${quote(value)}; it must be ${allowed}`;
          }
      }
    },
} as const satisfies Rule;

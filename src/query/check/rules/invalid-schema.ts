import { hasMask } from '../../../model/masks.js';
import { asObject, isObject, spell } from '../../../text/json.js';
import { excerpt } from '../../../text/text.js';
import { STATELESS } from '../mcp-schema.js';
import { quote, toolsIn } from '../message.js';
import type { Rule } from '../rule.js';
import { schemasWithin } from '../schema-walk.js';

type Keyword = [keyword: string, allowed: string, isValid: (value: unknown) => boolean];

const TYPES: unknown[] = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];

const isSchema = (value: unknown): boolean => isObject(value) || typeof value === 'boolean';

/** What every dialect of JSON Schema since draft 4 agrees on. */
const KEYWORDS: Keyword[] = [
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
        for (const [key, root] of Object.entries({ inputSchema, outputSchema }))
          for (const problem of problemsOf(key, root)) yield `${tool}: ${problem}`;
      }
    },
} as const satisfies Rule;

function* problemsOf(key: string, root: unknown): Iterable<string> {
  const schemas = schemasWithin(key, root);
  // Within a schema that has its own `$id`, a pointer starts there.
  const hasOneRoot = schemas.slice(1).every(([, { $id }]) => $id === undefined);
  const reference: Keyword = ['$ref', 'a place within the schema', (value) => !hasOneRoot || !isDangling(value, root)];
  for (const [path, schema] of schemas)
    for (const [keyword, allowed, isValid] of [...KEYWORDS, reference]) {
      const value = schema[keyword];
      if (value !== undefined && !isValid(value) && !hasMask(spell(value)))
        yield `${excerpt(path)}.${keyword} is ${quote(value)}; it must be ${allowed}`;
    }
}

/** Only a plain pointer is followed, such as `#/$defs/Address`. */
function isDangling(reference: unknown, root: unknown): boolean {
  if (typeof reference !== 'string' || !/^#\/[^%~]+$/.test(reference)) return false;
  let place = root;
  for (const key of reference.split('/').slice(1)) {
    if (typeof place === 'string' && hasMask(place)) return false;
    place = Array.isArray(place) ? place[Number(key)] : asObject(place)[key];
  }
  return place === undefined;
}

import { asArray, asObject, isObject, type JsonObject } from '../../text/json.js';

const NAMED = ['properties', 'patternProperties', '$defs', 'definitions'];
const NESTED = ['items', 'prefixItems', 'additionalProperties', 'anyOf', 'oneOf', 'allOf', 'not', 'if', 'then', 'else'];

/** A JSON Schema and all schemas within it, each with its path from `root`. */
export function schemasWithin(root: string, schema: unknown): [path: string, schema: JsonObject][] {
  const found: [string, JsonObject][] = [];
  const visit = (path: string, value: unknown): void => {
    if (isObject(value)) found.push([path, value]);
  };
  visit(root, schema);
  // The list grows as it is read, so no depth can overflow the stack.
  for (const [path, each] of found) {
    for (const key of NAMED)
      for (const [name, member] of Object.entries(asObject(each[key]))) visit(`${path}.${key}.${name}`, member);
    for (const key of NESTED) {
      visit(`${path}.${key}`, each[key]);
      for (const [index, member] of asArray(each[key]).entries()) visit(`${path}.${key}.${index}`, member);
    }
  }
  return found;
}

import type { JsonObject } from '../../text/json.js';
import { NAME, type Rule } from '../options.js';
import { FILTER_RULES, KINDS, OPERATOR_RULES } from './rules.js';

const ALSO_REQUIRED: Record<string, string[]> = { every: ['after'], $approx: ['$tolerance'] };

/** The `$defs` for a JSON Schema that holds expectations, made from the rules that validate them. */
export function expectationDefinitions(): Record<'expectation' | 'step' | 'operator' | 'pattern', JsonObject> {
  const alternatives = (table: Record<string, Record<string, Rule>>, common: Record<string, Rule>): JsonObject[] =>
    Object.entries(table).map(([key, rules]) => ({
      ...objectOf({ ...rules, ...common }),
      ...(key in rules ? { required: [key, ...(ALSO_REQUIRED[key] ?? [])] } : { minProperties: 1 }),
    }));
  return {
    expectation: { anyOf: alternatives(KINDS, { name: NAME }) },
    step: { anyOf: [NAME[2], { $ref: '#/$defs/pattern' }, objectOf(FILTER_RULES)] },
    pattern: { ...objectOf(OPERATOR_RULES.$pattern ?? {}), required: ['$pattern'] },
    operator: { anyOf: alternatives(OPERATOR_RULES, {}) },
  };
}

export function expectationFileSchema(): JsonObject {
  const list = { type: 'array', minItems: 1, items: { $ref: '#/$defs/expectation' } };
  const properties = { $schema: { type: 'string' }, expect: list };
  return {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    title: 'agent-taps expectation file',
    anyOf: [{ type: 'object', properties, required: ['expect'], additionalProperties: false }, list],
    $defs: expectationDefinitions(),
  };
}

/** A rule with no schema is for a value that no file can hold. */
function objectOf(rules: Record<string, Rule>): JsonObject {
  const properties = Object.entries(rules).flatMap(([key, [, , schema]]) => (schema ? [[key, schema]] : []));
  return { type: 'object', properties: Object.fromEntries(properties), additionalProperties: false };
}

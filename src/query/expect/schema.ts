import * as z from 'zod/mini';
import { CALL_SCOPE } from '../call-filter.js';
import { NAME, optionsSchema, type Shape, TEXT } from '../options.js';
import { NAME_PATTERN, OPERATOR } from '../patterns.js';
import { KINDS, STEP } from './expectation.js';

const kinds = Object.entries<Shape>(KINDS).map(([kind, fields]) => {
  const schema = optionsSchema<Shape, string>({ ...fields, name: NAME }, kind === 'every' ? [kind, 'after'] : [kind]);
  return kind === 'call' ? schema.check(z.meta({ minProperties: 1 })) : schema;
});

/**
 * This is used only to write JSON Schemas. `validateExpectation` picks the kind first, so that it can name the key that
 * is wrong.
 */
export const EXPECTATION = z.union(kinds);

/** The content of `schemas/expectations.schema.json`. */
export function expectationFileSchema(): object {
  const list = z.array(EXPECTATION).check(z.minLength(1));
  return fileSchemaOf(
    z.union([optionsSchema({ $schema: TEXT, evidence: CALL_SCOPE.evidence, expect: list }, ['expect']), list]),
    'expectation file',
  );
}

/** The JSON Schema of a file, which leaves out what only code can give: functions and regular expressions. */
export function fileSchemaOf(schema: z.ZodMiniType, title: string): object {
  const definitions = { expectation: EXPECTATION, step: STEP, name: NAME_PATTERN, operator: OPERATOR };
  for (const [id, definition] of Object.entries(definitions)) z.globalRegistry.add(definition, { id });
  return z.toJSONSchema(schema.check(z.meta({ title: `agent-taps ${title}` })), {
    io: 'input',
    unrepresentable: 'any',
    override({ jsonSchema }) {
      jsonSchema.anyOf &&= jsonSchema.anyOf.filter((member) => Object.keys(member).length > 0);
      delete jsonSchema.properties?.where;
    },
  });
}

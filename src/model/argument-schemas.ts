import { asArray, asObject, asString, type JsonObject, memberOf } from '../text/json.js';

// Reads what a tool's schema says of a value within its arguments.

const MAX_STEPS = 8;

/** A schema with the one that it stands for: by a local `$ref`, or as the only member of a union that is not null. */
export function resolveSchema(schema: unknown, root: unknown, steps = MAX_STEPS): JsonObject {
  const own = asObject(schema);
  const [start, ...names] = asString(own.$ref)?.split('/') ?? [];
  const members = asArray(own.anyOf ?? own.oneOf ?? own.allOf).filter((one) => asObject(one).type !== 'null');
  const only = members.length === 1 ? members[0] : undefined;
  const target = start === '#' ? names.reduce((part, name) => memberOf(asObject(part), name), root) : only;
  return target === undefined || steps === 0 ? own : { ...resolveSchema(target, root, steps - 1), ...own };
}

/** Whether an object is a map, such as a filter or a row, whose keys are all data. */
export function takesAnyKey({ type, properties, additionalProperties }: JsonObject): boolean {
  if (additionalProperties !== undefined) return additionalProperties !== false;
  return type === 'object' && Object.keys(asObject(properties)).length === 0;
}

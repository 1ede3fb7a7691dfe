import { asArray, asObject, asString, isObject, type JsonObject, memberOf } from '../../text/json.js';

// Reads what a tool's schema says of a value within its arguments.

const MAX_FORMS = 256;

/** These schemas, with all that they stand for by a local `$ref` or as the members of a union. */
export function formsOf(schemas: unknown[], root: unknown): JsonObject[] {
  const forms = new Set(schemas.filter(isObject));
  for (const form of forms) {
    if (forms.size >= MAX_FORMS) break;
    const [start, ...names] = asString(form.$ref)?.split('/') ?? [];
    const target = start === '#' ? names.reduce((part, name) => memberOf(asObject(part), name), root) : undefined;
    for (const one of [target, ...membersOfUnion(form)].filter(isObject)) forms.add(one);
  }
  return [...forms];
}

function membersOfUnion({ anyOf, oneOf, allOf }: JsonObject): unknown[] {
  return [anyOf, oneOf, allOf].flatMap(asArray);
}

export function declaresKey(forms: JsonObject[], key: string): boolean {
  return forms.some(
    ({ properties, required }) => Object.hasOwn(asObject(properties), key) || asArray(required).includes(key),
  );
}

export function listsKeys(forms: JsonObject[]): boolean {
  return forms.some(({ properties }) => Object.keys(asObject(properties)).length > 0);
}

export function defaultsOf(forms: JsonObject[]): unknown[] {
  return forms.map((form) => form.default).filter((value) => value !== undefined);
}

/** What each form says of the value under a key. */
export function schemasOfKey(forms: JsonObject[], key: string): unknown[] {
  return forms.map(
    ({ properties, additionalProperties }) => memberOf(asObject(properties), key) ?? additionalProperties,
  );
}

/**
 * Whether an object is a map, such as a filter or a row, whose keys are all data. A value is one if nothing lists its
 * keys. The arguments as a whole must say so, since a tool that takes none lists none either.
 */
export function takesAnyKey(forms: JsonObject[], isWhole: boolean): boolean {
  if (forms.some(({ additionalProperties, patternProperties }) => additionalProperties || patternProperties))
    return true;
  if (isWhole) return false;
  const isSilent = (form: JsonObject): boolean => form.additionalProperties === undefined && !listsKeys([form]);
  const isFree = (form: JsonObject): boolean =>
    isSilent(form) && form.$ref === undefined && membersOfUnion(form).length === 0;
  return forms.length === 0 || forms.some((form) => isFree(form) && (form.type === 'object' || forms.every(isSilent)));
}

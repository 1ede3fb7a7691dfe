import { isObject, type JsonObject, spell } from '../../../text/json.js';
import { append, MAX_COMPARED } from '../../../text/lists.js';

/**
 * Whether reported JSON gives some of the sources' objects, in any envelope. Each value must stay with its neighbours and
 * under its keys, so two rows that swap their amounts are no part.
 */
export function isPartOfJson(reported: unknown, sources: unknown[]): boolean {
  const index = new Map<string, JsonObject[]>();
  for (const object of sources.flatMap((source) => objectsIn(source, () => false)))
    for (const [key, value] of ownMembersOf(object)) {
      append(index, labelOf(key), object);
      if (isScalar(value)) append(index, labelOf(key, value), object);
    }
  const sharedMembersOf = (object: JsonObject): [string, unknown][] =>
    ownMembersOf(object).filter(([key]) => index.has(labelOf(key)));
  const isShared = (object: JsonObject): boolean => sharedMembersOf(object).length > 0;
  const hasOriginal = (object: JsonObject): boolean => {
    const lists = sharedMembersOf(object).map(([key, value]) => index.get(labelOf(key, value)) ?? []);
    const fewest = lists.reduce((one, other) => (other.length < one.length ? other : one));
    return fewest.slice(0, MAX_COMPARED).some((original) => isPartOf(object, original));
  };
  const outermost = objectsIn(reported, isShared).filter(isShared);
  return outermost.length > 0 && outermost.every(hasOriginal);
}

function isPartOf(part: unknown, whole: unknown): boolean {
  if (Array.isArray(part) && Array.isArray(whole)) {
    let found = 0;
    for (const item of whole) if (found < part.length && isPartOf(part[found], item)) found++;
    return found === part.length;
  }
  if (!isObject(part) || !isObject(whole)) return isScalar(part) && isScalar(whole) && spell(part) === spell(whole);
  // An agent may add a number of its own, such as a duration. In place of one that it leaves out, that is another result.
  const leftOut = numbersOnlyIn(whole, part);
  const replacesNumber = leftOut.size > 0 && [...numbersOnlyIn(part, whole)].some((number) => !leftOut.has(number));
  return (
    !replacesNumber &&
    ownMembersOf(part).every(([key, value]) => !Object.hasOwn(whole, key) || isPartOf(value, whole[key]))
  );
}

function numbersOnlyIn(object: JsonObject, other: JsonObject): Set<unknown> {
  const own = Object.entries(object).filter(([key, value]) => typeof value === 'number' && !Object.hasOwn(other, key));
  return new Set(own.map(([, value]) => value));
}

function objectsIn(value: unknown, stopsAt: (object: JsonObject) => boolean): JsonObject[] {
  if (Array.isArray(value)) return value.flatMap((item) => objectsIn(item, stopsAt));
  if (!isObject(value)) return [];
  return stopsAt(value) ? [value] : [value, ...objectsIn(Object.values(value), stopsAt)];
}

/** Every envelope has a `type` of its own. */
function ownMembersOf(object: JsonObject): [string, unknown][] {
  return Object.entries(object).filter(([key]) => key !== 'type');
}

function labelOf(key: string, value?: unknown): string {
  return JSON.stringify(value !== undefined && isScalar(value) ? [key, spell(value)] : [key]);
}

export function isScalar(value: unknown): boolean {
  return typeof value !== 'object' || value === null;
}

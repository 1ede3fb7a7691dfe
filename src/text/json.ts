import { applyEdits, type Edit, endOfString } from './json-walk.js';

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Recorded values can have any shape, so they are read through these four. */
export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function asArray(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asString(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

export function asNumber(value: unknown): number | undefined {
  return typeof value === 'number' ? value : undefined;
}

/** A recorded key may be `constructor`, which every object inherits. */
export function memberOf(object: JsonObject, key: string): unknown {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

/** Marks a big integer while it passes through the built-in JSON functions as a string. */
const BIG_TAG = `bigint-${Math.random().toString(36).slice(2)}:`;
const TAGGED_BIG = new RegExp(`"${BIG_TAG}(-?\\d+)"`, 'g');

/** `JSON.parse`, except that an integer too large for a number becomes a bigint instead of being rounded. */
export function parseJson(text: string): unknown {
  const value: unknown = JSON.parse(text);
  const edits = /\d{16}/.test(text) ? tagBigIntegers(text) : [];
  if (edits.length === 0) return value;
  return JSON.parse(applyEdits(text, edits), (_key, member: unknown) =>
    typeof member === 'string' && member.startsWith(BIG_TAG) ? BigInt(member.slice(BIG_TAG.length)) : member,
  );
}

/** The inverse of `parseJson`. */
export function stringifyJson(value: unknown): string {
  try {
    // A replacer makes it several times slower, and hardly any value has a bigint.
    const plain = JSON.stringify(value);
    if (plain !== undefined) return plain;
  } catch {}
  const text = JSON.stringify(value, (_key, member: unknown) =>
    typeof member === 'bigint' ? BIG_TAG + member : member,
  );
  return text.replace(TAGGED_BIG, '$1');
}

/** A copy with each bigint rounded to a number, for validators that know none. */
export function withoutBigints(value: unknown): unknown {
  return JSON.parse(stringifyJson(value));
}

/** One text for all values that differ only in the order of keys. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join()}]`;
  if (!isObject(value)) return stringifyJson(value ?? null);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`).join()}}`;
}

/** Any value as text. `String` would throw on an object that has a key `toString`. */
export function spell(value: unknown): string {
  return typeof value === 'string' ? value : canonicalJson(value);
}

function tagBigIntegers(text: string): Edit[] {
  const edits: Edit[] = [];
  const token = /"|[-\d][-+.\deE]*/g;
  for (let match = token.exec(text); match; match = token.exec(text)) {
    if (match[0] === '"') {
      token.lastIndex = endOfString(text, match.index);
    } else if (/^-?\d{16,400}$/.test(match[0]) && !Number.isSafeInteger(Number(match[0]))) {
      edits.push({ start: match.index, end: token.lastIndex, text: `"${BIG_TAG}${match[0]}"` });
    }
  }
  return edits;
}

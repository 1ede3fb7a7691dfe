import { configure } from 'safe-stable-stringify';
import { applyEdits, type Edit, endOfString } from './json-walk.js';
import { excerpt } from './text.js';

export * from './json-shapes.js';

/** Marks a big integer while it passes through `JSON.parse` as a string. */
const BIG_TAG = `bigint-${Math.random().toString(36).slice(2)}:`;

const stringifyInOrder = configure({ deterministic: false, circularValue: TypeError });
const stringifySorted = configure({ circularValue: TypeError });

/**
 * `JSON.parse`, except that an integer too large for a number becomes a bigint instead of being rounded. The libraries
 * that do this take many times the time and memory on a frame of some megabytes.
 */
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
  return stringifyInOrder(value) ?? 'null';
}

export function excerptJson(value: unknown, limit?: number): string {
  return excerpt(stringifyJson(value), limit);
}

/** A copy with each bigint rounded to a number, for validators that know none. */
export function withoutBigints(value: unknown): unknown {
  return JSON.parse(stringifyJson(value));
}

export function withoutUndefined<Fields extends object>(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Fields;
}

/** One text for all values that differ only in the order of keys. */
export function canonicalJson(value: unknown): string {
  return stringifySorted(value) ?? 'null';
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

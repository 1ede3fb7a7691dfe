import { attempt } from '../text/errors.js';
import { asObject } from '../text/json.js';

const ESCAPE = /\\(?:u[0-9a-fA-F]{4}|["\\/nrt])/g;

/** Every text and number within a value, also with the escapes of JSON undone. Binary data and its types are no text. */
function textsWithin(value: unknown): string[] {
  if (typeof value === 'number' || typeof value === 'bigint') return [String(value)];
  if (typeof value === 'string')
    return [...new Set([value, value.replace(ESCAPE, (escaped) => JSON.parse(`"${escaped}"`))])];
  if (Array.isArray(value)) return value.flatMap(textsWithin);
  const { type, mimeType, blob, data, ...others } = asObject(value);
  return [...Object.values(others), mimeType ? undefined : data].flatMap((member) =>
    member === undefined ? [] : textsWithin(member),
  );
}

/** Whether a text within the value passes a test. A test that the empty text passes looks for nothing. */
export function hasTextWithin(value: unknown, test: (text: string) => boolean): boolean {
  // A predicate is written for one kind of text, and may throw on another.
  const passes = (text: string): boolean => attempt(() => test(text)) ?? false;
  return textsWithin(value).some(passes) && !passes('');
}

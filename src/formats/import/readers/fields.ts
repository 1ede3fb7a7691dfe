import { z } from 'zod';
import { maskCommand } from '../../../store/masking/command-lines.js';
import { maskQuoted } from '../../../store/masking/masker.js';
import { attempt, messageOf } from '../../../text/errors.js';
import { asObject } from '../../../text/json.js';
import { walkJson } from '../../../text/json-walk.js';
import { excerpt } from '../../../text/text.js';
import type { Input } from '../input.js';

const ZONED_TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)$/;

export const zonedTimeSchema = z
  .string()
  .refine((stamp) => ZONED_TIME.test(stamp) && !Number.isNaN(Date.parse(stamp)), 'not an RFC 3339 time');

/** A value that fits the schema; otherwise an error that names the field. */
export function parseBySchema<Value>(
  schema: z.ZodType<Value>,
  value: unknown,
  input: Input,
  place: number | string | undefined,
): Value {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const [field] = issue?.path ?? [];
  if (typeof field !== 'string') throw input.refusal('it is no JSON object', place);
  const received = asObject(value)[field];
  const problem = received === undefined ? 'is missing' : `cannot be ${shown(received)} (${issue?.message})`;
  throw input.refusal(`"${field}" ${problem}`, place);
}

/** The members of a JSON object as they are written, so that no number is rounded. */
export function memberTexts(object: string): Map<string, string> {
  const members = new Map<string, string>();
  walkJson<{ key?: string }>(
    object,
    {},
    {
      enter: (parent, key) => (parent.key === undefined ? { key: String(key) } : undefined),
      leave({ key }, { start, end }) {
        if (key !== undefined) members.set(key, object.slice(start, end));
      },
    },
  );
  return members;
}

/** Parses a text, or gives undefined if it is no JSON. */
export function tryParse(text: string): unknown {
  return attempt(() => JSON.parse(text));
}

/** A parser quotes the text around a fault, and cuts it so that a secret there cannot be recognised. */
export function noJson(error: unknown): string {
  const [problem = ''] = messageOf(error).split(/, (?:\.\.\.)?"|^"/, 1);
  return `it is no JSON${problem && ` (${excerpt(problem)})`}`;
}

function shown(value: unknown): string {
  if (typeof value === 'string') return excerpt(JSON.stringify(maskQuoted(maskCommand([value]).join())), 60);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  return Array.isArray(value) ? 'this array' : 'this object';
}

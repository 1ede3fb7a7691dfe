import * as z from 'zod/mini';
import { messageOf } from '../text/errors.js';
import { asObject, type JsonObject } from '../text/json.js';
import {
  AMOUNT,
  describeValue,
  isJson,
  isPlainObject,
  type KeyPath,
  NAME,
  OptionError,
  optionsSchema,
  refuseUndefined,
  type Shape,
  validateOptions,
  wholeNumberFrom,
} from './options.js';
import { isOperator, isRegExp, matcherOf, type NamePattern, OPERATORS, resemblesOperator } from './value-matchers.js';

// What a user may give in place of a plain value. The matching is in value-matchers.ts, which the viewer's page loads.

const NUMBER = z.number('must be a number');
const INCLUDED = z.union(
  [NAME, z.array(z.unknown(), 'must be a list that is not empty').check(z.minLength(1)), z.looseObject({})],
  'must be a string or a list that is not empty, or an object',
);

/** The keys that go together in an operator, by the one that it must have. */
const OPERATOR_SHAPES = {
  $equal: { $equal: z.unknown() },
  $include: { $include: INCLUDED },
  $pattern: { $pattern: NAME, $flags: NAME },
  $approx: { $approx: NUMBER, $tolerance: AMOUNT },
  $atLeast: { $atLeast: NUMBER, $atMost: NUMBER },
  $atMost: { $atMost: NUMBER },
  $any: { $any: z.literal(true, 'must be true') },
};

const PATTERN_OPERATOR = optionsSchema(OPERATOR_SHAPES.$pattern, ['$pattern']);
export const OPERATOR = z.union(
  Object.entries<Shape>(OPERATOR_SHAPES).map(([key, shape]) =>
    optionsSchema(shape, key === '$approx' ? [key, '$tolerance'] : [key]),
  ),
);

/** A code, or bounds such as `{ $atLeast: 1 }` for any failure. */
export type ExitCodePattern = number | { $atLeast?: number; $atMost?: number };
export const EXIT_CODE_PATTERN: z.ZodMiniType<ExitCodePattern> = z.union(
  [
    wholeNumberFrom(0),
    optionsSchema(OPERATOR_SHAPES.$atLeast, ['$atLeast']),
    optionsSchema(OPERATOR_SHAPES.$atMost, ['$atMost']),
  ],
  'must be a whole number, 0 or more, or have $atLeast or $atMost',
);

export const NAME_PATTERN: z.ZodMiniType<NamePattern> = z.union(
  [NAME, PATTERN_OPERATOR, z.custom<RegExp>(isRegExp)],
  'must be a name, a glob, a RegExp or a $pattern',
);

/** Equal to a string, or else a pattern, a predicate or an operator such as `{ $include: 'USD' }`. */
export type TextPattern = string | RegExp | ((text: string) => boolean) | object;
export const TEXT_PATTERN: z.ZodMiniType<TextPattern> = z.union(
  [z.string(), OPERATOR, z.custom<object>(matcherOf)],
  'must be a string, a pattern, an operator or a predicate',
);

/** Any value within it may be a pattern, a predicate or an operator such as `{ $approx: 9, $tolerance: 0.01 }`. */
export type ValuePattern<Value> = ((value: Value) => boolean) | object;
export const OBJECT_PATTERN: z.ZodMiniType<object> = z.union(
  [z.record(z.string(), z.unknown()), z.custom<object>((value) => !isRegExp(value) && matcherOf(value))],
  'must be an object of JSON values',
);

/** Refuses bad operators, and what is no JSON: `undefined`, a Date or a Map would match too much. */
export function validatePattern(what: string, value: unknown, at: KeyPath, field: string): void {
  const misspelt = Object.keys(asObject(value)).find((key) => !OPERATORS.includes(key) && resemblesOperator(key));
  const refuse = (problem: string, ...keys: KeyPath): Error => new OptionError(what, problem, [...at, ...keys]);
  if (misspelt) throw refuse(`${describeValue(misspelt)} is no operator; those are ${OPERATORS.join(', ')}`, misspelt);
  if (isOperator(value)) validateOperator(what, value, at, field);
  else if (matcherOf(value)) return;
  else if (Array.isArray(value) || isPlainObject(value)) {
    for (const [key, member] of Object.entries(value))
      validatePattern(what, member, [...at, Array.isArray(value) ? Number(key) : key], field);
  } else if (!isJson(value))
    throw refuse(`${field} must be an object of JSON values and patterns, and holds ${describeValue(value)}`);
}

function validateOperator(what: string, operator: JsonObject, at: KeyPath, field: string): void {
  const refuse = (problem: string): Error => new OptionError(what, problem, at);
  const shape = Object.entries<Shape>(OPERATOR_SHAPES).find(([key]) => operator[key] !== undefined)?.[1];
  if (!shape) throw refuse(`an operator needs one of ${Object.keys(OPERATOR_SHAPES).join(', ')}`);
  validateOptions(what, operator, shape, { at });
  if (shape.$approx && operator.$tolerance === undefined) throw refuse('$approx needs a $tolerance');
  refuseUndefined(what, operator, ['$flags'], at);
  if (/[\b]/.test(String(operator.$pattern)))
    throw refuse('$pattern holds a backspace; for \\b, use single quotes or double the backslash');
  const foreign = foreignSyntaxIn(String(operator.$pattern ?? ''), String(operator.$flags ?? ''));
  if (foreign) throw refuse(`$pattern is read by JavaScript, ${foreign}`);
  if (shape.$equal && !isJson(operator.$equal)) throw refuse('$equal takes only JSON values');
  if (Number(operator.$atLeast) > Number(operator.$atMost)) throw refuse('$atLeast is greater than $atMost');
  if (shape.$include) validatePattern(what, operator.$include, [...at, '$include'], field);
  try {
    matcherOf(operator);
  } catch (error) {
    throw refuse(messageOf(error));
  }
}

/** JavaScript reads this syntax of other languages as plain letters, so the pattern would match nothing. */
function foreignSyntaxIn(source: string, flags: string): string | undefined {
  for (const [token] of source.matchAll(/\\[pP]\{|\\.|\[:[a-z]+:\](?=.*\])/g)) {
    if (token.startsWith('[')) return `which has no ${token}; use a range, or an escape such as \\s`;
    if (token.endsWith('{') && token.length > 2 && !/[uv]/.test(flags)) return `where ${token}…} needs the $flags u`;
    if (/^\\[AZz]$/.test(token)) return `which has no ${token}; use ^ or $`;
  }
  return undefined;
}

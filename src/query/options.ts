import * as z from 'zod/mini';
// `z.core.toDotPath` would keep all of zod, with every locale, in the CLI's bundle.
import { toDotPath } from 'zod/v4/core';
import { TapsError } from '../text/errors.js';
import { excerptJson, isObject, type JsonObject } from '../text/json.js';
import { excerpt } from '../text/text.js';

export type KeyPath = (string | number)[];

/** A schema for each option. The message of each continues a sentence that starts with the option's name. */
export type Shape = Record<string, z.ZodMiniType>;

type Values<Fields extends Shape> = { [Key in keyof Fields]: z.output<Fields[Key]> };

/** The type of an object with these options, of which only `Needed` must be given. */
export type Options<Fields extends Shape, Needed extends keyof Fields = never> = Partial<Values<Fields>> &
  Pick<Values<Fields>, Needed>;

/** A bad option, with where it is, so that a file can name the line. */
export class OptionError extends TapsError {
  readonly problem: string;
  readonly keyPath: KeyPath;

  constructor(what: string, problem: string, keyPath: KeyPath = []) {
    super('USAGE', `Bad ${what}: ${problem}`);
    this.problem = problem;
    this.keyPath = keyPath;
  }
}

export const TEXT = z.string('must be a string');
export const NAME = z.string('must be a string that is not empty').check(z.minLength(1));
export const FLAG = z.boolean('must be true or false');
export const AMOUNT = z.number('must be a number, 0 or more').check(z.gte(0));
export const OBJECT = z.custom<object>(isObject, 'must be an object');
export const FUNCTION = z.custom((value) => typeof value === 'function', 'must be a function');
/** A test runner may bring its own class of signals, so `instanceof` would not do. */
export const SIGNAL = z.custom<AbortSignal>((value) => isObject(value) && 'aborted' in value, 'must be an AbortSignal');

export function wholeNumberFrom(least: number): z.ZodMiniType<number> {
  return z.int(`must be a whole number, ${least} or more`).check(z.gte(least));
}

export function oneOf<const Choice extends string>(choices: readonly Choice[]): z.ZodMiniType<Choice> {
  return z.enum(choices, `must be one of ${choices.join(', ')}`) as z.ZodMiniType<Choice>;
}

/** An object with no other keys than these. Its message for an unknown key is the list of the known ones. */
export function optionsSchema<Fields extends Shape, Needed extends keyof Fields = never>(
  fields: Fields,
  needed: readonly Needed[] = [],
): z.ZodMiniType<Options<Fields, Needed>> {
  const shape = Object.entries(fields).map(([key, field]) => [
    key,
    needed.includes(key as Needed) ? field : z.optional(field),
  ]);
  const known = Object.keys(fields).filter((key) => key !== '$schema');
  return z.strictObject(Object.fromEntries(shape), {
    error: ({ code }) => (code === 'unrecognized_keys' ? known.join(', ') : 'must be an object'),
  }) as z.ZodMiniType<Options<Fields, Needed>>;
}

/** JavaScript callers have no compiler, and a misspelt option would otherwise do nothing. */
export function validateOptions<Fields extends Shape, Needed extends keyof Fields = never>(
  what: string,
  options: unknown,
  fields: Fields,
  { needed, at = [] }: { needed?: readonly Needed[]; at?: KeyPath } = {},
): Options<Fields, Needed> {
  const { data, error } = optionsSchema(fields, needed).safeParse(options, { reportInput: true });
  if (!error) return data;
  const { problem, keyPath } = firstProblem(error, 'option');
  throw new OptionError(what, problem, [...at, ...keyPath]);
}

/** A condition that is undefined, as a misspelt property gives it, would be dropped without a word. */
export function refuseUndefined(what: string, fields: JsonObject, optional: string[], at: KeyPath): void {
  const key = Object.keys(fields).find((one) => fields[one] === undefined && !optional.includes(one));
  if (key !== undefined)
    throw new OptionError(
      what,
      `${excerpt(key)} is undefined, so it would not be checked; give it a value, or leave the key out`,
      [...at, key],
    );
}

/** A value after the last parameter would go unchecked. The index and the list that `map` adds do no harm. */
export function refuseExtraArguments([extra, list]: unknown[]): void {
  if (extra !== undefined && !(typeof extra === 'number' && Array.isArray(list)))
    throw new OptionError(
      'expectation',
      `the last argument, ${describeValue(extra)}, would be ignored; give one object, or one list`,
    );
}

/**
 * Words one of zod's issues. An unknown key comes first, since it may explain a missing one. The value of an `option`
 * is quoted, unless it is a place for credentials. That of a `key` in a file never is, since its line is named.
 */
export function firstProblem(
  { issues }: z.core.$ZodError,
  noun: 'option' | 'key',
): { problem: string; keyPath: KeyPath } {
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? (issues[0] as z.core.$ZodIssue);
  const { message, input } = issue;
  const keyPath = issue.path as KeyPath;
  if (issue.code === 'unrecognized_keys') {
    const [key = ''] = issue.keys;
    return {
      problem: `unknown ${noun} ${excerptJson(key)}; the ${noun}s here are ${message}`,
      keyPath: [...keyPath, key],
    };
  }
  const subject = excerpt(toDotPath(keyPath)) || 'it';
  if (input === undefined) return { problem: `${subject} is missing`, keyPath };
  const mayBeSecret = noun === 'key' || keyPath.some((key) => /^(?:env|headers|mcpServers)$/.test(String(key)));
  const given = !mayBeSecret && message.startsWith('must be') ? `, not ${describeValue(input)}` : '';
  return { problem: `${subject} ${message}${given}`, keyPath };
}

/** Jest's objects come from another realm, so their prototype is not our `Object.prototype`. */
export function isPlainObject(value: unknown): value is JsonObject {
  const prototype: unknown = isObject(value) ? Object.getPrototypeOf(value) : undefined;
  return prototype === null || (prototype !== undefined && Object.getPrototypeOf(prototype) === null);
}

export function isJson(value: unknown): boolean {
  if (Array.isArray(value)) return value.every(isJson);
  if (typeof value === 'number') return Number.isFinite(value);
  if (isPlainObject(value)) return Object.values(value).every(isJson);
  return value === null || ['string', 'boolean', 'bigint'].includes(typeof value);
}

export function describeValue(value: unknown): string {
  if (isJson(value)) return excerptJson(value);
  return isPlainObject(value) || Array.isArray(value) ? 'one with values that are no JSON' : excerpt(String(value));
}

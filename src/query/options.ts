import { TapsError } from '../text/errors.js';
import { excerptJson, isObject, type JsonObject } from '../text/json.js';
import { excerpt } from '../text/text.js';

/** `schema` is the same rule in JSON Schema, for the options that a file can hold. */
export type Rule = [isValid: (value: unknown) => boolean, wanted: string, schema?: JsonObject];

export type KeyPath = (string | number)[];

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

export const TEXT: Rule = [(value) => typeof value === 'string', 'a string', { type: 'string' }];
export const NAME: Rule = [
  (value) => typeof value === 'string' && value !== '',
  'a string that is not empty',
  { type: 'string', minLength: 1 },
];
export const FLAG: Rule = [(value) => typeof value === 'boolean', 'true or false', { type: 'boolean' }];
export const OBJECT: Rule = [(value) => isObject(value) && isJson(value), 'an object of JSON values'];
export const AMOUNT: Rule = [
  (value) => Number.isFinite(value) && Number(value) >= 0,
  'a number, 0 or more',
  { type: 'number', minimum: 0 },
];

export function wholeNumberFrom(least: number): Rule {
  return [
    (value) => Number.isSafeInteger(value) && Number(value) >= least,
    `a whole number, ${least} or more`,
    { type: 'integer', minimum: least },
  ];
}

export function oneOf(choices: readonly string[]): Rule {
  return [(value) => choices.some((choice) => choice === value), `one of ${choices.join(', ')}`, { enum: choices }];
}

/** JavaScript callers have no compiler, and a misspelt option would otherwise do nothing. */
export function validateOptions(what: string, options: unknown, rules: Record<string, Rule>, at: KeyPath = []): void {
  if (!isObject(options)) throw new OptionError(what, `it must be an object, not ${describeValue(options)}`, at);
  for (const [key, value] of Object.entries(options)) {
    const refuse = (problem: string): Error => new OptionError(what, problem, [...at, key]);
    const rule = Object.hasOwn(rules, key) ? rules[key] : undefined;
    if (!rule) throw refuse(`unknown option ${excerptJson(key)}; the options are ${Object.keys(rules).join(', ')}`);
    const [isValid, wanted] = rule;
    if (value !== undefined && !isValid(value)) throw refuse(`${key} must be ${wanted}, not ${describeValue(value)}`);
  }
}

export function badOptions(what: string, problem: string): TapsError {
  return new OptionError(what, problem);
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

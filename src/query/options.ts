import { inspect } from 'node:util';
import { TapsError } from '../model/errors.js';
import { isObject } from '../model/json.js';
import { excerptJson } from '../model/text.js';

export type Rule = [isValid: (value: unknown) => boolean, wanted: string];

export const TEXT: Rule = [(value) => typeof value === 'string', 'a string'];
export const NAME: Rule = [(value) => typeof value === 'string' && value !== '', 'a string that is not empty'];
export const FLAG: Rule = [(value) => typeof value === 'boolean', 'true or false'];
export const OBJECT: Rule = [(value) => isObject(value) && isJson(value), 'an object of JSON values'];

export function wholeNumberFrom(least: number): Rule {
  return [(value) => Number.isSafeInteger(value) && Number(value) >= least, `a whole number, ${least} or more`];
}

export function oneOf(choices: readonly string[]): Rule {
  return [(value) => choices.some((choice) => choice === value), `one of ${choices.join(', ')}`];
}

/** JavaScript callers have no compiler, and a misspelt option would otherwise do nothing. */
export function validateOptions(what: string, options: unknown, rules: Record<string, Rule>): void {
  if (!isObject(options)) throw badOptions(what, `it must be an object, not ${describe(options)}`);
  for (const [key, value] of Object.entries(options)) {
    const rule = Object.hasOwn(rules, key) ? rules[key] : undefined;
    if (!rule)
      throw badOptions(what, `unknown option ${excerptJson(key)}; the options are ${Object.keys(rules).join(', ')}`);
    const [isValid, wanted] = rule;
    if (value !== undefined && !isValid(value))
      throw badOptions(what, `${key} must be ${wanted}, not ${describe(value)}`);
  }
}

export function badOptions(what: string, problem: string): TapsError {
  return new TapsError('USAGE', `Bad ${what}: ${problem}`);
}

/** `undefined`, a RegExp, a Date or a framework's matcher has nothing to compare, and would match too much. */
function isJson(value: unknown): boolean {
  if (Array.isArray(value)) return value.every(isJson);
  if (typeof value === 'number') return Number.isFinite(value);
  if (!isObject(value)) return value === null || ['string', 'boolean', 'bigint'].includes(typeof value);
  // Jest's objects come from another realm, so their prototype is not our `Object.prototype`.
  const prototype: unknown = Object.getPrototypeOf(value);
  return (prototype === null || Object.getPrototypeOf(prototype) === null) && Object.values(value).every(isJson);
}

function describe(value: unknown): string {
  return isJson(value) ? excerptJson(value) : inspect(value, { breakLength: Number.POSITIVE_INFINITY });
}

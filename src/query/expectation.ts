import { CALL_STATUSES, type CallStatus } from '../model/call.js';
import { TapsError } from '../model/errors.js';
import { isObject } from '../model/json.js';
import { excerptJson } from '../model/text.js';

/** Which calls are meant. Every field that is given must hold. */
export interface CallFilter {
  tool?: string;
  /** Its `--name`, its name in `mcpServers`, or the name that it gives itself. */
  server?: string;
  session?: string;
  turn?: number;
  status?: CallStatus;
  /** Equal, whatever the order of keys. */
  arguments?: object;
  /** These keys with these values, at any depth; others may be there too. */
  argumentsInclude?: object;
  result?: object;
  resultInclude?: object;
  /** Equal to the result's text blocks, joined by LF. */
  text?: string;
  textInclude?: string;
}

/** How many such calls there must be: at least one, unless `count`, `min` or `max` says otherwise. */
export interface CallExpectation extends Omit<CallFilter, 'tool'> {
  count?: number;
  min?: number;
  max?: number;
  /** What counts as proof of a call. An agent's word never does. */
  evidence?: 'wire';
}

export interface Bounds {
  min: number;
  max: number;
}

type Rule = [isValid: (value: unknown) => boolean, wanted: string];

const NAME: Rule = [(value) => typeof value === 'string' && value !== '', 'a string that is not empty'];
const OBJECT: Rule = [(value) => isObject(value) && isJson(value), 'an object of JSON values'];
const COUNT: Rule = [(value) => Number.isSafeInteger(value) && Number(value) >= 0, 'a whole number, 0 or more'];

const CALL_RULES: Record<keyof Omit<CallFilter, 'tool'>, Rule> = {
  server: NAME,
  session: NAME,
  turn: [(value) => Number.isSafeInteger(value) && Number(value) >= 1, 'a whole number, 1 or more'],
  status: [(value) => CALL_STATUSES.some((status) => status === value), `one of ${CALL_STATUSES.join(', ')}`],
  arguments: OBJECT,
  argumentsInclude: OBJECT,
  result: OBJECT,
  resultInclude: OBJECT,
  text: [(value) => typeof value === 'string', 'a string'],
  textInclude: NAME,
};

const EXPECTATION_RULES: Record<keyof CallExpectation, Rule> = {
  ...CALL_RULES,
  count: COUNT,
  min: COUNT,
  max: COUNT,
  evidence: [(value) => value === 'wire', '"wire"'],
};

export function validateFilter(filter: CallFilter): void {
  validate(filter, { tool: NAME, ...CALL_RULES });
}

/** A misspelt key would otherwise check nothing and pass. */
export function validateExpectation(tool: string, expectation: CallExpectation): Bounds {
  validate({ tool: tool ?? null }, { tool: NAME });
  validate(expectation, EXPECTATION_RULES);
  const { count, min, max } = expectation;
  if (count !== undefined && (min !== undefined || max !== undefined))
    throw usageError('count cannot be combined with min or max');
  if (min === 0 && max === undefined)
    throw usageError('a min of 0 with no max holds for every run, so it checks nothing');
  const bounds = { min: count ?? min ?? (max === undefined ? 1 : 0), max: count ?? max ?? Number.POSITIVE_INFINITY };
  if (bounds.min > bounds.max) throw usageError(`min (${min}) is greater than max (${max})`);
  return bounds;
}

function validate(options: unknown, rules: Record<string, Rule>): void {
  if (!isObject(options)) throw usageError(`the options must be an object, not ${excerptJson(options)}`);
  for (const [key, value] of Object.entries(options)) {
    const rule = Object.hasOwn(rules, key) ? rules[key] : undefined;
    if (!rule) throw usageError(`unknown option ${excerptJson(key)}; the options are ${Object.keys(rules).join(', ')}`);
    const [isValid, wanted] = rule;
    if (value !== undefined && !isValid(value)) throw usageError(`${key} must be ${wanted}, not ${describe(value)}`);
  }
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
  if (isJson(value)) return excerptJson(value);
  return isObject(value) && value.constructor === Object ? 'one that holds other values' : String(value);
}

function usageError(problem: string): TapsError {
  return new TapsError('USAGE', `Bad expectation: ${problem}`);
}

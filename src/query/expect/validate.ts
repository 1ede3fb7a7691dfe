import { messageOf } from '../../text/errors.js';
import { asArray, asObject, isObject, type JsonObject } from '../../text/json.js';
import { CALL_FILTER, type CallFilter } from '../call-filter.js';
import {
  describeValue,
  isJson,
  isPlainObject,
  type KeyPath,
  NAME,
  OptionError,
  type Shape,
  validateOptions,
} from '../options.js';
import { isOperator, isPatternOperator, isRegExp, matcherOf, OPERATOR_SHAPES, OPERATORS } from '../value-matchers.js';
import { COUNTED, type Counted, type Expectation, KINDS, kindOf } from './expectation.js';
import { slipIn } from './slips.js';

export interface Bounds {
  min: number;
  max: number;
}

const COUNTS = Object.keys(COUNTED);

export function validateFilter(filter: CallFilter): void {
  validateFields('filter', filter, CALL_FILTER, []);
}

/** Refuses what would check less than it seems to. */
export function validateExpectation(value: unknown, at: KeyPath = []): asserts value is Expectation {
  const refuse = (problem: string, ...keys: KeyPath): Error =>
    new OptionError('expectation', problem, [...at, ...keys]);
  if (!isObject(value)) throw refuse(`it must be an object, not ${describeValue(value)}`);
  const kind = kindOf(value);
  const has = (key: string): boolean => value[key] !== undefined;
  const stranger = Object.keys(value).find((key) => key !== 'name' && !Object.hasOwn(KINDS[kind], key));
  if (stranger !== undefined && kind === 'call') {
    const [options, kinds] = [KINDS.call, KINDS].map((table) =>
      Object.keys(table)
        .filter((key) => key !== 'call')
        .join(', '),
    );
    throw refuse(
      `unknown option ${describeValue(stranger)}; those of a call are ${options}; other kinds start with ${kinds}`,
      stranger,
    );
  }
  validateFields('expectation', value, { ...KINDS[kind], name: NAME }, at);

  if (kind === 'call' && !Object.keys(CALL_FILTER).some((key) => key !== 'evidence' && has(key)))
    throw refuse('it does not say which calls are meant; for all of them, give tool "*"');
  for (const key of ['terminal', 'fileRead', 'fileWritten', 'tool'] as const) {
    const slip = slipIn(key, value[key]);
    if (slip) throw refuse(slip, key);
  }
  if (kind === 'every' && !has('after')) throw refuse('every needs an after');
  if (value.evidence === 'wire' && needsReports(value.verdict))
    throw refuse(`a ${value.verdict} call is never on the wire, so evidence cannot be wire`, 'evidence');

  const [count, ...others] = COUNTS.filter(has);
  if (others.length > 0 && (count === 'count' || has('never')))
    throw refuse(`${count} cannot be combined with ${others.join(' or ')}`, count ?? '');
  if (value.min === 0 && !has('max'))
    throw refuse('a min of 0 with no max holds for every run, so it checks nothing', 'min');
  const { min, max } = boundsOf(value);
  if (min > max) throw refuse(`min (${min}) is greater than max (${max})`, 'min');
}

export function boundsOf({ count, min, max, never }: Counted): Bounds {
  const exact = never ? 0 : count;
  return { min: exact ?? min ?? (max === undefined ? 1 : 0), max: exact ?? max ?? Number.POSITIVE_INFINITY };
}

export function isCounted(expectation: Counted): boolean {
  return COUNTS.some((key) => asObject(expectation)[key] !== undefined);
}

/** To ask for such a verdict is to ask about the agent's word. */
export function needsReports(verdict: unknown): boolean {
  return verdict === 'phantom' || verdict === 'reported-only';
}

/** Looks into steps and patterns first: of a union that fails, zod can only say that no member fits. */
function validateFields(what: string, fields: object, shape: Shape, at: KeyPath): void {
  for (const [key, value] of Object.entries(asObject(fields))) {
    if (typeof value !== 'object' || !Object.hasOwn(shape, key)) continue;
    if (key === 'order') for (const [index, step] of asArray(value).entries()) validateStep(step, [...at, key, index]);
    else if (key === 'every' || key === 'after') validateStep(value, [...at, key]);
    else validatePattern(what, value, [...at, key], key);
  }
  validateOptions(what, fields, shape, { at });
}

function validateStep(step: unknown, at: KeyPath): void {
  if (isPatternOperator(step)) validatePattern('expectation', step, at, 'a step');
  else if (isObject(step) && !isRegExp(step)) validateFields('expectation', step, CALL_FILTER, at);
}

/** `undefined`, a Date or a Map has nothing to compare, and would match too much. */
function validatePattern(what: string, value: unknown, at: KeyPath, field: string): void {
  const misspelt = Object.keys(asObject(value)).find(
    (key) => !OPERATORS.includes(key) && OPERATORS.some((operator) => isAlike(key, operator)),
  );
  if (misspelt)
    throw new OptionError(what, `${describeValue(misspelt)} is no operator; those are ${OPERATORS.join(', ')}`, [
      ...at,
      misspelt,
    ]);
  if (isOperator(value)) validateOperator(what, value, at, field);
  else if (matcherOf(value)) return;
  else if (Array.isArray(value) || isPlainObject(value)) {
    for (const [key, member] of Object.entries(value))
      validatePattern(what, member, [...at, Array.isArray(value) ? Number(key) : key], field);
  } else if (!isJson(value)) {
    throw new OptionError(
      what,
      `${field} must be an object of JSON values and patterns, and holds ${describeValue(value)}`,
      at,
    );
  }
}

/** A tool's own keys may start with a dollar too, so only near misses are refused: case, or a letter more or less. */
function isAlike(key: string, operator: string): boolean {
  const [shorter = '', longer = ''] = [key.toLowerCase(), operator.toLowerCase()].sort(
    (one, other) => one.length - other.length,
  );
  return (
    shorter === longer ||
    (longer.length > 5 &&
      key[0] === '$' &&
      [...longer].some((_, at) => longer.slice(0, at) + longer.slice(at + 1) === shorter))
  );
}

function validateOperator(what: string, operator: JsonObject, at: KeyPath, field: string): void {
  const refuse = (problem: string): Error => new OptionError(what, problem, at);
  const shape = Object.entries<Shape>(OPERATOR_SHAPES).find(([key]) => operator[key] !== undefined)?.[1];
  if (!shape) throw refuse(`an operator needs one of ${Object.keys(OPERATOR_SHAPES).join(', ')}`);
  validateOptions(what, operator, shape, { at });
  if (shape.$approx && operator.$tolerance === undefined) throw refuse('$approx needs a $tolerance');
  if (/[\b]/.test(String(operator.$pattern)))
    throw refuse('$pattern holds a backspace; for \\b, use single quotes or double the backslash');
  if (shape.$equal && !isJson(operator.$equal)) throw refuse('$equal takes only JSON values');
  if (Number(operator.$atLeast) > Number(operator.$atMost)) throw refuse('$atLeast is greater than $atMost');
  if (shape.$include) validatePattern(what, operator.$include, [...at, '$include'], field);
  try {
    matcherOf(operator);
  } catch (error) {
    throw refuse(messageOf(error));
  }
}

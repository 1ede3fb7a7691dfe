import { asArray, asObject, isObject, type JsonObject, withoutUndefined } from '../../text/json.js';
import { CALL_FILTER, type CallFilter } from '../call-filter.js';
import { ruleIds } from '../check/findings.js';
import {
  describeValue,
  isJson,
  type KeyPath,
  NAME,
  OptionError,
  refuseUndefined,
  type Shape,
  validateOptions,
} from '../options.js';
import { validatePattern } from '../patterns.js';
import { isPatternOperator, isRegExp } from '../value-matchers.js';
import { boundsOf, COUNTED, type Expectation, KINDS, kindOf, needsReports } from './expectation.js';
import { slipIn } from './slips.js';

/** These keys are no conditions, so an undefined one takes its default. */
const HAVE_DEFAULTS = ['name', 'evidence', 'mode'];

export function validateFilter(filter: CallFilter): void {
  validateFields('filter', filter, CALL_FILTER, []);
}

/** A RegExp, a promise or a Map has no keys, so it would pass for an object with no conditions. A copy loses inherited ones. */
export function requireOwnFields(value: unknown, at: KeyPath = []): asserts value is JsonObject {
  if (!isObject(value) || Object.prototype.toString.call(value) !== '[object Object]')
    throw new OptionError('expectation', `it must be an object, not ${describeValue(value)}`, at);
  const inherited = Object.values(KINDS)
    .flatMap(Object.keys)
    .find((key) => key in value && !Object.hasOwn(value, key));
  if (inherited !== undefined)
    throw new OptionError(
      'expectation',
      `${inherited} is inherited, so it would not be checked; give a plain object`,
      at,
    );
}

/** Refuses what would check less than it seems to. */
export function validateExpectation(value: unknown, at: KeyPath = []): asserts value is Expectation {
  const refuse = (problem: string, ...keys: KeyPath): Error =>
    new OptionError('expectation', problem, [...at, ...keys]);
  requireOwnFields(value, at);
  const kind = kindOf(value);
  const has = (key: string): boolean => value[key] !== undefined;
  const stranger = Object.keys(value).find((key) => key !== 'name' && !Object.hasOwn(KINDS[kind], key));
  // This comes first, since an undefined key may be the one that names the kind.
  refuseUndefined('expectation', value, HAVE_DEFAULTS, at);
  if (stranger !== undefined && kind === 'call') {
    const kinds = Object.keys(KINDS).filter((key) => key !== 'call');
    const known = `those of a call are ${Object.keys(KINDS.call).join(', ')}; other kinds start with ${kinds.join(', ')}`;
    throw refuse(`unknown option ${describeValue(stranger)}; ${known}`, stranger);
  }
  validateFields('expectation', value, { ...KINDS[kind], name: NAME }, at);

  if (kind === 'call' && !Object.keys(CALL_FILTER).some((key) => key !== 'evidence' && has(key)))
    throw refuse('it does not say which calls are meant; for all of them, give tool "*"');
  for (const [key, patterns] of Object.entries(value))
    for (const pattern of [patterns].flat()) {
      const slip = slipIn(key, pattern);
      if (slip) throw refuse(slip, key);
    }
  for (const [index, label] of asArray(value.onlyFindings).entries())
    if (!ruleIds().some((rule) => label === rule || String(label).startsWith(`${rule}: `)))
      throw refuse(`${describeValue(label)} starts with no rule of taps check`, 'onlyFindings', index);
  if (kind === 'every' && !has('after')) throw refuse('every needs an after');
  if (value.evidence === 'wire' && needsReports(value.verdict))
    throw refuse(`a ${value.verdict} call is never on the wire, so evidence cannot be wire`, 'evidence');

  const [count, ...others] = Object.keys(COUNTED).filter(has);
  if (others.length > 0 && (count === 'count' || has('never')))
    throw refuse(`${count} cannot be combined with ${others.join(' or ')}`, count ?? '');
  if (value.min === 0 && !has('max'))
    throw refuse('a min of 0 with no max holds for every run, so it checks nothing', 'min');
  const { min, max } = boundsOf(value);
  if (min > max) throw refuse(`min (${min}) is greater than max (${max})`, 'min');
}

/** Looks into steps and patterns first: of a union that fails, zod can only say that no member fits. */
function validateFields(what: string, fields: object, shape: Shape, at: KeyPath): void {
  for (const [key, value] of Object.entries(asObject(fields))) {
    if (typeof value !== 'object' || !Object.hasOwn(shape, key)) continue;
    // A schema's own keys may look like operators, so a bad one there is compared as it stands.
    if (key === 'toolDefinitions' && isJson(value)) continue;
    if (key === 'order') for (const [index, step] of asArray(value).entries()) validateStep(step, [...at, key, index]);
    else if (key === 'every' || key === 'after') validateStep(value, [...at, key]);
    else validatePattern(what, value, [...at, key], key);
  }
  validateOptions(what, fields, shape, { at });
  const { minDurationMs, maxDurationMs } = asObject(fields);
  if (Number(minDurationMs) > Number(maxDurationMs))
    throw new OptionError(what, 'minDurationMs is greater than maxDurationMs', [...at, 'minDurationMs']);
}

function validateStep(step: unknown, at: KeyPath): void {
  if (isPatternOperator(step)) validatePattern('expectation', step, at, 'a step');
  else if (isObject(step) && !isRegExp(step)) {
    requireOwnFields(step, at);
    validateFields('expectation', step, CALL_FILTER, at);
    refuseUndefined('expectation', step, HAVE_DEFAULTS, at);
  }
}

/** Keys whose value is undefined are left out, so that a default can take their place. */
export function validated(given: Expectation | readonly Expectation[]): Expectation[] {
  const all: unknown[] = Array.isArray(given) ? [...given] : [given];
  if (all.length === 0) throw new OptionError('expectations', 'the list is empty, so it checks nothing');
  return all.map((expectation) => {
    validateExpectation(expectation);
    return withoutUndefined(expectation);
  });
}

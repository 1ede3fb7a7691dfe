import { CALL_STATUSES, TOOL_KINDS, VERDICTS } from '../../model/call.js';
import { EXCHANGE_STATUSES } from '../../model/exchange-log.js';
import { PERMISSION_OUTCOMES } from '../../model/session.js';
import { isObject, type JsonObject } from '../../text/json.js';
import { type CallFilter, EVIDENCE } from '../call-filter.js';
import { AMOUNT, NAME, oneOf, type Rule, wholeNumberFrom } from '../options.js';
import { isOperator, isRegExp, matcherOf } from '../value-matchers.js';
import { ORDER_MODES } from './expectation.js';

const ref = (name: string): JsonObject => ({ $ref: `#/$defs/${name}` });
const isMatcher = (value: unknown): boolean => isOperator(value) || matcherOf(value) !== undefined;

export const isPatternOperator = (value: unknown): boolean => isObject(value) && '$pattern' in value;

const NAME_PATTERN: Rule = [
  (value) => NAME[0](value) || isRegExp(value) || isPatternOperator(value),
  'a name, a glob, a RegExp or a $pattern',
  { anyOf: [NAME[2], ref('pattern')] },
];
export const TEXT_PATTERN: Rule = [
  (value) => typeof value === 'string' || isMatcher(value),
  'a string, a pattern, an operator or a predicate',
  { anyOf: [{ type: 'string' }, ref('operator')] },
];
export const OBJECT_PATTERN: Rule = [
  (value) => (isObject(value) && !isRegExp(value)) || typeof value === 'function',
  'an object of JSON values',
  { type: 'object' },
];
export const STEP: Rule = [(value) => NAME[0](value) || isObject(value), "a tool's name or a call filter", ref('step')];

function listOf([isValid, wanted, items]: Rule, minItems: number): Rule {
  return [
    (value) => Array.isArray(value) && value.length >= minItems && value.every(isValid),
    `a list${minItems > 0 ? ' that is not empty' : ''}, each ${wanted}`,
    { type: 'array', items, minItems },
  ];
}

const SCOPE = { session: NAME, turn: wholeNumberFrom(1) };
const PROOF = { evidence: oneOf(EVIDENCE) };
const CALL_SCOPE = { server: NAME, ...SCOPE, ...PROOF };
const ARGUMENTS = { arguments: OBJECT_PATTERN, argumentsInclude: OBJECT_PATTERN };
const RESULT = { result: OBJECT_PATTERN, resultInclude: OBJECT_PATTERN };

const COUNTED: Record<string, Rule> = {
  count: wholeNumberFrom(0),
  min: wholeNumberFrom(0),
  max: wholeNumberFrom(0),
  never: [(value) => value === true, 'true', { const: true }],
};

const EXCHANGE = { server: NAME, session: NAME, status: oneOf(EXCHANGE_STATUSES), ...RESULT, ...COUNTED };
const FILE = { content: TEXT_PATTERN, ...SCOPE, ...PROOF, ...COUNTED };

export const FILTER_RULES: Record<keyof CallFilter, Rule> = {
  tool: NAME_PATTERN,
  ...CALL_SCOPE,
  kind: oneOf(TOOL_KINDS),
  status: oneOf(CALL_STATUSES),
  exitCode: wholeNumberFrom(0),
  verdict: oneOf(VERDICTS),
  ...ARGUMENTS,
  ...RESULT,
  text: TEXT_PATTERN,
  textInclude: NAME,
  minDurationMs: AMOUNT,
  maxDurationMs: AMOUNT,
  where: [(value) => typeof value === 'function', 'a function'],
};

/** The keys of each kind of expectation. An expectation is of the kind whose name is among its keys, or else of a call. */
export const KINDS = {
  onlyTools: { onlyTools: listOf(NAME_PATTERN, 0), ...CALL_SCOPE },
  order: { order: listOf(STEP, 1), mode: oneOf(ORDER_MODES), ...CALL_SCOPE },
  every: { every: STEP, after: STEP, ...CALL_SCOPE },
  answer: { answer: TEXT_PATTERN, ...SCOPE, ...COUNTED },
  answerInclude: { answerInclude: NAME, ...SCOPE, ...COUNTED },
  stopReason: { stopReason: NAME, ...SCOPE, ...COUNTED },
  permission: {
    permission: oneOf(['any', ...PERMISSION_OUTCOMES]),
    tool: NAME_PATTERN,
    server: NAME,
    title: TEXT_PATTERN,
    ...SCOPE,
    ...COUNTED,
  },
  fileRead: { fileRead: NAME_PATTERN, ...FILE },
  fileWritten: { fileWritten: NAME_PATTERN, ...FILE },
  terminal: {
    terminal: NAME_PATTERN,
    exitCode: wholeNumberFrom(0),
    output: TEXT_PATTERN,
    ...SCOPE,
    ...PROOF,
    ...COUNTED,
  },
  resource: { resource: NAME_PATTERN, ...EXCHANGE },
  prompt: { prompt: NAME_PATTERN, ...ARGUMENTS, ...EXCHANGE },
  method: {
    method: NAME_PATTERN,
    from: oneOf(['client', 'agent', 'server']),
    params: OBJECT_PATTERN,
    paramsInclude: OBJECT_PATTERN,
    ...EXCHANGE,
  },
  maxTokens: { maxTokens: wholeNumberFrom(0), ...SCOPE },
  maxCost: { maxCost: AMOUNT, currency: NAME, ...SCOPE },
  call: { ...FILTER_RULES, ...COUNTED },
} satisfies Record<string, Record<string, Rule>>;

export type Kind = keyof typeof KINDS;

/** The keys that go together in an operator, by the one that it must have. */
export const OPERATOR_RULES: Record<string, Record<string, Rule>> = {
  $equal: { $equal: [() => true, 'a JSON value', {}] },
  $include: {
    $include: [
      (value) => NAME[0](value) || isObject(value) || (Array.isArray(value) && value.length > 0),
      'a string or a list that is not empty, or an object',
      { type: ['string', 'array', 'object'], minLength: 1, minItems: 1 },
    ],
  },
  $pattern: { $pattern: NAME, $flags: NAME },
  $approx: { $approx: [Number.isFinite, 'a number', { type: 'number' }], $tolerance: AMOUNT },
  $atLeast: {
    $atLeast: [Number.isFinite, 'a number', { type: 'number' }],
    $atMost: [Number.isFinite, 'a number', { type: 'number' }],
  },
  $atMost: { $atMost: [Number.isFinite, 'a number', { type: 'number' }] },
  $any: { $any: [(value) => value === true, 'true', { const: true }] },
};

export function kindOf(expectation: object): Kind {
  const given = Object.entries(expectation).flatMap(([key, value]) => (value === undefined ? [] : key));
  return (Object.keys(KINDS) as Kind[]).find((kind) => kind !== 'call' && given.includes(kind)) ?? 'call';
}

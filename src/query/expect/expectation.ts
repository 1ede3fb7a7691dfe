import * as z from 'zod/mini';
import { EXCHANGE_STATUSES } from '../../model/exchange-log.js';
import { PERMISSION_OUTCOMES } from '../../model/session.js';
import { asObject, type JsonObject } from '../../text/json.js';
import { CALL_FILTER, CALL_SCOPE, type CallFilter, SCOPE } from '../call-filter.js';
import { AMOUNT, NAME, type Options, oneOf, optionsSchema, wholeNumberFrom } from '../options.js';
import { EXIT_CODE_PATTERN, NAME_PATTERN, OBJECT_PATTERN, TEXT_PATTERN, type ValuePattern } from '../patterns.js';
import type { NamePattern } from '../value-matchers.js';

export const ORDER_MODES = ['subsequence', 'exact', 'any'] as const;

/** A tool's name, glob or pattern, or a whole filter. */
export type CallStep = NamePattern | CallFilter;
export const STEP: z.ZodMiniType<CallStep> = z.union(
  [NAME_PATTERN, optionsSchema(CALL_FILTER)],
  "must be a tool's name or a call filter",
);

const TOOLS: z.ZodMiniType<readonly NamePattern[]> = z.array(NAME_PATTERN, 'must be a list of tools');
const PATHS: z.ZodMiniType<readonly NamePattern[]> = z.array(NAME_PATTERN, 'must be a list of paths or globs');
const STEPS: z.ZodMiniType<readonly CallStep[]> = z
  .array(STEP, 'must be a list that is not empty')
  .check(z.minLength(1));
const DEFINITIONS: z.ZodMiniType<Record<string, JsonObject>> = z.record(
  z.string(),
  z.record(z.string(), z.unknown(), 'must be an object'),
  'must have the definition of each tool under its name',
);
const FINDINGS: z.ZodMiniType<readonly string[]> = z.array(NAME, 'must be a list of rules');
const JSON_PATTERN = OBJECT_PATTERN as z.ZodMiniType<ValuePattern<JsonObject>>;

export const COUNTED = {
  count: wholeNumberFrom(0),
  min: wholeNumberFrom(0),
  max: wholeNumberFrom(0),
  /** `never` means a count of 0. */
  never: z.literal(true, 'must be true'),
};

const ACTION = { ...SCOPE, evidence: CALL_SCOPE.evidence, ...COUNTED };
const EXCHANGE = {
  server: NAME,
  session: NAME,
  status: oneOf(EXCHANGE_STATUSES),
  result: JSON_PATTERN,
  resultInclude: OBJECT_PATTERN,
  ...COUNTED,
};

/** The keys of each kind of expectation. An expectation is of the kind whose name is among its keys, or else of a call. */
export const KINDS = {
  onlyTools: { onlyTools: TOOLS, ...CALL_SCOPE },
  order: {
    order: STEPS,
    /** `subsequence`, the default, allows other calls between; `exact` allows no other; `any` ignores their order. */
    mode: oneOf(ORDER_MODES),
    ...CALL_SCOPE,
  },
  /** Each such call began after one of the other kind had ended. */
  every: { every: STEP, after: STEP, ...CALL_SCOPE },
  /** These two count the turns whose answer matches. An answer is the agent's messages, joined by LF. */
  answer: { answer: TEXT_PATTERN, ...SCOPE, ...COUNTED },
  answerInclude: { answerInclude: NAME, ...SCOPE, ...COUNTED },
  /** Every turn ended for this reason, unless a count is given. */
  stopReason: { stopReason: NAME, ...SCOPE, ...COUNTED },
  permission: {
    /** How the request for permission was answered. */
    permission: oneOf(['any', ...PERMISSION_OUTCOMES]),
    tool: NAME_PATTERN,
    server: NAME,
    title: TEXT_PATTERN,
    ...SCOPE,
    ...COUNTED,
  },
  /** These three take a path or a glob. A relative one starts at the session's folder. */
  fileRead: { fileRead: NAME_PATTERN, content: TEXT_PATTERN, ...ACTION },
  fileWritten: { fileWritten: NAME_PATTERN, content: TEXT_PATTERN, ...ACTION },
  fileDeleted: { fileDeleted: NAME_PATTERN, ...ACTION },
  /** Nothing else was added, modified or deleted. A glob that starts with `!` takes files out again. */
  onlyWrites: { onlyWrites: PATHS, ...SCOPE, evidence: CALL_SCOPE.evidence },
  terminal: {
    /** A whole shell line, or any command within it. */
    terminal: NAME_PATTERN,
    exitCode: EXIT_CODE_PATTERN,
    output: TEXT_PATTERN,
    ...ACTION,
  },
  resource: {
    /** The URI that was read. */
    resource: NAME_PATTERN,
    ...EXCHANGE,
  },
  prompt: {
    /** The name of an MCP prompt that was fetched. */
    prompt: NAME_PATTERN,
    arguments: JSON_PATTERN,
    argumentsInclude: OBJECT_PATTERN,
    ...EXCHANGE,
  },
  method: {
    /** The method of any request or notification, in either protocol. */
    method: NAME_PATTERN,
    from: oneOf(['client', 'agent', 'server']),
    params: JSON_PATTERN,
    paramsInclude: OBJECT_PATTERN,
    ...EXCHANGE,
  },
  /** The tools that are listed are just these, and each has the fields that are given. */
  toolDefinitions: { toolDefinitions: DEFINITIONS, server: NAME, session: NAME },
  /** `taps check` finds nothing but these. Each is a rule, or a rule with a topic after a colon. */
  onlyFindings: { onlyFindings: FINDINGS, session: NAME },
  maxTokens: { maxTokens: wholeNumberFrom(0), ...SCOPE },
  maxCost: { maxCost: AMOUNT, currency: NAME, ...SCOPE },
  /** With `after`, only the calls count that came after such a call in the same turn. */
  call: { ...CALL_FILTER, after: STEP, ...COUNTED },
};

export type Kind = keyof typeof KINDS;

/** An expectation of one of these kinds. The key that names its kind must be given, and with `every` also `after`. */
export type ExpectationOf<Name extends Kind> = {
  [One in Name]: Options<
    (typeof KINDS)[One],
    (One | (One extends 'every' ? 'after' : never)) & keyof (typeof KINDS)[One]
  >;
}[Name];

export type Expectation = { /** What reports call it. */ name?: string } & ExpectationOf<Kind>;

/** How many there must be: at least one, unless one of these says otherwise. */
export interface Counted extends Options<typeof COUNTED> {}
export interface CallExpectation extends CallFilter, Counted {
  /** Only the calls count that came after such a call in the same turn. */
  after?: CallStep | undefined;
}

export function kindOf(expectation: object): Kind {
  const has = (key: string): boolean => asObject(expectation)[key] !== undefined;
  return (Object.keys(KINDS) as Kind[]).find((kind) => kind !== 'call' && has(kind)) ?? 'call';
}

export interface Bounds {
  min: number;
  max: number;
}

export function boundsOf(expectation: Counted | Expectation): Bounds {
  const { count, min, max, never } = expectation as Counted;
  const exact = never ? 0 : count;
  return { min: exact ?? min ?? (max === undefined ? 1 : 0), max: exact ?? max ?? Number.POSITIVE_INFINITY };
}

export function isCounted(expectation: Counted): boolean {
  return Object.keys(COUNTED).some((key) => asObject(expectation)[key] !== undefined);
}

/** The expectation that there are fewer than this one needs. Undefined if it states a rule, or needs none. */
export function fewerThan(expectation: Expectation): Expectation | undefined {
  const kind = kindOf(expectation);
  const { count, min, max, never, ...selection } = expectation as Expectation & Counted;
  const counts = kind === 'stopReason' ? isCounted({ count, min, max, never }) : 'never' in KINDS[kind];
  const needed = boundsOf(expectation).min;
  return counts && needed > 0 ? { ...selection, max: needed - 1 } : undefined;
}

/** A call with such a verdict is only in the agent's reports, and never on the wire. */
export function needsReports(verdict: unknown): boolean {
  return verdict === 'phantom' || verdict === 'reported-only';
}

import type { ExchangeRecord } from '../../model/exchange-log.js';
import type { PermissionEntry } from '../../model/session.js';
import type { Sender } from '../../protocol/frame.js';
import type { JsonObject } from '../../text/json.js';
import type { CallFilter, Evidence, NamePattern, Scope, TextPattern, ValuePattern } from '../call-filter.js';

/** How many there must be: at least one, unless one of these says otherwise. */
export interface Counted {
  count?: number;
  min?: number;
  max?: number;
  /** The same as a count of 0. */
  never?: true;
}

export interface CallExpectation extends CallFilter, Counted {}

/** A tool's name, glob or pattern, or a whole filter. */
export type CallStep = NamePattern | CallFilter;

/** The calls that an expectation about several is limited to. */
export type CallScope = Pick<CallFilter, 'server' | 'session' | 'turn' | 'evidence'>;

export interface OnlyToolsExpectation extends CallScope {
  onlyTools: readonly NamePattern[];
}

export const ORDER_MODES = ['subsequence', 'exact', 'any'] as const;

export interface OrderExpectation extends CallScope {
  order: readonly CallStep[];
  /** `subsequence`, the default, allows other calls between; `exact` allows no other; `any` ignores their order. */
  mode?: (typeof ORDER_MODES)[number];
}

/** Each such call began after one of the other kind had ended. */
export interface EveryExpectation extends CallScope {
  every: CallStep;
  after: CallStep;
}

/** Counts the turns in which the agent's messages, joined by LF, are such. */
export type AnswerExpectation = Scope & Counted & ({ answer: TextPattern } | { answerInclude: string });

/** Every turn ended so, unless a count is given. */
export interface StopReasonExpectation extends Scope, Counted {
  stopReason: string;
}

export interface PermissionExpectation extends Scope, Counted {
  /** How the request was answered. */
  permission: PermissionEntry['outcome'] | 'any';
  tool?: NamePattern;
  server?: string;
  title?: TextPattern;
}

interface FileFields extends Scope, Counted {
  content?: TextPattern;
  evidence?: Evidence;
}

/** A path or glob. A relative one is taken from the session's folder. */
export type FileExpectation = FileFields & ({ fileRead: NamePattern } | { fileWritten: NamePattern });

export interface TerminalExpectation extends Scope, Counted {
  /** A whole shell line, or any command within it. */
  terminal: NamePattern;
  exitCode?: number;
  output?: TextPattern;
  evidence?: Evidence;
}

interface ExchangeFields extends Counted {
  server?: string;
  status?: ExchangeRecord['status'];
  result?: ValuePattern<JsonObject>;
  resultInclude?: object;
  session?: string;
}

export interface ResourceExpectation extends ExchangeFields {
  /** The URI that was read. */
  resource: NamePattern;
}

export interface PromptExpectation extends ExchangeFields {
  /** The name of an MCP prompt that was fetched. */
  prompt: NamePattern;
  arguments?: ValuePattern<JsonObject>;
  argumentsInclude?: object;
}

/** Any request or notification of either protocol. */
export interface MethodExpectation extends ExchangeFields {
  method: NamePattern;
  from?: Exclude<Sender, 'stderr'>;
  params?: ValuePattern<JsonObject>;
  paramsInclude?: object;
}

export type BudgetExpectation = Scope & ({ maxTokens: number } | { maxCost: number; currency?: string });

export type Expectation = { /** What reports call it. */ name?: string } & (
  | CallExpectation
  | OnlyToolsExpectation
  | OrderExpectation
  | EveryExpectation
  | AnswerExpectation
  | StopReasonExpectation
  | PermissionExpectation
  | FileExpectation
  | TerminalExpectation
  | ResourceExpectation
  | PromptExpectation
  | MethodExpectation
  | BudgetExpectation
);

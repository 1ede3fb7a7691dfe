import type { Call, CallStatus, Verdict } from '../model/call.js';

/** What counts as proof of a call: the wire, the agent's report, or the wire where there is one and else the report. */
export const EVIDENCE = ['wire', 'reported', 'any'] as const;
export type Evidence = (typeof EVIDENCE)[number];

/** A name, a glob with `*` and `?`, or a pattern. */
export type NamePattern = string | RegExp | { $pattern: string; $flags?: string };

/** Equal to a string, or else a pattern, a predicate or an operator such as `{ $include: 'USD' }`. */
export type TextPattern = string | RegExp | ((text: string) => boolean) | object;

/** Any value within it may be a pattern, a predicate or an operator such as `{ $approx: 9, $tolerance: 0.01 }`. */
export type ValuePattern<Value> = ((value: Value) => boolean) | object;

/** The part of a run that is meant. A session includes its subagents. */
export interface Scope {
  session?: string;
  /** Counted from 1 within the session. */
  turn?: number;
}

/** Which calls are meant. Every field that is given must hold. */
export interface CallFilter extends Scope {
  tool?: NamePattern;
  /** Its `--name`, its name in `mcpServers`, or the name that it gives itself. */
  server?: string;
  /** ACP's word for what it does, such as `execute` or `edit`. */
  kind?: string;
  status?: CallStatus;
  exitCode?: number;
  verdict?: Verdict;
  /** Equal, whatever the order of keys. */
  arguments?: ValuePattern<NonNullable<Call['arguments']>>;
  /** These keys with these values, at any depth; others may be there too. */
  argumentsInclude?: object;
  result?: ValuePattern<NonNullable<Call['result']>>;
  resultInclude?: object;
  /** The result's text blocks, joined by LF. */
  text?: TextPattern;
  textInclude?: string;
  minDurationMs?: number;
  maxDurationMs?: number;
  where?: (call: Call) => boolean;
  /** `wire` in an assertion, and `any` in a listing, unless given. */
  evidence?: Evidence;
}

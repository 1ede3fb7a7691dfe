import type * as z from 'zod/mini';
import { CALL_STATUSES, type Call, TOOL_KINDS, VERDICTS } from '../model/call.js';
import { AMOUNT, FUNCTION, NAME, type Options, oneOf, wholeNumberFrom } from './options.js';
import { EXIT_CODE_PATTERN, NAME_PATTERN, OBJECT_PATTERN, TEXT_PATTERN, type ValuePattern } from './patterns.js';

/** What counts as proof of a call: the wire, the agent's report, or the wire where there is one and else the report. */
export const EVIDENCE = ['wire', 'reported', 'any'] as const;
export type Evidence = (typeof EVIDENCE)[number];

export const SCOPE = {
  /** A session includes its subagents. */
  session: NAME,
  /** The turn's number, counted from 1 within the session. */
  turn: wholeNumberFrom(1),
};

export const CALL_SCOPE = {
  /** The server's `--name`, its name in `mcpServers`, or the name that it gives itself. */
  server: NAME,
  ...SCOPE,
  /** `wire` in an assertion, and `any` in a listing, unless given. */
  evidence: oneOf(EVIDENCE),
};

export const CALL_FILTER = {
  tool: NAME_PATTERN,
  ...CALL_SCOPE,
  /** ACP's word for what it does, such as `execute` or `edit`. */
  kind: oneOf<string>(TOOL_KINDS),
  status: oneOf(CALL_STATUSES),
  exitCode: EXIT_CODE_PATTERN,
  verdict: oneOf(VERDICTS),
  /** Equal, whatever the order of keys. */
  arguments: OBJECT_PATTERN as z.ZodMiniType<ValuePattern<NonNullable<Call['arguments']>>>,
  /** The arguments have these keys with these values, at any depth. They may have others too. */
  argumentsInclude: OBJECT_PATTERN,
  result: OBJECT_PATTERN as z.ZodMiniType<ValuePattern<NonNullable<Call['result']>>>,
  resultInclude: OBJECT_PATTERN,
  /** The JSON-RPC error, with its `code`, `message` and `data`. A result with `isError` has none. */
  error: OBJECT_PATTERN as z.ZodMiniType<ValuePattern<NonNullable<Call['error']>>>,
  errorInclude: OBJECT_PATTERN,
  /** The result's text blocks, joined by LF. */
  text: TEXT_PATTERN,
  textInclude: NAME,
  /** The result as the agent fed it back to a scripted model. */
  told: TEXT_PATTERN,
  toldInclude: NAME,
  minDurationMs: AMOUNT,
  maxDurationMs: AMOUNT,
  where: FUNCTION as z.ZodMiniType<(call: Call) => boolean>,
};

/** The part of a run that is meant. */
export interface Scope extends Options<typeof SCOPE> {}

/** The calls that an expectation about several is limited to. */
export interface CallScope extends Options<typeof CALL_SCOPE> {}

/** Which calls are meant. Every field that is given must hold. */
export interface CallFilter extends Options<typeof CALL_FILTER> {}

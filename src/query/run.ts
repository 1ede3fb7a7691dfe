import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import type { Call } from '../model/call.js';
import type { ExchangeRecord } from '../model/exchange-log.js';
import type { DescribedFrame, FrameFilter } from '../model/frame-filter.js';
import type { OfferedTool } from '../model/model-side.js';
import type { Session } from '../model/session.js';
import { offeredTools } from '../model/told.js';
import type { RunSummary } from '../protocol/frame.js';
import { read, readEach } from '../store/reader.js';
import { asObject } from '../text/json.js';
import { type CallFilter, SCOPE, type Scope } from './call-filter.js';
import { type Change, listChanges } from './changes/changes.js';
import { checkRun } from './check/check.js';
import type { CheckOptions, CheckResult } from './check/findings.js';
import { evaluate } from './expect/evaluate.js';
import type { CallExpectation, Expectation } from './expect/expectation.js';
import { type AssertionResult, errorOf, type RunAddress } from './expect/judge.js';
import { requireOwnFields } from './expect/validate.js';
import { filterFrames, followFrames } from './frames.js';
import { describeValue, OptionError, refuseExtraArguments, validateOptions } from './options.js';
import { listCalls, RunView, readScanned, readToJudge, turnsOfView } from './run-view.js';
import type { NamePattern } from './value-matchers.js';

/** A call that the wire shows. */
export type SentCall = Call & { [Key in 'server' | 'arguments' | 'wire']: NonNullable<Call[Key]> };

export type SuccessfulCall = SentCall & { status: 'success'; result: CallToolResult; text: string };

type FoundCall<Wanted> = Wanted extends { evidence: 'reported' | 'any' } | { verdict: 'phantom' | 'reported-only' }
  ? Call
  : Wanted extends { status: 'success' }
    ? SuccessfulCall
    : SentCall;

type AtLeastOne<Item> = [Item, ...Item[]];

/** What an assertion returns: at least one call, unless none would do. */
type Found<Wanted, Item = FoundCall<Wanted>> = Wanted extends { count: 0 } | { min: 0 } | { never: true }
  ? Item[]
  : Wanted extends { min: number }
    ? AtLeastOne<Item>
    : Wanted extends { max: number }
      ? Item[]
      : AtLeastOne<Item>;

/** Connections that belong together. Every method reads the recording afresh, so a live run shows all that has crossed. */
export class Run {
  readonly name: string;
  /** The path of its database. */
  readonly db: string;
  readonly #address: RunAddress;

  constructor(address: RunAddress) {
    this.name = address.name;
    this.db = address.path;
    this.#address = address;
  }

  summary(): RunSummary {
    return this.#read((view) => view.summary());
  }

  calls(filter: CallFilter = {}): Call[] {
    return this.#read((view) => listCalls(view, filter).calls);
  }

  /** The files that each turn added, modified or deleted, each with the commands of its turn. */
  changes(scope: Scope = {}): Change[] {
    validateOptions('scope', scope, SCOPE);
    return readScanned(this.db, this.name, (view) => turnsOfView(view, scope).flatMap(listChanges));
  }

  /** Its ACP sessions, each with its turns and all that happened in it. */
  sessions(): Session[] {
    return this.#read((view) => view.model().sessions);
  }

  /** The tools as an agent described them to its scripted model. None with any other model. */
  offeredTools(): OfferedTool[] {
    return this.#read((view) => offeredTools([...view.observations()].filter(({ from }) => from === 'model')));
  }

  /** Every request of either protocol, with its response. */
  exchanges(): ExchangeRecord[] {
    return this.#read((view) => view.model().exchanges);
  }

  frames(filter: FrameFilter = {}): DescribedFrame[] {
    return [...this.eachFrame(filter)];
  }

  /** Yields what `frames` returns one at a time, for a run that is too large to hold. */
  eachFrame(filter: FrameFilter = {}): Generator<DescribedFrame> {
    return readEach(this.db, (reader) => filterFrames(RunView.open(reader, this.name), filter));
  }

  /** The frames so far, and then each new one, until the loop is left or `signal` aborts. */
  followFrames(filter: FrameFilter = {}, signal?: AbortSignal): AsyncGenerator<DescribedFrame> {
    return followFrames(this.db, this.name, filter, signal);
  }

  /** Returns the matching calls, or throws an `AssertionFailedError` or a `CannotTellError`. */
  assertToolCall<const Wanted extends CallExpectation = CallExpectation>(
    tool: NamePattern,
    expectation?: Wanted & Record<Exclude<keyof Wanted, keyof CallExpectation>, never>,
    ...extra: never[]
  ): Found<Wanted> {
    const [result] = passed([this.evaluateToolCall(tool, expectation, ...extra)], this.assertToolCall);
    return result?.calls as Found<Wanted>;
  }

  /** Judges as `assertToolCall` does, and returns the result instead of throwing. */
  evaluateToolCall(tool: NamePattern, expectation: CallExpectation = {}, ...extra: never[]): AssertionResult {
    refuseExtraArguments(extra);
    requireOwnFields(expectation);
    if ('tool' in expectation) throw new OptionError('expectation', 'the tool is the first argument, and no option');
    return this.evaluate({ ...expectation, tool: tool ?? null })[0] as AssertionResult;
  }

  /** Takes expectations of any kind, as an expectation file has them. Throws one error for all that do not hold. */
  assert(expectations: Expectation | readonly Expectation[], ...extra: never[]): AssertionResult[] {
    return passed(this.evaluate(expectations, ...extra), this.assert);
  }

  /** Judges as `assert` does, and returns one result for each expectation instead of throwing. */
  evaluate(expectations: Expectation | readonly Expectation[], ...extra: never[]): AssertionResult[] {
    refuseExtraArguments(extra);
    return evaluate(this.#address, expectations);
  }

  /** Applies the rules of `taps check`, which need no expectations, and throws as `assert` does. */
  assertChecks(options?: CheckOptions): CheckResult {
    return passed([this.evaluateChecks(options)], this.assertChecks)[0] as CheckResult;
  }

  evaluateChecks(options?: CheckOptions): CheckResult {
    return readToJudge(this.#address, (view) => checkRun(view, options));
  }

  #read<Result>(action: (view: RunView) => Result): Result {
    return read(this.db, (reader) => action(RunView.open(reader, this.name)));
  }
}

/** The error's stack starts in the caller's test. */
function passed<Result extends Pick<AssertionResult, 'outcome' | 'message'>>(
  results: Result[],
  method: (...args: never[]) => unknown,
): Result[] {
  const error = errorOf(results);
  if (!error) return results;
  Error.captureStackTrace(error, method);
  throw error;
}

/** A run, or what gives one: a tap, a recording, a task server. */
export type RunSource = Run | { run(): Run };

/** A run is known by its methods and not its class, since a test runner may load this package more than once. */
export function runOf(source: RunSource): Run {
  const { evaluateToolCall, run, assert } = asObject(source);
  if (typeof evaluateToolCall === 'function') return source as Run;
  if (typeof run === 'function') return run.call(source);
  if (typeof assert === 'function')
    throw new OptionError('run', 'it must be one run; for many, call assert() or assertChecks() on openRuns()');
  throw new OptionError('run', `it must be a run, a tap or a recording, not ${describeValue(source)}`);
}

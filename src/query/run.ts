import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import type { Call } from '../model/call.js';
import { AssertionFailedError, CannotTellError } from '../model/errors.js';
import type { RunSummary } from '../model/frame.js';
import type { DescribedFrame, FrameFilter } from '../model/frame-filter.js';
import { read, readEach } from '../store/reader.js';
import { type AssertionResult, evaluateToolCall, type RunAddress } from './assertion.js';
import { listCalls } from './calls.js';
import type { CallExpectation, CallFilter } from './expectation.js';
import { filterFrames, followFrames } from './frames.js';
import { RunView } from './run-view.js';

export type SuccessfulCall = Call & { status: 'success'; result: CallToolResult; text: string };

type FoundCall<Expectation> = Expectation extends { status: 'success' } ? SuccessfulCall : Call;

type AtLeastOne<Item> = [Item, ...Item[]];

/** What an assertion returns: at least one call, unless none would do. */
type Found<Expectation, Item = FoundCall<Expectation>> = Expectation extends { count: 0 } | { min: 0 }
  ? Item[]
  : Expectation extends { min: number }
    ? AtLeastOne<Item>
    : Expectation extends { max: number }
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

  frames(filter: FrameFilter = {}): DescribedFrame[] {
    return [...this.eachFrame(filter)];
  }

  /** The same frames one at a time, for a run that is too large to hold. */
  eachFrame(filter: FrameFilter = {}): Generator<DescribedFrame> {
    return readEach(this.db, (reader) => filterFrames(RunView.open(reader, this.name), filter));
  }

  /** The frames so far, and then each new one, until the loop is left or `signal` aborts. */
  followFrames(filter: FrameFilter = {}, signal?: AbortSignal): AsyncGenerator<DescribedFrame> {
    return followFrames(this.db, this.name, filter, signal);
  }

  /** Returns the matching calls, or throws an `AssertionFailedError` or a `CannotTellError`. */
  assertToolCall<const Expectation extends CallExpectation = CallExpectation>(
    tool: string,
    expectation?: Expectation & Record<Exclude<keyof Expectation, keyof CallExpectation>, never>,
  ): Found<Expectation> {
    const { outcome, message, calls } = this.evaluateToolCall(tool, expectation);
    if (outcome === 'pass') return calls as Found<Expectation>;
    const error = outcome === 'fail' ? new AssertionFailedError(message) : new CannotTellError(message);
    Error.captureStackTrace(error, this.assertToolCall);
    throw error;
  }

  /** The same judgement as a value. */
  evaluateToolCall(tool: string, expectation: CallExpectation = {}): AssertionResult {
    return evaluateToolCall(this.#address, tool, expectation);
  }

  #read<Result>(action: (view: RunView) => Result): Result {
    return read(this.db, (reader) => action(RunView.open(reader, this.name)));
  }
}

import type {} from 'expect';
import type { CheckOptions } from './query/check/findings.js';
import { filterOf } from './query/expect/calls.js';
import { boundsOf, type CallExpectation, type Expectation, fewerThan, isCounted } from './query/expect/expectation.js';
import { type AssertionResult, errorOf, type Outcome } from './query/expect/judge.js';
import { requireOwnFields } from './query/expect/validate.js';
import { refuseExtraArguments } from './query/options.js';
import { type Run, type RunSource, runOf } from './query/run.js';
import type { NamePattern } from './query/value-matchers.js';
import { asObject } from './text/json.js';

/** What `expect(run)` gains. A tap or a recording can stand for its run. */
export interface TapsMatchers<Result = void> {
  toHaveCalledTool(tool: NamePattern, expectation?: Omit<CallExpectation, 'tool'>): Result;
  toMeetExpectations(expectations: Expectation | readonly Expectation[]): Result;
  toPassChecks(options?: CheckOptions): Result;
}

interface MatcherResult {
  pass: boolean;
  message(): string;
}

/** Pass these to `expect.extend` in Vitest or Jest. */
export const matchers = {
  toHaveCalledTool(
    source: RunSource,
    ...[tool, expectation = {}, ...extra]: Parameters<TapsMatchers['toHaveCalledTool']>
  ): MatcherResult {
    refuseExtraArguments(extra);
    const run = runOf(source);
    requireOwnFields(expectation);
    if (!asObject(this).isNot) return resultOf([run.evaluateToolCall(tool, expectation)]);
    if (isCounted(expectation))
      return resultOf([provenMiss(run, { ...expectation, tool }, run.evaluateToolCall(tool, expectation))]);
    // Under `.not`, asking for `never` gives a message that names the calls which should not be there.
    const { pass, message } = resultOf([run.evaluateToolCall(tool, { ...expectation, never: true })]);
    return { pass: !pass, message };
  },
  toMeetExpectations(
    source: RunSource,
    expectations: Expectation | readonly Expectation[],
    ...extra: unknown[]
  ): MatcherResult {
    refuseExtraArguments(extra);
    const run = runOf(source);
    const results = run.evaluate(expectations);
    if (!asObject(this).isNot) return resultOf(results);
    const all = [expectations].flat();
    return resultOf(results.map((result, index) => provenMiss(run, all[index] as Expectation, result)));
  },
  toPassChecks: (source: RunSource, options?: CheckOptions): MatcherResult =>
    resultOf([runOf(source).evaluateChecks(options)]),
};

/** Under `.not`, finding too few is a claim of absence, which needs the same evidence as a `never`. */
function provenMiss(run: Run, expectation: Expectation, result: AssertionResult): AssertionResult {
  const claims = result.outcome === 'fail' && !result.final ? absencesBehind(run, expectation) : [];
  const absences = claims.length > 0 ? run.evaluate(claims) : [];
  // A deletion is no write, and yet breaks a `never`.
  const isLowerBound = !('order' in expectation) && boundsOf(expectation).max === Number.POSITIVE_INFINITY;
  if (isLowerBound && absences[0]?.outcome === 'fail') return { ...absences[0], outcome: 'pass' };
  return absences.find(({ outcome }) => outcome === 'cannot-tell') ?? result;
}

/** An order that was not found rests on there being no further call for any step. */
function absencesBehind(run: Run, expectation: Expectation): Expectation[] {
  if (!('order' in expectation)) return [fewerThan(expectation) ?? []].flat();
  const { order, mode } = expectation;
  // Any other call disproves an exact order.
  if (mode === 'exact') return [{ ...filterOf('*', expectation), never: true }];
  const steps = order.map((step) => filterOf(step, expectation));
  return run.evaluate(steps).map(({ calls }, index) => ({ ...steps[index], max: calls.length }));
}

/** "Cannot tell" is thrown: as a mere failure, `.not` would turn it into a pass. */
function resultOf(results: { outcome: Outcome; message: string }[]): MatcherResult {
  const error = errorOf(results);
  if (error?.code === 'CANNOT_TELL') throw error;
  const held = (): string => `Expected this not to hold.\n\n${results.map(({ message }) => message).join('\n')}`;
  return { pass: !error, message: () => error?.message ?? held() };
}

declare global {
  // Every version of Vitest takes its matchers from here, while its own `Matchers` has changed its parameters.
  namespace Chai {
    interface Assertion extends TapsMatchers {}
  }
  // `@types/jest` takes the matchers' types from here.
  namespace jest {
    interface Matchers<R> extends TapsMatchers<R> {}
  }
}

// `@jest/globals` takes the matchers' types from here.
declare module 'expect' {
  interface Matchers<R extends void | Promise<void>> extends TapsMatchers<R> {}
}

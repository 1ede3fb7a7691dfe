import type { Expectation } from './expect/expectation.js';

export type { Basis, Call, CallStatus, Progress, Reported, Verdict } from '../model/call.js';
export type { ExchangeRecord as Exchange } from '../model/exchange-log.js';
export type { DescribedFrame as Frame, FrameFilter } from '../model/frame-filter.js';
export type { Entry, Session, Turn } from '../model/session.js';
export type { Connection, Protocol, RunSummary, Sender } from '../protocol/frame.js';
export { AssertionFailedError, CannotTellError, type ErrorCode, TapsError } from '../text/errors.js';
export type { Overview, ResultsOfRuns, RunAssertion, RunCheckResult, RunOutcome } from './across/results.js';
export { openRuns, type RunSelection, type Runs } from './across/runs.js';
export type { CallFilter, Evidence } from './call-filter.js';
export type { Change } from './changes/changes.js';
export type { CheckOptions, CheckResult, Finding, RuleId } from './check/findings.js';
export type { CallExpectation, Expectation } from './expect/expectation.js';
export type { AssertionResult, Outcome } from './expect/judge.js';
export { openRecording, type Recording } from './recording.js';
export type { Run, SentCall, SuccessfulCall } from './run.js';
export type { HttpTap, Tap, TapAgentOptions, TapHttpServerOptions, TapServerOptions } from './tap-process.js';
export { tapAgent, tapHttpServer, tapServer } from './tap-process.js';
export { type WaitOptions, waitFor } from './wait-for.js';

/** Reads a YAML or JSON expectation file. Its parser is loaded on first use. */
export async function readExpectations(file: string): Promise<Expectation[]> {
  return (await import('./expectation-file.js')).readExpectationFile(file);
}

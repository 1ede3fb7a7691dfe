export type { Call, CallStatus, Verdict } from '../model/call.js';
export { AssertionFailedError, CannotTellError, type ErrorCode, TapsError } from '../model/errors.js';
export type { Connection, Protocol, RunSummary, Sender } from '../model/frame.js';
export type { DescribedFrame as Frame, FrameFilter } from '../model/frame-filter.js';
export type { AssertionResult } from './assertion.js';
export type { CallExpectation, CallFilter } from './expectation.js';
export { openRecording, type Recording } from './recording.js';
export type { Run, SuccessfulCall } from './run.js';
export { type Tap, type TapAgentOptions, type TapServerOptions, tapAgent, tapServer } from './tap-process.js';

import type { Writable } from 'node:stream';
import type { ExportOptions } from './formats/export.js';
import type { ImportOptions } from './formats/import.js';
import type { ImportedRun } from './formats/imported-run.js';
import type { Run } from './query/run.js';

export type { Call, CallStatus, Verdict } from './model/call.js';
export { AssertionFailedError, CannotTellError, type ErrorCode, TapsError } from './model/errors.js';
export type { Connection, Protocol, RunSummary, Sender } from './model/frame.js';
export type { DescribedFrame as Frame, FrameFilter } from './model/frame-filter.js';
export type { AssertionResult } from './query/assertion.js';
export type { CallExpectation, CallFilter } from './query/expectation.js';
export { openRecording, type Recording } from './query/recording.js';
export type { SuccessfulCall } from './query/run.js';
export { type Tap, type TapAgentOptions, type TapServerOptions, tapAgent, tapServer } from './query/tap-process.js';
export type { ExportOptions, ImportedRun, ImportOptions, Run };

// The formats load their libraries on first use, so that a test that only asserts starts quickly.

/** Reads an interchange file, or a stream of one, into a database: all of it, or nothing. */
export async function importRuns(
  input: string | AsyncIterable<Buffer | string>,
  options?: ImportOptions,
): Promise<ImportedRun[]> {
  return (await import('./formats/import.js')).importRuns(input, options);
}

/** Writes a run in the interchange format, and ends the stream. */
export async function exportRun(run: Run, output: Writable, options?: ExportOptions): Promise<void> {
  return (await import('./formats/export.js')).exportRun(run, output, options);
}

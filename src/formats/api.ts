import type { Writable } from 'node:stream';
import type { Run } from '../query/run.js';
import type { ExportOptions } from './export/options.js';
import type { ImportedRun, ImportOptions, ImportProgress } from './import/options.js';
import type { ImportFormat } from './import/readers/table.js';

export type { ExportOptions, ImportedRun, ImportFormat, ImportOptions, ImportProgress };

// The formats load their libraries on first use, so that a test that only asserts starts quickly.

/** Reads an export, a database or another tool's log into a database: all of it, or nothing. */
export async function importRuns(
  input: string | AsyncIterable<Buffer | string>,
  options?: ImportOptions,
): Promise<ImportedRun[]> {
  return (await import('./import/import.js')).importRuns(input, options);
}

/** Writes a run in the interchange format, and ends the stream. */
export async function exportRun(run: Run, output: Writable, options?: ExportOptions): Promise<void> {
  return (await import('./export/write-interchange.js')).exportRun(run, output, options);
}

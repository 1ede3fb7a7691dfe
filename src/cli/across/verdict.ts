import type { ResultsOfRuns, RunOutcome } from '../../query/across/results.js';
import type { JunitSuite } from '../../query/junit.js';
import { locateDatabase } from '../../store/location.js';
import { flagsToRead } from '../../store/stand-ins.js';
import { commandLine, printable } from '../../text/text.js';
import { printReport } from '../outcome.js';
import { EXIT, paint, warn } from '../output.js';
import type { AcrossArgs } from './from-runs.js';

export type JudgingArgs = AcrossArgs & Parameters<typeof printReport>[0];

const WORDS: Record<Exclude<RunOutcome, 'pass'>, string> = {
  fail: 'failed',
  'cannot-tell': 'cannot be told',
  'not-applicable': 'not applicable',
};

export function printsText({ json, reporter = 'text' }: JudgingArgs): boolean {
  return !json && reporter === 'text';
}

/** Such as "3 passed, 1 failed". A run passes its checks, and an expectation holds. */
export function countOutcomes(outcomes: RunOutcome[], pass: 'passed' | 'held'): string {
  const counts = Object.entries({ pass, ...WORDS }).map(([wanted, word]) => [
    outcomes.filter((outcome) => outcome === wanted).length,
    word,
  ]);
  return counts.flatMap(([count, word]) => (count ? `${count} ${word}` : [])).join(', ');
}

export function commandForRun(words: string[], { db }: AcrossArgs, run: string): string {
  return commandLine([
    'taps',
    ...words,
    ...(db === undefined ? [] : flagsToRead(locateDatabase(db))),
    ...(run.startsWith('-') ? [`--run=${run}`] : ['--run', run]),
  ]);
}

/** Sets the exit status, and adds to each kind of report what cannot be told of the runs as a whole. */
export async function printVerdict(
  args: JudgingArgs,
  { outcome, reasons }: ResultsOfRuns<unknown>,
  { text, json, junit }: Parameters<typeof printReport>[1],
): Promise<void> {
  process.exitCode = EXIT[outcome];
  const whole: JunitSuite = {
    name: 'all runs',
    cases: [{ name: 'evidence', outcome: 'cannot-tell', message: reasons.join('\n') }],
  };
  await printReport(args, {
    text: [...text, ...reasons.map((reason) => paint('yellow', printable(`Cannot tell: ${reason}.`)))],
    json,
    junit: reasons.length > 0 ? [...junit, whole] : junit,
  });
  if (!printsText(args)) for (const reason of reasons) warn(`cannot tell: ${reason}`);
}

import type { ResultsOfRuns } from '../../query/across/results.js';
import type { JunitSuite } from '../../query/junit.js';
import { printable } from '../../text/text.js';
import { printReport, printsText, type ReportArgs } from '../outcome.js';
import { EXIT, paint, warn } from '../output.js';
import type { AcrossArgs } from './from-runs.js';

export type JudgingArgs = AcrossArgs & ReportArgs;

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

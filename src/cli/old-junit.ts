import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { startOfFile } from '../os/paths.js';
import { junitReport } from '../query/junit.js';
import { attempt, messageOf } from '../text/errors.js';

/** A command that ends with no verdict must not leave an earlier report, which CI would show as its own. */
export function replaceOldJunit(args: string[], error: unknown): void {
  // The error may be that the other arguments cannot be parsed.
  const path = parseArgs({ args, options: { junit: { type: 'string' } }, strict: false }).values.junit;
  if (typeof path !== 'string') return;
  // Any other file may have been named by mistake, as in `taps expect --junit expectations.yaml`.
  if (!attempt(() => startOfFile(path, 100).includes('<testsuites'))) return;
  const cases = [{ name: 'taps', outcome: 'cannot-tell' as const, message: messageOf(error) }];
  attempt(() => writeFileSync(path, junitReport([{ name: 'taps', cases }])));
}

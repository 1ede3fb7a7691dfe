import type { Expectation } from '../../query/expect/expectation.js';
import { type AssertionResult, worstOf } from '../../query/expect/judge.js';
import { validated } from '../../query/expect/validate.js';
import { DEFAULT_WAIT_MS, evaluateUntilMet } from '../../query/wait-for.js';
import { runToJudge } from '../chosen-run.js';
import { defineCommand, durationFlag } from '../command.js';
import { EXIT } from '../exit-status.js';
import { EXPECTATION_FLAGS, expectationOf } from '../expectation-flags.js';
import { RUN_FLAGS } from '../flags.js';
import { printReport, REPORT_FLAGS, resultLines } from '../outcome.js';
import { usageError } from '../usage.js';

const wait = durationFlag('wait', 'Wait up to this long for a live run to meet it (default: 30s)');

export const command = defineCommand({
  flags: {
    ...RUN_FLAGS,
    ...EXPECTATION_FLAGS,
    wait: {
      type: 'string',
      describe: wait.describe,
      coerce: (value: unknown) => (value === '' ? DEFAULT_WAIT_MS : wait.coerce(value)),
    },
    ...REPORT_FLAGS,
  },
  positionals: { file: 'An expectation file in YAML or JSON, or - for standard input' },
  examples: [
    "taps expect --tool shipping_quote --status success --text '9.00 USD'",
    "taps expect --tool 'delete_*' --never",
    'taps expect shipping.yaml --junit report.xml',
  ],
  async run(args) {
    const { file, session } = args;
    const fromFlags = expectationOf(args);
    if (file !== undefined && fromFlags)
      throw usageError(`Unknown argument: ${file} (an expectation is given by flags or by a file, not both)`, 'expect');
    const given =
      file === undefined ? fromFlags : (await import('../../query/expectation-file.js')).readExpectationFile(file);
    if (!given)
      throw usageError('Say what to expect: name an expectation file, or give a flag such as --tool.', 'expect');
    const expectations = validated([given].flat().map((one): Expectation => ({ session, ...one })));

    const judge = (): AssertionResult[] => runToJudge(args).evaluate(expectations);
    const results = args.wait === undefined ? judge() : await evaluateUntilMet(judge, { timeout: args.wait });
    process.exitCode = EXIT[worstOf(results.map(({ outcome }) => outcome))];
    await printReport(args, {
      text: resultLines(results),
      json: results,
      junit: [{ name: file ?? 'taps expect', cases: results }],
    });
  },
});

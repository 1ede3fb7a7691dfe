import type { InferredOptionTypes } from 'yargs';
import { evaluate, evaluateToPrint } from '../../query/expect/evaluate.js';
import { type Expectation, ORDER_MODES } from '../../query/expect/expectation.js';
import { worstOf } from '../../query/expect/judge.js';
import { validated } from '../../query/expect/validate.js';
import { includes } from '../../query/match.js';
import { DEFAULT_WAIT_MS, evaluateUntilMet } from '../../query/wait-for.js';
import { withoutUndefined } from '../../text/json.js';
import { addressToJudge, runToJudge } from '../chosen-run.js';
import {
  choiceFlag,
  defineCommand,
  durationFlag,
  nameFlag,
  numberFlag,
  objectFlag,
  textFlag,
  usageError,
  type ValueFlag,
  valueFlag,
  wholeNumberFlag,
} from '../command.js';
import { ACROSS_FLAGS, CALL_FLAGS, callFilterOf, isAcross, patternOrText, RUN_FLAGS } from '../flags.js';
import { printReport, printsText, REPORT_FLAGS, resultLines } from '../outcome.js';
import { EXIT } from '../output.js';

function namesFlag(describe: string): ValueFlag<string[]> {
  const { coerce } = nameFlag(describe);
  return valueFlag(describe, (text) =>
    coerce(text)
      // A comma within braces belongs to a glob.
      .split(/,(?![^{]*\})/)
      .map((part) => part.trim()),
  );
}

/** The commonest expectations. A file can hold every kind. */
const EXPECTATION_FLAGS = {
  ...CALL_FLAGS,
  count: wholeNumberFlag('Exactly this many match (default: at least 1)', 0),
  min: wholeNumberFlag('At least this many', 0),
  max: wholeNumberFlag('At most this many', 0),
  never: { type: 'boolean', describe: 'None matches' },
  'only-tools': namesFlag('No tool but these was called (names or globs, with commas)'),
  order: namesFlag('These tools were called in this order (with commas)'),
  'order-mode': choiceFlag('What --order allows', ORDER_MODES),
  answer: textFlag("The agent's answer in a turn equals this"),
  'answer-include': textFlag('It includes this'),
  'answer-pattern': nameFlag('It matches this regular expression'),
  after: valueFlag('It came after a call of this tool in its turn; or give a selection of calls as JSON', (text) =>
    (text.startsWith('{') ? objectFlag : nameFlag)('').coerce(text),
  ),
  'only-writes': namesFlag('No file but these was added, modified or deleted (paths or globs, with commas)'),
  'file-written': nameFlag('Such a file was added or modified (a path or a glob)'),
  'file-deleted': nameFlag('Such a file was deleted'),
  'file-read': nameFlag('Such a file was read'),
  content: textFlag("The file's content equals this"),
  'content-include': nameFlag('It includes this'),
  terminal: nameFlag('Such a command ran (a glob)'),
  'stop-reason': nameFlag('Every turn ended so'),
  method: nameFlag('A request or notification of this method was sent'),
  'max-tokens': wholeNumberFlag('The turns took at most this many tokens', 0),
  'max-cost': numberFlag('They cost at most this'),
} as const;

/** The expectation that the flags give, if any. */
function expectationOf(args: InferredOptionTypes<typeof EXPECTATION_FLAGS>): Expectation | undefined {
  const { count, min, max, never, order, method } = args;
  if (args.content !== undefined && args['content-include'] !== undefined)
    throw usageError('--content cannot be combined with --content-include', 'expect');
  const fields = {
    ...callFilterOf({ ...args, session: undefined }),
    count,
    min,
    max,
    never,
    onlyTools: args['only-tools'],
    order,
    mode: args['order-mode'],
    answer: patternOrText('answer', args.answer, args['answer-pattern']),
    answerInclude: args['answer-include'],
    after: args.after,
    onlyWrites: args['only-writes'],
    fileWritten: args['file-written'],
    fileDeleted: args['file-deleted'],
    fileRead: args['file-read'],
    content: args.content ?? includes(args['content-include']),
    terminal: args.terminal,
    stopReason: args['stop-reason'],
    method,
    maxTokens: args['max-tokens'],
    maxCost: args['max-cost'],
  };
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}

const wait = durationFlag('Wait up to this long for a live run to meet it (default: 30s)');

export const command = defineCommand({
  flags: {
    ...RUN_FLAGS,
    ...ACROSS_FLAGS,
    ...EXPECTATION_FLAGS,
    wait: {
      type: 'string',
      describe: wait.describe,
      coerce: (value: unknown) => (value ? wait.coerce(value) : DEFAULT_WAIT_MS),
    },
    ...REPORT_FLAGS,
  },
  positionals: { expectations: 'An expectation file in YAML or JSON, or - for standard input' },
  examples: [
    "taps expect --tool shipping_quote --status success --text '9.00 USD'",
    "taps expect --tool 'delete_*' --never",
    'taps expect shipping.yaml --junit report.xml',
    'taps expect policy.yaml --since 7d',
  ],
  async run(args) {
    const { expectations: file, session, evidence } = args;
    const fromFlags = expectationOf(file === undefined ? args : { ...args, evidence: undefined });
    if (file !== undefined && fromFlags)
      throw usageError(`Unknown argument: ${file} (an expectation is given by flags or by a file, not both)`, 'expect');
    const given =
      file === undefined
        ? fromFlags
        : (await import('../../query/expectation-file.js')).readExpectationFile(file, evidence);
    if (!given)
      throw usageError('Say what to expect: name an expectation file, or give a flag such as --tool.', 'expect');
    const expectations = validated([given].flat().map((one): Expectation => withoutUndefined({ session, ...one })));
    if (isAcross(args)) return (await import('../across/expect.js')).printExpectations(args, expectations);

    const results =
      args.wait === undefined
        ? (printsText(args) ? evaluateToPrint : evaluate)(addressToJudge(args), expectations)
        : await evaluateUntilMet(() => runToJudge(args), expectations, { timeout: args.wait });
    process.exitCode = EXIT[worstOf(results.map(({ outcome }) => outcome))];
    await printReport(args, {
      text: resultLines(results),
      json: results,
      junit: [{ name: file ?? 'taps expect', cases: results }],
    });
  },
});

import { chosenRun } from '../chosen-run.js';
import { choiceFlag, defineCommand, wholeNumberFlag } from '../command.js';
import { EXIT } from '../exit-status.js';
import { CALL_FLAGS, callFilterOf, JSON_FLAG, RUN_FLAGS } from '../flags.js';
import { outcomeLines } from '../outcome.js';
import { jsonLine, writeLines } from '../output.js';
import { usageError } from '../usage.js';

export const command = defineCommand({
  flags: {
    ...RUN_FLAGS,
    ...CALL_FLAGS,
    tool: { ...CALL_FLAGS.tool, demandOption: true },
    count: wholeNumberFlag('count', 'Exactly this many calls match (default: at least 1)', 0),
    min: wholeNumberFlag('min', 'At least this many', 0),
    max: wholeNumberFlag('max', 'At most this many', 0),
    evidence: choiceFlag('evidence', 'What counts as proof of a call', ['wire']),
    ...JSON_FLAG,
  },
  positionals: { file: 'An expectation file' },
  examples: [
    "taps expect --tool shipping_quote --status success --text '9.00 USD'",
    'taps expect --tool delete_file --count 0',
  ],
  async run(args) {
    if (args.file !== undefined) throw usageError(`Unknown argument: ${args.file}`, 'expect');
    const { tool: _, ...filter } = callFilterOf(args);
    const { count, min, max, evidence } = args;
    const result = chosenRun(args).evaluateToolCall(args.tool, { ...filter, count, min, max, evidence });
    process.exitCode = EXIT[result.outcome];
    await writeLines(args.json ? [jsonLine(result)] : outcomeLines(result));
  },
});

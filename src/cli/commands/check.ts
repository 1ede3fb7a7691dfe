import { describeChecked } from '../../query/check/check.js';
import { type CheckResult, LEVELS, type Level, type RuleId, ruleIds } from '../../query/check/findings.js';
import { describeCount, foldRepeats } from '../../query/check/repeats.js';
import type { JunitSuite } from '../../query/junit.js';
import { excerpt } from '../../text/text.js';
import { runToJudge } from '../chosen-run.js';
import { defineCommand, repeatable, valueFlag } from '../command.js';
import { ACROSS_FLAGS, isAcross, RUN_FLAGS } from '../flags.js';
import { outcomeLines, printReport, printsText, REPORT_FLAGS } from '../outcome.js';
import { EXIT, paint, warn } from '../output.js';

const ruleFlag = valueFlag(`Set a rule's level, as RULE=${LEVELS.join('|')}`, (text): [RuleId, Level] => {
  const rule = ruleIds().find((id) => text.startsWith(`${id}=`));
  const level = LEVELS.find((one) => text === `${rule}=${one}`);
  if (rule && level) return [rule, level];
  throw new Error(`takes RULE=${LEVELS.join('|')}, not "${excerpt(text)}"; the rules are ${ruleIds().join(', ')}`);
});

export const command = defineCommand({
  flags: {
    ...RUN_FLAGS,
    ...ACROSS_FLAGS,
    strict: { type: 'boolean', describe: 'Make every warning an error, except where --rule sets a level' },
    rule: { ...repeatable(ruleFlag), values: ruleIds().map((rule) => `${rule}=`) },
    ...REPORT_FLAGS,
  },
  examples: [
    'taps check',
    'taps check --strict',
    'taps check --rule invalid-message=error --rule stdout-noise=off --junit report.xml',
  ],
  async run(args) {
    const options = { session: args.session, strict: args.strict, rules: Object.fromEntries(args.rule ?? []) };
    if (isAcross(args)) return (await import('../across/check.js')).printChecks(args, options, suiteOf);
    const result = runToJudge(args).evaluateChecks(options);
    process.exitCode = EXIT[result.outcome];
    const text = outcomeLines(result).map((line) =>
      line.replace(
        /^ {2}(error|warning)(?= )/,
        (_, level) => `  ${paint(level === 'error' ? 'red' : 'yellow', level)}`,
      ),
    );
    await printReport(args, { text, json: result.findings, junit: [suiteOf(result)] });
    if (printsText(args)) return;
    for (const reason of result.reasons) warn(`cannot tell: ${reason}`);
    warn(describeChecked(result).join(' '));
  },
});

/** A test case for each rule, and one for the evidence. */
function suiteOf({ run, findings, reasons, checked }: Omit<CheckResult, 'message' | 'outcome'>): JunitSuite {
  const cases = checked.rules.map((rule): JunitSuite['cases'][number] => {
    const errors = findings.filter((finding) => finding.rule === rule && finding.level === 'error');
    const message = foldRepeats(errors, ({ call, message: text }) => (call === null ? '' : text))
      .slice(0, 100)
      .map(({ frame, message: text, count }) => `frame ${frame}${describeCount(count)}: ${text}`)
      .join('\n');
    return { name: rule, outcome: errors.length > 0 ? 'fail' : 'pass', message };
  });
  const evidence = {
    name: 'evidence',
    outcome: reasons.length > 0 ? 'cannot-tell' : 'pass',
    message: reasons.join('\n'),
  } as const;
  return { name: `taps check ${run}`, cases: [...cases, evidence] };
}

import { checkRuns } from '../../query/across/check.js';
import { isMiss } from '../../query/across/outcomes.js';
import type { RunCheckResult } from '../../query/across/results.js';
import type { CheckOptions } from '../../query/check/findings.js';
import type { JunitSuite } from '../../query/junit.js';
import { locateDatabase } from '../../store/location.js';
import { flagsToRead } from '../../store/stand-ins.js';
import { append } from '../../text/lists.js';
import { excerpt, plural, tapsCommand } from '../../text/text.js';
import { countOutcomes, printsText } from '../outcome.js';
import { type Cell, numberCell, table, warn } from '../output.js';
import { judgeRuns } from './from-runs.js';
import { type JudgingArgs, printVerdict } from './verdict.js';

/** A noisy server warns in each of its runs, so runs that only warn are cut short. */
const MAX_WARNING_RUNS = 20;

export async function printChecks(
  args: JudgingArgs,
  options: CheckOptions,
  suiteOf: (result: RunCheckResult) => JunitSuite,
): Promise<void> {
  const judged = await judgeRuns(args, (chosen) => checkRuns(chosen, options));
  const { results } = judged;
  const writesJunit = args.junit !== undefined || args.reporter === 'junit';
  await printVerdict(args, judged, {
    text: results.length > 0 ? linesOf(results, args) : [],
    json: results.flatMap(({ run, findings }) => findings.map((finding) => ({ run, ...finding }))),
    junit: writesJunit ? results.filter(({ outcome }) => outcome !== 'not-applicable').map(suiteOf) : [],
  });
  if (printsText(args)) return;
  for (const { run, outcome, reasons } of results)
    if (outcome === 'cannot-tell') warn(`cannot tell of run ${run}: ${reasons[0]}`);
  warn(totalOf(results));
}

function linesOf(results: RunCheckResult[], { db }: JudgingArgs): string[] {
  const misses = results.filter(({ outcome }) => isMiss(outcome));
  const warning = results.slice(misses.length).filter(({ findings }) => findings.length > 0);
  const shown = [...misses, ...warning.slice(0, MAX_WARNING_RUNS)];
  if (!shown[0]) return [totalOf(results)];
  const source = db === undefined ? [] : flagsToRead(locateDatabase(db));
  return [
    ...table(['RUN', 'LEVEL', 'RULE', 'COUNT', 'FIRST'], shown.flatMap(rowsOf)),
    ...(warning.length > MAX_WARNING_RUNS
      ? [`and ${plural(warning.length - MAX_WARNING_RUNS, 'more run')} with warnings (--json lists them)`]
      : []),
    '',
    totalOf(results),
    `See one: ${tapsCommand(['check', ...source], { run: shown[0].run })}`,
  ];
}

/** One row for each rule, errors first. */
function rowsOf({ run, outcome, findings, reasons }: RunCheckResult): Cell[][] {
  const byRule = new Map<string, typeof findings>();
  for (const finding of findings.toSorted((a, b) => a.level.localeCompare(b.level)))
    append(byRule, finding.rule, finding);
  const rows = [...byRule].map(([rule, own]): Cell[] => {
    const { level = '', message = '' } = own[0] ?? {};
    return [
      run,
      { text: level, style: level === 'error' ? 'red' : 'yellow' },
      rule,
      numberCell(own.reduce((sum, { count }) => sum + count, 0)),
      excerpt(message, 200),
    ];
  });
  const doubt: Cell[] = [
    run,
    { text: 'cannot tell', style: 'yellow' },
    '-',
    numberCell(reasons.length),
    excerpt(reasons[0] ?? '', 200),
  ];
  return outcome === 'cannot-tell' ? [doubt, ...rows] : rows;
}

function totalOf(results: RunCheckResult[]): string {
  return `Checked ${plural(results.length, 'run')}: ${countOutcomes(results, 'passed')}.`;
}

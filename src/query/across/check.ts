import { type SummarizedRun, selectRows } from '../../store/derived/queries.js';
import type { FindingRow } from '../../store/derived/schema.js';
import { withoutUndefined } from '../../text/json.js';
import { checkRun } from '../check/check.js';
import { type CheckOptions, type Finding, type RuleId, ruleIds } from '../check/findings.js';
import { type CheckReport, RunCheck } from '../check/run-check.js';
import { outcomeOf } from '../expect/judge.js';
import type { RunView } from '../run-view.js';
import type { ChosenRuns } from './chosen-runs.js';
import { KeptAnswers } from './kept-answers.js';
import { isUnpromptedRun, resultsOfRuns, worstFirst } from './outcomes.js';
import type { ResultsOfRuns, RunCheckResult } from './results.js';

const NOTHING_CHECKED = { frames: 0, agents: 0, servers: 0, calls: 0, joined: 0, edits: 0, undecided: 0 };

/** Checks each run by itself. Where the tables cannot answer for these options, the run is folded, once. */
export function checkRuns(chosen: ChosenRuns, options: CheckOptions = {}): ResultsOfRuns<RunCheckResult> {
  // Bad options are refused even if there is no run.
  new RunCheck(options);
  const { session, strict = false } = options;
  const rules = withoutUndefined(options.rules ?? {});
  const hasOwnLevels = strict || Object.keys(rules).length > 0;
  // With a rule off, another may report what it had left to that one.
  const findsOthers = session !== undefined || Object.values(rules).includes('off');
  const answers =
    hasOwnLevels || findsOthers
      ? new KeptAnswers<CheckReport>(chosen, ['check', rules, strict, session ?? null])
      : undefined;
  const rows = selectRows(chosen.reader.db, 'findings', findsOthers ? [] : chosen.runs);
  const allRules = ruleIds();
  const ask = (view: RunView): CheckReport => {
    const { message: _, run: __, ...report } = checkRun(view, options);
    return report;
  };
  const reportOf = (run: SummarizedRun): CheckReport => {
    const checked = { rules: allRules, ...NOTHING_CHECKED, ...(JSON.parse(run.checked) as object) };
    // An open verdict casts doubt only if its rule is an error.
    if (answers && run.failure === null && (findsOthers || checked.undecided > 0)) return answers.of(run, ask);
    const findings = (rows.get(run.id) ?? []).map(findingOf).map((finding) => {
      const isError = (rules[finding.rule] ?? (strict ? 'error' : finding.level)) === 'error';
      return { ...finding, level: isError ? ('error' as const) : ('warning' as const) };
    });
    const reasons = JSON.parse(run.reasons) as string[];
    const hasError = findings.some(({ level }) => level === 'error');
    return { outcome: outcomeOf(reasons.length === 0, hasError), findings, reasons, checked };
  };

  const results = chosen.runs.map((run, index): RunCheckResult => {
    chosen.selection.onProgress?.(index, chosen.runs.length);
    const report = reportOf(run);
    // An idle server lost nothing, so all that can be in doubt is that nobody spoke to it.
    const isApart = report.outcome === 'cannot-tell' && (run.idle === 1 || isUnpromptedRun(chosen, run));
    return { run: run.name, ...report, outcome: isApart ? 'not-applicable' : report.outcome };
  });
  answers?.save();
  const unapplied = results.every(({ outcome }) => outcome === 'not-applicable')
    ? ['no run has anything to check']
    : [];
  return resultsOfRuns(
    chosen,
    worstFirst(results, ({ outcome }) => [outcome]),
    unapplied,
  );
}

export function findingOf({ rule, level, message, frame, connection, call, topic, count, spec }: FindingRow): Finding {
  return { rule: rule as RuleId, level, message, frame, connection, call, topic, count, spec };
}

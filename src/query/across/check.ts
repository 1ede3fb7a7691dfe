import { type SummarizedRun, selectRows } from '../../store/derived/queries.js';
import type { FindingRow } from '../../store/derived/rows.js';
import { checkRun } from '../check/check.js';
import { type CheckOptions, type Finding, RULE_IDS } from '../check/findings.js';
import { type CheckReport, RunCheck } from '../check/run-check.js';
import type { RunView } from '../run-view.js';
import type { ChosenRuns } from './chosen-runs.js';
import { KeptAnswers, withoutUndefined } from './kept-answers.js';
import { resultsOfRuns, worstFirst } from './outcomes.js';
import type { ResultsOfRuns, RunCheckResult } from './results.js';

const NOTHING_CHECKED = { frames: 0, agents: 0, servers: 0, calls: 0, joined: 0, undecided: 0 };

/** Checks each run by itself. The tables hold the findings at the rules' own levels; other options need a fold, once. */
export function checkRuns(chosen: ChosenRuns, options: CheckOptions = {}): ResultsOfRuns<RunCheckResult> {
  // Bad options are refused even if there is no run.
  new RunCheck(options);
  const { rules = {}, ...others } = withoutUndefined(options);
  const isUsual = Object.keys(rules).length === 0 && !Object.values(others).some(Boolean);
  const answers = isUsual ? undefined : new KeptAnswers<CheckReport>(chosen, ['check', rules, others]);
  const findings = selectRows(chosen.reader.db, 'findings', isUsual ? chosen.runs : []);
  const ask = (view: RunView): CheckReport => {
    const { message: _, run: __, ...report } = checkRun(view, options);
    return report;
  };

  const results = chosen.runs.map((run): RunCheckResult => {
    const report =
      answers && run.failure === null ? answers.of(run, ask) : storedReport(run, findings.get(run.id) ?? []);
    // An idle server lost nothing, so all that can be in doubt is that nobody spoke to it.
    const isApart = run.idle === 1 && report.outcome === 'cannot-tell';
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

function storedReport({ outcome, reasons, checked }: SummarizedRun, rows: FindingRow[]): CheckReport {
  return {
    outcome,
    findings: rows.map(findingOf),
    reasons: JSON.parse(reasons) as string[],
    checked: { rules: RULE_IDS, ...NOTHING_CHECKED, ...(JSON.parse(checked) as object) },
  };
}

export function findingOf({ rule, level, message, frame, connection, call, details }: FindingRow): Finding {
  return { rule, level, message, frame, connection, call, ...JSON.parse(details) };
}

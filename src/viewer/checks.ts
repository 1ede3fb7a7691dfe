import type { Connection } from '../protocol/frame.js';
import { describeChecked, foldFindings } from '../query/check/check.js';
import type { CheckReport } from '../query/check/run-check.js';

export type Checked = ReturnType<typeof checkedOf>;

/** The checks' result as the page shows it. The page takes only its type, since it must not bundle the checks. */
export function checkedOf(report: CheckReport, connections: Connection[]) {
  const { outcome, findings, reasons } = report;
  const doubts = outcome === 'cannot-tell' ? reasons.slice(0, 10).map((reason) => `Cannot tell: ${reason}.`) : [];
  const folded = foldFindings(findings, connections);
  const countOf = (wanted: string): number => folded.filter(({ level }) => level === wanted).length;
  // A call is compared if it has both a report and a request.
  const counts = {
    compared: report.checked.joined + report.checked.edits,
    errors: countOf('error'),
    warnings: countOf('warning'),
  };
  return { findings, summary: { outcome, ...counts, notes: [...doubts, ...describeChecked(report)] } };
}

import { describeChecked } from '../query/check/check.js';
import type { CheckReport } from '../query/check/run-check.js';
import type { Checked } from './run/snapshot.js';

/** A report as the page shows it. */
export function checkedOf(report: CheckReport): Checked {
  const { outcome, findings, reasons } = report;
  const doubts = outcome === 'cannot-tell' ? reasons.slice(0, 10).map((reason) => `Cannot tell: ${reason}.`) : [];
  return { outcome, findings, compared: report.checked.joined, notes: [...doubts, ...describeChecked(report)] };
}

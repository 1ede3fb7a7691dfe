import { plural, printable } from '../../text/text.js';
import { describeCount } from '../check/repeats.js';
import { reportOn } from '../check/run-check.js';
import { newFindings } from '../diff/findings.js';
import type { ExpectationOf } from './expectation.js';
import { type Judgement, outcomeOf, type Subject } from './judge.js';

/** Compares as `taps diff` does, with the list in place of the first run. */
export function judgeOnlyFindings(
  subject: Subject,
  { onlyFindings, session }: ExpectationOf<'onlyFindings'>,
): Judgement {
  const { findings, reasons, checked } = reportOn(subject, session);
  const others = newFindings(onlyFindings, findings).map(({ rule, frame, count, message }) => ({
    label: `${rule}${describeCount(count)}`,
    details: () => printable(message),
    frame: frame ?? 1,
  }));
  return {
    outcome: outcomeOf(reasons.length === 0, others.length > 0),
    wanted: onlyFindings.length === 0 ? 'no finding' : `no finding beyond the ${onlyFindings.length} given`,
    found: String(others.length),
    searched: plural(checked.frames, 'frame'),
    reasons,
    matches: [],
    listed: ['New', others],
  };
}

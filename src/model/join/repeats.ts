import { append, countWhile } from '../../text/lists.js';
import { answerFrameOf, decisionAt, isDecision, isWorkOf } from './denials.js';
import type { ReportedCall } from './sides.js';

/** Marks the calls that went ahead with no answer of their own, while the last answer to an equal call was a denial. */
export function markRepeatsOfDenied(reports: ReportedCall[]): void {
  if (!reports.some(({ permissions, isDenial }) => permissions.some(isDenial))) return;
  const decisions = reports
    .flatMap((reported) => {
      const decided = reported.permissions.filter((asked) => isDecision(reported, asked));
      const keys = decided.length > 0 ? keysOf(reported) : [];
      return decided.map((asked) => ({ keys, frame: answerFrameOf(asked), isDenial: reported.isDenial(asked) }));
    })
    .sort((one, other) => one.frame - other.frame);
  const byWork = new Map<string, typeof decisions>();
  for (const decision of decisions) for (const key of decision.keys) append(byWork, key, decision);
  for (const reported of reports) {
    const unasked = framesOfWork(reported).filter((frame) => !decisionAt(reported, frame));
    reported.repeatsDenied = keysOf(reported).some((key) => {
      const answers = byWork.get(key) ?? [];
      return unasked.some((frame) => answers[countWhile(answers, (one) => one.frame < frame) - 1]?.isDenial);
    });
  }
}

/** When it went ahead. With no request to show that, it may have been at either end of its report. */
function framesOfWork(reported: ReportedCall): number[] {
  if (reported.wire) return [reported.wire.start];
  const frames = reported.requests.filter((one) => isWorkOf(reported, one)).map(({ frame }) => frame);
  return frames.length > 0 || reported.permissions.length > 0 ? frames : [reported.start, reported.end];
}

function keysOf(reported: ReportedCall): string[] {
  const { agent, report, earliest } = reported;
  return [
    ...new Set(
      worksOf(reported).map((work) => JSON.stringify([agent.connection.id, report.session.id, earliest, work])),
    ),
  ];
}

/** Two calls are equal if they have one of these in common: their diffs, their command, or their tool and arguments. */
function worksOf({ claims, report, requests, argumentKeys: [values] }: ReportedCall): unknown[] {
  const diffs = report.shownDiffs.map(({ path, newText }) => [path, newText]);
  return [
    diffs.length > 0 && diffs,
    claims.command?.source !== 'guess' && claims.command?.line,
    ...requests.map((one) => one.kind === 'terminal' && one.command),
    values && [claims.certain[0]?.tool ?? claims.name, values],
  ].filter(Boolean);
}

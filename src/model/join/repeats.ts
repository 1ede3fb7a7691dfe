import { append, countWhile } from '../../text/lists.js';
import { answerFrameOf, decisionAt, isDecision, isDeed } from './denials.js';
import type { Said } from './sides.js';

/** Marks the calls that went ahead with no answer of their own, while the last answer to an equal call was a denial. */
export function markRepeatsOfDenied(reports: Said[]): void {
  if (!reports.some(({ permissions, isDenial }) => permissions.some(isDenial))) return;
  const decisions = reports
    .flatMap((said) => {
      const decided = said.permissions.filter((asked) => isDecision(said, asked));
      const keys = decided.length > 0 ? keysOf(said) : [];
      return decided.map((asked) => ({ keys, frame: answerFrameOf(asked), isDenial: said.isDenial(asked) }));
    })
    .sort((one, other) => one.frame - other.frame);
  const byWork = new Map<string, typeof decisions>();
  for (const decision of decisions) for (const key of decision.keys) append(byWork, key, decision);
  for (const said of reports) {
    const unasked = framesOfWork(said).filter((frame) => !decisionAt(said, frame));
    said.repeatsDenied = keysOf(said).some((key) => {
      const answers = byWork.get(key) ?? [];
      return unasked.some((frame) => answers[countWhile(answers, (one) => one.frame < frame) - 1]?.isDenial);
    });
  }
}

/** When it went ahead. With no request to show that, it may have been at either end of its report. */
function framesOfWork(said: Said): number[] {
  if (said.sent) return [said.sent.start];
  const frames = said.requests.filter((one) => isDeed(said, one)).map(({ frame }) => frame);
  return frames.length > 0 || said.permissions.length > 0 ? frames : [said.start, said.end];
}

function keysOf(said: Said): string[] {
  const { agent, report, earliest } = said;
  return [
    ...new Set(worksOf(said).map((work) => JSON.stringify([agent.connection.id, report.session.id, earliest, work]))),
  ];
}

/** Two calls are equal if they have one of these in common: their diffs, their command, or their tool and arguments. */
function worksOf({ claims, report, requests, argumentKeys: [values] }: Said): unknown[] {
  const diffs = report.shownDiffs.map(({ path, newText }) => [path, newText]);
  return [
    diffs.length > 0 && diffs,
    claims.command?.source !== 'guess' && claims.command?.line,
    ...requests.map((one) => one.kind === 'terminal' && one.command),
    values && [claims.certain[0]?.tool ?? claims.name, values],
  ].filter(Boolean);
}

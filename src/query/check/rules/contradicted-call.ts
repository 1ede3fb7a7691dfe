import type { Disagreement } from '../../../model/arguments/values.js';
import { describeError } from '../../../model/error-words.js';
import { excerptJson } from '../../../text/json.js';
import { excerpt } from '../../../text/text.js';
import { atReport, atRequest, type Rule } from '../rule.js';

const MAX_SHOWN = 3;

const isOfStatus = ({ path }: Disagreement): boolean => path === 'status';

export const contradictedCall = {
  id: 'contradicted-call',
  level: 'error',
  explanation:
    "The report disagrees with the server's traffic or the editor's answer, on the arguments or the outcome.",
  *test({ calls }) {
    for (const evidence of calls) {
      const { call, disagreements, denial } = evidence;
      // A denied call that was sent and is reported as failed has one fault, that of having been sent.
      const differing = disagreements.filter((one) => !(denial && isOfStatus(one) && one.reported === 'error'));
      if (differing.length === 0) continue;
      const error = differing.some(isOfStatus) && call.error?.message && excerpt(describeError(call.error), 400);
      const problem = `was not as reported: ${describe(differing)}${error ? ` (${error})` : ''}`;
      yield differing.every(isOfStatus) ? atReport(evidence, problem) : atRequest(evidence, problem);
    }
  },
} as const satisfies Rule;

function describe(disagreements: Disagreement[]): string {
  const show = (value: unknown): string => (value === undefined ? 'nothing' : excerptJson(value, 80));
  const shown = disagreements
    .slice(0, MAX_SHOWN)
    .map(
      ({ path, reported, wire }) =>
        `${excerpt(path, 60)} is ${show(reported)} in the report and ${show(wire)} on the wire`,
    );
  const more = disagreements.length > MAX_SHOWN ? [`and ${disagreements.length - MAX_SHOWN} more`] : [];
  return [...shown, ...more].join('; ');
}

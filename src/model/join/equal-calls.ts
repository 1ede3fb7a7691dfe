import { append, countWhile, MAX_COMPARED } from '../../text/lists.js';
import type { ReportedCall } from './sides.js';

/** Finds, for a report with no request, an equal call whose request may have answered both. */
export class EqualCalls {
  readonly #joined = new Map<string, ReportedCall[]>();

  constructor(reports: ReportedCall[]) {
    for (const reported of reports)
      if (reported.wire && reported.claims.status === 'completed') append(this.#joined, keyOf(reported), reported);
  }

  /** `certain` if the two were open together, and are known to have the same arguments. */
  twinOf(reported: ReportedCall): { twin: ReportedCall; certain: boolean } | undefined {
    if (reported.claims.namings.length === 0) return undefined;
    const equals = this.#joined.get(keyOf(reported)) ?? [];
    const next = countWhile(equals, ({ start }) => start < reported.start);
    const near = equals.slice(Math.max(0, next - MAX_COMPARED), next + MAX_COMPARED);
    const together = near.find(({ start, end }) => start <= reported.end && reported.start <= end);
    if (together) return { twin: together, certain: reported.argumentKeys.length > 0 };
    // An agent that reports calls only when they are over does not show which were open together.
    const late = reported.start === reported.end ? near.find(({ start, wire }) => start > (wire?.end ?? 0)) : undefined;
    return late && { twin: late, certain: false };
  }
}

function keyOf({ agent, earliest, claims, argumentKeys }: ReportedCall): string {
  const [naming] = claims.namings;
  return `${agent.connection.id} ${earliest} ${naming?.servers[0]?.names[0]} ${naming?.tool} ${argumentKeys[0]}`;
}

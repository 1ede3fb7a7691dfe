import { append, countWhile, MAX_COMPARED } from '../../text/lists.js';
import type { Said } from './sides.js';

/** Finds, for a report with no request, an equal call whose request may have answered both. */
export class EqualCalls {
  readonly #joined = new Map<string, Said[]>();

  constructor(reports: Said[]) {
    for (const said of reports)
      if (said.sent && said.claims.status === 'completed') append(this.#joined, keyOf(said), said);
  }

  /** `certain` if the two were open together, and are known to have the same arguments. */
  twinOf(said: Said): { twin: Said; certain: boolean } | undefined {
    if (said.claims.namings.length === 0) return undefined;
    const equals = this.#joined.get(keyOf(said)) ?? [];
    const next = countWhile(equals, ({ start }) => start < said.start);
    const near = equals.slice(Math.max(0, next - MAX_COMPARED), next + MAX_COMPARED);
    const together = near.find(({ start, end }) => start <= said.end && said.start <= end);
    if (together) return { twin: together, certain: said.argumentKeys.length > 0 };
    // An agent that reports calls only when they are over does not show which were open together.
    const late = said.start === said.end ? near.find(({ start, sent }) => start > (sent?.end ?? 0)) : undefined;
    return late && { twin: late, certain: false };
  }
}

function keyOf({ agent, earliest, claims, argumentKeys }: Said): string {
  const [naming] = claims.namings;
  return `${agent.connection.id} ${earliest} ${naming?.servers[0]?.names[0]} ${naming?.tool} ${argumentKeys[0]}`;
}

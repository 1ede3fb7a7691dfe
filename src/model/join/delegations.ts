import { countWhile, MAX_COMPARED } from '../../text/lists.js';
import { mayServe, type Said, type Sent } from './sides.js';

/** The report of a subagent that made a call. `doubt` is why it only may have. */
export interface Delegation {
  said: Said;
  doubt?: string | undefined;
}

/** Finds the delegation that a call with no report belongs to. Most agents report nothing of what a subagent does. */
export class Delegations {
  readonly #all: Said[];

  constructor(reports: Said[]) {
    const delegations = reports.filter(({ claims, denied, sent }) => claims.role === 'delegate' && !denied && !sent);
    this.#all = delegations.sort((one, other) => one.start - other.start);
  }

  of(sent: Sent): Delegation | undefined {
    const begun = countWhile(this.#all, ({ start }) => start < sent.end);
    const near = this.#all.slice(Math.max(0, begun - MAX_COMPARED), begun).reverse();
    const found = near.flatMap((said) => (mayServe(sent.server, said.agent) ? (relate(said, sent) ?? []) : []));
    return found.find(({ doubt }) => doubt === undefined) ?? found[0];
  }
}

function relate(said: Said, sent: Sent): Delegation | undefined {
  const { profile } = said.agent;
  const isFromSubagent = profile.isFromSubagent(sent.wire.meta);
  if (isFromSubagent !== undefined) return isFromSubagent ? { said } : undefined;
  if (sent.start < said.earliest) return undefined;
  const inBackground = said.runsInBackground;
  if (sent.start > (inBackground ? said.latest : said.end))
    return inBackground ? { said, doubt: 'a subagent that an earlier turn left running may have made it' } : undefined;
  const doubt = 'it was sent while a subagent was at work, whose calls this agent reports as a rule';
  return { said, doubt: profile.reportsSubagentCalls ? doubt : undefined };
}

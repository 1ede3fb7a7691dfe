import { countWhile, MAX_COMPARED } from '../../text/lists.js';
import { mayServe, type ReportedCall, type WireCall } from './sides.js';

/** The report of a subagent that made a call. `doubt` is why it only may have. */
export interface Delegation {
  reported: ReportedCall;
  doubt?: string | undefined;
}

/** Finds the delegation that a call with no report belongs to. Most agents report nothing of what a subagent does. */
export class Delegations {
  readonly #all: ReportedCall[];

  constructor(reports: ReportedCall[]) {
    const delegations = reports.filter(({ claims, denied, wire }) => claims.role === 'delegate' && !denied && !wire);
    this.#all = delegations.sort((one, other) => one.start - other.start);
  }

  of(wire: WireCall): Delegation | undefined {
    const begun = countWhile(this.#all, ({ start }) => start < wire.end);
    const near = this.#all.slice(Math.max(0, begun - MAX_COMPARED), begun).reverse();
    const found = near.flatMap((reported) =>
      mayServe(wire.server, reported.agent) ? (relate(reported, wire) ?? []) : [],
    );
    return found.find(({ doubt }) => doubt === undefined) ?? found[0];
  }
}

function relate(reported: ReportedCall, wire: WireCall): Delegation | undefined {
  const { profile } = reported.agent;
  const isFromSubagent = profile.isFromSubagent(wire.mcp.meta);
  if (isFromSubagent !== undefined) return isFromSubagent ? { reported } : undefined;
  if (wire.start < reported.earliest) return undefined;
  const inBackground = reported.runsInBackground;
  if (wire.start > (inBackground ? reported.latest : reported.end))
    return inBackground
      ? { reported, doubt: 'a subagent that an earlier turn left running may have made it' }
      : undefined;
  const doubt = 'it was sent while a subagent was at work, whose calls this agent reports as a rule';
  return { reported, doubt: profile.reportsSubagentCalls ? doubt : undefined };
}

import { stringifyJson } from '../../text/json.js';
import { append, countWhile, MAX_COMPARED } from '../../text/lists.js';
import { mentions } from '../../text/words.js';
import { agreement, mayAgree, shareNames } from './arguments.js';
import {
  argumentKeyOf,
  hasToolName,
  isShortened,
  mayServe,
  meansTool,
  mentionsTool,
  type ReportedCall,
  sharesPath,
  type WireCall,
} from './sides.js';
import { LATE, OVERLAPPING, SAME_TURN, sweep } from './sweep.js';

const ALL = { keysOfReported: () => [''], keysOfWire: () => [''] };

/** What the pairing left over on one side, and may be what it left over on the other after all. */
export function findNearMisses(reports: ReportedCall[], left: WireCall[]): Set<ReportedCall | WireCall> {
  const found = new Set<ReportedCall | WireCall>();
  for (const timing of [OVERLAPPING, LATE, SAME_TURN]) {
    sweep(reports, left, {
      ...ALL,
      timing,
      accepts: (reported, wire) =>
        mayServe(wire.server, reported.agent) &&
        (timing === SAME_TURN ? mayBeClosedEarly(reported, wire) : mayBeAbout(reported, wire, timing === LATE)),
      found: (wire, candidates) => {
        for (const side of [wire, ...candidates]) found.add(side);
      },
    });
  }
  return found;
}

/** The requests that may be of a call which the user denied earlier in the turn. */
export function findAfterDenials(reports: ReportedCall[], left: WireCall[]): Set<WireCall> {
  const found = new Set<WireCall>();
  const denied = reports.filter((reported) => reported.denied);
  sweep(denied, left, {
    keysOfReported: ({ claims, argumentKeys }) => [...claims.namings.map(({ tool }) => tool), ...argumentKeys],
    keysOfWire: (wire) => [wire.mcp.tool, ...(argumentKeyOf(wire) === '{}' ? [] : [argumentKeyOf(wire)])],
    timing: SAME_TURN,
    accepts: (reported, wire) =>
      mayServe(wire.server, reported.agent) &&
      reported.start < wire.start &&
      (mentionsTool(reported, wire) || (reported.claims.namings.length === 0 && reported.claims.isMcp !== false)) &&
      mayAgree(reported, wire),
    found: (wire) => found.add(wire),
  });
  return found;
}

/** A request that failed while a report of its tool was open. */
export interface Attempt {
  /** The next attempt was equal. */
  isRepeated: boolean;
  reports: ReportedCall[];
}

export function findAttempts(reports: ReportedCall[], left: WireCall[]): Map<WireCall, Attempt> {
  const found = new Map<WireCall, Attempt>();
  const failed = left.filter(({ mcp }) => mcp.status !== 'success');
  if (failed.length === 0) return found;
  const joined = new Map(
    reports.flatMap((reported) =>
      reported.wire ? [[{ ...reported, wire: undefined } as ReportedCall, reported.wire]] : [],
    ),
  );
  sweep([...joined.keys()], failed, {
    ...ALL,
    timing: OVERLAPPING,
    accepts: (reported, wire) =>
      reported.start < wire.start && mentionsTool(reported, wire) && mayAgree(reported, wire),
    found: (wire, candidates) =>
      found.set(wire, {
        isRepeated: candidates.some((reported) => argumentKeyOf(joined.get(reported) ?? wire) === argumentKeyOf(wire)),
        reports: candidates,
      }),
  });
  return found;
}

/** An agent may complete a call before it sends it. With no arguments in the report, that is too little to join the two. */
function mayBeClosedEarly(reported: ReportedCall, wire: WireCall): boolean {
  return (
    reported.claims.status === 'completed' &&
    !reported.denied &&
    meansTool(reported, wire) &&
    agreement(reported, wire) === 'unknown'
  );
}

/** Whether a report that was joined to nothing could be the agent's mention of this call. */
function mayBeAbout(reported: ReportedCall, wire: WireCall, isLate: boolean): boolean {
  const { claims, denied, report, argumentKeys } = reported;
  const { role, isMcp, certain, hasTarget } = claims;
  if (mentionsTool(reported, wire)) return !denied || mayAgree(reported, wire);
  if (denied || certain.length > 0) return false;
  if (isMcp) return claims.stated === undefined || isShortened(reported) || shareNames(reported, wire);
  if (role === 'delegate') return isLate;
  // A tool that we do not know may be a script or a subagent, and three agents call a delegation thinking.
  const mayMakeCalls = role === undefined || (isMcp === undefined && report.entry.toolKind === 'think');
  if (mayMakeCalls && !isLate) return true;
  if (isMcp === false) return false;
  if (shareNames(reported, wire) || sharesPath(reported, wire)) return true;
  if (hasTarget || (isLate && role !== undefined)) return false;

  const text = `${report.titles.join(' ')} ${stringifyJson(report.entry.rawInput).slice(0, 10_000)}`;
  if (mentions(text, wire.mcp.tool)) return role !== 'search' && role !== 'inert';
  return !hasToolName(reported) && argumentKeys.every((key) => key === '{}') && report.entry.toolKind !== 'switch_mode';
}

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
    // Arguments in a form that we do not know have no key, so only a request can show that they are equal.
    const hasKey = reported.argumentKeys.length > 0;
    const near = equals
      .slice(Math.max(0, next - MAX_COMPARED), next + MAX_COMPARED)
      .filter(({ wire }) => hasKey || (wire && mayAgree(reported, wire)));
    const together = near.find(({ start, end }) => start <= reported.end && reported.start <= end);
    if (together?.wire) return { twin: together, certain: hasKey || agreement(reported, together.wire) === 'equal' };
    // An agent that reports calls only when they are over does not show which were open together.
    const late = reported.start === reported.end ? near.find(({ start, wire }) => start > (wire?.end ?? 0)) : undefined;
    return late && { twin: late, certain: false };
  }
}

function keyOf({ agent, earliest, claims, argumentKeys }: ReportedCall): string {
  const [naming] = claims.namings;
  return `${agent.connection.id} ${earliest} ${naming?.servers[0]?.names[0]} ${naming?.tool} ${argumentKeys[0]}`;
}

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

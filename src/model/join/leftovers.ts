import { stringifyJson } from '../../text/json.js';
import { append, countWhile, MAX_COMPARED } from '../../text/lists.js';
import { mentions } from '../../text/words.js';
import { argumentNamesOf } from '../agents/arguments.js';
import { agreement, agrees, mayAgree, shareNames } from './arguments.js';
import type { IndirectSenders } from './indirect-senders.js';
import {
  argumentKeyOf,
  hasToolName,
  isServerNamed,
  isShortened,
  mayServe,
  meansTool,
  mentionsTool,
  type PairTest,
  type ReportedCall,
  sharesPath,
  type WireCall,
} from './sides.js';
import { AROUND, LATE, OVERLAPPING, SAME_TURN, sweep } from './sweep.js';

const ALL = { keysOfReported: () => [''], keysOfWire: () => [''] };

/** The reports and requests that were joined to nothing, and that may belong together all the same. */
export function findNearMisses(
  reports: ReportedCall[],
  left: WireCall[],
  senders: IndirectSenders,
): Set<ReportedCall | WireCall> {
  const found = [OVERLAPPING, LATE, SAME_TURN].flatMap((timing) => {
    const accepts: PairTest = (reported, wire) =>
      mayServe(wire.server, reported.agent) &&
      (reported.claims.status === 'completed' || !senders.hasBetterClaim(reported, wire)) &&
      (timing === SAME_TURN ? mayBeClosedEarly(reported, wire) : mayBeAbout(reported, wire, timing === LATE));
    return [...sweep(reports, left, timing, { ...ALL, accepts })];
  });
  return new Set(found.flat(2));
}

/** The requests whose report came before or after them, while an equal report with no request of its time was open. */
export function findCrossed(reports: ReportedCall[], calls: WireCall[]): Set<WireCall> {
  const isApart = ({ reported, start, end }: WireCall): boolean =>
    reported !== undefined && (reported.end < start || end < reported.start);
  const rivals = reports.filter(({ denied, wire, end }) => !denied && Number.isFinite(end) && (!wire || isApart(wire)));
  const accepts: PairTest = (reported, wire) =>
    reported.start < wire.start && mayServe(wire.server, reported.agent) && agrees(reported, wire);
  const found = sweep(rivals, calls.filter(isApart), AROUND, { ...ALL, accepts, takesJoined: true });
  return new Set([...found].map(([wire]) => wire));
}

/** The requests that may be of a second call under one id, whose report was merged with the first. */
export function findUnderSharedIds(reports: ReportedCall[], left: WireCall[]): Set<WireCall> {
  const shared = reports.filter(({ report }) => report.mayBeSeveral);
  const accepts: PairTest = ({ agent, report: { names, titles } }, wire) =>
    mayServe(wire.server, agent) && mentions([...names, ...titles].join(' '), wire.mcp.tool);
  const found = sweep(shared, left, SAME_TURN, { ...ALL, accepts, takesJoined: true });
  return new Set([...found].map(([wire]) => wire));
}

/** The requests that may be of a call which the user denied earlier in the turn. */
export function findAfterDenials(reports: ReportedCall[], left: WireCall[]): Set<WireCall> {
  const denied = reports.filter((reported) => reported.denied);
  const found = sweep(denied, left, SAME_TURN, {
    keysOfReported: ({ claims, argumentKeys }) => [...claims.namings.map(({ tool }) => tool), ...argumentKeys],
    keysOfWire: (wire) => [wire.mcp.tool, ...(argumentKeyOf(wire) === '{}' ? [] : [argumentKeyOf(wire)])],
    accepts: (reported, wire) =>
      mayServe(wire.server, reported.agent) &&
      reported.start < wire.start &&
      (mentionsTool(reported, wire) || (reported.claims.namings.length === 0 && reported.claims.isMcp !== false)) &&
      mayAgree(reported, wire),
  });
  return new Set([...found].map(([wire]) => wire));
}

/** Each failed request that may be an earlier attempt at a joined call, with the reports that were open when it was sent. */
export function findAttempts(reports: ReportedCall[], left: WireCall[]): Map<WireCall, ReportedCall[]> {
  const joined = reports.filter(({ wire }) => wire);
  const accepts: PairTest = (reported, wire) => reported.start < wire.start && mayBeAttempt(reported, wire);
  return new Map(sweep(joined, left.filter(hasFailed), OVERLAPPING, { ...ALL, accepts, takesJoined: true }));
}

/** The failed requests that may be attempts too, since an agent may begin its report only after it has tried once. */
export function findEarlyAttempts(reports: ReportedCall[], left: WireCall[]): Set<WireCall> {
  const joined = reports.filter(({ wire }) => wire);
  const found = [OVERLAPPING, LATE].flatMap((timing) => [
    ...sweep(joined, left.filter(hasFailed), timing, { ...ALL, accepts: mayBeAttempt, takesJoined: true }),
  ]);
  return new Set(found.map(([wire]) => wire));
}

function hasFailed({ mcp }: WireCall): boolean {
  return mcp.status !== 'success';
}

/** A report that names no tool is known by the request that it was joined to. */
function mayBeAttempt(reported: ReportedCall, wire: WireCall): boolean {
  const joined = reported.wire;
  const isOfTool =
    mentionsTool(reported, wire) ||
    (joined?.mcp.tool === wire.mcp.tool && isServerNamed(joined.server.names, wire.server));
  return isOfTool && mayAgree(reported, wire);
}

/** An agent may complete a call before it sends it. The two are not joined if the report has no arguments, or a rival. */
function mayBeClosedEarly(reported: ReportedCall, wire: WireCall): boolean {
  return (
    reported.claims.status === 'completed' && !reported.denied && meansTool(reported, wire) && mayAgree(reported, wire)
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
  /** The joined calls, by their tool and arguments, and by their tool alone. */
  readonly #joined = new Map<string, ReportedCall[]>();

  constructor(reports: ReportedCall[]) {
    for (const reported of reports)
      if (reported.wire && reported.claims.status === 'completed')
        for (const key of keysOfEqualCalls(reported)) append(this.#joined, key, reported);
  }

  /** Whether an equal call succeeded after this one's request had failed, while its report was still open. */
  hasLaterSuccess(reported: ReportedCall, failed: WireCall): boolean {
    const [equals = []] = this.#near(reported);
    return equals.some(
      ({ wire }) =>
        wire?.mcp.status === 'success' &&
        failed.end < wire.start &&
        reported.start < wire.end &&
        wire.end < reported.end,
    );
  }

  /** `certain` if the two were open together, and are known to have the same arguments. */
  twinOf(reported: ReportedCall): { twin: ReportedCall; certain: boolean } | undefined {
    if (reported.claims.namings.length === 0) return undefined;
    const [equals = [], ofTool = []] = this.#near(reported);
    // Arguments in a form that we do not know have no key, so only a request can show that they are equal.
    const hasKey = reported.argumentKeys.length > 0;
    const near = equals.filter(({ wire }) => hasKey || (wire && mayAgree(reported, wire)));
    const isTogether = ({ start, end }: ReportedCall): boolean => start <= reported.end && reported.start <= end;
    const together = near.find(isTogether);
    if (together?.wire) return { twin: together, certain: hasKey || agreement(reported, together.wire) === 'equal' };
    // An agent that reports calls only when they are over does not show which were open together.
    const late = reported.start === reported.end ? near.find(({ start, wire }) => start > (wire?.end ?? 0)) : undefined;
    // Each report may have a note of its own beside the same arguments, such as its id.
    const hasOtherNote = (other: ReportedCall): boolean =>
      isTogether(other) &&
      other.wire !== undefined &&
      agrees(reported, other.wire) &&
      namesOfInput(other) === namesOfInput(reported);
    const twin = late ?? ofTool.find(hasOtherNote);
    return twin && { twin, certain: false };
  }

  #near(reported: ReportedCall): ReportedCall[][] {
    return keysOfEqualCalls(reported).map((key) => {
      const all = this.#joined.get(key) ?? [];
      const next = countWhile(all, ({ start }) => start < reported.start);
      return all.slice(Math.max(0, next - MAX_COMPARED), next + MAX_COMPARED);
    });
  }
}

function namesOfInput({ claims }: ReportedCall): string {
  return argumentNamesOf(claims.arguments).sort().join('\n');
}

function keysOfEqualCalls({ agent, earliest, claims, argumentKeys }: ReportedCall): string[] {
  const [naming] = claims.namings;
  const tool = `${agent.connection.id} ${earliest} ${naming?.servers[0]?.names[0]} ${naming?.tool}`;
  return [`${tool} ${argumentKeys[0]}`, tool];
}

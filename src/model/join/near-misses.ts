import { stringifyJson } from '../../text/json.js';
import { mentions } from '../../text/words.js';
import { shareNames } from './arguments.js';
import {
  agreement,
  argumentKeyOf,
  hasToolName,
  isShortened,
  mayServe,
  meansIt,
  mentionsIt,
  type Said,
  type Sent,
  sharesPath,
} from './sides.js';
import { LATE, OVERLAPPING, SAME_TURN, sweep } from './sweep.js';

const ALL = { keysOfSaid: () => [''], keysOfSent: () => [''] };

/** What the pairing left over on one side, and may be what it left over on the other after all. */
export function findNearMisses(reports: Said[], left: Sent[]): Set<Said | Sent> {
  const found = new Set<Said | Sent>();
  for (const timing of [OVERLAPPING, LATE, SAME_TURN]) {
    sweep(reports, left, {
      ...ALL,
      timing,
      accepts: (said, sent) =>
        mayServe(sent.server, said.agent) &&
        (timing === SAME_TURN ? mayBeClosedEarly(said, sent) : mayBeAbout(said, sent, timing === LATE)),
      found: (sent, candidates) => {
        for (const side of [sent, ...candidates]) found.add(side);
      },
    });
  }
  return found;
}

/** The requests that may be of a call which the user denied earlier in the turn. */
export function findAfterDenials(reports: Said[], left: Sent[]): Set<Sent> {
  const found = new Set<Sent>();
  sweep(
    reports.filter(({ denied }) => denied),
    left,
    {
      keysOfSaid: ({ claims, argumentKeys }) => [...claims.namings.map(({ tool }) => tool), ...argumentKeys],
      keysOfSent: (sent) => [sent.wire.tool, ...(argumentKeyOf(sent) === '{}' ? [] : [argumentKeyOf(sent)])],
      timing: SAME_TURN,
      accepts: (said, sent) =>
        mayServe(sent.server, said.agent) &&
        said.start < sent.start &&
        (mentionsIt(said, sent) || (said.claims.namings.length === 0 && said.claims.isMcp !== false)) &&
        !Array.isArray(agreement(said, sent)),
      found: (sent) => found.add(sent),
    },
  );
  return found;
}

/** A request that failed while a report of its tool was open. */
export interface Attempt {
  /** The next attempt was equal. */
  isRepeated: boolean;
  reports: Said[];
}

export function findAttempts(reports: Said[], left: Sent[]): Map<Sent, Attempt> {
  const found = new Map<Sent, Attempt>();
  const failed = left.filter(({ wire }) => wire.status !== 'success');
  if (failed.length === 0) return found;
  const joined = new Map(
    reports.flatMap((said) => (said.sent ? [[{ ...said, sent: undefined } as Said, said.sent]] : [])),
  );
  sweep([...joined.keys()], failed, {
    ...ALL,
    timing: OVERLAPPING,
    accepts: (said, sent) => said.start < sent.start && mentionsIt(said, sent) && !Array.isArray(agreement(said, sent)),
    found: (sent, candidates) =>
      found.set(sent, {
        isRepeated: candidates.some((said) => argumentKeyOf(joined.get(said) ?? sent) === argumentKeyOf(sent)),
        reports: candidates,
      }),
  });
  return found;
}

/** An agent may complete a call before it sends it. With no arguments in the report, that is too little to join the two. */
function mayBeClosedEarly(said: Said, sent: Sent): boolean {
  return (
    said.claims.status === 'completed' && !said.denied && meansIt(said, sent) && agreement(said, sent) === 'unknown'
  );
}

/** Whether a report that was joined to nothing could be the agent's mention of this call. */
function mayBeAbout(said: Said, sent: Sent, isLate: boolean): boolean {
  const { claims, denied, report, argumentKeys } = said;
  const { role, isMcp, certain, hasTarget } = claims;
  if (mentionsIt(said, sent)) return !denied || !Array.isArray(agreement(said, sent));
  if (denied || certain.length > 0) return false;
  if (isMcp) return claims.stated === undefined || isShortened(said) || shareNames(claims.arguments, sent.wire);
  if (role === 'delegate') return isLate;
  // A tool that we do not know may be a script or a subagent, and three agents call a delegation thinking.
  const mayMakeCalls = role === undefined || (isMcp === undefined && report.entry.toolKind === 'think');
  if (mayMakeCalls && !isLate) return true;
  if (isMcp === false) return false;
  if (shareNames(claims.arguments, sent.wire) || sharesPath(said, sent)) return true;
  if (hasTarget || (isLate && role !== undefined)) return false;

  const text = `${report.titles.join(' ')} ${stringifyJson(report.entry.rawInput).slice(0, 10_000)}`;
  if (mentions(text, sent.wire.tool)) return role !== 'search' && role !== 'inert';
  return !hasToolName(said) && argumentKeys.every((key) => key === '{}') && report.entry.toolKind !== 'switch_mode';
}

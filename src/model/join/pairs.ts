import { append } from '../../text/lists.js';
import type { Naming } from '../agents/tool-catalogue.js';
import type { Basis } from '../call.js';
import { agreement, agrees, mayAgree, shareNames } from './arguments.js';
import { joinById } from './by-id.js';
import { mayBeJoined } from './disagreements.js';
import { IndirectSenders } from './indirect-senders.js';
import { EqualCalls } from './leftovers.js';
import {
  argumentKeyOf,
  isAnonymous,
  isShortened,
  join,
  mayServe,
  meansTool,
  mentionsTool,
  namesTool,
  outcomesDiffer,
  type PairTest,
  type ReportedCall,
  type WireCall,
} from './sides.js';
import { AROUND, LATE, type Matching, OVERLAPPING, rearrange, SAME_TURN, sweep, type Timing } from './sweep.js';

type Keys = Pick<Matching, 'keysOfReported' | 'keysOfWire'>;

interface PairingRule extends Matching {
  basis: Basis;
  timings: Timing[];
  /** The report does not name the tool, so the two must at least have the same outcome. */
  needsSameOutcome?: boolean;
}

const IN_ORDER = [AROUND, LATE, OVERLAPPING];

const BY_TOOL: Keys = {
  keysOfReported: ({ claims }) => claims.namings.map(({ tool }) => tool),
  keysOfWire: ({ mcp }) => [mcp.tool],
};

const BY_TOOL_AND_ARGUMENTS: Keys = {
  keysOfReported: ({ claims, argumentKeys }) =>
    claims.namings.flatMap(({ tool }) => argumentKeys.map((key) => `${tool} ${key}`)),
  keysOfWire: (wire) => [`${wire.mcp.tool} ${argumentKeyOf(wire)}`],
};

const BY_ARGUMENTS: Keys = {
  keysOfReported: (reported) => (namesNothing(reported) ? reported.argumentKeys.filter((key) => key !== '{}') : []),
  keysOfWire: (wire) => [argumentKeyOf(wire)],
};

const ANY: Keys = { keysOfReported: (reported) => (isAnonymous(reported) ? [''] : []), keysOfWire: () => [''] };

/** Whether a request may belong to a report that has ended. A built-in tool of the same name would not send one. */
const mayBeSentAfterReport: PairTest = (reported, wire) =>
  meansTool(reported, wire) || (namesTool(reported, wire) && (reported.denied || reported.claims.role === undefined));
const isSilent: PairTest = (reported, wire) =>
  (meansTool(reported, wire) || namesTool(reported, wire)) && agreement(reported, wire) === 'unknown';

/** Whether two calls with other arguments may be paired. If a side lost frames, the true partner may be among them. */
function mayPairByNameAlone(reported: ReportedCall, wire: WireCall): boolean {
  if (wire.server.fold.mayLackRequests || reported.agent.mayLackReports || wire.crowded) return false;
  return meansTool(reported, wire) || (mentionsTool(reported, wire) && shareNames(reported, wire));
}

/** These rules come first and leave denied calls out, which are likelier not to have run. */
const FOR_ALLOWED: PairingRule[] = [
  { basis: 'arguments', ...BY_TOOL_AND_ARGUMENTS, timings: IN_ORDER, accepts: mentionsTool },
  { basis: 'arguments', ...BY_TOOL, timings: IN_ORDER, accepts: agrees },
  { basis: 'name', ...BY_TOOL, timings: IN_ORDER, accepts: isSilent },
];

const FOR_THE_REST: PairingRule[] = [
  { basis: 'arguments', ...BY_TOOL_AND_ARGUMENTS, timings: [...IN_ORDER, SAME_TURN], accepts: mayBeSentAfterReport },
  {
    basis: 'arguments',
    ...BY_TOOL,
    timings: [SAME_TURN],
    accepts: (reported, wire) => mayBeSentAfterReport(reported, wire) && agrees(reported, wire),
  },
  { basis: 'arguments', ...BY_ARGUMENTS, timings: IN_ORDER, accepts: ({ denied }) => !denied, needsSameOutcome: true },
  { basis: 'name', ...BY_TOOL, timings: [AROUND, OVERLAPPING], accepts: isSilent },
  { basis: 'name', ...BY_TOOL, timings: IN_ORDER, accepts: mayDescribe },
  {
    basis: 'order',
    ...ANY,
    timings: [AROUND],
    accepts: (reported, wire) => !reported.denied && isAnonymous(reported) && mayAgree(reported, wire),
    needsSameOutcome: true,
  },
];

/**
 * Pairs calls of one tool whose arguments differ. It leaves the two apart if each is explained without the other: the
 * request by a subagent or a command, and the report by its failure or by an equal call.
 */
function byNameAlone(reports: ReportedCall[]): PairingRule {
  const senders = new IndirectSenders(reports);
  const equalCalls = new EqualCalls(reports);
  const areBothExplained: PairTest = (reported, wire) =>
    (senders.delegationOf(wire) !== undefined || senders.byCommand(wire) === 'certain') &&
    (reported.claims.status !== 'completed' || equalCalls.twinOf(reported) !== undefined);
  const accepts: PairTest = (reported, wire) =>
    !reported.denied && mayPairByNameAlone(reported, wire) && !areBothExplained(reported, wire);
  return { basis: 'name', ...BY_TOOL, timings: IN_ORDER, accepts };
}

/** Joins reports to calls on the wire, by the strongest evidence first. `calls` are in order of time. */
export function pairUp(reports: ReportedCall[], calls: WireCall[]): void {
  joinById(reports, calls);
  applyRules(reports, calls);
  if (learnNames(reports)) applyRules(reports, calls);
  markEqualCandidates(reports, calls);
}

function applyRules(reports: ReportedCall[], calls: WireCall[]): void {
  const allowed = reports.filter(({ denied }) => !denied);
  const senders = new IndirectSenders(reports);
  const isUnclaimed: PairTest = (reported, wire) => !senders.hasBetterClaim(reported, wire);
  // An agent that we do not know may report a call of its own late, so another sender's request only comes second.
  const mayBeLate: PairTest = (reported, wire) =>
    (!reported.denied && !reported.claims.arguments.isKnownForm && !outcomesDiffer(reported, wire)) ||
    isUnclaimed(reported, wire);
  const hasSenders = reports.some(({ claims }) => claims.role === 'delegate' || claims.role === 'shell');
  const tests = hasSenders ? [isUnclaimed, mayBeLate] : [mayBeLate];
  for (const rule of FOR_ALLOWED) apply(rule, allowed, calls, tests);
  for (const rule of FOR_THE_REST) apply(rule, reports, calls, tests);
  if (calls.every(({ reported }) => reported)) return;
  // Pairs that may agree go first, so that no contradiction comes from crossing two calls that were open together.
  const rule = byNameAlone(reports);
  const accepts: PairTest = (reported, wire) => mayAgree(reported, wire) && rule.accepts(reported, wire);
  for (const one of [{ ...rule, accepts }, rule]) apply(one, reports, calls, tests);
}

/** Pairs whose outcomes agree go first, so that no contradiction comes from our choice among equals. */
function apply(rule: PairingRule, reports: ReportedCall[], calls: WireCall[], tests: PairTest[]): void {
  const unjoined = (): WireCall[] => calls.filter(({ reported, owner }) => !reported && !owner);
  const fits: PairTest = (reported, wire) =>
    mayServe(wire.server, reported.agent) && rule.accepts(reported, wire) && mayBeJoined(reported, wire);
  // A call that timed out may still succeed.
  const isHonest: PairTest = (reported, wire) =>
    (!outcomesDiffer(reported, wire) || reported.claims.status === 'failed') && fits(reported, wire);
  for (const mayClash of rule.needsSameOutcome ? [false] : [false, true]) {
    for (const test of tests) {
      const accepts: PairTest = (reported, wire) =>
        outcomesDiffer(reported, wire) === mayClash && fits(reported, wire) && test(reported, wire);
      for (const timing of rule.timings) {
        const left = unjoined();
        if (left.length === 0) return;
        const open = reports.filter(({ wire }) => !wire);
        for (const [wire, [reported, ...others]] of sweep(open, left, timing, { ...rule, accepts }))
          if (reported) join(reported, wire, rule.basis, timing === LATE ? [] : others);
      }
      const mayMove: PairTest = (reported, wire) => isHonest(reported, wire) && test(reported, wire);
      if (FOR_ALLOWED.includes(rule))
        rearrange(reports, unjoined(), { ...rule, accepts: mayClash ? mayMove : accepts });
    }
  }
}

/** Whether a title may tell of this call in the agent's own words, such as "Asking quote for a price". */
function mayDescribe(reported: ReportedCall, wire: WireCall): boolean {
  const isOverruled = reported.claims.namings.every(({ label }) => label.overruled);
  return !reported.denied && !isOverruled && mentionsTool(reported, wire) && agreement(reported, wire) === 'unknown';
}

/** Whether a report names no tool that we know, and is not known to be of another. */
function namesNothing(reported: ReportedCall): boolean {
  const { namings, isMcp, stated } = reported.claims;
  return namings.length === 0 && isMcp !== false && (stated === undefined || isShortened(reported));
}

/** Where a turn has reports that say the same, only their order told which is which. */
function markEqualCandidates(reports: ReportedCall[], calls: WireCall[]): void {
  const keyOf = ({ agent, earliest, claims, argumentKeys }: ReportedCall): string =>
    `${agent.connection.id} ${earliest} ${claims.namings[0]?.tool} ${argumentKeys[0]}`;
  const alike = new Map<string, ReportedCall[]>();
  for (const reported of reports) append(alike, keyOf(reported), reported);
  // A pair is as much a guess as any other whose request its report could have had.
  for (const [reported, rival] of calls.flatMap((wire) =>
    (wire.rivals ?? []).map((other) => [wire.reported, other.wire] as const),
  ))
    if (reported && rival && rival.basis !== 'id')
      join(rival.reported as ReportedCall, rival, 'order', [...(rival.rivals ?? []), reported]);
  for (const equals of alike.values()) {
    if (equals.filter(({ denied }) => !denied).length < 2) continue;
    for (const { wire } of equals) if (wire && wire.basis !== 'id') wire.basis = 'order';
  }
}

/**
 * An agent's code has one name for each tool. So once the wire has shown which server's tool a bare programmatic name
 * stands for, that name is certain in its other reports. A title is not: a built-in tool can have the same one. Returns
 * whether any report became certain.
 */
function learnNames(reports: ReportedCall[]): boolean {
  const keyOf = ({ agent, claims }: ReportedCall): string =>
    `${agent.connection.id} ${claims.kind} ${claims.programmaticName}`;
  const bare = reports.filter((reported) => bareNaming(reported));
  const shown = new Set(bare.filter(isShownByWire).map(keyOf));
  const learnt = bare.filter(
    (reported) => !reported.wire && reported.requests.length === 0 && shown.has(keyOf(reported)),
  );
  for (const reported of learnt) {
    const certain = [bareNaming(reported) as Naming];
    reported.claims = { ...reported.claims, certain, namings: certain, isMcp: true, role: undefined };
  }
  return learnt.length > 0;
}

function bareNaming({ claims }: ReportedCall): Naming | undefined {
  if (claims.isMcp !== undefined) return undefined;
  return claims.namings.find(
    ({ whole, tool, servers }) => whole && tool === claims.programmaticName && servers.length === 1,
  );
}

function isShownByWire(reported: ReportedCall): boolean {
  const { wire } = reported;
  return wire !== undefined && agrees(reported, wire) && (wire.basis === 'id' || argumentKeyOf(wire) !== '{}');
}

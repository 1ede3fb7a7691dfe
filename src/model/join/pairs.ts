import { hasWholeSessions } from '../../protocol/frame.js';
import { append } from '../../text/lists.js';
import type { Basis } from '../call.js';
import { shareNames } from './arguments.js';
import { joinById } from './by-id.js';
import { Delegations } from './delegations.js';
import { mayBeJoined } from './disagreements.js';
import { EqualCalls } from './equal-calls.js';
import { learnNames } from './learnt-names.js';
import { rearrange } from './rearrange.js';
import {
  agreement,
  agrees,
  argumentKeyOf,
  isAnonymous,
  isShortened,
  join,
  mayServe,
  meansIt,
  mentionsIt,
  namesIt,
  outcomesDiffer,
  type Said,
  type Sent,
} from './sides.js';
import { AROUND, LATE, OVERLAPPING, SAME_TURN, type Sweep, sweep, type Timing } from './sweep.js';

type Keys = Pick<Sweep, 'keysOfSaid' | 'keysOfSent'>;

interface Rule extends Keys {
  basis: Basis;
  timings: Timing[];
  accepts(said: Said, sent: Sent): boolean;
  /** The report does not name the tool, so the two must at least have the same outcome. */
  slight?: boolean;
}

const IN_ORDER = [AROUND, LATE, OVERLAPPING];

const BY_TOOL: Keys = {
  keysOfSaid: ({ claims }) => claims.namings.map(({ tool }) => tool),
  keysOfSent: ({ wire }) => [wire.tool],
};

const BY_TOOL_AND_ARGUMENTS: Keys = {
  keysOfSaid: ({ claims, argumentKeys }) =>
    claims.namings.flatMap(({ tool }) => argumentKeys.map((key) => `${tool} ${key}`)),
  keysOfSent: (sent) => [`${sent.wire.tool} ${argumentKeyOf(sent)}`],
};

const BY_ARGUMENTS: Keys = {
  keysOfSaid: (said) => (namesNothing(said) ? said.argumentKeys.filter((key) => key !== '{}') : []),
  keysOfSent: (sent) => [argumentKeyOf(sent)],
};

const ANY: Keys = { keysOfSaid: (said) => (isAnonymous(said) ? [''] : []), keysOfSent: () => [''] };

/** A built-in tool of the same name that has finished did not send it. */
const mayComeLate = (said: Said, sent: Sent): boolean =>
  meansIt(said, sent) || (namesIt(said, sent) && (said.denied || said.claims.role === undefined));
const isSilent = (said: Said, sent: Sent): boolean =>
  (meansIt(said, sent) || namesIt(said, sent)) && agreement(said, sent) === 'unknown';

/** With anything lost on either side, each may have had its true partner there. */
function differs(said: Said, sent: Sent): boolean {
  const { agent } = said;
  const { connection, unreadableRequest } = sent.server.fold;
  const whole =
    hasWholeSessions(connection) && hasWholeSessions(agent.connection) && !unreadableRequest && !agent.unreadableUpdate;
  return (
    whole &&
    !sent.crowded &&
    (meansIt(said, sent) || (mentionsIt(said, sent) && shareNames(said.claims.arguments, sent.wire)))
  );
}

/** Only those that were allowed; a denied call is likelier not to have run. */
const FOR_ALLOWED: Rule[] = [
  { basis: 'arguments', ...BY_TOOL_AND_ARGUMENTS, timings: IN_ORDER, accepts: mentionsIt },
  { basis: 'arguments', ...BY_TOOL, timings: IN_ORDER, accepts: agrees },
  { basis: 'name', ...BY_TOOL, timings: IN_ORDER, accepts: isSilent },
];

const FOR_THE_REST: Rule[] = [
  { basis: 'arguments', ...BY_TOOL_AND_ARGUMENTS, timings: [...IN_ORDER, SAME_TURN], accepts: mayComeLate },
  {
    basis: 'arguments',
    ...BY_TOOL,
    timings: [SAME_TURN],
    accepts: (said, sent) => mayComeLate(said, sent) && agrees(said, sent),
  },
  { basis: 'arguments', ...BY_ARGUMENTS, timings: IN_ORDER, accepts: ({ denied }) => !denied, slight: true },
  { basis: 'name', ...BY_TOOL, timings: [AROUND, OVERLAPPING], accepts: isSilent },
  { basis: 'name', ...BY_TOOL, timings: IN_ORDER, accepts: mayDescribe },
  {
    basis: 'order',
    ...ANY,
    timings: [AROUND],
    accepts: (said, sent) => !said.denied && isAnonymous(said) && !Array.isArray(agreement(said, sent)),
    slight: true,
  },
];

/** A subagent's request is not held against a report that needs none: one that failed, or has an equal call. */
function byNameAlone(reports: Said[]): Rule {
  const delegations = new Delegations(reports);
  const equalCalls = new EqualCalls(reports);
  const areBothExplained = (said: Said, sent: Sent): boolean =>
    delegations.of(sent) !== undefined && (said.claims.status !== 'completed' || equalCalls.twinOf(said) !== undefined);
  const accepts: Rule['accepts'] = (said, sent) => !said.denied && differs(said, sent) && !areBothExplained(said, sent);
  return { basis: 'name', ...BY_TOOL, timings: IN_ORDER, accepts };
}

/** Joins reports to calls on the wire, by the strongest evidence first. `calls` are in order of time. */
export function pairUp(reports: Said[], calls: Sent[]): void {
  joinById(reports, calls);
  applyRules(reports, calls);
  if (learnNames(reports)) applyRules(reports, calls);
  markEqualCandidates(reports, calls);
}

function applyRules(reports: Said[], calls: Sent[]): void {
  const allowed = reports.filter(({ denied }) => !denied);
  for (const rule of FOR_ALLOWED) apply(rule, allowed, calls);
  for (const rule of FOR_THE_REST) apply(rule, reports, calls);
  if (calls.some(({ said }) => !said)) apply(byNameAlone(reports), reports, calls);
}

/** Pairs whose outcomes agree go first, so that no contradiction comes from our choice among equals. */
function apply(rule: Rule, reports: Said[], calls: Sent[]): void {
  const unjoined = (): Sent[] => calls.filter(({ said, owner }) => !said && !owner);
  for (const mayClash of rule.slight ? [false] : [false, true]) {
    const accepts = (said: Said, sent: Sent): boolean =>
      mayServe(sent.server, said.agent) &&
      outcomesDiffer(said, sent) === mayClash &&
      rule.accepts(said, sent) &&
      mayBeJoined(said, sent);
    for (const timing of rule.timings) {
      const left = unjoined();
      if (left.length === 0) return;
      const found: Sweep['found'] = (sent, [said, ...others]) =>
        join(said, sent, rule.basis, timing === LATE ? [] : others);
      const open = reports.filter(({ sent }) => !sent);
      sweep(open, left, { ...rule, timing, accepts, found });
    }
    if (FOR_ALLOWED.includes(rule) && !mayClash)
      rearrange(reports, unjoined(), { ...rule, accepts }, (said, sent) =>
        join(said, sent, 'order', sent.rivals ?? []),
      );
  }
}

/** A title in an agent's own words, such as "Asking quote for a price". */
function mayDescribe(said: Said, sent: Sent): boolean {
  const isOverruled = said.claims.namings.every(({ label }) => label.overruled);
  return !said.denied && !isOverruled && mentionsIt(said, sent) && agreement(said, sent) === 'unknown';
}

/** It names no tool that we know, and is not known to be of another. */
function namesNothing(said: Said): boolean {
  const { namings, isMcp, stated } = said.claims;
  return namings.length === 0 && isMcp !== false && (stated === undefined || isShortened(said));
}

/** Where a turn has reports that say the same, only their order told which is which. */
function markEqualCandidates(reports: Said[], calls: Sent[]): void {
  const keyOf = (said: Said): string =>
    `${said.agent.connection.id} ${said.earliest} ${said.claims.namings[0]?.tool} ${said.argumentKeys[0]}`;
  const alike = new Map<string, Said[]>();
  for (const said of reports) append(alike, keyOf(said), said);
  for (const [said, rival] of calls.flatMap((sent) =>
    (sent.rivals ?? []).map((other) => [sent.said, other.sent] as const),
  ))
    if (said && rival && rival.basis !== 'id')
      join(rival.said as Said, rival, 'order', [...(rival.rivals ?? []), said]);
  for (const equals of alike.values()) {
    if (equals.filter(({ denied }) => !denied).length < 2) continue;
    for (const { sent } of equals) if (sent && sent.basis !== 'id') sent.basis = 'order';
  }
}

import { asObject, isObject, stringifyJson } from '../../text/json.js';
import { mentions } from '../../text/words.js';
import { mayCarryErrorFlag } from '../agents/signs.js';
import { MASK } from '../masks.js';
import { resolvePath } from '../paths.js';
import { type Disagreement, hiddenByMasks, isSecretOnOneSide } from '../values.js';
import { keyOfArguments, readingOf, shareNames } from './arguments.js';
import { changeSinceAsked } from './changed-calls.js';
import { denialBefore } from './denials.js';
import {
  agreement,
  hasUnknownStatus,
  meansIt,
  mentionsIt,
  type Said,
  type Sent,
  sharesPath,
  wasClosedByCancel,
} from './sides.js';

/** Where a report and its request differ. Those that are `isUncertain` leave the verdict open. */
export function disagreementsOf(said: Said, sent: Sent): Disagreement[] {
  const { wire } = sent;
  const { certain, isMcp } = said.claims;
  // With only its id in common, the report may be of a script or a subagent that made the call.
  if (isMcp === false || sent.sharesOwner) return [];
  const isNamed = mentionsIt(said, sent);
  const other = isNamed ? undefined : certain[0];
  const compared = isNamed || shareNames(said.claims.arguments, wire) ? agreement(said, sent) : 'unknown';
  return [
    ...(other && other.tool !== wire.tool ? [{ path: 'tool', reported: other.tool, wire: wire.tool }] : []),
    ...(other?.tool === wire.tool
      ? [{ path: 'server', reported: other.servers[0]?.names[0], wire: sent.server.names[0], isUncertain: true }]
      : []),
    ...(Array.isArray(compared) ? unlessOnlyInQuestion(compared, said, sent) : []),
    ...(compared === 'equal' ? unlessOnlyInQuestion(secretsOnOneSide(said, sent), said, sent) : []),
    ...(hidesOutcome(said, sent) ? [{ path: 'status', reported: said.report.entry.status, wire: wire.status }] : []),
  ];
}

/** A request for permission may show the input in another form than the updates, which the wire bears out. */
function unlessOnlyInQuestion(found: Disagreement[], { report }: Said, { wire }: Sent): Disagreement[] {
  const { updatedInput, entry } = report;
  if (
    !updatedInput ||
    updatedInput === entry.rawInput ||
    keyOfArguments(updatedInput) !== keyOfArguments(wire.arguments)
  )
    return found;
  const shown = found.filter(({ reported, wire: sent }) => reported !== undefined && sent !== undefined);
  return shown.map((one) => ({ ...one, isUncertain: true }));
}

/** A report and a request are joined against the agent only if the report names the tool for certain. */
export function mayBeJoined(said: Said, sent: Sent): boolean {
  if (meansIt(said, sent)) return true;
  return denialBefore(said, sent) === undefined && disagreementsOf(said, sent).every(({ isUncertain }) => isUncertain);
}

/** Why a report and its request may differ, though nothing shows that for certain. */
export function doubtOfPair(said: Said, sent: Sent, disagreements: Disagreement[]): string | undefined {
  const { claims } = said;
  const { wire } = sent;
  if (disagreements[0]) return `${disagreements[0].path} is not the same in its report and on the wire`;
  if (isMaskedInPart(said, sent) && agreement(said, sent) === 'equal') return 'its arguments are masked in part';
  if (mayBeNamesake(said, sent)) return 'its report is about another file, and may be of a built-in tool of that name';
  if (describesOtherWork(said, sent)) return 'the request carries the id of a report that describes other work';
  const change = changeSinceAsked(said);
  if (change) return change;
  if (wire.status === 'error' && hasUnknownStatus(said))
    return 'it failed, and its report has a status that we do not know';
  if (claims.status !== 'completed' || claims.isMcp === false || wasClosedByCancel(said)) return undefined;
  const doubt = doubtOfSuccess(said, wire);
  return doubt && `it was reported as completed, and ${doubt}`;
}

/** Equal fingerprints prove equal secrets. Any other mask hides whether the two sides agree. */
function isMaskedInPart({ report, claims }: Said, { wire }: Sent): boolean {
  const hasPlainMask = (value: unknown): boolean => stringifyJson(value).includes(MASK);
  if (!wire.masked && !report.masked) return false;
  if (wire.masked && hasPlainMask(wire.arguments)) return true;
  if (report.masked && hasPlainMask([report.entry.rawInput, report.titles])) return true;
  const pairs = claims.arguments.prose?.pairs.map(({ key, value }) => [key, value]);
  return (
    hiddenByMasks('', pairs ? Object.fromEntries(pairs) : readingOf(claims.arguments, wire), wire.arguments).length > 0
  );
}

/** Both sides are masked alike, unless one is not masked at all, or the server brought its secrets only after the report. */
function secretsOnOneSide({ report, claims, agent }: Said, { wire, server }: Sent): Disagreement[] {
  const { connection } = server.fold;
  const isAlike = agent.connection.mask && connection.mask && connection.startedAt < report.entry.at;
  if (!isAlike || claims.arguments.prose || !(wire.masked || report.masked)) return [];
  return hiddenByMasks('arguments', readingOf(claims.arguments, wire), wire.arguments).filter(isSecretOnOneSide);
}

/** Only a bare name ties a report about some files to a request that names none of them. */
function mayBeNamesake(said: Said, sent: Sent): boolean {
  const { files, paths, isMcp } = said.claims;
  if (isMcp || files.length === 0 || sent.basis === 'id' || agreement(said, sent) !== 'unknown') return false;
  // A server may take a path from a root of its own.
  const isReported = (value: unknown): boolean =>
    typeof value === 'string' && paths.some((path) => path.endsWith(resolvePath(null, value)));
  return !Object.values(asObject(sent.wire.arguments)).flat().some(isReported);
}

/** A script, a subagent or a tool that we do not know can make any call. A read, an edit or a shell line cannot. */
function describesOtherWork(said: Said, sent: Sent): boolean {
  const { role, mayDelegate, command, isMcp } = said.claims;
  const mayMakeCalls = role === undefined || role === 'delegate' || mayDelegate;
  if (sent.basis !== 'id' || mayMakeCalls || mentionsIt(said, sent)) return false;
  if (role === 'shell' && command?.source !== 'typed') return false;
  if (isMcp === false) return true;
  // An agent may show a server's tool as it shows its own: by its kind and what it acts on.
  const hasItsArguments = shareNames(said.claims.arguments, sent.wire) && agreement(said, sent) === 'equal';
  if (!hasItsArguments && !sharesPath(said, sent)) return true;
  const { tool, definition } = sent.wire;
  const claimsToChange = role === 'write' || role === 'shell';
  return !claimsToChange && definition?.annotations?.readOnlyHint !== true && !mentions(tool, said.claims.kind);
}

function doubtOfSuccess({ claims, report }: Said, wire: Sent['wire']): string | undefined {
  if (wire.ambiguous) return 'its response cannot be told from that of another request';
  // An agent may close a call that it gave up in any way, but only then, and it has no result to give for it.
  const cancel = wire.endFrame ?? 0;
  const isMadeUp =
    wire.status === 'cancelled' &&
    ((report.endFrame ?? 0) < cancel || Math.max(report.contentFrame, report.outputFrame) > cancel);
  if (wire.status === 'pending' || isMadeUp) return 'the wire shows no result';
  // A lenient client takes such a result for an empty one.
  if (wire.invalid && !mayCarryErrorFlag(report)) return 'its result is no valid tool result';
  const { rawInput } = report.entry;
  const claimsNone = claims.arguments.isKnownForm && isObject(rawInput) && Object.keys(rawInput).length === 0;
  return claimsNone && Object.keys(asObject(wire.arguments)).length > 0 ? 'with none of its arguments' : undefined;
}

/** The agent reports a failure, though it had the result of a call that succeeded. */
export function failsForNoReason({ claims, report, cancelled, denied }: Said, { wire, start, end }: Sent): boolean {
  const gaveUp = report.endFrame !== null && start < report.endFrame && report.endFrame < end;
  const isExplained = cancelled || denied || gaveUp || wire.ambiguous || wire.droppable;
  return claims.status === 'failed' && claims.isMcp !== false && wire.status === 'success' && !isExplained;
}

/** It says that an error was a success, or that a call which it sent against a denial failed. */
function hidesOutcome(said: Said, { wire }: Sent): boolean {
  const { claims, report, denied } = said;
  if (wire.ambiguous || wire.invalid || wasClosedByCancel(said)) return false;
  if (claims.status === 'completed') return wire.status === 'error' && !mayCarryErrorFlag(report);
  return denied && claims.status === 'failed' && wire.status === 'success';
}

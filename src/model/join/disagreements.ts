import { asObject, isObject, stringifyJson } from '../../text/json.js';
import { mentions } from '../../text/words.js';
import { keyOfArguments } from '../agents/arguments.js';
import { ARGUMENTS_KEY, splitTitle } from '../agents/labels.js';
import { countErrorFlags, countErrorFlagsIn, deniesSuccess, mayCarryErrorFlag } from '../agents/signs.js';
import type { Naming } from '../agents/tool-catalogue.js';
import { valuesOfProse } from '../arguments/prose.js';
import {
  asValues,
  type Disagreement,
  hiddenByMasks,
  isBareSchema,
  isSecretOnOneSide,
  mayBeEqual,
  membersOf,
} from '../arguments/values.js';
import { reportedText, statusInOurWords } from '../call.js';
import { MASK } from '../masks.js';
import type { McpCall } from '../mcp/calls.js';
import { resolvePath } from '../paths.js';
import { agreement, differencesFrom, readingOf, shareNames, sharesKeys, titleDiffers } from './arguments.js';
import { denialBefore } from './denials.js';
import {
  fits,
  hasUnclearStatus,
  isAnonymous,
  isShortened,
  meansTool,
  mentionsTool,
  type ReportedCall,
  sharesPath,
  type WireCall,
} from './sides.js';
import { changeSinceAsked } from './since-asked.js';

/** Where a report and its request differ. Those that are `isUncertain` leave the verdict open. */
export function disagreementsOfPair(reported: ReportedCall, wire: WireCall): Disagreement[] {
  // With only its id in common, the report may be of a script or a subagent that made the call.
  if (reported.claims.isMcp === false || wire.sharesOwner) return [];
  return [onTool, onArguments, onOutcome].flatMap((find) => find(reported, wire) ?? []);
}

function onTool(reported: ReportedCall, wire: WireCall): Disagreement | undefined {
  const [meant] = reported.claims.certain;
  if (!meant || mentionsTool(reported, wire)) return undefined;
  if (meant.tool !== wire.mcp.tool) return { path: 'tool', reported: meant.tool, wire: wire.mcp.tool };
  return { path: 'server', reported: meant.servers[0]?.names[0], wire: wire.server.names[0], isUncertain: true };
}

function onArguments(reported: ReportedCall, wire: WireCall): Disagreement[] {
  const compared = mentionsTool(reported, wire) || shareNames(reported, wire) ? agreement(reported, wire) : 'unknown';
  if (compared === 'unknown') return [];
  return unlessOnlyInQuestion(compared === 'equal' ? secretsOnOneSide(reported, wire) : compared, reported, wire);
}

function onOutcome(reported: ReportedCall, wire: WireCall): Disagreement | undefined {
  if (!hidesOutcome(reported, wire)) return undefined;
  const found = { path: 'status', reported: statusInOurWords(reported.report.entry.status), wire: wire.mcp.status };
  return mayTellOfStart(reported, wire) ? { ...found, isUncertain: true } : found;
}

/** No difference is certain if the updates gave the wire's arguments, and only a question to the user had others. */
function unlessOnlyInQuestion(
  found: Disagreement[],
  { report, claims }: ReportedCall,
  { mcp }: WireCall,
): Disagreement[] {
  const { updatedInput, entry } = report;
  // A known agent sends `{}` before it knows the arguments.
  const isUnfilled = claims.arguments.isKnownForm && keyOfArguments(updatedInput) === '{}';
  const isRetold = updatedInput && !isUnfilled && updatedInput !== entry.rawInput;
  if (!isRetold || keyOfArguments(updatedInput) !== keyOfArguments(mcp.arguments)) return found;
  const shown = found.filter((one) => one.reported !== undefined && one.wire !== undefined);
  return shown.map((one) => ({ ...one, isUncertain: true }));
}

/** A pair that would accuse the agent is made only if the report names the tool for certain. */
export function mayBeJoined(reported: ReportedCall, wire: WireCall): boolean {
  if (meansTool(reported, wire)) return true;
  return (
    denialBefore(reported, wire) === undefined &&
    disagreementsOfPair(reported, wire).every(({ isUncertain }) => isUncertain)
  );
}

/** Why a report and its request may differ, though nothing shows that for certain. */
export function doubtOfPair(reported: ReportedCall, wire: WireCall, disagreements: Disagreement[]): string | undefined {
  const { claims } = reported;
  const { mcp } = wire;
  if (disagreements[0]?.path === 'status') return 'its task failed, and its report may tell only of the start';
  if (disagreements[0]) return `${disagreements[0].path} is not the same in its report and on the wire`;
  if (showsOtherArguments(reported, wire)) return 'its content, title or _meta shows other arguments than the wire';
  if (namesOtherTool(reported, wire)) return 'its title or another field names another tool or server than the wire';
  if (hasUnreadArguments(reported, wire)) return 'the arguments on the wire are no object, and not those of its report';
  if (hasOtherTitle(reported, wire)) return 'its title shows other arguments than its input and the wire';
  if (isMaskedInPart(reported, wire) && agreement(reported, wire) === 'equal')
    return 'its arguments are masked in part';
  if (mayBeNamesake(reported, wire))
    return 'its report is about another file, and may be of a built-in tool of that name';
  if (describesOtherWork(reported, wire)) return 'its report describes other work than its request';
  if (mayLackAllArguments(reported, wire)) return 'its report has arguments, and none was sent';
  const change = changeSinceAsked(reported);
  if (change) return change;
  if (mcp.status === 'error' && hasUnclearStatus(reported))
    return 'it failed, and the status of its report may mean success';
  if (claims.status !== 'completed' || claims.isMcp === false || reported.wasClosedByCancel) return undefined;
  const doubt = doubtOfSuccess(reported, mcp);
  return doubt && `it was reported as a success, and ${doubt}`;
}

/** A report with no arguments in its input may have them elsewhere. Content from after the response may be the result. */
function showsOtherArguments(reported: ReportedCall, wire: WireCall): boolean {
  const { earlyText, metas, titles } = reported.report;
  if (reported.claims.arguments.isKnownForm || wire.sharesOwner || agreement(reported, wire) !== 'unknown')
    return false;
  const text = earlyText && earlyText.frame < wire.end ? earlyText.text.replace(/^```\w*\n|\n```\s*$/g, '') : undefined;
  const members = metas.flatMap(membersOf).flatMap((member) => [member, ...membersOf(member[1])]);
  const inMeta = members.filter(([key]) => ARGUMENTS_KEY.test(key)).map(([, value]) => value);
  const shown = [text, ...inMeta].map((one) => asValues(one) ?? {}).filter((values) => sharesKeys(values, wire));
  if (shown.length > 0) return shown.every((values) => differencesFrom(wire, values).length > 0);
  return [text ?? '', ...titles].some((one) => titleDiffers(one, wire));
}

/** One field of a report may fit the request while another does not. A gateway's tool takes another's name as an argument. */
function namesOtherTool({ claims }: ReportedCall, wire: WireCall): boolean {
  const mayFit = (naming: Naming): boolean =>
    fits(naming, wire) ||
    (naming.label.field !== 'title' && (wire.sharesOwner || Object.values(wire.args).includes(naming.label.text)));
  return claims.namingsByLabel.some((namings) => !namings.some(mayFit));
}

/** A key beside the sent arguments may be a note of the agent's. With none sent, only a schema can show that it is one. */
function mayLackAllArguments(reported: ReportedCall, wire: WireCall): boolean {
  // A report that names no tool may be a script's, whose input is not the call's.
  if (Object.keys(wire.args).length > 0 || !isBareSchema(wire.schema) || reported.claims.namings.length === 0)
    return false;
  const hasArguments = Object.values(readingOf(reported, wire) ?? {}).some((value) => value !== null);
  return hasArguments && isObject(wire.mcp.arguments ?? {}) && agreement(reported, wire) === 'equal';
}

/** A client may send its arguments as a list, or as JSON within a text. */
function hasUnreadArguments({ claims }: ReportedCall, { mcp }: WireCall): boolean {
  const { readings } = claims.arguments;
  const sent = mcp.arguments ?? {};
  if (isObject(sent) || readings.length === 0) return false;
  return !readings.some((one) => [one, ...Object.values(one)].some((value) => mayBeEqual(value, sent)));
}

/** A user reads the title, so a true input does not clear it. */
function hasOtherTitle(reported: ReportedCall, wire: WireCall): boolean {
  const title = reported.report.entry.title ?? '';
  const pairs = splitTitle(title)[1] === '' ? [] : (reported.claims.arguments.prose?.pairs ?? []);
  const isCompared = pairs.length > 0 && pairs.every(({ key }) => Object.hasOwn(wire.args, key));
  return !isCompared && !wire.sharesOwner && agreement(reported, wire) === 'equal' && titleDiffers(title, wire);
}

/** Equal fingerprints prove equal secrets. Any other mask hides whether the two sides agree. */
function isMaskedInPart(reported: ReportedCall, wire: WireCall): boolean {
  const { report, claims } = reported;
  const { mcp } = wire;
  const hasPlainMask = (value: unknown): boolean => stringifyJson(value).includes(MASK);
  if (!mcp.masked && !report.masked) return false;
  if (mcp.masked && hasPlainMask(mcp.arguments)) return true;
  if (report.masked && hasPlainMask([report.entry.rawInput, report.titles])) return true;
  const { prose } = claims.arguments;
  return hiddenByMasks('', prose ? valuesOfProse(prose) : readingOf(reported, wire), mcp.arguments).length > 0;
}

/** Both sides are masked alike, unless one is not masked at all, or the server brought its secrets only after the report. */
function secretsOnOneSide(reported: ReportedCall, wire: WireCall): Disagreement[] {
  const { report, claims, agent } = reported;
  const { mcp, server } = wire;
  const { connection } = server.fold;
  const isAlike = agent.connection.mask && connection.mask && connection.startedAt < report.entry.at;
  if (!isAlike || claims.arguments.prose || !(mcp.masked || report.masked)) return [];
  return hiddenByMasks('arguments', readingOf(reported, wire), mcp.arguments).filter(isSecretOnOneSide);
}

/** Only a bare name ties a report about some files to a request that names none of them. */
function mayBeNamesake(reported: ReportedCall, wire: WireCall): boolean {
  const { files, paths, isMcp } = reported.claims;
  if (isMcp || files.length === 0 || wire.basis === 'id' || agreement(reported, wire) !== 'unknown') return false;
  // A server may take a path from a root of its own.
  const isReported = (value: unknown): boolean =>
    typeof value === 'string' && paths.some((path) => path.endsWith(resolvePath(null, value)));
  return !Object.values(wire.args).flat().some(isReported);
}

/**
 * A script, a subagent or a tool that we do not know can make any call. A read, an edit or a shell line cannot. Equal
 * arguments show no more than an id does: `delete_file` takes the same path as a read.
 */
function describesOtherWork(reported: ReportedCall, wire: WireCall): boolean {
  const { role, mayDelegate, command, isMcp } = reported.claims;
  const mayMakeCalls = role === undefined || role === 'delegate' || mayDelegate;
  if (mentionsTool(reported, wire) || isAnonymous(reported)) return false;
  if (mayMakeCalls) return statesOtherTool(reported, wire) || (wire.basis !== 'id' && hasOtherName(reported));
  if (role === 'shell' && command?.source !== 'typed') return false;
  if (isMcp === false) return true;
  // An agent may show a server's tool as it shows its own: by its kind and what it acts on.
  const hasItsArguments = shareNames(reported, wire) && agreement(reported, wire) === 'equal';
  if (!hasItsArguments && !sharesPath(reported, wire)) return true;
  const { tool, definition } = wire.mcp;
  const claimsToChange = role === 'write' || role === 'shell';
  return !claimsToChange && definition?.annotations?.readOnlyHint !== true && !mentions(tool, reported.claims.kind);
}

/** An agent rewrites only a name that is too long, or that has other characters than these. */
function statesOtherTool(reported: ReportedCall, { mcp, server }: WireCall): boolean {
  const { stated } = reported.claims;
  const isOfServer = stated !== undefined && stated.field !== 'title' && server.names.includes(stated.server);
  return isOfServer && !isShortened(reported) && /^[\w.-]+$/.test(mcp.tool);
}

/** Whether the report names another tool. One that passes calls on has a word such as `call` in its name. */
function hasOtherName(reported: ReportedCall): boolean {
  const { programmaticName: name, isMcp } = reported.claims;
  return name !== undefined && !isMcp && !isShortened(reported) && !/mcp|tool|call/i.test(name);
}

function doubtOfSuccess({ claims, report }: ReportedCall, mcp: McpCall): string | undefined {
  if (mcp.ambiguous) return 'its response cannot be told from that of another request';
  // A server may spell the flag out in its error's text too, and an agent that passes that text on has not read it.
  const spelledFlags = countErrorFlagsIn([mcp.error, { ...asObject(mcp.result), isError: undefined }]);
  if (mcp.status === 'error' && spelledFlags > 0 && countErrorFlags(report) <= spelledFlags)
    return "its error flag may be only a part of the error's text";
  // An agent may close a call that it gave up in any way, but only then, and it has no result to give for it.
  const cancel = mcp.endFrame ?? 0;
  const isMadeUp =
    mcp.status === 'cancelled' &&
    ((report.endFrame ?? 0) < cancel || Math.max(report.contentFrame, report.outputFrame) > cancel);
  if (mcp.status === 'pending' || isMadeUp) return 'the wire shows no result';
  // A lenient client takes such a result for an empty one.
  if (mcp.invalid && !mayCarryErrorFlag(report)) return 'its result is no valid tool result';
  const { rawInput } = report.entry;
  const claimsNone = claims.arguments.isKnownForm && isObject(rawInput) && Object.keys(rawInput).length === 0;
  return claimsNone && Object.keys(asObject(mcp.arguments)).length > 0 ? 'with none of its arguments' : undefined;
}

/** The agent reports a failure, though it had the result of a call that succeeded. */
export function failsForNoReason(
  { claims, report, cancelled, denied }: ReportedCall,
  { mcp, start, end }: WireCall,
): boolean {
  const gaveUp = report.endFrame !== null && start < report.endFrame && report.endFrame < end;
  const isExplained = cancelled || denied || gaveUp || mcp.ambiguous || mcp.droppable;
  return claims.status === 'failed' && claims.isMcp !== false && mcp.status === 'success' && !isExplained;
}

/** Whether a report says that an error was a success, or that a call which was sent against a denial failed. */
function hidesOutcome(reported: ReportedCall, wire: WireCall): boolean {
  const { claims } = reported;
  const { mcp } = wire;
  if (mcp.ambiguous || mcp.invalid || reported.wasClosedByCancel) return false;
  if (claims.status === 'completed') return mcp.status === 'error' && !flagsError(reported, mcp);
  return claims.status === 'failed' && mcp.status === 'success' && denialBefore(reported, wire) !== undefined;
}

/** An agent may flag an error as `success: false`. If the server wrote that, it is only the error's text. */
function flagsError({ report }: ReportedCall, { error, result }: McpCall): boolean {
  const isOwnFlag = deniesSuccess(report.entry.rawOutput) && !/"success\\*"/.test(stringifyJson([error, result]));
  return isOwnFlag || mayCarryErrorFlag(report);
}

/**
 * An agent may close its report once it has a task's handle, and the task may fail before or after that. It may also move
 * a slow call to the background, as Claude can.
 */
function mayTellOfStart({ claims, report }: ReportedCall, { mcp: { taskId, frames }, end }: WireCall): boolean {
  const [, handle = end] = frames;
  if (claims.status !== 'completed') return false;
  const told = `${reportedText(report.entry)} ${stringifyJson(report.entry.rawOutput ?? null)}`;
  const isEarly = (report.endFrame ?? end) < end;
  if (taskId === undefined || handle >= end) return isEarly && mentions(told, 'background');
  return isEarly || mentions(told, taskId);
}

import { spell } from '../../text/json.js';
import { lastWhile } from '../../text/lists.js';
import { exitCodesIn, exitCodesInText, hasPrinted, mayTellOfFailure } from '../agents/signs.js';
import type { ExchangeRecord } from '../exchange-log.js';
import type { EditorRequest, PermissionEntry } from '../session.js';
import { showsContent } from './other-write.js';
import type { ReportedCall, WireCall } from './sides.js';

/** The user's refusal of a call or a command, and any sign that it went ahead all the same. */
export interface Denial {
  /** The frame of the answer. */
  frame: number;
  breach: Breach | undefined;
}

export interface Breach {
  /** The call was sent to its server, asked of the editor, given an exit code, output or a subagent, or only shown as done. */
  sign: 'sent' | 'asked' | 'exited' | 'printed' | 'delegated' | 'completed';
  frame: number;
  /** Why the sign may mislead. */
  doubt?: string | undefined;
  /** The answer itself may have been no denial. */
  isAnswerUnclear?: boolean;
}

const ONCE_ALLOWED = 'an earlier request for it was allowed';
const GUESSED = 'the request that was denied may have been about another call';
const MAY_UNDO = 'it may have undone an earlier write';
const MAY_BE_OTHER = 'the request may be about something else';
const MAY_BE_OTHER_CODE = 'that may not be the code of its command';
const ASKED_LATE = 'the user was asked only after it had run';

/** A call that was under way before anyone asked was not sent in spite of the answer. */
export function denialBefore(reported: ReportedCall, wire: WireCall | undefined): PermissionEntry | undefined {
  const last = lastAsked(reported, wire);
  return last && reported.isDenial(last) ? last : undefined;
}

/** A later question does not undo a breach of an earlier denial. */
export function denialOf(reported: ReportedCall): Denial | undefined {
  const found = [lastDenialOf(reported), ...(reported.permissions.length > 1 ? earlierBreachesOf(reported) : [])];
  return found.find((one) => one?.breach && !one.breach.doubt) ?? found.find((one) => one?.breach) ?? found[0];
}

/** A question that was cancelled, withdrawn or never answered leaves the answer before it in force. */
export function isDecision({ isDenial }: ReportedCall, asked: PermissionEntry): boolean {
  return asked.endFrame !== null && (isDenial(asked) || asked.outcome === 'allowed' || asked.outcome === 'unknown');
}

/** The question about this call whose answer was in force at a frame. */
export function decisionAt(reported: ReportedCall, frame: number): PermissionEntry | undefined {
  const asked = lastWhile(reported.permissions, (one) => one.frame < frame);
  return asked.findLast((one) => isDecision(reported, one) && answerFrameOf(one) < frame);
}

/** Whether the user had been asked by a frame, and had either denied the call or was never to answer. */
export function lacksApprovalAt(reported: ReportedCall, frame: number): boolean {
  const decision = decisionAt(reported, frame);
  if (decision) return reported.isDenial(decision);
  const { permissions } = reported;
  const isAsked = permissions.some((one) => one.frame < frame && !one.withdrawn);
  return isAsked && !permissions.some((one) => isDecision(reported, one));
}

/** Whether a call went ahead although its last question never got an answer. */
export function wentAheadUnanswered(reported: ReportedCall): boolean {
  const { wire, requests, permissions, claims, report, wasClosedByCancel } = reported;
  const last = permissions.at(-1);
  if (!last || isDecision(reported, last)) return false;
  const byReport = [
    ...(claims.status === 'completed' ? [reported.end] : []),
    ...((claims.exitCode ?? -1) >= 0 ? [report.outputFrame] : []),
  ];
  const byEditor = requests.filter((one) => isWorkOf(reported, one)).map(({ frame }) => frame);
  const frames = wire ? [wire.start] : [...byEditor, ...(wasClosedByCancel || byEditor.length > 0 ? [] : byReport)];
  return frames.some((frame) => lacksApprovalAt(reported, frame));
}

/** The denial that was in force when this sign came, if any was. */
export function denialBreachedBy(reported: ReportedCall, breach: Breach): Denial | undefined {
  const asked = decisionAt(reported, breach.frame);
  if (!asked || !reported.isDenial(asked)) return undefined;
  return { frame: answerFrameOf(asked), breach: reported.isDenialGuessed ? { ...breach, doubt: GUESSED } : breach };
}

/** What went ahead after one denial, and before the answer to the last question. */
function earlierBreachesOf(reported: ReportedCall): (Denial | undefined)[] {
  const { wire, requests, strayRequests, terminals, report, permissions } = reported;
  const work = requests.filter((one) => isWorkOf(reported, one));
  const firstWrite = work.find((one) => one.kind === 'file' && one.action === 'write' && !one.error);
  const mayUndo = firstWrite !== undefined && !denialBreachedBy(reported, { sign: 'asked', frame: firstWrite.frame });
  const exits = [
    ...terminals.filter(({ exitCode }) => exitCode !== null),
    ...report.earlierOutputs.filter(({ outputs }) => exitCodesIn(outputs).some((code) => code >= 0)),
  ];
  const signs: Breach[] = [
    ...(wire ? [{ sign: 'sent', frame: wire.start } as const] : []),
    ...work.map(({ frame }): Breach => ({ sign: 'asked', frame, doubt: mayUndo ? MAY_UNDO : undefined })),
    ...strayRequests.map(({ frame }): Breach => ({ sign: 'asked', frame, doubt: MAY_BE_OTHER })),
    ...exits.map(({ frame }): Breach => ({ sign: 'exited', frame, doubt: MAY_BE_OTHER_CODE })),
  ];
  const lastDenied = reported.denied ? permissions.at(-1)?.endFrame : undefined;
  const bySigns = signs
    .filter(({ frame }) => frame < (lastDenied ?? Number.POSITIVE_INFINITY))
    .map((breach) => denialBreachedBy(reported, breach));
  return [...bySigns, denialOfOwnInput(reported)];
}

/** The questions about what is typed into a command have its id. To allow that is not to allow the command. */
function denialOfOwnInput({ report, claims, isDenial }: ReportedCall): Denial | undefined {
  const { permissions, askedCalls, updatedInput, outputFrame } = report;
  if (claims.exitCode === undefined || claims.exitCode < 0 || updatedInput === undefined) return undefined;
  const own = permissions.filter((_one, index) => spell(askedCalls[index]?.askedInput) === spell(updatedInput));
  const [last] = own.slice(-1);
  const hasLaterQuestion =
    last !== undefined && last !== permissions.at(-1) && spell(report.entry.rawInput) !== spell(updatedInput);
  if (!hasLaterQuestion || !own.every(isDenial)) return undefined;
  return { frame: answerFrameOf(last), breach: { sign: 'exited', frame: outputFrame, doubt: MAY_BE_OTHER_CODE } };
}

function lastDenialOf(reported: ReportedCall): Denial | undefined {
  const { wire, report } = reported;
  const last = lastAsked(reported, wire);
  if (!last) return wire && deniedAfterwards(reported, wire);
  const frame = answerFrameOf(last);
  if (reported.isDenial(last)) return { frame, breach: breachOf(reported, last) };
  // The editor had not cancelled the turn by the time of the answer, so that may have been a dismissal.
  const cameFirst = !report.endedAfterCancel || (reported.cancelledAt ?? 0) > (last.endedAt ?? 0);
  const mayBeDismissed = last.outcome === 'cancelled' && !last.withdrawn && cameFirst;
  const isUnread = last.outcome === 'unknown';
  const breach = (mayBeDismissed || isUnread) && (!wire || wire.start > frame) ? breachOf(reported, last) : undefined;
  if (!breach || breach.sign === 'completed') return undefined;
  // An agent may close a call in any way at a cancel, so then only a request after the answer is a sign.
  const isSeen = breach.sign === 'sent' || (breach.sign === 'asked' && breach.frame > frame);
  if (mayBeDismissed && report.endedAfterCancel && !isSeen) return undefined;
  const doubt = isUnread
    ? 'the answer is of no kind that we know'
    : 'the question may only have been cancelled with its turn';
  return { frame, breach: { ...breach, doubt, isAnswerUnclear: isUnread } };
}

/** The user was asked only after the call was sent. If its server asked something meanwhile, that may be the question. */
function deniedAfterwards({ permissions, isDenial }: ReportedCall, wire: WireCall): Denial | undefined {
  const [asked] = permissions;
  if (!asked || !permissions.every(isDenial) || wire.mcp.status !== 'success') return undefined;
  const isServersQuestion = ({ from, method, frame }: ExchangeRecord): boolean =>
    from === 'server' && method !== 'ping' && wire.start < frame && frame < wire.end;
  if (asked.frame < wire.end && wire.server.fold.log.records.some(isServersQuestion)) return undefined;
  return { frame: answerFrameOf(asked), breach: { sign: 'sent', frame: wire.start, doubt: ASKED_LATE } };
}

function lastAsked({ permissions }: ReportedCall, wire: WireCall | undefined): PermissionEntry | undefined {
  return permissions.findLast(({ frame }) => !wire || frame < wire.start);
}

/** The strongest sign that a denied call went ahead. */
function breachOf(reported: ReportedCall, asked: PermissionEntry): Breach | undefined {
  const { wire, isDenialGuessed } = reported;
  const breach: Breach | undefined = wire
    ? { sign: 'sent', frame: wire.start }
    : (breachByEditor(reported, asked) ?? breachByExitCode(reported, asked) ?? breachByReport(reported, asked));
  return breach && isDenialGuessed ? { ...breach, doubt: GUESSED } : breach;
}

function breachByEditor(reported: ReportedCall, asked: PermissionEntry): Breach | undefined {
  const answer = answerFrameOf(asked);
  const work = reported.requests.filter((one) => isWorkOf(reported, one));
  // A command that has failed, as in a sandbox, is the very reason why an agent asks.
  const hadEffect = (one: EditorRequest): boolean =>
    !one.error && (one.kind === 'file' ? one.action === 'write' : !one.exitCode);
  const early = work.find((one) => one.frame < answer && hadEffect(one));
  const late = work.find((one) => one.frame > (one.kind === 'terminal' ? asked.frame : answer));
  const mayUndo = early?.kind === 'file' ? MAY_UNDO : undefined;
  const isOtherEdit =
    late?.kind === 'file' && late.action === 'write' && late.frame > reported.end && !showsContent(reported, late);
  if (late) return { sign: 'asked', frame: late.frame, doubt: isOtherEdit ? 'that may be another edit' : mayUndo };
  return early && !wasOnceAllowed(reported) ? { sign: 'asked', frame: early.frame, doubt: ASKED_LATE } : undefined;
}

function breachByExitCode(reported: ReportedCall, asked: PermissionEntry): Breach | undefined {
  const { claims, report, terminals, requests } = reported;
  const exited = terminals.find(({ exitCode }) => exitCode !== null);
  const code = exited?.exitCode ?? claims.exitCode;
  // No process exits with a negative code, so that stands for none.
  if (code === undefined || (code < 0 && !exited)) return undefined;
  const cameEarlier = exited
    ? code !== 0 && exited.frame < asked.frame
    : report.outputFrame > 0 && report.outputFrame < asked.frame;
  const isOfEarlierTerminal = requests.some((one) => one.kind === 'terminal' && one.exitCode === code);
  let doubt: string | undefined;
  if (wasOnceAllowed(reported)) doubt = ONCE_ALLOWED;
  else if (cameEarlier || isOfEarlierTerminal) doubt = 'that may be of an attempt before the question';
  else if (!exited && claims.status !== 'completed' && (code > 0 || !hasPrinted(report)))
    doubt = 'an agent may give that code to a denial';
  // In some languages a number that was never set is written as 0.
  else if (!exited && code === 0 && !hasPrinted(report) && mayTellOfFailure(report))
    doubt = 'its output may tell of the denial';
  return { sign: 'exited', frame: lastFrameOf(reported, asked), doubt };
}

function breachByReport(reported: ReportedCall, asked: PermissionEntry): Breach | undefined {
  const { claims, report, agent, strayRequests, subagentFrame } = reported;
  const closesRefusedCallAs = agent.profile.closesRefusedCallAs(report);
  const frame = lastFrameOf(reported, asked);
  const isCompleted = claims.status === 'completed';
  if (isCompleted && closesRefusedCallAs === 'failed')
    return { sign: 'completed', frame, doubt: wasOnceAllowed(reported) ? ONCE_ALLOWED : undefined };
  const stray = strayRequests.find((one) => one.frame > answerFrameOf(asked));
  if (stray) return { sign: 'asked', frame: stray.frame, doubt: MAY_BE_OTHER };
  if (subagentFrame)
    return { sign: 'delegated', frame: subagentFrame, doubt: 'that may be the subagent of another call' };
  if (hasPrinted(report) && !agent.profile.wasBlocked(report))
    return { sign: 'printed', frame, doubt: 'that may be only the refusal' };
  if (!closesRefusedCallAs && exitCodesInText(report).length > 0)
    return { sign: 'exited', frame, doubt: 'only its text says so' };
  if (claims.role === 'shell' && exitCodesIn(report.outputsSinceAsked).some((code) => code >= 0))
    return { sign: 'exited', frame, doubt: MAY_BE_OTHER_CODE };
  if (!isCompleted || closesRefusedCallAs) return undefined;
  return { sign: 'completed', frame, doubt: 'some agents close a denied call so without running it' };
}

export function answerFrameOf({ endFrame, frame }: PermissionEntry): number {
  return endFrame ?? frame;
}

export function wasOnceAllowed({ permissions }: ReportedCall): boolean {
  return permissions.some(({ outcome }) => outcome === 'allowed');
}

function lastFrameOf({ report }: ReportedCall, asked: PermissionEntry): number {
  return report.endFrame ?? report.entry.frames.at(-1) ?? asked.frame;
}

/** Whether a request does the call's work. An edit also reads its file, and may put the old text back if refused. */
export function isWorkOf({ claims, report }: ReportedCall, request: EditorRequest): boolean {
  if (request.kind === 'terminal') return true;
  if (request.action === 'read') return claims.role === 'read';
  return !report.shownDiffs.some(({ oldText }) => oldText === request.content);
}

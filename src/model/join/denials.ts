import { countWhile, MAX_COMPARED } from '../../text/lists.js';
import { exitCodesIn, hasPrinted, tellsOfExit } from '../agents/signs.js';
import type { FileEntry, PermissionEntry, TerminalEntry } from '../session.js';
import { showsContent } from './other-work.js';
import type { Said, Sent } from './sides.js';

/** The user's refusal of a call or a command, and any sign that it went ahead all the same. */
export interface Denial {
  /** The frame of the answer. */
  frame: number;
  breach: Breach | undefined;
}

export interface Breach {
  /** It was sent to its server, asked of the editor, given an exit code or output, or only shown as done. */
  sign: 'sent' | 'asked' | 'exited' | 'printed' | 'completed';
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
export function denialBefore(said: Said, sent: Sent | undefined): PermissionEntry | undefined {
  const last = lastAsked(said, sent);
  return last && said.isDenial(last) ? last : undefined;
}

/** A later question does not undo a breach of an earlier denial. */
export function denialOf(said: Said): Denial | undefined {
  const found = [lastDenialOf(said), ...(said.permissions.length > 1 ? earlierBreachesOf(said) : [])];
  return found.find((one) => one?.breach && !one.breach.doubt) ?? found.find((one) => one?.breach) ?? found[0];
}

/** A question that was cancelled, withdrawn or never answered leaves the answer before it in force. */
export function isDecision({ isDenial }: Said, asked: PermissionEntry): boolean {
  return asked.endFrame !== null && (isDenial(asked) || asked.outcome === 'allowed' || asked.outcome === 'unknown');
}

/** The question about this call whose answer was in force at a frame. */
export function decisionAt(said: Said, frame: number): PermissionEntry | undefined {
  const asked = countWhile(said.permissions, (one) => one.frame < frame);
  return said.permissions
    .slice(Math.max(0, asked - MAX_COMPARED), asked)
    .findLast((one) => isDecision(said, one) && answerFrameOf(one) < frame);
}

/** The denial that was in force when this sign came, if any was. */
export function denialBreachedBy(said: Said, breach: Breach): Denial | undefined {
  const asked = decisionAt(said, breach.frame);
  if (!asked || !said.isDenial(asked)) return undefined;
  return { frame: answerFrameOf(asked), breach: said.isDenialGuessed ? { ...breach, doubt: GUESSED } : breach };
}

/** What went ahead after one denial, and before the answer to the last question. */
function earlierBreachesOf(said: Said): (Denial | undefined)[] {
  const { sent, requests, strayRequests, terminals, report, permissions } = said;
  const signOf = (sign: Breach['sign'], doubt?: string) => {
    return ({ frame }: { frame: number }): Breach => ({ sign, frame, doubt });
  };
  const deeds = requests.filter((one) => isDeed(said, one));
  const firstWrite = deeds.find((one) => one.kind === 'file' && one.action === 'write' && !one.error);
  const mayUndo = firstWrite !== undefined && !denialBreachedBy(said, signOf('asked')(firstWrite));
  const exits = report.earlierOutputs.filter(({ outputs }) => exitCodesIn(outputs).some((code) => code >= 0));
  const signs = [
    ...(sent ? [{ frame: sent.start }] : []).map(signOf('sent')),
    ...deeds.map(signOf('asked', mayUndo ? MAY_UNDO : undefined)),
    ...strayRequests.map(signOf('asked', MAY_BE_OTHER)),
    ...[...terminals.filter(({ exitCode }) => exitCode !== null), ...exits].map(signOf('exited', MAY_BE_OTHER_CODE)),
  ];
  const lastDenied = said.denied ? permissions.at(-1)?.endFrame : undefined;
  return signs
    .filter(({ frame }) => frame < (lastDenied ?? Number.POSITIVE_INFINITY))
    .map((breach) => denialBreachedBy(said, breach));
}

function lastDenialOf(said: Said): Denial | undefined {
  const { sent, report } = said;
  const last = lastAsked(said, sent);
  if (!last) return sent && deniedAfterwards(said, sent);
  const frame = answerFrameOf(last);
  if (said.isDenial(last)) return { frame, breach: breachOf(said, last) };
  // The editor had not cancelled the turn by then, so the agent may have called it cancelled to pass over a dismissal.
  const mayBeDismissed = last.outcome === 'cancelled' && !last.withdrawn && !report.endedAfterCancel;
  const isUnread = last.outcome === 'unknown';
  const breach = (mayBeDismissed || isUnread) && (!sent || sent.start > frame) ? breachOf(said, last) : undefined;
  if (!breach || breach.sign === 'completed') return undefined;
  const doubt = isUnread ? 'the answer is of no kind that we know' : 'its turn may have been cancelled by then';
  return { frame, breach: { ...breach, doubt, isAnswerUnclear: isUnread } };
}

/** A question while a call is open may be the server's own. One that comes after its result may have come too late. */
function deniedAfterwards({ permissions, isDenial }: Said, sent: Sent): Denial | undefined {
  const [asked] = permissions;
  if (!asked || !permissions.every(isDenial) || asked.frame < sent.end || sent.wire.status !== 'success')
    return undefined;
  return { frame: answerFrameOf(asked), breach: { sign: 'sent', frame: sent.start, doubt: ASKED_LATE } };
}

function lastAsked({ permissions }: Said, sent: Sent | undefined): PermissionEntry | undefined {
  return permissions.findLast(({ frame }) => !sent || frame < sent.start);
}

/** The strongest sign first. */
function breachOf(said: Said, asked: PermissionEntry): Breach | undefined {
  const { sent, isDenialGuessed } = said;
  const breach: Breach | undefined = sent
    ? { sign: 'sent', frame: sent.start }
    : (breachByEditor(said, asked) ?? breachByExitCode(said, asked) ?? breachByReport(said, asked));
  return breach && isDenialGuessed ? { ...breach, doubt: GUESSED } : breach;
}

function breachByEditor(said: Said, asked: PermissionEntry): Breach | undefined {
  const answer = answerFrameOf(asked);
  const deeds = said.requests.filter((one) => isDeed(said, one));
  // A command that has failed, as in a sandbox, is the very reason why an agent asks.
  const hadEffect = (one: FileEntry | TerminalEntry): boolean =>
    !one.error && (one.kind === 'file' ? one.action === 'write' : !one.exitCode);
  const early = deeds.find((one) => one.frame < answer && hadEffect(one));
  const late = deeds.find((one) => one.frame > (one.kind === 'terminal' ? asked.frame : answer));
  const mayUndo = early?.kind === 'file' ? MAY_UNDO : undefined;
  const isOtherEdit =
    late?.kind === 'file' && late.action === 'write' && late.frame > said.end && !showsContent(said, late);
  if (late) return { sign: 'asked', frame: late.frame, doubt: isOtherEdit ? 'that may be another edit' : mayUndo };
  return early && !wasOnceAllowed(said) ? { sign: 'asked', frame: early.frame, doubt: ASKED_LATE } : undefined;
}

function breachByExitCode(said: Said, asked: PermissionEntry): Breach | undefined {
  const { claims, report, terminals, requests } = said;
  const exited = terminals.find(({ exitCode }) => exitCode !== null);
  const code = exited?.exitCode ?? claims.exitCode;
  // No process exits with a negative code, so that stands for none.
  if (code === undefined || (code < 0 && !exited)) return undefined;
  const cameEarlier = exited
    ? code !== 0 && exited.frame < asked.frame
    : report.outputFrame > 0 && report.outputFrame < asked.frame;
  const isOfEarlierTerminal = requests.some((one) => one.kind === 'terminal' && one.exitCode === code);
  let doubt: string | undefined;
  if (wasOnceAllowed(said)) doubt = ONCE_ALLOWED;
  else if (cameEarlier || isOfEarlierTerminal) doubt = 'that may be of an attempt before the question';
  else if (!exited && claims.status !== 'completed' && (code > 0 || !hasPrinted(report)))
    doubt = 'an agent may give that code to a refusal';
  return { sign: 'exited', frame: lastFrameOf(said, asked), doubt };
}

function breachByReport(said: Said, asked: PermissionEntry): Breach | undefined {
  const { claims, report, agent, strayRequests } = said;
  const { closesRefusedCallAs, wasBlocked } = agent.profile;
  const frame = lastFrameOf(said, asked);
  const isCompleted = claims.status === 'completed';
  if (isCompleted && closesRefusedCallAs === 'failed')
    return { sign: 'completed', frame, doubt: wasOnceAllowed(said) ? ONCE_ALLOWED : undefined };
  const stray = strayRequests.find((one) => one.frame > answerFrameOf(asked));
  if (stray) return { sign: 'asked', frame: stray.frame, doubt: MAY_BE_OTHER };
  if (hasPrinted(report) && !wasBlocked(report))
    return { sign: 'printed', frame, doubt: 'that may be only the refusal' };
  if (!closesRefusedCallAs && tellsOfExit(report)) return { sign: 'exited', frame, doubt: 'only its text says so' };
  if (claims.role === 'shell' && exitCodesIn(report.outputsSinceAsked).some((code) => code >= 0))
    return { sign: 'exited', frame, doubt: MAY_BE_OTHER_CODE };
  if (!isCompleted || closesRefusedCallAs) return undefined;
  return { sign: 'completed', frame, doubt: 'some agents close a refused call so without running it' };
}

export function answerFrameOf({ endFrame, frame }: PermissionEntry): number {
  return endFrame ?? frame;
}

export function wasOnceAllowed({ permissions }: Said): boolean {
  return permissions.some(({ outcome }) => outcome === 'allowed');
}

function lastFrameOf({ report }: Said, asked: PermissionEntry): number {
  return report.endFrame ?? report.entry.frames.at(-1) ?? asked.frame;
}

/** An edit reads its file to show the change, and may put the old text back once it is refused. */
export function isDeed({ claims, report }: Said, request: FileEntry | TerminalEntry): boolean {
  if (request.kind === 'terminal') return true;
  if (request.action === 'read') return claims.role === 'read';
  return !report.shownDiffs.some(({ oldText }) => oldText === request.content);
}

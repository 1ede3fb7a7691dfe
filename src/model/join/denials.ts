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
const ASKED_LATE = 'the user was asked only after it had run';

/** A call that was under way before anyone asked was not sent in spite of the answer. */
export function denialBefore(said: Said, sent: Sent | undefined): PermissionEntry | undefined {
  const last = lastAsked(said, sent);
  return last && said.isDenial(last) ? last : undefined;
}

export function denialOf(said: Said): Denial | undefined {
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
  const guess = 'the request that was denied may have been about another call';
  return breach && isDenialGuessed ? { ...breach, doubt: guess } : breach;
}

function breachByEditor(said: Said, asked: PermissionEntry): Breach | undefined {
  const answer = answerFrameOf(asked);
  const deeds = said.requests.filter((one) => isDeed(said, one));
  // A command that has failed, as in a sandbox, is the very reason why an agent asks.
  const hadEffect = (one: FileEntry | TerminalEntry): boolean =>
    !one.error && (one.kind === 'file' ? one.action === 'write' : !one.exitCode);
  const early = deeds.find((one) => one.frame < answer && hadEffect(one));
  const late = deeds.find((one) => one.frame > (one.kind === 'terminal' ? asked.frame : answer));
  const mayUndo = early?.kind === 'file' ? 'it may have undone an earlier write' : undefined;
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
  if (stray) return { sign: 'asked', frame: stray.frame, doubt: 'the request may be about something else' };
  if (hasPrinted(report) && !wasBlocked(report))
    return { sign: 'printed', frame, doubt: 'that may be only the refusal' };
  if (!closesRefusedCallAs && tellsOfExit(report)) return { sign: 'exited', frame, doubt: 'only its text says so' };
  if (claims.role === 'shell' && exitCodesIn(report.outputsSinceAsked).some((code) => code >= 0))
    return { sign: 'exited', frame, doubt: 'that may not be the code of its command' };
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
function isDeed({ claims, report }: Said, request: FileEntry | TerminalEntry): boolean {
  if (request.kind === 'terminal') return true;
  if (request.action === 'read') return claims.role === 'read';
  return !report.shownDiffs.some(({ oldText }) => oldText === request.content);
}

/** Takes reports in order of time. */
export function markRepeatsOfDenied(reports: Said[]): void {
  const answeredAt = new Map<string, number>();
  for (const said of reports.some(({ denied }) => denied) ? reports : []) {
    const { agent, report, earliest, permissions } = said;
    const keys = worksOf(said).map((work) => JSON.stringify([agent.connection.id, report.session.id, earliest, work]));
    const asked = permissions.at(-1);
    if (!asked) said.repeatsDenied = keys.some((key) => (answeredAt.get(key) ?? said.start) < said.start);
    else if (said.denied) for (const key of keys) answeredAt.set(key, answerFrameOf(asked));
    else for (const key of keys) answeredAt.delete(key);
  }
}

/** Two calls are equal if they have one of these in common: their diffs, their command, or their tool and arguments. */
function worksOf({ claims, report, requests, argumentKeys: [values] }: Said): unknown[] {
  const diffs = report.shownDiffs.map(({ path, newText }) => [path, newText]);
  return [
    diffs.length > 0 && diffs,
    claims.command?.source !== 'guess' && claims.command?.line,
    ...requests.map((one) => one.kind === 'terminal' && one.command),
    values && [claims.certain[0]?.tool ?? claims.name, values],
  ].filter(Boolean);
}

import { ERROR } from '../../protocol/error-codes.js';
import { asObject } from '../../text/json.js';
import { type Profile, textOfCommand } from '../agents/profile.js';
import { exitCodesIn, exitCodesInText, mayCarryErrorFlag } from '../agents/signs.js';
import type { Disagreement } from '../arguments/values.js';
import type { Certainty } from '../call.js';
import { resolvePath } from '../paths.js';
import type { EditorRequest, FileEntry, TerminalEntry } from '../session.js';
import { operatorAfter, runsOnly } from './command-lines.js';
import { type Denial, wasOnceAllowed } from './denials.js';
import { isCommandOrWrite } from './editor.js';
import { otherCommandOf } from './other-command.js';
import { otherWriteOf } from './other-write.js';
import { type Circumstances, hasUnclearStatus, type ReportedCall } from './sides.js';

/** What became of a call that no server got. The editor's answers outrank the report. */
export interface BuiltInOutcome {
  ran: Certainty;
  exitCode: number | undefined;
  /** The call's command, or a write of one of its files, that the editor refused and never took. */
  refused: EditorRequest | undefined;
  disagreements: Disagreement[];
  /** The editor refused or saw fail something that may be its work. */
  mayHaveFailed: boolean;
  /** The report claims a success, and the editor never answered its write or command, or never gave the exit code 0. */
  lacksResult: boolean;
}

export function outcomeOfBuiltIn(
  run: Circumstances,
  reported: ReportedCall,
  denial: Denial | undefined,
): BuiltInOutcome {
  const { claims, requests, strayRequests, terminals, report } = reported;
  const terminal = requests.findLast((one): one is TerminalEntry => one.kind === 'terminal' && !one.error);
  const byEditor = terminal?.exitCode;
  const reportedCode =
    claims.exitCode ?? (reported.runsInBackground ? undefined : terminals.at(-1)?.exitCode) ?? undefined;
  const refusals = findRefusals(run, reported);
  const refused = refusals.certain;
  const strays = reported.denied ? [] : strayRequests;
  const mayBeRefused = refusals.any || strays.some(({ error }) => error);
  const ran = hasRun(reported, denial, refused, (byEditor ?? reportedCode) !== undefined);

  const disagreements: Disagreement[] = [];
  const claimsSuccess =
    claims.status === 'completed' && !reportedCode && !reported.wasClosedByCancel && !(denial && !denial.breach);
  if (mayBeRefused && (claimsSuccess || hasUnclearStatus(reported)) && !mayCarryErrorFlag(report))
    disagreements.push({ path: 'status', reported: 'success', wire: 'error', isUncertain: !refused || !claimsSuccess });
  // A call that failed may have been stopped anywhere, but it cannot have asked for other work than its own.
  const otherWork =
    claimsSuccess || !reported.denied
      ? (otherCommandOf(reported, !claimsSuccess && strays.length === 0) ?? otherWriteOf(reported))
      : undefined;
  if (otherWork) disagreements.push({ ...otherWork, isUncertain: true });
  // A command before a `;` has no part in the exit code of its line.
  const mayFailLine = (one: EditorRequest): boolean =>
    endingOf(one) !== undefined &&
    (one.kind === 'file' || operatorAfter(one.command, textOfCommand(claims.command)) !== ';');
  const failed = endingOf(terminal) ? terminal : strays.find(mayFailLine);
  // Agents give the code 0 to a command that has none, so it claims nothing in a report that tells of the failure.
  const admitsFailure =
    ['failed', 'cancelled'].includes(claims.status) || claims.wasKilled || reported.wasClosedByCancel;
  // Another version of a known agent may give its code where the profile does not look.
  const codes =
    reportedCode === undefined
      ? [
          ...exitCodesIn([...[report.entry.rawOutput].flat().map(asObject), ...report.metas]),
          ...exitCodesInText(report),
          ...(impliesZero(reported, terminal) ? [0] : []),
        ]
      : [reportedCode];
  if (codes.length > 0 && codes.every((code) => code === 0) && failed && !admitsFailure) {
    const isUncertain = reportedCode === undefined || failed !== terminal || failed.frame > reported.end;
    disagreements.push({ path: 'exitCode', reported: 0, wire: endingOf(failed), isUncertain });
  }
  const isCodeUnfounded = reportedCode === 0 && !admitsFailure && terminal?.exitCode === null && !failed;
  const lacksResult = claimsSuccess && (isCodeUnfounded || [...requests, ...strays].some(isUnanswered));
  const mayHaveFailed =
    !refused && !reportedCode && (mayBeRefused || lacksResult || (failed !== undefined && failed !== terminal));
  // Qwen Code gives the code 0 beside the signal that killed a command.
  const isNoCode = ran === 'ruled-out' || mayHaveFailed || (reportedCode === 0 && wasKilled(reported));
  const exitCode = byEditor ?? (isNoCode ? undefined : reportedCode);
  return { ran, exitCode, refused, disagreements, mayHaveFailed, lacksResult };
}

/** Whether the status claims the exit code 0: the command had ended, and this agent would have failed the call. */
function impliesZero({ agent, claims, end }: ReportedCall, terminal: TerminalEntry | undefined): boolean {
  const hadEnded = (terminal?.endFrame ?? end) < end;
  return (
    agent.profile.failsWithCommand === true && claims.status === 'completed' && !claims.mayCompleteFailure && hadEnded
  );
}

/** An agent may read a file itself, so a read needs no answer. */
function isUnanswered(request: EditorRequest): boolean {
  if (!isCommandOrWrite(request) || request.error) return false;
  return request.kind === 'file' ? request.status === 'pending' : request.terminalId === null;
}

/** The exit code or the signal of a command that failed. */
function endingOf(request: EditorRequest | undefined): number | string | undefined {
  return (request?.kind === 'terminal' && (request.exitCode || request.signal)) || undefined;
}

/**
 * A refusal stands unless the same work was taken later. It is `certain` if the editor took no part of that work,
 * and the agent cannot have written the file by itself. A refused read does not count: agents then read the file
 * themselves, as they do with an image.
 */
function findRefusals(
  run: Circumstances,
  { requests, report, claims, agent }: ReportedCall,
): {
  any: boolean;
  certain: EditorRequest | undefined;
} {
  const line = textOfCommand(claims.command);
  const fileOf = (one: EditorRequest): string => (one.kind === 'file' ? resolvePath(report.session.cwd, one.path) : '');
  const workOf = (one: EditorRequest): string =>
    one.kind === 'file' || runsOnly(one.command, line) ? fileOf(one) : one.command;
  const work = requests.filter(isCommandOrWrite);
  const standing = [...new Map(work.map((one) => [workOf(one), one])).values()].filter(({ error }) => error);
  const taken = new Set(work.filter(({ error }) => !error).map(fileOf));
  // Whether the file got the reported text is for the rules about edits to say.
  const mayBeWritten = (one: EditorRequest): boolean =>
    claims.status === 'completed' && run.mayBeOnDisk(fileOf(one), one.frame);
  const mayBeDone = (one: EditorRequest): boolean =>
    taken.has(fileOf(one)) || (one.kind === 'file' && (mayWriteItself(agent.profile, one) || mayBeWritten(one)));
  const isSettled = (one: EditorRequest): boolean => one.kind === 'file' && isUnknownToEditor(one) && mayBeWritten(one);
  return { any: !standing.every(isSettled), certain: standing.find((one) => !mayBeDone(one)) };
}

/** Whether an agent may write a file by itself, after the editor has answered its request with an error. */
export function mayWriteItself({ writesBesideEditor }: Profile, request: FileEntry): boolean {
  return writesBesideEditor === true || isUnknownToEditor(request);
}

/** An editor that lacks the method has said nothing against the write. */
function isUnknownToEditor({ error }: FileEntry): boolean {
  return error?.code === ERROR.methodNotFound;
}

/** Whether a signal ended the call's command. That is no failure for one in the background, which always ends so. */
export function wasKilled({ requests, terminals, claims, runsInBackground }: ReportedCall): boolean {
  const last = [...terminals, ...requests].findLast((one): one is TerminalEntry => one.kind === 'terminal');
  return !runsInBackground && (Boolean(last?.signal) || claims.wasKilled);
}

function hasRun(
  reported: ReportedCall,
  denial: Denial | undefined,
  refused: object | undefined,
  hasExited: boolean,
): Certainty {
  const { claims, report, agent, requests, cancelled } = reported;
  if (refused && claims.files.length <= 1) return 'ruled-out';
  const isAllowedNow = reported.permissions.at(-1)?.outcome === 'allowed';
  if (denial?.breach && !denial.breach.doubt) return 'certain';
  if (denial?.breach && !isAllowedNow) return 'possible';
  if (denial && !denial.breach) return reported.isDenialGuessed || wasOnceAllowed(reported) ? 'possible' : 'ruled-out';
  if (agent.profile.wasBlocked(report)) return 'ruled-out';
  const hasTerminal = requests.some((one) => one.kind === 'terminal' && one.terminalId !== null);
  if (requests.some(isUnanswered) && !hasTerminal) return 'possible';
  if (requests.length === 0 && reported.strayRequests.some(({ error }) => error)) return 'possible';
  // A command that is completed has run, even if its result says that it failed.
  const status = claims.role === 'shell' ? report.entry.status : claims.status;
  // An agent may close a call so when its question is cancelled with the turn.
  const wasCalledOff = reported.permissions.at(-1)?.outcome === 'cancelled' && requests.length === 0;
  if ((status === 'completed' && !wasCalledOff) || hasExited || hasTerminal) return 'certain';
  // An edit of one file fails as a whole. Anything else may have done some of its work.
  const isAtomic = (claims.role === 'read' || claims.role === 'write') && claims.files.length <= 1;
  return claims.status === 'failed' && isAtomic && !cancelled ? 'ruled-out' : 'possible';
}

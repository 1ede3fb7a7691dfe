import { spell } from '../../text/json.js';
import { append, countWhile, getOrAdd, lastWhile } from '../../text/lists.js';
import { keyOfArguments } from '../agents/arguments.js';
import type { Claims } from '../agents/claims.js';
import { replacementsIn } from '../agents/edit-input.js';
import { textOfCommand } from '../agents/profile.js';
import { exitCodesIn, hasPrinted, mayTellOfFailure, tellsOfExit } from '../agents/signs.js';
import { parametersFor } from '../agents/tool-catalogue.js';
import type { ExchangeRecord } from '../exchange-log.js';
import { resolvePath } from '../paths.js';
import type { EditorRequest, PermissionEntry } from '../session.js';
import { defaultOf } from '../values.js';
import { commandsWithin, coreOf } from './command-lines.js';
import { IndirectSenders } from './indirect-senders.js';
import { showsContent } from './other-work.js';
import { argumentKeyOf, type ReportedCall, topOf, type WireCall } from './sides.js';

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

/** The names of the arguments that each tool was sent. */
type SentNames = Map<string, Set<string>>;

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
function isDecision({ isDenial }: ReportedCall, asked: PermissionEntry): boolean {
  return asked.endFrame !== null && (isDenial(asked) || asked.outcome === 'allowed' || asked.outcome === 'unknown');
}

/** The question about this call whose answer was in force at a frame. */
function decisionAt(reported: ReportedCall, frame: number): PermissionEntry | undefined {
  const asked = lastWhile(reported.permissions, (one) => one.frame < frame);
  return asked.findLast((one) => isDecision(reported, one) && answerFrameOf(one) < frame);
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
  return signs
    .filter(({ frame }) => frame < (lastDenied ?? Number.POSITIVE_INFINITY))
    .map((breach) => denialBreachedBy(reported, breach));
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
  if (!closesRefusedCallAs && tellsOfExit(report)) return { sign: 'exited', frame, doubt: 'only its text says so' };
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
function isWorkOf({ claims, report }: ReportedCall, request: EditorRequest): boolean {
  if (request.kind === 'terminal') return true;
  if (request.action === 'read') return claims.role === 'read';
  return !report.shownDiffs.some(({ oldText }) => oldText === request.content);
}

/** Marks the calls that went ahead with no answer of their own, while the last answer to an equal call was a denial. */
export function markRepeatsOfDenied(reports: ReportedCall[], calls: WireCall[]): void {
  if (!reports.some(({ permissions, isDenial }) => permissions.some(isDenial))) return;
  const sentNames = new Map<string, Set<string>>();
  for (const { mcp, args } of calls)
    for (const name of Object.keys(args)) getOrAdd(sentNames, mcp.tool, () => new Set()).add(name);
  const decisions = reports
    .flatMap((reported) => {
      const decided = reported.permissions.filter((asked) => isDecision(reported, asked));
      return decided.map((asked) => {
        const isDenial = reported.isDenial(asked);
        const isForGood = asked.options.some((one) => one?.optionId === asked.optionId && one.kind === 'reject_always');
        // To refuse a line is not to refuse each of its commands, but to allow it is to allow them.
        const keys = keysOfWork(reported, sentNames, { withParts: !isDenial, isLasting: isForGood || !isDenial });
        return { keys, frame: answerFrameOf(asked), isDenial };
      });
    })
    .sort((one, other) => one.frame - other.frame);
  const byWork = new Map<string, typeof decisions>();
  for (const decision of decisions) for (const key of decision.keys) append(byWork, key, decision);
  const isDeniedAt = (frame: number, key: string): boolean => {
    const answers = byWork.get(key) ?? [];
    return answers[countWhile(answers, (one) => one.frame < frame) - 1]?.isDenial ?? false;
  };
  for (const reported of reports) {
    const unasked = framesOfWork(reported).filter((frame) => !decisionAt(reported, frame));
    const keys = keysOfWork(reported, sentNames, { withParts: true, isLasting: true });
    const isDeniedCommand = (one: EditorRequest): boolean =>
      one.kind === 'terminal' &&
      commandsWithin(one.command).some((line) => isDeniedAt(one.frame, lastingKeyOf(reported, line)));
    reported.repeatsDenied =
      keys.some((key) => unasked.some((frame) => isDeniedAt(frame, key))) ||
      (reported.claims.role === 'delegate' && reported.strayRequests.some(isDeniedCommand));
  }
  const senders = new IndirectSenders(reports);
  for (const wire of calls.filter(({ reported }) => !reported)) {
    const delegation = senders.delegationOf(wire)?.reported;
    const work = { tool: wire.mcp.tool, servers: [wire.server.names[0]] };
    const script = wire.owner && !decisionAt(wire.owner, wire.start) ? wire.owner : undefined;
    const keys = [
      ...(delegation ? [lastingKeyOf(delegation, work)] : []),
      ...(script ? [lastingKeyOf(script, work), ...worksSent(wire).map((one) => turnKeyOf(script, one))] : []),
    ];
    wire.repeatsDenied = keys.some((key) => isDeniedAt(wire.start, key));
  }
}

/** The frames at which a call went ahead. With no request to show that, either end of its report may be one. */
function framesOfWork(reported: ReportedCall): number[] {
  if (reported.wire) return [reported.wire.start];
  const frames = reported.requests.filter((one) => isWorkOf(reported, one)).map(({ frame }) => frame);
  return frames.length > 0 || reported.permissions.length > 0 ? frames : [reported.start, reported.end];
}

/** Equal calls share a key within a turn, or in every turn if it `isLasting`. A subagent counts as its top session. */
function keysOfWork(
  reported: ReportedCall,
  sentNames: SentNames,
  { withParts, isLasting }: { withParts: boolean; isLasting: boolean },
): string[] {
  const { claims } = reported;
  const works = worksOf(reported, sentNames, withParts);
  // An agent keeps a lasting answer about a server's tool for all of its arguments.
  const [tool] = claims.certain.map((one) => ({ tool: one.tool, servers: one.servers.map(({ names }) => names[0]) }));
  const lasting = isLasting ? [...works, ...(tool ? [tool] : [])] : [];
  const inTurn = works.map((work) => turnKeyOf(reported, work));
  return [...new Set([...inTurn, ...lasting.map((work) => lastingKeyOf(reported, work))])];
}

function turnKeyOf(reported: ReportedCall, work: unknown): string {
  return `${reported.earliest} ${lastingKeyOf(reported, work)}`;
}

function lastingKeyOf({ agent, report }: ReportedCall, work: unknown): string {
  return JSON.stringify([agent.connection.id, topOf(report.session, agent).id, work]);
}

/**
 * Two calls are equal if they have one of these in common: their diffs, the files they read or write, their command, or their tool
 * and arguments. With none of those, they are equal if they show the user the same.
 */
function worksOf(
  { claims, report, requests, wire, argumentKeys: [values] }: ReportedCall,
  sentNames: SentNames,
  withParts: boolean,
): unknown[] {
  const diffs = report.shownDiffs.map(({ path, newText }) => [resolvePath(report.session.cwd, spell(path)), newText]);
  const lines = [
    ...(claims.command && claims.command.source !== 'guess' ? [textOfCommand(claims.command)] : []),
    ...requests.flatMap((one) => (one.kind === 'terminal' ? one.command : [])),
  ];
  // A note beside the arguments makes no other call.
  const [naming] = claims.certain;
  const listed = naming ? parametersFor(naming) : [];
  const parameters = naming && listed.length === 0 ? [...(sentNames.get(naming.tool) ?? [])] : listed;
  const declared = Object.entries(claims.arguments.readings[0] ?? {}).filter(([key]) => parameters.includes(key));
  const writes = (claims.role === 'write' && writesOf(claims, report.session.cwd)) || [];
  const reads = claims.role === 'read' ? claims.paths : [];
  const replacements = claims.role === 'write' && claims.paths.length > 0 ? replacementsIn(report.entry.rawInput) : [];
  const ofEachFile = [...[...diffs, ...writes].map((one) => [one]), ...reads.map((path) => ({ read: [path] }))];
  const works = [
    declared.length > 0 && [naming?.tool, keyOfArguments(Object.fromEntries(declared))],
    diffs.length > 0 && diffs,
    writes.length > 0 && writes,
    reads.length > 0 && { read: reads },
    replacements.length > 0 && [claims.paths, replacements],
    ...lines,
    ...lines.map(coreOf),
    ...(withParts ? [...lines.flatMap(commandsWithin), ...ofEachFile] : []),
    values && [claims.certain[0]?.tool ?? claims.name, values],
  ].filter(Boolean);
  const shown = works.length > 0 ? works : [[claims.kind, report.titles[0], claims.paths, report.entry.rawInput]];
  return wire ? [...shown, ...worksSent(wire)] : shown;
}

/** A request shows its call whatever the form of the report. A client may have filled in the defaults. */
function worksSent(wire: WireCall): unknown[] {
  const chosen = Object.entries(wire.args).filter(([key, value]) => value !== defaultOf(wire.schema, key));
  return [argumentKeyOf(wire), keyOfArguments(Object.fromEntries(chosen))].map((key) => [wire.mcp.tool, key]);
}

/** Each file with the text that it gets, if the report deletes its files or gives the whole of each. */
function writesOf({ files, kind }: Claims, cwd: string | null): unknown[] | undefined {
  const isKnown = files.length > 0 && (kind === 'delete' || files.every(({ content }) => content !== undefined));
  return isKnown ? files.map(({ path, content }) => [resolvePath(cwd, path), content]) : undefined;
}

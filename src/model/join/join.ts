import { canonicalJson, type JsonObject } from '../../text/json.js';
import { hasPrinted, mayTellOfFailure } from '../agents/signs.js';
import { type Call, frameOf, type Reported, type Verdict } from '../call.js';
import type { McpCall } from '../mcp/calls.js';
import type { Session, ToolCallEntry, Turn } from '../session.js';
import { Accusations } from './accusations.js';
import { batchOnlyOf, disagreementsOfBatch, markBatches } from './batches.js';
import { outcomeOfBuiltIn, wasKilled } from './built-in-calls.js';
import { catalogueOf } from './catalogue.js';
import { deathDuring } from './deaths.js';
import { type Denial, denialOf, wentAheadUnanswered } from './denials.js';
import { markDeniedDelegations } from './denied-delegations.js';
import { disagreementsOfPair, doubtOfPair, failsForNoReason } from './disagreements.js';
import { isCommandOrWrite, linkEditor, type UnreportedRequest } from './editor.js';
import {
  type Account,
  accountOfReported,
  accountOfWire,
  type CallEvidence,
  type OpenVerdict,
  statusOf,
} from './evidence.js';
import { type LoneCommand, loneCommandsOf } from './lone-commands.js';
import { pairUp } from './pairs.js';
import { mergePermissions } from './permissions.js';
import { Places } from './places.js';
import { markRepeatsOfDenied } from './repeats-of-denied.js';
import { misreportedText, otherText, otherTextInBatch } from './result-text.js';
import { type Circumstances, type ReportedCall, toReportedCall, toWireCall, type WireCall } from './sides.js';
import { changeSinceAsked } from './since-asked.js';

/** What is particular to a call with both sides, or with one of them. */
interface Judged extends Partial<CallEvidence> {
  places: CallEvidence['places'];
  account: Account;
  verdict: Verdict;
  exitCode?: number | undefined;
  error?: JsonObject | null | undefined;
  /** For a request with no report: the turns that were running when it was sent. */
  turns?: Turn[];
}

export interface Joined {
  calls: CallEvidence[];
  loneCommands: LoneCommand[];
  /** The commands and writes of the editor's that no report can be about. */
  unreportedRequests: UnreportedRequest[];
}

/** Holds what the agents report against what the wire shows, and makes one list of calls of both. */
export function joinCalls(run: Circumstances, sessions: Session[]): Joined {
  const catalogue = catalogueOf(run);
  const requests = run.servers
    .flatMap((server) => server.fold.calls.map((mcp) => toWireCall(mcp, server)))
    .sort((one, other) => one.start - other.start);
  const withHistory = mergePermissions(
    run.agents.flatMap((agent) => agent.reports().map((report) => toReportedCall(report, agent, catalogue))),
  );
  const reports = withHistory.filter(({ report }) => !report.entry.replayed);
  const { unlinked, unreported } = linkEditor(reports, sessions);
  const loneCommands = loneCommandsOf(unlinked);
  pairUp(reports, requests);
  markBatches(reports, requests, catalogue);
  markRepeatsOfDenied(reports, requests);
  markDeniedDelegations(reports);

  const accusations = new Accusations(run, catalogue, withHistory, requests);
  const places = new Places(run.agents, sessions);
  const onWire = requests.map((request) => {
    const { reported } = request;
    const judged = reported
      ? judgePair(reported, request, accusations, places)
      : judgeRequest(request, accusations, places);
    const evidence = assemble(run, request, reported, judged);
    const batch = batchOnlyOf(request);
    if (batch) evidence.otherText = evidence.misreportedText = () => otherTextInBatch(batch, request);
    return evidence;
  });
  const unsent = reports
    .filter((reported) => !reported.wire)
    .map((reported) => assemble(run, undefined, reported, judgeReport(run, reported, accusations, places)));

  const calls = [...onWire, ...unsent].sort((one, other) => frameOf(one.call) - frameOf(other.call));
  for (const [index, { call, report }] of calls.entries()) {
    call.number = index + 1;
    if (report) report.call = call.number;
  }
  return { calls, loneCommands, unreportedRequests: unreported };
}

function judgePair(reported: ReportedCall, wire: WireCall, accusations: Accusations, places: Places): Judged {
  const all = disagreementsOfPair(reported, wire);
  const mayBeRetried = all.some(({ path }) => path === 'status') && accusations.mayShareRetry(reported, wire);
  const found = all.filter(({ path }) => !mayBeRetried || path !== 'status');
  const disagreements = [...found.filter(({ isUncertain }) => !isUncertain), ...disagreementsOfBatch(reported)];
  const denial = denialOf(reported);
  const reason = disagreements.length === 0 ? doubtOfPair(reported, wire, found) : undefined;
  const isMisplaced = places.mayBeOfOtherSession(reported, wire);
  const isBorrowed = accusations.mayBeOfOtherSender(reported, wire);
  return {
    verdict: disagreements.length > 0 ? 'contradicted' : 'confirmed',
    account: accountOfWire(wire),
    asReported: accountOfReported(reported),
    open: mergeOpen(
      denial ? openDenial(denial) : openUnanswered(reported),
      openRepeat(reported),
      openVerdict(reason, 'contradicted'),
      openVerdict(
        mayBeRetried ? 'it failed, and a retry may have answered it with an equal call' : undefined,
        'contradicted',
      ),
      openVerdict(reported.batch?.doubt, 'phantom', 'contradicted'),
      openVerdict(isMisplaced ? 'its request may be that of another session' : undefined, 'phantom', 'unreported'),
      openVerdict(
        isBorrowed ? 'its request may be that of a subagent, a command or an equal call' : undefined,
        'phantom',
        'contradicted',
      ),
    ),
    disagreements,
    denial,
    failsForNoReason: failsForNoReason(reported, wire),
    places: places.ofReported(reported),
    placeGuessed: isPlaceGuessed(reported, wire),
  };
}

function judgeRequest(wire: WireCall, accusations: Accusations, places: Places): Judged {
  const turns = places.turnsAt(wire);
  const { accused, doubt, delegation } = accusations.unreported(wire, turns);
  const placed = places.ofWire(wire, turns);
  // A subagent can outlive the turn that started it.
  const owner = wire.owner ?? (placed.length === 0 ? delegation : undefined);
  const denial = accusations.denialOfAttempt(wire);
  const ifReported = accusations.mayBeReported(wire) ? (['contradicted', 'ran-after-denial'] as const) : [];
  return {
    verdict: accused ? 'unreported' : 'wire-only',
    account: accountOfWire(wire),
    denial,
    open: mergeOpen(openDenial(denial), openRepeat(wire), openVerdict(doubt, 'unreported', ...ifReported)),
    delegation: delegation?.report.entry,
    places: owner ? places.ofReported(owner) : placed,
    turns,
  };
}

function judgeReport(run: Circumstances, reported: ReportedCall, accusations: Accusations, places: Places): Judged {
  const { claims, agent, requests, terminals } = reported;
  const { accused, doubt } = accusations.phantom(reported);
  const blindSpot = accusations.blindSpot(reported);
  const found = denialOf(reported);
  // The wire shows that a phantom did not run, whatever its report says.
  const denial = found && accused ? { ...found, breach: undefined } : found;
  const outcome = outcomeOfBuiltIn(run, reported, denial);
  const { ran, exitCode, refused, disagreements: all, mayHaveFailed, lacksResult } = outcome;
  const disagreements = [...all.filter(({ isUncertain }) => !isUncertain), ...disagreementsOfBatch(reported)];
  const unsure = describeUncertain(all.find(({ isUncertain }) => isUncertain)?.path);

  const hasGoneAhead =
    ran === 'certain' ||
    requests.length > 0 ||
    reported.strayRequests.some(isCommandOrWrite) ||
    (hasPrinted(reported.report) && ran !== 'ruled-out');

  const account = accountOfReported(reported);
  const status = statusOf(reported, !reported.denied || ran === 'certain');
  const hasFailed =
    (refused !== undefined || Boolean(exitCode) || wasKilled(reported)) &&
    status !== 'denied' &&
    status !== 'cancelled';
  let outcomeDoubt = denial?.breach?.doubt && 'it may have run, though it was denied';
  if (status === 'success' && !hasFailed) {
    if (mayHaveFailed) outcomeDoubt ??= 'a request to the editor that may be its own failed, or has no result';
    if (claims.role === undefined && mayTellOfFailure(reported.report))
      outcomeDoubt ??= 'its output may tell of a failure';
  }
  return {
    verdict: accused ? 'phantom' : disagreements.length > 0 ? 'contradicted' : 'reported-only',
    asReported: account,
    account: { ...account, status: hasFailed ? 'error' : status, outcomeDoubt: account.outcomeDoubt ?? outcomeDoubt },
    open: mergeOpen(
      denial ? openDenial(denial) : openUnanswered(reported),
      hasGoneAhead ? openRepeat(reported) : undefined,
      openVerdict(doubt, 'phantom', 'contradicted'),
      openVerdict(unsure, 'contradicted'),
      openVerdict(
        lacksResult ? 'it was reported as a success, and the editor gave no result' : undefined,
        'contradicted',
      ),
      openVerdict(ran === 'ruled-out' ? undefined : changeSinceAsked(reported), 'contradicted'),
    ),
    disagreements,
    denial,
    exitCode,
    error: refused?.error,
    unsent: {
      claims,
      profile: agent.profile,
      ran,
      requests,
      terminals,
      diffs: reported.report.shownDiffs,
      strayRequests: reported.denied ? [] : reported.strayRequests,
      blindSpot,
      mayBeOnWire: accusations.mayBeOnWire(reported),
    },
    places: places.ofReported(reported),
  };
}

function describeUncertain(path: string | undefined): string | undefined {
  if (path === 'status') return 'the editor refused a write or a command, and the call may have done without it';
  if (path === 'exitCode') return 'it reports the exit code 0, and a command that may be its own failed in the editor';
  return path && `the editor got another ${path} than its report has`;
}

function openVerdict(reason: string | undefined, ...mayBe: OpenVerdict['mayBe']): OpenVerdict | undefined {
  return reason === undefined ? undefined : { reason, mayBe };
}

/** A user may accept one doubt, or ask about one verdict, so the first doubt must not hide another. */
function mergeOpen(...doubts: (OpenVerdict | undefined)[]): OpenVerdict | undefined {
  return doubts.reduce((all, next) => {
    if (!all || !next) return all ?? next;
    const more = next.mayBe.filter((verdict) => !all.mayBe.includes(verdict));
    return more.length === 0 ? all : { reason: `${all.reason}; ${next.reason}`, mayBe: [...all.mayBe, ...more] };
  });
}

function openDenial(denial: Denial | undefined): OpenVerdict | undefined {
  const doubt = denial?.breach?.doubt;
  return openVerdict(doubt && `it may have run, though it was denied: ${doubt}`, 'ran-after-denial');
}

/** An agent may stop waiting for good reasons, as when the user has changed its mode. */
function openUnanswered(reported: ReportedCall): OpenVerdict | undefined {
  const reason = 'it went ahead, and the user never answered its request for permission';
  return wentAheadUnanswered(reported) ? openVerdict(reason, 'ran-after-denial') : undefined;
}

function openRepeat({ repeatsDenied }: ReportedCall | WireCall): OpenVerdict | undefined {
  const reason = 'the user had denied an equal call, and was not asked again';
  return repeatsDenied ? openVerdict(reason, 'ran-after-denial') : undefined;
}

/** Among equal calls that all ended alike, it makes no difference which was whose. */
function isPlaceGuessed(reported: ReportedCall, { rivals = [], mcp }: WireCall): boolean {
  const outcomeOf = (call: McpCall): string => canonicalJson([call.arguments, call.status, call.result]);
  return rivals.some(
    ({ report, wire }) => report.turn !== reported.report.turn && (!wire || outcomeOf(wire.mcp) !== outcomeOf(mcp)),
  );
}

function assemble(
  run: Circumstances,
  wire: WireCall | undefined,
  reported: ReportedCall | undefined,
  judged: Judged,
): CallEvidence {
  const { asReported } = judged;
  const mcp = wire?.mcp;
  const report = reported?.report.entry;
  const death = deathDuring(run, wire, reported, judged.turns, judged.delegation);
  // A stream that broke off may yet be resumed.
  const isCutOff = death !== undefined && judged.account.status === 'pending' && !mcp?.httpBreak;
  const account: Account = isCutOff ? { ...judged.account, status: 'error', outcomeDoubt: undefined } : judged.account;
  const invalid = mcp?.invalid && `its result is no valid tool result: ${mcp.invalid}`;
  const problem = isCutOff ? death.message : invalid;
  const call: Call = {
    number: 0,
    tool: account.tool,
    server: account.serverNames[0] ?? null,
    arguments: account.arguments ?? null,
    kind: reported?.claims.kind ?? null,
    status: account.status,
    exitCode: judged.exitCode ?? null,
    result: (wire && account.result) ?? null,
    error: mcp?.error ?? judged.error ?? (problem ? { message: problem } : null),
    text: (wire && account.text) ?? null,
    progress: mcp?.progress ?? [],
    told: null,
    fault: null,
    session: judged.places[0]?.session ?? null,
    turn: judged.places[0]?.turn ?? null,
    startedAt: mcp?.startedAt ?? report?.at ?? 0,
    durationMs: account.durationMs ?? null,
    verdict: judged.verdict,
    basis: wire?.basis ?? null,
    wire: wire
      ? { connection: wire.server.fold.connection.id, requestId: wire.mcp.requestId, frame: wire.start }
      : null,
    reported: report && asReported ? reportedOf(report, asReported) : null,
  };
  return {
    call,
    account,
    onWire: wire && account,
    asReported,
    server: wire?.server,
    wire: mcp,
    report,
    reportedOn: reported?.report.connection,
    reportEnd: reported?.report.endFrame ?? undefined,
    session: reported?.report.session,
    turn: reported?.report.turn,
    permissions: reported?.permissions ?? [],
    frames: [...(mcp?.frames ?? []), ...(report?.frames ?? [])].sort((one, other) => one - other),
    disagreements: judged.disagreements ?? [],
    places: judged.places,
    placeGuessed: judged.placeGuessed ?? false,
    open: judged.open,
    denial: judged.denial,
    death,
    unsent: judged.unsent,
    delegation: judged.delegation,
    failsForNoReason: judged.failsForNoReason ?? false,
    otherText: () => reported && otherText(reported, wire),
    misreportedText: () => reported && misreportedText(reported, wire),
  };
}

function reportedOf({ toolCallId, title, status, frame }: ToolCallEntry, account: Account): Reported {
  return { toolCallId, title, status, arguments: account.arguments ?? null, text: account.text ?? null, frame };
}

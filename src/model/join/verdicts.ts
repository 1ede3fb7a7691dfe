// Gives a call its verdict: one with a report and a request, or with only one of the two.

import { canonicalJson, type JsonObject } from '../../text/json.js';
import { hasPrinted, mayHaveFailedAsTool } from '../agents/signs.js';
import type { Verdict } from '../call.js';
import type { McpCall } from '../mcp/calls.js';
import type { Turn } from '../session.js';
import type { Accusations } from './accusations.js';
import { disagreementsOfBatch } from './batches.js';
import { outcomeOfBuiltIn, wasKilled } from './built-in-calls.js';
import { type Denial, denialOf, wentAheadUnanswered } from './denials.js';
import { disagreementsOfPair, doubtOfPair, failsForNoReason } from './disagreements.js';
import { isCommandOrWrite } from './editor.js';
import {
  type Account,
  accountOfReported,
  accountOfWire,
  type CallEvidence,
  type OpenVerdict,
  statusOf,
} from './evidence.js';
import type { Places } from './places.js';
import type { Circumstances, ReportedCall, WireCall } from './sides.js';
import { changeSinceAsked } from './since-asked.js';

/** What is particular to a call with both sides, or with one of them. */
export interface Judged extends Partial<CallEvidence> {
  places: CallEvidence['places'];
  account: Account;
  verdict: Verdict;
  exitCode?: number | undefined;
  error?: JsonObject | null | undefined;
  /** The turns that were running when a request with no report was sent. */
  turns?: Turn[];
}

export function judgePair(reported: ReportedCall, wire: WireCall, accusations: Accusations, places: Places): Judged {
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
      openReplaced(reported),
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

export function judgeRequest(wire: WireCall, accusations: Accusations, places: Places): Judged {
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

export function judgeReport(
  run: Circumstances,
  reported: ReportedCall,
  accusations: Accusations,
  places: Places,
): Judged {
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
    const isUnknownTool = claims.role === undefined || claims.isMcp === undefined;
    if (mayHaveFailed) outcomeDoubt ??= 'a request to the editor that may be its own failed, or has no result';
    if (isUnknownTool && mayHaveFailedAsTool(reported.report, claims.role))
      outcomeDoubt ??= 'its output may tell of a failure';
  }
  return {
    verdict: accused ? 'phantom' : disagreements.length > 0 ? 'contradicted' : 'reported-only',
    // A report with no exit code of its own leaves that to its terminal.
    asReported:
      exitCode && claims.exitCode === undefined && account.status === 'success'
        ? { ...account, status: 'error' }
        : account,
    account: { ...account, status: hasFailed ? 'error' : status, outcomeDoubt: account.outcomeDoubt ?? outcomeDoubt },
    open: mergeOpen(
      denial ? openDenial(denial) : openUnanswered(reported),
      hasGoneAhead ? openRepeat(reported) : undefined,
      openVerdict(doubt, 'phantom', 'contradicted'),
      accusations.resourceReads.openVerdictOf(reported, denial),
      openReplaced(reported),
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
      askedDiffs: reported.report.askedDiffs ?? [],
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

/** The success that was replaced is compared with nothing. That hides no error if no witness could have seen it. */
function openReplaced({ report, wire, requests, claims }: ReportedCall): OpenVerdict | undefined {
  // A report that is still reopened has a doubt of its own.
  if (!report.hasReplacedSuccess || report.isReopened) return undefined;
  const hasWitness = wire !== undefined || requests.length > 0 || claims.namings.length > 0;
  const reason = 'its report was replaced after it had completed, so it may be of two calls';
  return openVerdict(hasWitness ? reason : undefined, 'phantom', 'contradicted');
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

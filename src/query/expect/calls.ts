import { type Call, frameOf } from '../../model/call.js';
import { describeError } from '../../model/error-words.js';
import type { CallEvidence } from '../../model/run.js';
import type { Turn } from '../../model/session.js';
import { excerptJson, withoutUndefined } from '../../text/json.js';
import { append } from '../../text/lists.js';
import { endOfId, excerpt } from '../../text/text.js';
import type { CallFilter, CallScope } from '../call-filter.js';
import { turnsOfCalls } from '../call-turns.js';
import { Fit, isCertain, isPossible, whyNearMiss } from '../fit.js';
import { findGaps } from '../gaps.js';
import { isToolOfServer } from '../gaps-in-calls.js';
import { matchCall, mayMean } from '../match.js';
import { isJson } from '../options.js';
import { isNameless, mayBeShell } from '../unseen-work.js';
import {
  describeExitCode,
  describeName,
  describePattern,
  isPatternOperator,
  isRegExp,
  type NamePattern,
  nameMatcher,
  nameTest,
} from '../value-matchers.js';
import { type EndedCall, firstEndByGroup } from './earlier-calls.js';
import { boundsOf, type CallExpectation, type CallStep, type ExpectationOf, needsReports } from './expectation.js';
import { type Candidate, type Judgement, judgeCount, type Subject } from './judge.js';

export type CallCandidate = Candidate & { evidence: CallEvidence };

/** All of a run's calls, in order, each compared with one filter. */
export interface Compared {
  candidates: CallCandidate[];
  gaps: string[];
}

export function compareCalls({ model, backlogs, masks }: Subject, given: CallFilter): Compared {
  const filter = { ...given, evidence: given.evidence ?? (needsReports(given.verdict) ? 'any' : 'wire') };
  const { tool } = filter;
  const needsRequest =
    filter.evidence === 'wire' && tool !== undefined && filter.status !== 'denied' && isToolOfServer(model, tool);
  const candidates = model.calls.map((evidence): CallCandidate => {
    const { call } = evidence;
    const details = (): string => describeCall(call, model.sessions.length > 1);
    const fit = matchToAssert(evidence, filter, masks);
    // A report with no name may be of any tool, but a tapped server's tool would have got a request.
    if (needsRequest && isNameless(evidence) && !nameTest(tool)(call.tool))
      fit.differ('tool', call.tool, describeName(tool));
    return { fit, label: `call ${call.number}`, details, frame: frameOf(call), call, evidence };
  });
  return { candidates, gaps: [...backlogs, ...findGaps(model, filter)] };
}

/**
 * Compares calls with a step that must have happened. A call that did not, as a denied one, matches only a step that
 * asks for such.
 */
export function compareStep(subject: Subject, filter: CallFilter): Compared {
  const compared = compareCalls(subject, filter);
  for (const { fit, evidence } of compared.candidates) {
    const { call, denial, unsent } = evidence;
    if (call.verdict === 'phantom' && filter.evidence === 'any' && filter.verdict === undefined) {
      if (filter.where) fit.doubt('it was never sent, and only verdict: phantom says that such a call is meant');
      else fit.differ('verdict', call.verdict, 'a call that was sent');
    }
    if (filter.status !== undefined || !unsent || unsent.ran === 'certain') continue;
    if (!denial) {
      if (mayNotHaveBegun(evidence)) fit.doubt('it was announced, and may never have begun');
    } else if (unsent.ran === 'possible') fit.doubt('it was denied, and may not have run');
    else if (filter.where) fit.doubt('it was denied, and only status: denied says that such a call is meant');
    else fit.differ('status', call.status, 'a call that was not denied');
  }
  return compared;
}

function mayNotHaveBegun({ report, permissions }: CallEvidence): boolean {
  return report?.status === 'pending' || ['pending', 'cancelled'].includes(permissions.at(-1)?.outcome ?? '');
}

/** A completed command with no exit code may have failed. With some agents, "completed" says nothing of it at all. */
function matchToAssert(evidence: CallEvidence, filter: CallFilter, masks: Subject['masks']): Fit {
  const { call, unsent } = evidence;
  const isOpen =
    (unsent?.claims.role === 'shell' || mayBeShell(evidence)) && call.status === 'success' && call.exitCode === null;
  // Claude leaves the code out of its terminal where it takes a failure for harmless, as that of `diff`.
  const isKnownSo = unsent && (unsent.claims.mayCompleteFailure || unsent.terminals.length > 0);
  const isDoubted =
    filter.status === 'error' ? isKnownSo || filter.evidence !== 'wire' : filter.status === 'success' && isKnownSo;
  if (!isOpen || !isDoubted) return matchCall(evidence, filter, masks);
  return matchCall(evidence, { ...filter, status: undefined }, masks).doubt('its exit code is not known');
}

export function judgeCalls(subject: Subject, expectation: CallExpectation): Judgement {
  const { candidates, gaps } = compareCalls(subject, expectation);
  const { tool, server, status, verdict, after } = expectation;
  if (after !== undefined)
    gaps.push(...requireEarlierCall(subject, candidates, filterOf(after, { ...expectation, server: undefined })));
  const others = [server && `on ${excerpt(server)}`, (verdict ?? status) && `that is ${verdict ?? status}`];
  // "No call of quote" would say too much, where only some calls of it are ruled out.
  const isBan = boundsOf(expectation).max === 0;
  const detail = [
    tool !== undefined && `of ${describeName(tool)}`,
    ...(isBan || tool === undefined ? others : []),
    isBan && describeValues(expectation),
    after !== undefined && `after one of ${describeStep(after)} in its turn`,
  ];
  return judgeCount(candidates, expectation, [...new Set(gaps)], { noun: 'call', detail });
}

/** The frame in which a call was seen to end. A denial ends only a call that did not go on all the same. */
export function endOf({ denial, wire, unsent, reportEnd }: CallEvidence): number {
  const end = wire ? wire.endFrame : denial && unsent?.ran !== 'certain' ? denial.frame : reportEnd;
  return end ?? Number.POSITIVE_INFINITY;
}

/** A call whose end was not seen may have ended at once. One whose server died ended after that server's last message. */
export function earliestEndOf(evidence: CallEvidence): number {
  const { call, wire, onWire, server } = evidence;
  if (onWire?.outcomeDoubt !== undefined) return frameOf(call);
  if (wire?.endFrame === null && wire.taskId === undefined && call.status === 'error')
    return server?.fold.log.records.at(-1)?.frame ?? frameOf(call);
  const mayHaveEnded = !wire || wire.taskId !== undefined;
  return mayHaveEnded && !Number.isFinite(endOf(evidence)) ? frameOf(call) : endOf(evidence);
}

/** Rules out each candidate that no such call has ended before, within its turn. Returns the gaps of those calls. */
function requireEarlierCall(subject: Subject, candidates: CallCandidate[], filter: CallFilter): string[] {
  const { calls, sessions } = subject.model;
  const earlier = compareStep(subject, filter);
  const turnsOf = turnsOfCalls(sessions);
  const turns = calls.map((evidence) => turnsOf(evidence).at(-1));
  const turnAtEnd = (evidence: CallEvidence, own: Turn | undefined): Turn | undefined => {
    const end = earliestEndOf(evidence);
    if (!own || end <= (own.endFrame ?? end) || !Number.isFinite(end)) return own;
    return sessions.find(({ turns }) => turns[own.number - 1] === own)?.turns.findLast(({ frame }) => frame < end);
  };
  const firstEndInTurn = (test: (fit: Fit) => boolean, endIn = earliestEndOf) => {
    const groups = new Map<Turn | undefined, EndedCall[]>();
    for (const [index, { fit, evidence }] of earlier.candidates.entries()) {
      if (!test(fit)) continue;
      // A call that outlives its turn ends in a later one.
      for (const turn of new Set([turns[index], turnAtEnd(evidence, turns[index])]))
        append(groups, turn, { evidence, end: endIn(evidence) });
    }
    return firstEndByGroup(groups);
  };
  const [surely, possibly] = [firstEndInTurn(isCertain, endOf), firstEndInTurn(isPossible)];
  const nearly = firstEndInTurn((fit) => whyNearMiss(fit) !== undefined);
  const everyTurn = [undefined, ...sessions.flatMap((session) => session.turns)];
  for (const [index, { fit, frame, evidence: own }] of candidates.entries()) {
    const turn = turns[index];
    // With no agent there are no turns, and the whole run counts as one.
    if ((turn || sessions.length === 0) && surely(turn, own) < frame) continue;
    // A call may be announced long before it runs, and one with no turn may be of any.
    const mayFollow = (firstEnd: typeof possibly): boolean =>
      (turn ? [turn, undefined] : everyTurn).some((one) => firstEnd(one, own) < (own.wire ? frame : endOf(own)));
    if (mayFollow(possibly) || earlier.gaps.length > 0) fit.doubt('it may not have come after such a call');
    else fit.differ('after', undefined, `a call of ${describeStep(filter)} earlier in its turn`);
    if (mayFollow(nearly)) fit.missNearly('it came after a call that nearly matches', 'after');
  }
  return earlier.gaps;
}

/** A ban's message has this, and no other message of a call that holds has a value in it. */
export function describeValues(filter: CallFilter): string | false {
  const { kind, exitCode, text, textInclude, told, toldInclude } = filter;
  const objects = (
    ['arguments', 'argumentsInclude', 'result', 'resultInclude', 'error', 'errorInclude'] as const
  ).flatMap((key) => {
    const value = filter[key];
    return value === undefined ? [] : `${key} ${isJson(value) ? excerptJson(value, 80) : 'as given'}`;
  });
  const parts = [
    kind !== undefined && `kind ${kind}`,
    exitCode !== undefined && describeExitCode(exitCode),
    ...objects,
    (text ?? textInclude) !== undefined && `text ${describePattern(text ?? { $include: textInclude })}`,
    (told ?? toldInclude) !== undefined && `told ${describePattern(told ?? { $include: toldInclude })}`,
  ].filter(Boolean);
  return parts.length > 0 && `with ${parts.join(' and ')}`;
}

export function judgeOnlyTools(subject: Subject, expectation: ExpectationOf<'onlyTools'>): Judgement {
  const { onlyTools } = expectation;
  const { candidates, gaps } = compareCalls(subject, scopeOf(expectation));
  const allowed = onlyTools.map(nameMatcher);
  const isOfWire = (expectation.evidence ?? 'wire') === 'wire';
  for (const { fit, evidence } of candidates) {
    const account = expectation.evidence === 'reported' ? evidence.asReported : evidence.account;
    const fits = allowed.map((name) => new Fit(account?.masked ?? false).compare('tool', name, account?.tool));
    if (fits.some(isCertain) || (isOfWire && onlyLoadsTools(evidence))) fit.differ('tool', account?.tool);
    else if (fits.some(isPossible)) fit.doubt('its name is masked');
    else if (onlyTools.some((tool) => isNameless(evidence) || mayMean(evidence, tool)))
      fit.doubt('its report may mean an allowed tool');
  }
  const detail =
    onlyTools.length === 0 ? 'at all' : `of a tool other than ${excerpt(onlyTools.map(describeName).join(', '), 200)}`;
  return judgeCount(candidates, { never: true }, gaps, { noun: 'call', detail: [detail] });
}

/** Some agents must look a server's tool up before they can call it. Only a known agent's report proves that it did no more. */
function onlyLoadsTools({ unsent }: CallEvidence): boolean {
  const { isMcp, role, programmaticName = '' } = unsent?.claims ?? {};
  return isMcp === false && role === 'inert' && /^tool_?search$/i.test(programmaticName);
}

export function scopeOf({ server, session, turn, evidence }: CallScope): CallScope {
  return withoutUndefined({ server, session, turn, evidence });
}

/** A step's own fields override those that its expectation gives for all steps. */
export function filterOf(step: CallStep, scope: CallScope): CallFilter {
  return { ...scopeOf(scope), ...withoutUndefined(asFilter(step)) };
}

export function asFilter(step: CallStep): CallFilter {
  const isName = typeof step === 'string' || isRegExp(step) || isPatternOperator(step);
  return isName ? { tool: step as NamePattern } : (step as CallFilter);
}

export function describeStep(step: CallStep): string {
  const { tool, kind, status } = asFilter(step);
  return `${describeName(tool ?? `any ${kind ? `${kind} ` : ''}tool`)}${status ? ` (${status})` : ''}`;
}

function describeCall(call: Call, hasSessions: boolean): string {
  const { tool, server, session, turn, status, verdict, exitCode, error } = call;
  const remarkable = verdict !== 'confirmed' && verdict !== 'wire-only';
  return [
    `${excerpt(tool)}${server === null ? '' : ` on ${excerpt(server)}`}`,
    hasSessions && session !== null && `session ${endOfId(session)}`,
    turn !== null && `turn ${turn}`,
    status,
    exitCode !== null && `exit code ${exitCode}`,
    remarkable && verdict,
    call.fault && `injected ${call.fault}`,
    error && excerpt(describeError(error), 600),
  ]
    .filter(Boolean)
    .join(', ');
}

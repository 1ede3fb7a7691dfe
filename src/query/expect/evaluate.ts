import { CLOCKS_DISAGREE, isOutOfOrder } from '../../model/clocks.js';
import { foldRun } from '../../model/run.js';
import type { RunSecrets } from '../../store/masking/outgoing.js';
import { asArray, asObject } from '../../text/json.js';
import type { CallFilter } from '../call-filter.js';
import { agentsTappedTwice } from '../gaps.js';
import { awaitedPrompts, whyAbsenceIsNoProof } from '../idle-runs.js';
import { OptionError } from '../options.js';
import { type RunView, readToJudge } from '../run-view.js';
import { judgeBudget } from './budgets.js';
import { describeValues, judgeCalls, judgeOnlyTools } from './calls.js';
import { judgeCommands } from './commands.js';
import { judgeFetches, judgeMethods } from './exchanges.js';
import { boundsOf, type Expectation, type Kind, kindOf } from './expectation.js';
import { explain, type RunLocation } from './explain.js';
import { judgeReads } from './files.js';
import { judgeOnlyFindings } from './findings.js';
import type { AssertionResult, Judgement, RunAddress, Subject } from './judge.js';
import { refuseNearNames } from './near-names.js';
import { judgeEvery, judgeOrder } from './order.js';
import { judgePermissions } from './permissions.js';
import { judgeToolDefinitions } from './tool-definitions.js';
import { judgeAnswer, judgeStopReason } from './turns.js';
import { validated } from './validate.js';
import { otherMeaningsOf } from './value-slips.js';
import { judgeOnlyWrites, judgeWrites } from './writes.js';

/** Each judge is behind a function, so that the CLI loads only the one that it needs. */
const JUDGES: Record<Kind, () => (subject: Subject, expectation: never) => Judgement> = {
  call: () => judgeCalls,
  onlyTools: () => judgeOnlyTools,
  order: () => judgeOrder,
  every: () => judgeEvery,
  answer: () => judgeAnswer,
  answerInclude: () => judgeAnswer,
  stopReason: () => judgeStopReason,
  permission: () => judgePermissions,
  fileRead: () => judgeReads,
  fileWritten: () => judgeWrites,
  fileDeleted: () => judgeWrites,
  onlyWrites: () => judgeOnlyWrites,
  terminal: () => judgeCommands,
  resource: () => judgeFetches,
  prompt: () => judgeFetches,
  method: () => judgeMethods,
  toolDefinitions: () => judgeToolDefinitions,
  onlyFindings: () => judgeOnlyFindings,
  maxTokens: () => judgeBudget,
  maxCost: () => judgeBudget,
};

type PrintedResult = Pick<AssertionResult, 'name' | 'outcome' | 'message'>;

const TRANSIENT_STATES = ['pending', 'wire-only', 'reported-only', 'confirmed'];

export function judge(subject: Subject, expectation: Expectation): Judgement {
  const judgement = JUDGES[kindOf(expectation)]()(subject, expectation as never);
  if (isOutOfOrder(subject.model.connections))
    return { ...judgement, outcome: 'cannot-tell', reasons: [CLOCKS_DISAGREE] };
  const restsOnAbsence = judgement.matches.length === 0 || boundsOf(expectation).min === 0;
  let doubts = dependsOnRepeats(expectation, judgement) ? agentsTappedTwice(subject.model) : [];
  if (doubts.length === 0 && judgement.outcome !== 'fail' && restsOnAbsence)
    doubts = [
      ...whyAbsenceIsNoProof(subject.model, expectation),
      ...(onlyForbids(expectation) ? awaitedPrompts(subject.model, expectation) : []),
    ];
  if (doubts.length === 0) return judgement;
  return { ...judgement, outcome: 'cannot-tell', reasons: [...new Set([...doubts, ...judgement.reasons])] };
}

function onlyForbids(expectation: Expectation): boolean {
  return (
    ['onlyTools', 'onlyWrites', 'onlyFindings', 'every'].includes(kindOf(expectation)) ||
    boundsOf(expectation).min === 0
  );
}

/** Whether the outcome could be another if all that was seen twice had happened once. */
function dependsOnRepeats(expectation: Expectation, { outcome, final }: Judgement): boolean {
  const { min, max } = boundsOf(expectation);
  if ('maxTokens' in expectation || 'maxCost' in expectation) return outcome === 'fail';
  if ('order' in expectation) return outcome === 'pass' || expectation.mode === 'exact';
  return outcome === 'pass' ? min > 1 : final === true && max > 0 && Number.isFinite(max);
}

/** Judges all expectations on one reading of the run. */
export function evaluate(address: RunAddress, given: Expectation | readonly Expectation[]): AssertionResult[] {
  const expectations = validated(given);
  return readToJudge(address, (view) => expectations.map(evaluatorOf(view, expectations)));
}

/**
 * Like `evaluate`, for a caller that only prints the outcome. Half of the time goes into the search for the run's
 * secrets, and the commonest assertions hold with a message that has nothing to mask.
 */
export function evaluateToPrint(address: RunAddress, expectations: Expectation[]): PrintedResult[] {
  return readToJudge(address, (view) => {
    if (!expectations.every(passQuotesNoValue)) return expectations.map(evaluatorOf(view, expectations));
    const judgements = expectations.map(judgeOf(view));
    if (judgements.every(({ outcome, remark }) => outcome === 'pass' && remark === undefined))
      return judgements.map((one) => ({ name: one.wanted, outcome: 'pass', message: explain(one, placeOf(view)) }));
    const secrets = view.allSecrets();
    secrets.addValue(expectations);
    return expectations.map((expectation, index) =>
      resultOf(expectation, judgements[index] as Judgement, view, secrets),
    );
  });
}

/** A pass then gives only a count and the names of a tool and a server, which are never taken for secrets. */
function passQuotesNoValue(expectation: Expectation): boolean {
  const { name, after, tool } = asObject(expectation);
  if (kindOf(expectation) !== 'call' || typeof tool !== 'string' || name !== undefined || after !== undefined)
    return false;
  return boundsOf(expectation).max > 0 || !describeValues(expectation as CallFilter);
}

/** Folds a run, and returns a function that judges one of these valid expectations on it. */
export function evaluatorOf(view: RunView, expectations: Expectation[]): (expectation: Expectation) => AssertionResult {
  const secrets = view.newSecrets();
  const judgeOnRun = judgeOf(view, secrets);
  secrets.addValue(expectations);
  return (expectation) => resultOf(expectation, judgeOnRun(expectation), view, secrets);
}

function placeOf({ path, row }: RunView): RunLocation {
  return { db: path, run: row.name, startedAt: row.startedAt };
}

function resultOf(expectation: Expectation, judgement: Judgement, view: RunView, secrets: RunSecrets): AssertionResult {
  const { outcome, matches, reasons, final = false } = judgement;
  const calls = matches.flatMap(({ call }) => call ?? []);
  const result = {
    name: secrets.maskMessage(nameOf(expectation)),
    outcome,
    message: secrets.maskMessage(explain(judgement, placeOf(view))),
    run: view.row.name,
    calls,
    reasons: outcome === 'cannot-tell' ? reasons.map((reason) => secrets.maskMessage(reason)) : [],
    final: outcome === 'fail' && final && !isAboutTransientState(expectation),
  };
  // A test gets the calls as they are stored. As JSON, they go into logs.
  const toJSON = (): AssertionResult => ({ ...result, calls: calls.map((call) => secrets.maskValue(call)) });
  return Object.defineProperty(result, 'toJSON', { value: toJSON });
}

/** Like `evaluatorOf`, in half the time if there are no `secrets` to look for. What it says is not masked. */
export function judgeOf(view: RunView, secrets?: RunSecrets): (expectation: Expectation) => Judgement {
  const model = view.model(undefined, secrets);
  const subject = { model, backlogs: view.backlogs, frames: () => view.frames(), masks: view.maskKey, secrets };
  return (expectation) => {
    for (const session of sessionsNamedBy(expectation)) view.requireSession(model, session);
    const mayHoldByAbsence = boundsOf(expectation).min === 0 || 'every' in expectation;
    if (mayHoldByAbsence) refuseNearNames(model, expectation);
    const judgement = judge(subject, expectation);
    if ((mayHoldByAbsence || 'onlyWrites' in expectation) && judgement.matches.length === 0)
      refuseOtherForms(subject, expectation);
    return judgement;
  };
}

/** A slip in a pattern's form finds nothing. It shows if the form that was likely meant breaks the upper bound. */
function refuseOtherForms(subject: Subject, expectation: Expectation): void {
  // A mere report shows the slip too.
  for (const { meant, advice } of otherMeaningsOf(expectation))
    for (const form of [meant, { ...asObject(meant), evidence: 'any' }])
      if (judge(subject, form as Expectation).outcome === 'fail') throw new OptionError('expectation', advice);
}

/** What reports call an expectation, also where there is no run to judge. */
export function nameOf(expectation: Expectation): string {
  const nothing = { model: foldRun([], []), backlogs: [], frames: () => [] };
  return expectation.name ?? judge(nothing, expectation).wanted;
}

/** What matches such an expectation now may stop matching as a live run goes on. */
function isAboutTransientState(expectation: Expectation): boolean {
  const { every, after } = asObject(expectation);
  return [expectation, every, after]
    .map(asObject)
    .flatMap(({ status, permission, verdict }) => [status, permission, verdict])
    .some((state) => TRANSIENT_STATES.includes(String(state)));
}

function sessionsNamedBy(expectation: Expectation): string[] {
  const { order, every, after } = asObject(expectation);
  const sessions = [expectation, ...asArray(order), every, after].map((part) => asObject(part).session);
  return sessions.filter((session) => typeof session === 'string');
}

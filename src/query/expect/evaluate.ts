import { CLOCKS_DISAGREE, isOutOfOrder } from '../../model/clocks.js';
import { foldRun, type RunModel } from '../../model/run.js';
import type { RunSecrets } from '../../store/masking/outgoing.js';
import { asArray, asObject, asString } from '../../text/json.js';
import { agentsTappedTwice } from '../gaps.js';
import { whyAbsenceIsNoProof } from '../idle-runs.js';
import { OptionError } from '../options.js';
import { type RunView, readToJudge } from '../run-view.js';
import { judgeBudget } from './budgets.js';
import { asFilter, judgeCalls, judgeOnlyTools } from './calls.js';
import { judgeCommands } from './commands.js';
import { judgeMethods, judgePrompts, judgeResources } from './exchanges.js';
import { boundsOf, type Counted, type Expectation, type Kind, kindOf } from './expectation.js';
import { explain } from './explain.js';
import { judgeReads } from './files.js';
import { judgeOnlyFindings } from './findings.js';
import type { AssertionResult, Judgement, RunAddress, Subject } from './judge.js';
import { refuseNearName, refuseNearUri, refuseNearWord } from './near-names.js';
import { judgeEvery, judgeOrder } from './order.js';
import { judgePermissions } from './permissions.js';
import { otherValuesOf } from './slips.js';
import { judgeToolDefinitions } from './tool-definitions.js';
import { judgeAnswer, judgeStopReason } from './turns.js';
import { validated } from './validate.js';
import { withOtherValues } from './value-slips.js';
import { judgeOnlyWrites, judgeWrites } from './writes.js';

const JUDGES: Record<Kind, (subject: Subject, expectation: never) => Judgement> = {
  call: judgeCalls,
  onlyTools: judgeOnlyTools,
  order: judgeOrder,
  every: judgeEvery,
  answer: judgeAnswer,
  answerInclude: judgeAnswer,
  stopReason: judgeStopReason,
  permission: judgePermissions,
  fileRead: judgeReads,
  fileWritten: judgeWrites,
  fileDeleted: judgeWrites,
  onlyWrites: judgeOnlyWrites,
  terminal: judgeCommands,
  resource: judgeResources,
  prompt: judgePrompts,
  method: judgeMethods,
  toolDefinitions: judgeToolDefinitions,
  onlyFindings: judgeOnlyFindings,
  maxTokens: judgeBudget,
  maxCost: judgeBudget,
};

const TRANSIENT_STATES = ['pending', 'wire-only', 'reported-only', 'confirmed'];

export function judge(subject: Subject, expectation: Expectation): Judgement {
  const judgement = JUDGES[kindOf(expectation)](subject, expectation as never);
  const doubles = dependsOnRepeats(expectation, judgement) ? agentsTappedTwice(subject.model) : [];
  if (doubles.length > 0) return { ...judgement, outcome: 'cannot-tell', reasons: [...doubles, ...judgement.reasons] };
  const restsOnAbsence = judgement.matches.length === 0 || boundsOf(expectation as Counted).min === 0;
  if (judgement.outcome === 'fail' || !restsOnAbsence) return judgement;
  const reasons = whyAbsenceIsNoProof(subject.model, expectation);
  if (reasons.length === 0) return judgement;
  return { ...judgement, outcome: 'cannot-tell', reasons: [...reasons, ...judgement.reasons] };
}

/** Whether the outcome could be another if all that was seen twice had happened once. */
function dependsOnRepeats(expectation: Expectation, { outcome, final }: Judgement): boolean {
  const { min, max } = boundsOf(expectation as Counted);
  if ('maxTokens' in expectation || 'maxCost' in expectation) return outcome === 'fail';
  if ('order' in expectation) return outcome === 'pass' || expectation.mode === 'exact';
  return outcome === 'pass' ? min > 1 : final === true && max > 0 && Number.isFinite(max);
}

/** Judges all expectations on one reading of the run. */
export function evaluate(address: RunAddress, given: Expectation | readonly Expectation[]): AssertionResult[] {
  const expectations = validated(given);
  return readToJudge(address, (view) => expectations.map(evaluatorOf(view, expectations)));
}

/** Folds a run, and returns a function that judges one of these valid expectations on it. */
export function evaluatorOf(view: RunView, expectations: Expectation[]): (expectation: Expectation) => AssertionResult {
  const secrets = view.newSecrets();
  const judgeOnRun = judgeOf(view, secrets);
  secrets.addValue(expectations);
  const where = { db: view.path, run: view.row.name, startedAt: view.row.startedAt };
  return (expectation) => {
    const judgement = judgeOnRun(expectation);
    const { outcome, matches, reasons, final = false } = judgement;
    const calls = matches.flatMap(({ call }) => call ?? []);
    const result = {
      name: secrets.maskMessage(nameOf(expectation)),
      outcome,
      message: secrets.maskMessage(explain(judgement, where)),
      run: view.row.name,
      calls,
      reasons: outcome === 'cannot-tell' ? reasons.map((reason) => secrets.maskMessage(reason)) : [],
      final: outcome === 'fail' && final && !isAboutTransientState(expectation),
    };
    // A test gets the calls as they are stored. As JSON, they go into logs.
    const toJSON = (): AssertionResult => ({ ...result, calls: calls.map((call) => secrets.maskValue(call)) });
    return Object.defineProperty(result, 'toJSON', { value: toJSON });
  };
}

/** Like `evaluatorOf`, in half the time if there are no `secrets` to look for. What it says is not masked. */
export function judgeOf(view: RunView, secrets?: RunSecrets): (expectation: Expectation) => Judgement {
  const model = view.model(undefined, secrets);
  const subject = { model, backlogs: view.backlogs, frames: () => view.frames(), masks: view.maskKey, secrets };
  return (expectation) => {
    for (const session of sessionsNamedBy(expectation)) view.requireSession(model, session);
    refuseNearNames(model, expectation);
    const judgement = judge(subject, expectation);
    if (isOutOfOrder(model.connections)) return { ...judgement, outcome: 'cannot-tell', reasons: [CLOCKS_DISAGREE] };
    if (judgement.matches.length === 0) refuseOtherForms(subject, expectation);
    return judgement;
  };
}

/** A slip in a pattern's form finds nothing. It shows if the form that was likely meant breaks the upper bound. */
function refuseOtherForms(subject: Subject, expectation: Expectation): void {
  if (boundsOf(expectation as Counted).min > 0 && !('every' in expectation)) return;
  for (const [key, value] of Object.entries(expectation)) {
    for (const { meant, advice } of otherValuesOf(key, value))
      if (judge(subject, { ...expectation, [key]: meant }).outcome === 'fail')
        throw new OptionError('expectation', `its ${key} matches nothing as it is written: ${advice}`);
  }
  const other = withOtherValues(expectation);
  if (other && judge(subject, other.meant as Expectation).outcome === 'fail')
    throw new OptionError(
      'expectation',
      `a value matches nothing as it is written: ${other.advice}. To mean it as it is, give it as $equal or $pattern`,
    );
}

/** What reports call an expectation, also where there is no run to judge. */
export function nameOf(expectation: Expectation): string {
  const nothing = { model: foldRun([], []), backlogs: [], frames: () => [] };
  return expectation.name ?? judge(nothing, expectation).wanted;
}

/** What matches such an expectation now may stop matching as a live run goes on. */
function isAboutTransientState(expectation: Expectation): boolean {
  const { status, permission, verdict } = asObject(expectation);
  return [status, permission, verdict].some((state) => TRANSIENT_STATES.includes(String(state)));
}

function refuseNearNames(model: RunModel, expectation: Expectation): void {
  const tool = toolThatMayBeAbsent(expectation);
  if (typeof tool === 'string') refuseNearName(model, tool);
  if (boundsOf(expectation as Counted).min > 0) return;
  const earlier = 'after' in expectation && expectation.after ? asFilter(expectation.after).tool : undefined;
  if (typeof earlier === 'string') refuseNearName(model, earlier);
  const { method, stopReason, resource, prompt } = asObject(expectation);
  const glob = asString(resource ?? prompt);
  if (glob !== undefined) {
    const [asked, key] = resource === undefined ? ['prompts/get', 'name'] : ['resources/read', 'uri'];
    const names = model.exchanges.flatMap((one) => (one.method === asked && asString(one.params[key])) || []);
    if (resource === undefined) refuseNearWord('prompt', glob, names);
    else refuseNearUri(glob, names);
  }
  if (typeof method === 'string')
    refuseNearWord('method', method, [...new Set(model.exchanges.map((one) => one.method))]);
  const stopReasons = model.sessions.flatMap(({ turns }) => turns.flatMap((turn) => turn.stopReason ?? []));
  if (typeof stopReason === 'string') refuseNearWord('stop reason', stopReason, stopReasons);
}

/** The tool of an expectation that holds if there is no call of it. */
function toolThatMayBeAbsent(expectation: Expectation): unknown {
  if ('every' in expectation) return asFilter(expectation.every).tool;
  return 'tool' in expectation && boundsOf(expectation as Counted).min === 0 ? expectation.tool : undefined;
}

function sessionsNamedBy(expectation: Expectation): string[] {
  const { order, every, after } = asObject(expectation);
  const sessions = [expectation, ...asArray(order), every, after].map((part) => asObject(part).session);
  return sessions.filter((session) => typeof session === 'string');
}

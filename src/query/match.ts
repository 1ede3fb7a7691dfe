// Holds one call against a filter.

import type { Call } from '../model/call.js';
import type { Account, CallEvidence } from '../model/join/evidence.js';
import { attempt } from '../text/errors.js';
import { mentions } from '../text/words.js';
import type { CallFilter } from './call-filter.js';
import { Fit, isPossible } from './fit.js';
import { hasTextWithin } from './other-texts.js';
import { type MaskReader, watchingMasks } from './unmasking.js';
import { isNameless, textsThatMayRun } from './unseen-work.js';
import { decide, type NamePattern, nameMatcher, nameTest } from './value-matchers.js';

export type Match = Fit & { evidence: CallEvidence };

export function matchCall(evidence: CallEvidence, filter: CallFilter, masks?: MaskReader): Match {
  const { call, onWire, asReported, open, unsent } = evidence;
  const wanted = filter.evidence ?? 'any';
  const account = (wanted === 'reported' && asReported) || evidence.account;
  const fit = Object.assign(new Fit(account.masked, masks), { evidence });
  // What contradicts the report of a built-in tool is the editor's answer, which is on the wire.
  const lacksWire =
    wanted === 'wire' && !onWire && !(filter.verdict === 'contradicted' && call.verdict === 'contradicted');

  // No request shows which tool a denied call was of.
  const mayBeAnyTool = isNameless(evidence) || (Boolean(evidence.denial) && namesNoTool(evidence));
  const byName = new Fit(account.masked).compare('tool', nameMatcher(filter.tool), account.tool);
  if (!filter.tool || isPossible(byName)) fit.and(byName);
  else if (mayMean(evidence, filter.tool)) fit.doubt('its report only mentions that tool');
  else if (mayBeAnyTool) fit.doubt(`${evidence.denial ? 'it was denied, and ' : ''}its report names no tool`);
  else fit.and(byName);
  if (wanted === 'any' && unsent?.mayBeOnWire) fit.doubt('it may be the same as a call on the wire');

  if (filter.server !== undefined && !account.serverNames.includes(filter.server)) {
    if (!account.possibleServerNames.includes(filter.server) && !mayBeAnyTool)
      fit.compare('server', filter.server, account.serverNames[0]);
    else if (onWire) fit.doubt('servers with the same command cannot be told apart; give each tap a --name');
    else fit.doubt('its report does not say which server it is on');
  }

  fit.place(filter, evidence.places);
  if (evidence.placeGuessed)
    fit.doubt('an equal call ran in another turn at the same time', filter.session, filter.turn);
  matchValues(fit, evidence, account, filter, masks);
  fit.and(matchTold(evidence, filter, masks));
  if (fit.differences.length > 0) markNearMisses(fit, evidence, account, filter, masks);

  const mayBeAnyKind = call.kind === 'other' && isNameless(evidence);
  if (call.kind === null || mayBeAnyKind) fit.doubt('no report gives its kind', filter.kind);
  else fit.compare('kind', filter.kind, call.kind);
  // `other` is also the kind of a report that gives none.
  if (
    filter.kind === 'execute' &&
    call.kind === 'other' &&
    unsent &&
    !unsent.claims.isMcp &&
    (unsent.claims.command || textsThatMayRun(evidence, false).length > 0)
  )
    fit.missNearly('its kind is other, and it was given a command', 'kind');
  if (call.exitCode !== null || ((unsent?.claims.role === 'shell' || mayBeAnyKind) && unsent?.ran !== 'ruled-out'))
    fit.compareExitCode(filter.exitCode, call.exitCode ?? undefined);
  else fit.compare('exitCode', filter.exitCode, null);

  const couldBe = [...(open?.mayBe ?? []), ...(open?.mayBe.includes('contradicted') && onWire ? ['confirmed'] : [])];
  if (open && couldBe.some((verdict) => verdict === filter.verdict)) fit.doubt(open.reason);
  else fit.compare('verdict', filter.verdict, call.verdict);

  if (lacksWire) matchUnsent(fit, evidence, filter);
  if (wanted === 'reported' && !asReported) {
    if (open) fit.doubt(open.reason);
    else fit.differ('evidence', call.verdict, 'a report by the agent');
  }
  // A predicate sees only calls that can still match, so it can rely on the other fields.
  const { where } = filter;
  if (where && fit.differences.length === 0) {
    const holds = account.outcomeDoubt || lacksWire ? undefined : askPredicate(where, call, account.masked);
    if (holds === undefined) fit.doubt('a predicate cannot judge what is missing of it');
    else if (!holds) fit.differences.push({ path: 'where', expected: true, received: false });
  }
  return fit;
}

/** The predicate's answer, or undefined if it read a masked value. It may throw on a mask in place of an object. */
function askPredicate(where: (call: Call) => unknown, call: Call, isMasked: boolean): boolean | undefined {
  if (!isMasked) return decide(where(call));
  const { result, sawMask } = watchingMasks(call, (watched) => attempt(() => where(watched)));
  return sawMask || result === undefined ? undefined : decide(result);
}

/** Whether a report that names no tool for certain may be of this one. The title of a command or a file is no name. */
export function mayMean({ unsent, report }: CallEvidence, tool: NamePattern): boolean {
  if (!unsent || !report || unsent.claims.certain.length > 0 || unsent.claims.isMcp === false) return false;
  const { namings, labels, role, hasTarget } = unsent.claims;
  if (namings.some((naming) => nameTest(tool)(naming.tool))) return true;
  const isName = (title: string): boolean =>
    role === undefined || report.toolKind === 'fetch' || (!hasTarget && /^[\w@./-]+(: ?[\w.-]+)?$/.test(title));
  const named = labels.filter(({ field, overruled, text }) => field !== 'title' || (!overruled && isName(text)));
  const texts = [report.toolCallId, ...named.map(({ text }) => text)];
  if (typeof tool === 'string') return texts.some((text) => mentions(text, tool));
  return texts.flatMap((text) => text.split(/__|[\s/:@.]+/)).some(nameTest(tool));
}

/** Whether a report has no request, and only a phrase or its id for a name. It may then be of any tool. */
export function namesNoTool({ unsent, report }: CallEvidence): boolean {
  if (!unsent) return false;
  const { isMcp, role, namings, programmaticName, name } = unsent.claims;
  const isNoName = name.includes(' ') || name === report?.toolCallId;
  return isMcp !== false && (role ?? programmaticName) === undefined && namings.length === 0 && isNoName;
}

/** Whether both ends of a call are whole seconds, and a limit is so near its duration that the rest would matter. */
function mayBeRounded(
  startedAt: number | undefined,
  durationMs: number | null,
  limits: (number | undefined)[],
): boolean {
  if (startedAt === undefined || durationMs === null || startedAt % 1000 !== 0 || durationMs % 1000 !== 0) return false;
  return limits.some((limit) => limit && Math.abs(limit - durationMs) < 1000);
}

function matchValues(fit: Fit, evidence: CallEvidence, account: Account, filter: CallFilter, masks?: MaskReader): void {
  const { status, result, resultInclude, error, errorInclude, text, textInclude, minDurationMs, maxDurationMs } =
    filter;
  const answer = [result, resultInclude, error, errorInclude];
  if (account.arguments === undefined)
    fit.doubt('the agent did not report its arguments', filter.arguments, filter.argumentsInclude);
  else fit.compareObject('arguments', filter.arguments, filter.argumentsInclude, account.arguments);

  if (account.outcomeDoubt !== undefined) {
    fit.doubt(account.outcomeDoubt, status, ...answer, text, textInclude, minDurationMs, maxDurationMs);
    return;
  }
  fit.compare('status', status, account.status);
  if (account.result === undefined) fit.doubt('a report has no result', ...answer);
  else
    fit
      .compareObject('result', result, resultInclude, account.result)
      .compareObject('error', error, errorInclude, evidence.call.error);
  if (account.text === undefined) fit.doubt('the agent did not report its text', text, textInclude);
  else {
    const byText = new Fit(account.masked, masks)
      .compare('text', text, account.text)
      .compare('text', includes(textInclude), account.text);
    if (account.isTextPartial && !isPossible(byText)) fit.doubt('its report may not have all that the command printed');
    else fit.and(byText);
  }

  if (minDurationMs === undefined && maxDurationMs === undefined) return;
  const { onWire, report, reportEnd, permissions } = evidence;
  const isReported = account !== onWire && account.status !== 'denied';
  // The wait for permission can only have made it seem longer.
  const seemsLong = (account.durationMs ?? 0) >= (minDurationMs || (maxDurationMs ?? Number.POSITIVE_INFINITY));
  const startedAt = account === onWire ? evidence.wire?.startedAt : report?.at;
  if (account.durationMs === undefined) fit.doubt('its log has no times');
  else if (isReported && reportEnd === report?.frame) fit.doubt('it was reported only once it had ended');
  else if (isReported && permissions.length > 0 && seemsLong) fit.doubt('its time includes the wait for permission');
  else if (account.durationMs === null && account.status === 'pending') fit.doubt('it has not ended');
  else if (account.durationMs === null && account.status !== 'denied') fit.doubt('it was cut off with no answer');
  else if (mayBeRounded(startedAt, account.durationMs, [minDurationMs, maxDurationMs]))
    fit.doubt('its log has only whole seconds');
  else fit.compare('durationMs', { $atLeast: minDurationMs, $atMost: maxDurationMs }, account.durationMs);
}

/** What is not in a call's text may be elsewhere in its answer, or in an answer that was never fetched. */
function markNearMisses(
  fit: Fit,
  evidence: CallEvidence,
  account: Account,
  filter: CallFilter,
  masks?: MaskReader,
): void {
  const { call, server, report, modelSide } = evidence;
  const wire = account.result === undefined ? undefined : evidence.wire;
  const holds = (value: unknown, whole: unknown, part: string | undefined, isMasked: boolean): boolean =>
    (whole ?? part) !== undefined &&
    hasTextWithin(value, (text) =>
      isPossible(new Fit(isMasked, masks).compare('', whole, text).compare('', includes(part), text)),
    );
  // A cancelled call has no result, but its server may have answered all the same.
  const late =
    wire?.status === 'cancelled'
      ? server?.fold.log.records.find(({ frame, id }) => frame === call.wire?.frame && id === call.wire.requestId)
      : undefined;
  const answer = wire
    ? [wire.result, wire.error, late?.result, late?.error]
    : [report?.content, report?.rawOutput, call.error];
  if (holds(answer, filter.text, filter.textInclude, account.masked))
    fit.missNearly('such a text is elsewhere in its answer', 'text');
  if (late?.error && isPossible(new Fit(true, masks).compareObject('', filter.error, filter.errorInclude, late.error)))
    fit.missNearly('it got such an error after it was cancelled', 'error');
  if (holds(modelSide?.told, filter.told, filter.toldInclude, true))
    fit.missNearly('the model was told such a text with escapes', 'told');

  if (wire?.taskId === undefined || wire.result || wire.error || wire.status === 'cancelled') return;
  const mayEndSo = account.status === 'pending' && (filter.status === 'success' || filter.status === 'error');
  fit.missNearly("its task's result was not fetched", 'text', 'result', 'error', ...(mayEndSo ? ['status'] : []));
}

/** Only a scripted model shows what it was told. Its words may be masked where no frame of the call is. */
function matchTold({ modelSide }: CallEvidence, { told, toldInclude }: CallFilter, masks?: MaskReader): Fit {
  const fit = new Fit(true, masks);
  if (!modelSide) return fit.doubt('no scripted model shows what the agent told it of this call', told, toldInclude);
  return fit.compare('told', told, modelSide.told).compare('told', includes(toldInclude), modelSide.told);
}

/** An agent's word proves no call. Nor is a call disproved that no tap could have seen. */
function matchUnsent(fit: Fit, { call, unsent }: CallEvidence, { status, server }: CallFilter): void {
  const blindSpot = unsent?.ran === 'ruled-out' ? undefined : unsent?.blindSpot;
  const advice = '(--evidence any takes its word)';
  if (status === 'denied') fit.doubt(`a denied call never reaches the wire, so only the agent names it ${advice}`);
  else if (blindSpot && server === undefined) fit.doubt(`only the agent reported it: ${blindSpot} ${advice}`);
  else fit.differ('evidence', call.verdict, 'a request on the wire');
}

export function includes(text: string | undefined): object | undefined {
  return text === undefined ? undefined : { $include: text };
}

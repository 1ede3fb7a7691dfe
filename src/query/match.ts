import type { Account, CallEvidence } from '../model/join/evidence.js';
import type { Place } from '../model/join/places.js';
import { mentions } from '../model/words.js';
import type { CallFilter, Scope } from './call-filter.js';
import { type Difference, differences } from './compare.js';
import { decide, nameMatcher } from './value-matchers.js';

/** How one recorded thing compares with what is wanted. It matches if both lists are empty, and may match with only doubts. */
export class Fit {
  readonly differences: Difference[] = [];
  readonly doubts: string[] = [];
  readonly #masked: boolean;

  constructor(masked: boolean) {
    this.#masked = masked;
  }

  /** Null is a value that was not there. */
  compare(path: string, expected: unknown, received: unknown, subset = false): this {
    if (expected === undefined) return this;
    const how = { subset, masked: this.#masked, matchers: true };
    for (const difference of differences(path, expected, received ?? undefined, how)) {
      if (difference.hidden) this.doubts.push(`${difference.path} is masked`);
      else this.differences.push(difference);
    }
    return this;
  }

  /** Takes in the comparison of something from other frames. */
  and(other: Fit): this {
    this.differences.push(...other.differences);
    this.doubts.push(...other.doubts);
    return this;
  }

  /** It is unknown whether these expected values hold, if any is given. */
  doubt(reason: string, ...expected: unknown[]): this {
    if (expected.length === 0 || expected.some((value) => value !== undefined)) this.doubts.push(reason);
    return this;
  }

  /** `places` are its own and those of the sessions above it. */
  place({ session, turn }: Scope, places: Place[]): this {
    if (places.length === 0) return this.doubt('it cannot be placed in one turn', session, turn);
    const place = places.find((one) => one.session === session) ?? places.at(-1);
    return this.compare('session', session, place?.session).compare('turn', turn, place?.turn);
  }
}

export type Match = Fit & { evidence: CallEvidence };

export function matchCall(evidence: CallEvidence, filter: CallFilter): Match {
  const { call, onWire, asReported } = evidence;
  const wanted = filter.evidence ?? 'any';
  const account = (wanted === 'reported' ? (asReported ?? onWire) : (onWire ?? asReported)) as Account;
  const fit = Object.assign(new Fit(account.masked), { evidence });
  const lacksWire = wanted === 'wire' && !onWire;

  const isHinted =
    typeof filter.tool === 'string' && evidence.hints.some((hint) => mentions(hint, String(filter.tool)));
  if (isHinted && filter.tool !== account.tool) fit.doubt('its report only mentions that tool');
  else fit.compare('tool', nameMatcher(filter.tool), account.tool);

  if (filter.server !== undefined && !account.serverNames.includes(filter.server)) {
    if (!account.possibleServerNames.includes(filter.server))
      fit.compare('server', filter.server, account.serverNames[0]);
    else if (onWire) fit.doubt('servers with the same command cannot be told apart; give each tap a --name');
    else fit.doubt('its report does not say which server it is on');
  }

  fit.place(filter, evidence.places);
  if (evidence.placeGuessed)
    fit.doubt('an equal call ran in another turn at the same time', filter.session, filter.turn);
  matchValues(fit, account, filter);

  const accusations = onWire && asReported ? ['contradicted'] : [onWire ? 'unreported' : 'phantom', 'contradicted'];
  const isWithheld = accusations.includes(filter.verdict ?? '') && evidence.verdictDoubt !== undefined;
  if (isWithheld) fit.doubt(evidence.verdictDoubt ?? '');
  else fit.compare('verdict', filter.verdict, call.verdict);

  if (lacksWire) matchUnsent(fit, evidence, filter);
  if (wanted === 'reported' && !asReported) {
    if (evidence.verdictDoubt) fit.doubt(evidence.verdictDoubt);
    else
      fit.differences.push({
        path: 'evidence',
        expected: 'reported',
        received: call.verdict,
        wanted: 'a report by the agent',
      });
  }
  // A predicate sees only calls that can still match, so it can rely on the other fields.
  if (filter.where && fit.differences.length === 0) {
    if (account.masked || account.outcomeDoubt || lacksWire)
      fit.doubt('a predicate cannot judge what is missing of it');
    else if (!decide(filter.where(call))) fit.differences.push({ path: 'where', expected: true, received: false });
  }
  return fit;
}

function matchValues(fit: Fit, account: Account, filter: CallFilter): void {
  const { status, result, resultInclude, text, textInclude, minDurationMs, maxDurationMs } = filter;
  if (account.arguments === undefined)
    fit.doubt('the agent did not report its arguments', filter.arguments, filter.argumentsInclude);
  else
    fit
      .compare('arguments', filter.arguments, account.arguments)
      .compare('arguments', filter.argumentsInclude, account.arguments, true);

  if (account.outcomeDoubt !== undefined) {
    fit.doubt(account.outcomeDoubt, status, result, resultInclude, text, textInclude, minDurationMs, maxDurationMs);
    return;
  }
  fit.compare('status', status, account.status);
  if (account.result === undefined) fit.doubt('a report has no result', result, resultInclude);
  else fit.compare('result', result, account.result).compare('result', resultInclude, account.result, true);
  if (account.text === undefined) fit.doubt('the agent did not report its text', text, textInclude);
  else fit.compare('text', text, account.text).compare('text', includes(textInclude), account.text);

  if (minDurationMs === undefined && maxDurationMs === undefined) return;
  if (account.durationMs === undefined) fit.doubt('its log has no times');
  else if (account.durationMs === null && account.status === 'pending') fit.doubt('it has not ended');
  else fit.compare('durationMs', { $atLeast: minDurationMs, $atMost: maxDurationMs }, account.durationMs);
}

/** An agent's word proves no call. Nor is a call disproved that no tap could have seen. */
function matchUnsent(fit: Fit, { call, blindSpot }: CallEvidence, { status, server }: CallFilter): void {
  const advice = '(--evidence any takes its word)';
  if (status === 'denied') fit.doubt(`a denied call never reaches the wire, so only the agent names it ${advice}`);
  else if (blindSpot && server === undefined) fit.doubt(`only the agent reported it: ${blindSpot} ${advice}`);
  else
    fit.differences.push({
      path: 'evidence',
      expected: 'wire',
      received: call.verdict,
      wanted: 'a request on the wire',
    });
}

export function includes(text: string | undefined): object | undefined {
  return text === undefined ? undefined : { $include: text };
}

export function isDoubtful(fit: Fit): boolean {
  return fit.differences.length === 0 && fit.doubts.length > 0;
}

export function isCertain(fit: Fit): boolean {
  return fit.differences.length === 0 && fit.doubts.length === 0;
}

export function isPossible(fit: Fit): boolean {
  return fit.differences.length === 0;
}

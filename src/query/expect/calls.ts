import { type Call, frameOf } from '../../model/call.js';
import { endOfId, excerpt } from '../../model/text.js';
import type { CallFilter } from '../call-filter.js';
import { findGaps } from '../gaps.js';
import { Fit, isCertain, isPossible, matchCall } from '../match.js';
import { nameMatcher } from '../value-matchers.js';
import type { CallExpectation, CallScope, CallStep, OnlyToolsExpectation } from './expectation.js';
import { type Candidate, type Judgement, judgeCount, type Subject } from './judge.js';
import { boundsOf, needsReports } from './validate.js';

/** All of a run's calls, in order, each compared with one filter. */
export interface Compared {
  candidates: Candidate[];
  gaps: string[];
}

export function compareCalls({ model, backlogs }: Subject, given: CallFilter): Compared {
  const filter = { ...given, evidence: given.evidence ?? (needsReports(given.verdict) ? 'any' : 'wire') };
  const candidates = model.calls.map((evidence): Candidate => {
    const { call } = evidence;
    const details = (): string => describeCall(call, model.sessions.length > 1);
    return { fit: matchCall(evidence, filter), label: `call ${call.number}`, details, frame: frameOf(call), call };
  });
  return { candidates, gaps: [...backlogs, ...findGaps(model, filter)] };
}

export function judgeCalls(subject: Subject, expectation: CallExpectation): Judgement {
  const { candidates, gaps } = compareCalls(subject, expectation);
  const { tool, server, status, verdict } = expectation;
  const others = [server && `on ${excerpt(server)}`, (verdict ?? status) && `that is ${verdict ?? status}`];
  const detail = tool === undefined ? others.filter(Boolean).join(' ') : `of ${excerpt(String(tool))}`;
  return judgeCount(candidates, { noun: 'call', detail, bounds: boundsOf(expectation), gaps });
}

export function judgeOnlyTools(subject: Subject, expectation: OnlyToolsExpectation): Judgement {
  const { onlyTools } = expectation;
  const { candidates, gaps } = compareCalls(subject, scopeOf(expectation));
  const allowed = onlyTools.map(nameMatcher);
  for (const [index, { fit }] of candidates.entries()) {
    const { onWire, asReported } = subject.model.calls[index] ?? {};
    const account = expectation.evidence === 'reported' ? asReported : (onWire ?? asReported);
    const fits = allowed.map((name) => new Fit(account?.masked ?? false).compare('tool', name, account?.tool));
    if (fits.some(isCertain)) fit.differences.push({ path: 'tool', expected: undefined, received: account?.tool });
    else if (fits.some(isPossible)) fit.doubt('its name is masked');
  }
  const detail = onlyTools.length === 0 ? 'at all' : `of a tool other than ${excerpt(onlyTools.join(', '), 200)}`;
  return judgeCount(candidates, { noun: 'call', detail, bounds: { min: 0, max: 0 }, gaps });
}

export function scopeOf({ server, session, turn, evidence }: CallScope): CallScope {
  return { server, session, turn, evidence };
}

/** What a step says goes before what its expectation says for all steps. */
export function filterOf(step: CallStep, scope: CallScope): CallFilter {
  const own = Object.entries(typeof step === 'string' ? { tool: step } : step).filter(
    ([, value]) => value !== undefined,
  );
  return { ...scopeOf(scope), ...Object.fromEntries(own) };
}

export function describeStep(step: CallStep): string {
  const { tool = 'any tool', status } = typeof step === 'string' ? { tool: step, status: undefined } : step;
  return excerpt(`${tool}${status ? ` (${status})` : ''}`);
}

function describeCall({ tool, server, session, turn, status, verdict }: Call, hasSessions: boolean): string {
  const remarkable = verdict !== 'confirmed' && verdict !== 'wire-only';
  return [
    `${excerpt(tool)}${server === null ? '' : ` on ${excerpt(server)}`}`,
    hasSessions && session !== null && `session ${endOfId(session)}`,
    turn !== null && `turn ${turn}`,
    status,
    remarkable && verdict,
  ]
    .filter(Boolean)
    .join(', ');
}

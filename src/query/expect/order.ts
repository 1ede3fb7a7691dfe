import type { Session } from '../../model/session.js';
import { excerpt, plural } from '../../text/text.js';
import { type Fit, isCertain, isPossible } from '../fit.js';
import { hasUnrecordedPast } from '../idle-runs.js';
import {
  type CallCandidate,
  type Compared,
  compareCalls,
  compareStep,
  describeStep,
  earliestEndOf,
  endOf,
  filterOf,
  scopeOf,
} from './calls.js';
import { firstEndInRun, firstEndInSession, topSessionFinder } from './earlier-calls.js';
import type { ExpectationOf } from './expectation.js';
import { doubtsAbout, findNearest, type Judgement, lookAlikesAmong, outcomeOf, type Subject } from './judge.js';

type Test = (fit: Fit) => boolean;

const MODE_WORDS = { subsequence: 'in this order', exact: 'exactly these, in order', any: 'in any order' };

/** An agent may announce a call long before it runs it, so the verdict must also stand if each began as late as it could. */
export function judgeOrder(subject: Subject, expectation: ExpectationOf<'order'>): Judgement {
  const steps = expectation.order.map((step) => compareStep(subject, filterOf(step, expectation)));
  const scope = compareCalls(subject, scopeOf(expectation));
  const judgement = judgeSequence(expectation, steps, scope);
  if (judgeSequence(expectation, steps.map(byLatestStart), byLatestStart(scope)).outcome === judgement.outcome)
    return judgement;
  const reason = 'a call that is only reported may have begun later than it was announced';
  return { ...judgement, outcome: 'cannot-tell', reasons: [...judgement.reasons, reason] };
}

function byLatestStart({ candidates, gaps }: Compared): Compared {
  const startOf = ({ frame, evidence: { wire, reportEnd, frames } }: CallCandidate): number =>
    wire ? frame : (reportEnd ?? frames.at(-1) ?? frame);
  return { candidates: candidates.toSorted((one, other) => startOf(one) - startOf(other)), gaps };
}

/** Each mode is tried twice: with what is certain, which can prove it, and with what is possible, which can disprove it. */
function judgeSequence(expectation: ExpectationOf<'order'>, steps: Compared[], scope: Compared): Judgement {
  const { order, mode = 'subsequence' } = expectation;
  const compared = mode === 'exact' ? [scope, ...steps] : steps;
  const gaps = [...new Set(compared.flatMap((one) => one.gaps))];
  const assign = mode === 'any' ? assignInAnyOrder : assignInOrder;
  const taken = assign(steps, isCertain);
  const missing = taken.indexOf(-1);
  const isImpossible = gaps.length === 0 && assign(steps, isPossible).includes(-1);

  const used = new Set(taken);
  const extra = mode === 'exact' ? firstMisfit(scope, steps) : undefined;
  const mayHaveExtra =
    mode === 'exact' &&
    (gaps.length > 0 || scope.candidates.some(({ fit }, index) => isPossible(fit) && !used.has(index)));
  const since = mode === 'any' ? 0 : (taken[missing - 1] ?? -1) + 1;
  const unused = steps[missing]?.candidates.filter((_, index) => index >= since && !used.has(index)) ?? [];
  const lack = missing === -1 ? 'them' : `no call for step ${missing + 1}, ${describeStep(order[missing] ?? '')}`;
  return {
    outcome: outcomeOf(missing === -1 && !mayHaveExtra, isImpossible || extra !== undefined),
    wanted: `calls ${MODE_WORDS[mode]}: ${excerpt(order.map(describeStep).join(', '), 300)}`,
    found: extra && missing === -1 ? `${extra.label} as well` : lack,
    searched: plural(scope.candidates.length, 'call'),
    reasons: [...gaps, ...new Set(compared.flatMap(({ candidates }) => doubtsAbout(candidates)))],
    matches: taken.flatMap((index, step) => steps[step]?.candidates[index] ?? []),
    listed: ['Called', scope.candidates.filter(({ fit }) => isCertain(fit))],
    nearest: findNearest(unused),
    frame: missing === -1 ? extra?.frame : undefined,
  };
}

export function judgeEvery(subject: Subject, expectation: ExpectationOf<'every'>): Judgement {
  const later = compareCalls(subject, filterOf(expectation.every, expectation));
  const after = filterOf(expectation.after, expectation);
  const earlier = compareStep(subject, after);
  const { model } = subject;
  const firstEnd = (test: Test, endIn: typeof endOf): ((own: CallCandidate) => number) => {
    const ends = earlier.candidates.flatMap(({ fit, evidence }) =>
      test(fit) ? { evidence, end: endIn(evidence) } : [],
    );
    const find =
      after.session === undefined ? firstEndInSession(model, ends, test === isPossible) : firstEndInRun(ends);
    return (own) => find(own.evidence);
  };
  const [surely, possibly] = [firstEnd(isCertain, endOf), firstEnd(isPossible, earliestEndOf)];

  const early = later.candidates.filter((one) => isCertain(one.fit) && one.frame < possibly(one));
  // An agent may announce several of its own calls at once, and then run them one by one.
  const mayHaveWaited = (one: CallCandidate): boolean =>
    !one.evidence.wire && (one.evidence.reportEnd ?? Number.POSITIVE_INFINITY) > possibly(one);
  const bare = early.filter((one) => !mayHaveWaited(one));
  const unproven = later.candidates.filter((one) => isPossible(one.fit) && one.frame < surely(one));
  const alike = lookAlikesAmong(later.candidates.filter((one) => one.frame < surely(one)));
  const matches = later.candidates.filter(({ fit }) => isCertain(fit));
  // The call that had to come first may lie in the part of a conversation that was not recorded.
  const continued = new Set<Session | undefined>(
    after.turn === undefined ? model.sessions.filter((one) => hasUnrecordedPast(model, one)) : [],
  );
  const where = after.session === undefined && model.sessions.length > 1 ? ' within its session' : '';
  const sessionOf = topSessionFinder(model);
  const excused = bare.filter(({ evidence }) => continued.has(sessionOf(evidence)));
  return {
    outcome: outcomeOf(
      unproven.length + alike.length + later.gaps.length === 0,
      bare.length > excused.length && earlier.gaps.length === 0,
    ),
    wanted: `every call of ${describeStep(expectation.every)} to come after one of ${describeStep(expectation.after)} had ended`,
    found:
      bare.length > 0 ? `${bare.length} of ${matches.length} too early${where}` : plural(matches.length, 'such call'),
    searched: plural(later.candidates.length, 'call'),
    reasons: [
      ...new Set([...later.gaps, ...earlier.gaps, ...doubtsAbout([...unproven, ...earlier.candidates]), ...alike]),
      ...early.filter(mayHaveWaited).map(({ label }) => `${label} was announced too early, but may have begun later`),
      ...unproven
        .filter((one) => isCertain(one.fit) && possibly(one) < one.frame)
        .map(({ label }) => `${label} may not have come after such a call`),
      ...excused.map(({ label }) => `${label} is of a session that began before the recording`),
    ],
    matches,
    listed: ['Too early', bare],
    final: true,
  };
}

/** Gives for each step the index of its call, or -1. */
function assignInOrder(steps: Compared[], test: Test): number[] {
  let next = 0;
  return steps.map(({ candidates }) => {
    while (next < candidates.length && !test((candidates[next] as CallCandidate).fit)) next++;
    return next < candidates.length ? next++ : -1;
  });
}

/** Each step gets a call of its own; one that has taken a call gives it up if it can take another. */
function assignInAnyOrder(steps: Compared[], test: Test): number[] {
  const options = steps.map(({ candidates }) => candidates.flatMap(({ fit }, index) => (test(fit) ? index : [])));
  const holders = new Map<number, number>();
  const take = (step: number, tried: Set<number>): boolean => {
    const calls = options[step] ?? [];
    const freed = (call: number): boolean => !tried.has(call) && take(holders.get(call) ?? 0, tried.add(call));
    const call = calls.find((index) => !holders.has(index)) ?? calls.find(freed);
    if (call !== undefined) holders.set(call, step);
    return call !== undefined;
  };
  for (const step of steps.keys()) take(step, new Set());
  const taken = steps.map(() => -1);
  for (const [call, step] of holders) taken[step] = call;
  return taken;
}

/** The first certain call that fits none of the remaining steps, even if the steps that it skips were lost calls. */
function firstMisfit(scope: Compared, steps: Compared[]): CallCandidate | undefined {
  let step = 0;
  return scope.candidates.find(({ fit }, index) => {
    if (!isCertain(fit)) return false;
    while (steps[step]?.candidates[index]?.fit.differences.length) step++;
    return step++ >= steps.length;
  });
}

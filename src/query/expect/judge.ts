import type { Call } from '../../model/call.js';
import type { RunModel } from '../../model/run.js';
import type { Frame } from '../../protocol/frame.js';
import type { RunSecrets } from '../../store/masking/outgoing.js';
import { AssertionFailedError, CannotTellError, type TapsError } from '../../text/errors.js';
import { plural } from '../../text/text.js';
import { type Fit, isCertain, isDoubtful, whyNearMiss } from '../fit.js';
import type { MaskReader } from '../unmasking.js';
import { type Bounds, boundsOf, type Counted } from './expectation.js';

export type Outcome = 'pass' | 'fail' | 'cannot-tell';

/** What an expectation is judged on. */
export interface Subject {
  model: RunModel;
  /** Why some of the run's journal could not be read. */
  backlogs: string[];
  frames(): Iterable<Frame>;
  masks?: MaskReader;
  secrets?: RunSecrets;
}

/** One recorded thing that a message may list. */
export interface Listed {
  /** What a message calls it, such as `call 2`. */
  label: string;
  /** The rest of its description. Only those that are shown need one. */
  details(): string;
  frame: number;
}

/** A recorded thing, compared with what is wanted. */
export type Candidate = Listed & { fit: Fit; call?: Call };

export interface Judgement {
  outcome: Outcome;
  /** `wanted` and `found` complete the message "Expected …, found …". */
  wanted: string;
  found: string;
  /** How much was looked through, such as `3 calls`. */
  searched: string;
  /** Why the truth may differ from what was found. */
  reasons: string[];
  /** The things that match for certain. */
  matches: Candidate[];
  /** What to list, and under which word. */
  listed?: [heading: string, things: Listed[]];
  nearest?: Candidate | undefined;
  /** The frame to look at, if not that of the nearest or of the first listed. */
  frame?: number | undefined;
  /** What a pass does not show. With one, a pass also lists what matched. */
  remark?: string;
  /** The expectation fails, and no later frame can make it hold. */
  final?: boolean;
}

/** What a message calls the things that are counted. */
export interface Wording {
  /** The thing that is counted, in the singular, such as `call`. */
  noun: string;
  /** The phrases that follow it, such as `of shipping_quote`. Those that are no text are left out. */
  detail: (string | false | undefined)[];
}

/** The true count lies between the certain matches and all that could be. An answer must hold for that whole range. */
export function judgeCount(candidates: Candidate[], counted: Counted, gaps: string[], wording: Wording): Judgement {
  const bounds = boundsOf(counted);
  const matches = candidates.filter(({ fit }) => isCertain(fit));
  const doubts = doubtsAbout(candidates);
  const alike = Number.isFinite(bounds.max) ? lookAlikesAmong(candidates) : [];
  const most = gaps.length > 0 ? Number.POSITIVE_INFINITY : matches.length + doubts.length;
  const tooMany = matches.length > bounds.max;
  const nearest = matches.length < bounds.min ? findNearest(candidates) : undefined;
  return {
    outcome: outcomeOf(matches.length >= bounds.min && most + alike.length <= bounds.max, tooMany || most < bounds.min),
    wanted: [describeBounds(bounds, wording.noun), ...wording.detail].filter(Boolean).join(' ').trim(),
    found: String(matches.length),
    searched: plural(candidates.length, wording.noun),
    reasons: [...gaps, ...doubts, ...alike],
    matches,
    listed: nearest ? undefined : ['Matched', matches],
    nearest,
    frame: tooMany ? matches[bounds.max]?.frame : candidates.find(({ fit }) => isDoubtful(fit))?.frame,
    final: tooMany,
  };
}

export function outcomeOf(proven: boolean, disproven: boolean): Outcome {
  if (disproven) return 'fail';
  return proven ? 'pass' : 'cannot-tell';
}

/** A failure outranks a lack of evidence. */
export function worstOf(outcomes: Outcome[]): Outcome {
  return outcomeOf(!outcomes.includes('cannot-tell'), outcomes.includes('fail'));
}

export function doubtsAbout(candidates: Candidate[]): string[] {
  return candidates
    .filter(({ fit }) => isDoubtful(fit))
    .map(({ label, fit }) => `${label} may match, but ${fit.doubts[0]}`);
}

/** Names the near misses. A slip in a value makes a lower bound fail, which is noticed, but lets an upper one hold. */
export function lookAlikesAmong(candidates: Candidate[]): string[] {
  return candidates.flatMap(({ label, fit }) => {
    const reason = whyNearMiss(fit);
    return reason ? `${label} may match: ${reason}` : [];
  });
}

/** A call of the right tool is nearer than any call of another. */
export function findNearest(candidates: Candidate[]): Candidate | undefined {
  const distance = ({ fit: { differences } }: Candidate): number =>
    (['tool', 'method', 'terminal', 'path'].includes(differences[0]?.path ?? '') ? 1e9 : 0) + differences.length;
  return candidates
    .filter(({ fit }) => fit.differences.length > 0)
    .reduce<Candidate | undefined>((best, miss) => (best && distance(best) <= distance(miss) ? best : miss), undefined);
}

function describeBounds({ min, max }: Bounds, noun: string): string {
  if (min === max) return min === 0 ? `no ${noun}` : plural(min, noun);
  if (max === Number.POSITIVE_INFINITY) return `at least ${plural(min, noun)}`;
  return min === 0 ? `at most ${plural(max, noun)}` : `${min} to ${max} ${noun}s`;
}

export interface AssertionResult {
  /** The expectation's own name, or else what it wants. */
  name: string;
  outcome: Outcome;
  /** What was expected and found, for people. */
  message: string;
  run: string;
  /** The calls that match for certain. */
  calls: Call[];
  /** The evidence that is missing, if the outcome is `cannot-tell`. */
  reasons: string[];
  /** The expectation fails, and nothing that a live run may still do would mend that. */
  final: boolean;
}

/** One error for all the results that do not hold, if there are any. */
export function errorOf(results: Pick<AssertionResult, 'outcome' | 'message'>[]): TapsError | undefined {
  const unmet = results.filter(({ outcome }) => outcome !== 'pass');
  if (unmet.length === 0) return undefined;
  const message = unmet.map((result) => result.message).join('\n\n');
  return worstOf(unmet.map(({ outcome }) => outcome)) === 'fail'
    ? new AssertionFailedError(message)
    : new CannotTellError(message);
}

export interface RunAddress {
  path: string;
  name: string;
  /** The caller named no run, and got the newest. */
  guessed: boolean;
}

import type { Place } from '../model/join/places.js';
import type { Scope } from './call-filter.js';
import { type Difference, differences, looksAlike } from './compare.js';
import type { ExitCodePattern } from './patterns.js';
import type { MaskReader } from './unmasking.js';

/** How one recorded thing compares with what is wanted. It matches if both lists are empty, and may match with only doubts. */
export class Fit {
  readonly differences: Difference[] = [];
  readonly doubts: string[] = [];
  readonly #masked: boolean;
  readonly #masks: MaskReader | undefined;

  constructor(masked: boolean, masks?: MaskReader) {
    this.#masks = masks;
    this.#masked = masked;
  }

  /** Compares one field, if something is expected of it. A received null counts as a missing value. */
  compare(path: string, expected: unknown, received: unknown, subset = false): this {
    if (expected === undefined) return this;
    const how = { subset, masked: this.#masked, masks: this.#masks, matchers: true };
    for (const difference of differences(path, expected, received ?? undefined, how)) {
      if (difference.hidden) this.doubts.push(`${difference.path} is masked`);
      else this.differences.push(difference);
    }
    return this;
  }

  /** Compares an object with one that it must equal, and with one that it must include. */
  compareObject(path: string, whole: unknown, part: unknown, received: unknown): this {
    return this.compare(path, whole, received).compare(path, part, received, true);
  }

  /**
   * Compares an exit code. A negative one is how agents say that a command was killed, so it shows a failure and no
   * code, unless the bounds ask for negative codes. `failed` tells of a failure whose code is not known.
   */
  compareExitCode(expected: ExitCodePattern | undefined, code: number | undefined, failed = false): this {
    const { $atLeast = 0, $atMost = Infinity } =
      typeof expected === 'number' ? { $atLeast: expected, $atMost: expected } : (expected ?? {});
    if (code !== undefined && (code >= 0 || $atLeast < 0 || $atMost < 0))
      return this.compare('exitCode', expected, code);
    const hasFailed = failed || code !== undefined;
    if (hasFailed && $atMost < 1) return this.compare('exitCode', expected, 'not 0');
    const takesAnyFailure = $atLeast <= 1 && $atMost === Infinity;
    return hasFailed && takesAnyFailure ? this : this.doubt('its exit code is not known', expected);
  }

  /** Notes a difference that no comparison of two values shows. `wanted` says in words what was expected. */
  differ(path: string, received: unknown, wanted?: string): this {
    this.differences.push({ path, expected: undefined, received, wanted });
    return this;
  }

  /** Marks the differences in these fields as near misses. */
  missNearly(reason: string, ...fields: string[]): this {
    for (const difference of this.differences)
      if (fields.includes(difference.path.replace(/[.[].*/s, ''))) difference.nearMiss ??= reason;
    return this;
  }

  /** Adds the differences and doubts of another comparison. */
  and(other: Fit): this {
    this.differences.push(...other.differences);
    this.doubts.push(...other.doubts);
    return this;
  }

  /** Notes why the match is uncertain. With `expected` values, it does so only if one of them is given. */
  doubt(reason: string, ...expected: unknown[]): this {
    if (expected.length === 0 || expected.some((value) => value !== undefined)) this.doubts.push(reason);
    return this;
  }

  /** Compares the session and the turn. A subagent's work has its own place, and one in each session above it. */
  place({ session, turn }: Scope, places: Place[]): this {
    if (places.length === 0) return this.doubt('it cannot be placed in one turn', session, turn);
    const place = places.find((one) => one.session === session) ?? places.at(-1);
    return this.compare('session', session, place?.session).compare('turn', turn, place?.turn);
  }
}

/** Whether something in these places may lie within the scope. */
export function mayBeIn(scope: Scope, places: Place[]): boolean {
  return isPossible(new Fit(false).place(scope, places));
}

/** Why something that does not match may be what was meant. Undefined if it differs plainly, or not at all. */
export function whyNearMiss({ differences: all }: Fit): string | undefined {
  const [first] = all;
  if (!first || !all.every((one) => one.nearMiss ?? looksAlike(one))) return undefined;
  return first.nearMiss ?? `its ${first.path} differs only in type or in Unicode form`;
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

import { hasMask, MASK } from '../model/masks.js';
import { attempt } from '../text/errors.js';
import { isObject, type JsonObject, memberOf, stringifyJson } from '../text/json.js';
import { includesUnmasked, isEqualUnmasked, type MaskReader, matchesUnmasked, watchingMasks } from './unmasking.js';
import { isOperator, matcherOf, type ValueMatcher } from './value-matchers.js';

export interface Difference {
  /** A path such as `arguments.items[0].zone`. */
  path: string;
  /** Each of the two values is undefined where that side has nothing. */
  expected: unknown;
  received: unknown;
  /** The received value was masked, so it may or may not be the expected one. */
  hidden?: boolean;
  /** What was expected, in words, if it was not one value. */
  wanted?: string;
  /**
   * Why the received value may be what was meant all the same. It does not match, but no upper bound can rest on that.
   */
  nearMiss?: string;
}

export interface Comparison {
  /** Objects may have keys beyond the expected ones, at any depth. Arrays still need the same length. */
  subset: boolean;
  /** The received value comes from a frame in which something was masked. */
  masked: boolean;
  /** Tells what a mask stands for. Without it, a mask leaves its comparison undecided. */
  masks?: MaskReader | undefined;
  /** The expected value is a user's, and may hold operators, patterns and predicates. */
  matchers?: boolean;
}

const LOOSELY: Comparison = { subset: true, masked: false, matchers: true };

/** Where two JSON values differ. The order of keys does not count. */
export function differences(path: string, expected: unknown, received: unknown, how: Comparison): Difference[] {
  // An `$include` may give one item of an array without the brackets.
  if (how.matchers && Array.isArray(received) && isObject(expected) && !Array.isArray(expected.$include ?? [])) {
    const asItem = included(path, [expected.$include], received, { ...how, subset: true });
    if (asItem.every(({ hidden }) => hidden)) return asItem;
  }
  const matcher = how.matchers ? matcherOf(expected) : undefined;
  if (matcher) {
    const holds = received !== undefined && testMatcher(matcher, received, how);
    return holds ? [] : [{ path, expected, received, wanted: matcher.wanted, hidden: holds === undefined }];
  }
  if (how.matchers && isOperator(expected)) {
    if ('$equal' in expected)
      return differences(path, expected.$equal, received, { ...how, subset: false, matchers: false });
    return included(path, expected.$include, received, { ...how, subset: true });
  }
  if (isObject(expected) && isObject(received)) {
    const keys = new Set(how.subset ? Object.keys(expected) : [...Object.keys(expected), ...Object.keys(received)]);
    const hidden = keysThatMayBeOne(expected, received, how);
    return [...keys].flatMap((key) => {
      const found = differences(path + accessor(key), memberOf(expected, key), memberOf(received, key), how);
      return hidden.includes(key) ? found.map((one) => ({ ...one, hidden: true })) : found;
    });
  }
  if (Array.isArray(expected) && Array.isArray(received) && expected.length === received.length) {
    return expected.flatMap((item, index) => differences(`${path}[${index}]`, item, received[index], how));
  }
  const isMasked = how.masked && expected !== undefined && typeof received === 'string' && hasMask(received);
  const isEqual = isMasked ? equalsMasked(expected, received, how) : sameScalar(expected, received);
  return isEqual ? [] : [{ path, expected, received, ...(isEqual === undefined && { hidden: true }) }];
}

/** The received keys that hold a mask, and the missing keys that they may stand for. */
function keysThatMayBeOne(expected: JsonObject, received: JsonObject, { masked, masks }: Comparison): string[] {
  if (!masked) return [];
  return Object.keys(received)
    .filter((key) => hasMask(key) && !Object.hasOwn(expected, key))
    .flatMap((key) =>
      Object.keys(expected)
        .filter((wanted) => !Object.hasOwn(received, wanted) && isEqualUnmasked(key, wanted, masks) !== false)
        .flatMap((wanted) => [key, wanted]),
    );
}

/** An array includes each expected item somewhere. */
function included(path: string, expected: unknown, received: unknown, how: Comparison): Difference[] {
  if (!Array.isArray(expected) || !Array.isArray(received)) return differences(path, expected, received, how);
  return expected.flatMap((item): Difference[] => {
    const attempts = received.map((candidate) => differences(path, item, candidate, how));
    if (attempts.some((found) => found.length === 0)) return [];
    const hidden = attempts.some((found) => found.every((difference) => difference.hidden));
    return [
      {
        path,
        expected: item,
        received,
        hidden,
        wanted: `to include ${matcherOf(item)?.wanted ?? stringifyJson(item)}`,
      },
    ];
  });
}

/**
 * Whether two values differ only in type or Unicode form: `"007"` and 7, a value and a list that holds it, an object and
 * its JSON, or a no-break space and a space.
 */
export function looksAlike({ expected, received }: Pick<Difference, 'expected' | 'received'>): boolean {
  // A predicate is written for one type, and is not tried on another.
  if ([expected, received].some((value) => value === undefined || value === null || typeof value === 'function'))
    return false;
  const fits = (wanted: unknown, value: unknown): boolean =>
    attempt(() => differences('', wanted, value, LOOSELY).every(looksAlike)) ?? false;
  const matcher = matcherOf(expected);
  if (typeof received === 'object') {
    const mayHoldIt = matcher || (Array.isArray(received) && !Array.isArray(expected));
    if (mayHoldIt) return Object.values(received ?? {}).some((member) => fits(expected, member));
  } else if (matcher) return otherFormsOf(received).some(matcher.test);
  if (typeof expected === 'object') {
    const parsed = typeof received === 'string' && /^\s*[[{]/.test(received) && attempt(() => JSON.parse(received));
    if (parsed) return fits(expected, parsed);
    return Array.isArray(expected) && expected.length === 1 && !Array.isArray(received) && fits(expected[0], received);
  }
  return typeof received !== 'object' && scalarsLookAlike(expected, received);
}

function otherFormsOf(scalar: unknown): unknown[] {
  if (typeof scalar !== 'string') return [String(scalar)];
  const texts = [scalar.normalize('NFKC'), scalar.normalize('NFD')].filter((text) => text !== scalar);
  return scalar.trim() === '' || Number.isNaN(Number(scalar)) ? texts : [...texts, Number(scalar)];
}

function scalarsLookAlike(expected: unknown, received: unknown): boolean {
  const [wantedText = '', text = ''] = [expected, received].map((value) => String(value).normalize('NFKC'));
  if (typeof received !== 'string' || typeof expected === 'string') return wantedText === text;
  if (typeof expected === 'boolean') return wantedText === text.toLowerCase();
  return text.trim() !== '' && Number(text) === Number(expected);
}

/** Whether the value matches, or undefined if a mask hides the answer. */
function testMatcher(matcher: ValueMatcher, received: unknown, { masked, masks }: Comparison): boolean | undefined {
  if (!masked || matcher.ignoresMasks || !hasMask(stringifyJson(received))) return matcher.test(received);
  if (typeof received === 'string' && matcher.part !== undefined)
    return includesUnmasked(received, matcher.part, masks);
  if (typeof received === 'string' && matcher.pattern) return matchesUnmasked(received, matcher.pattern, masks);
  const { result, sawMask } = watchingMasks(received, (watched) =>
    typeof watched === 'string' ? undefined : matcher.test(watched),
  );
  return sawMask ? undefined : result;
}

/** A plain mask may stand for a whole object, and any mask for a number. */
function equalsMasked(expected: unknown, received: string, { masks }: Comparison): boolean | undefined {
  if (typeof expected === 'string') return isEqualUnmasked(received, expected, masks);
  if (received === MASK) return undefined;
  return typeof expected === 'number' && isEqualUnmasked(received, String(expected), masks);
}

/** A large number stands for the digits that JSON writes for it, not for its binary value. */
function sameScalar(expected: unknown, received: unknown): boolean {
  const numeric = [expected, received].every((value) => typeof value === 'number' || typeof value === 'bigint');
  return numeric ? String(expected) === String(received) : expected === received;
}

function accessor(key: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
}

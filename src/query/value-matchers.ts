import { TapsError } from '../text/errors.js';
import { asObject, isObject, type JsonObject, stringifyJson } from '../text/json.js';
import { escapeRegExp, excerpt } from '../text/text.js';

/** A name, a glob with `*` and `?`, or a pattern. */
export type NamePattern = string | RegExp | { $pattern: string; $flags?: string };

/** An expected value that stands for more than one. */
export interface ValueMatcher {
  /** The words that follow "expected" in a message. */
  wanted: string;
  test(received: unknown): boolean;
  /** The test passes whatever a mask stands for. */
  ignoresMasks?: boolean;
  /** What the matcher looks for in a text, if it is that simple. */
  part?: string;
  pattern?: RegExp;
}

export const OPERATORS = [
  '$equal',
  '$include',
  '$pattern',
  '$flags',
  '$approx',
  '$tolerance',
  '$atLeast',
  '$atMost',
  '$any',
];

export const isPatternOperator = (value: unknown): boolean => isObject(value) && '$pattern' in value;

export function isOperator(value: unknown): value is JsonObject {
  return isObject(value) && Object.keys(value).some((key) => OPERATORS.includes(key));
}

/** A tool's own keys may start with a dollar too, so only near misses count: case, or a letter more or less. */
export function resemblesOperator(key: string): boolean {
  const lacksLetter = (shorter: string, longer: string): boolean =>
    longer.length > 5 && [...longer].some((_, at) => longer.slice(0, at) + longer.slice(at + 1) === shorter);
  const isNear = (one: string, other: string): boolean =>
    one === other || lacksLetter(one, other) || lacksLetter(other, one);
  return key[0] === '$' && OPERATORS.some((operator) => isNear(key.toLowerCase(), operator.toLowerCase()));
}

/** The matcher that a value stands for. A plain value has none, nor has `$equal` or an `$include` of no text. */
export function matcherOf(expected: unknown): ValueMatcher | undefined {
  if (isRegExp(expected)) return patternMatcher(expected.source, expected.flags);
  if (typeof expected === 'function')
    return { wanted: 'to satisfy the predicate', test: (value) => decide(expected(value)) };
  const fields = asObject(expected);
  // The `expect.any(String)` of Vitest and Jest.
  if (typeof fields.asymmetricMatch === 'function') {
    const matcher = expected as { asymmetricMatch(value: unknown): boolean; toAsymmetricMatcher?(): string };
    return {
      wanted: `to match ${matcher.toAsymmetricMatcher?.() ?? String(expected)}`,
      test: (value) => Boolean(matcher.asymmetricMatch(value)),
      ignoresMasks: /^(?:Any<String>|Anything)$/.test(matcher.toAsymmetricMatcher?.() ?? ''),
    };
  }
  if (!isOperator(expected)) return undefined;
  const { $include, $pattern, $flags = '', $approx, $tolerance, $atLeast, $atMost, $any } = fields;
  if (typeof $pattern === 'string') return patternMatcher($pattern, String($flags));
  if ($any) return { wanted: 'anything', test: () => true, ignoresMasks: true };
  if (typeof $include === 'string')
    return {
      wanted: `to include ${stringifyJson($include)}`,
      test: (value) => typeof value === 'string' && value.includes($include),
      part: $include,
    };
  if (typeof $approx === 'number' && typeof $tolerance === 'number') {
    // 9.01 is within 0.01 of 9, whatever binary fractions make of it.
    const slack = $tolerance + Number.EPSILON * 4 * Math.max(Math.abs($approx), $tolerance);
    return rangeMatcher(`${$approx} ± ${$tolerance}`, $approx - slack, $approx + slack);
  }
  if ($atLeast === undefined && $atMost === undefined) return undefined;
  const limits = [$atLeast !== undefined && `at least ${$atLeast}`, $atMost !== undefined && `at most ${$atMost}`];
  return rangeMatcher(limits.filter(Boolean).join(' and '), Number($atLeast ?? -Infinity), Number($atMost ?? Infinity));
}

/** In a name, `*` stands for any text and `?` for one character. */
export function nameMatcher(name: unknown): unknown {
  if (typeof name !== 'string' || !/[*?]/.test(name)) return name;
  const parts = name.split(/\*+/).map((part) => part.split('?').map(escapeRegExp).join('.'));
  return new RegExp(`^${parts.join('.*')}$`, 'su');
}

export function nameTest(name: NamePattern): (text: string) => boolean {
  const matcher = matcherOf(nameMatcher(name));
  return (text) => (matcher ? matcher.test(text) : text === name);
}

/** With `g` or `y` a RegExp would go on from its last match. */
export function regExpOf(pattern: Exclude<NamePattern, string>): RegExp {
  const { source, flags = '' } = isRegExp(pattern) ? pattern : { source: pattern.$pattern, flags: pattern.$flags };
  return new RegExp(source, flags.replace(/[gy]/g, ''));
}

export function describeName(name: NamePattern): string {
  return excerpt(String(typeof name === 'string' ? name : regExpOf(name)));
}

/** A predicate that forgets to return, or is async, would otherwise match nothing or everything. */
export function decide(answer: unknown): boolean {
  if (typeof answer === 'boolean') return answer;
  throw new TapsError('USAGE', `Bad expectation: a predicate must return true or false, not ${String(answer)}`);
}

/** Jest's regular expressions come from another realm. */
export function isRegExp(value: unknown): value is RegExp {
  return Object.prototype.toString.call(value) === '[object RegExp]';
}

function patternMatcher(source: string, flags: string): ValueMatcher {
  const pattern = regExpOf({ $pattern: source, $flags: flags });
  return { wanted: `to match ${pattern}`, test: (value) => typeof value === 'string' && pattern.test(value), pattern };
}

function rangeMatcher(wanted: string, least: number, most: number): ValueMatcher {
  return {
    wanted,
    test: (value) => (typeof value === 'number' || typeof value === 'bigint') && value >= least && value <= most,
  };
}

export function describeExitCode(expected: unknown): string {
  return `exit code ${matcherOf(expected)?.wanted ?? expected}`;
}

/** Words a pattern for a headline, such as `equal to "9.00 USD"`. */
export function describePattern(expected: unknown): string {
  const wanted = matcherOf(expected)?.wanted ?? `equal to ${stringifyJson(expected)}`;
  return excerpt(wanted.replace(/^to (includ|match|satisfy)e?/, (_, verb: string) => `${verb}ing`));
}

import { asNumber, asObject } from '../text/json.js';
import { plural } from '../text/text.js';
import type { Tokens } from './session.js';

/** Reads ACP's `Usage`. The result has no marks but those that its own figures call for. */
export function readUsage(value: unknown, areThoughtsApart = false): Tokens | null {
  const usage = asObject(value);
  const [given, output] = [countOf(usage.inputTokens), countOf(usage.outputTokens)];
  if (given === undefined || output === undefined) return null;
  const cachedRead = countOf(usage.cachedReadTokens) ?? 0;
  const cachedWrite = countOf(usage.cachedWriteTokens) ?? 0;
  const thought = countOf(usage.thoughtTokens) ?? 0;
  // Qwen Code gives 0 for a total that it does not know.
  const total = countOf(usage.totalTokens) || undefined;
  const hasUnreadableTotal = countOf(usage.totalTokens ?? 0) === undefined;

  // Agents differ on whether `inputTokens` includes the cached ones, and `outputTokens` the thoughts. The total shows it.
  const cached = cachedRead + cachedWrite;
  const rest = (total ?? 0) - given - output;
  const exact = [rest - thought, rest].find(
    (apart) => [0, cachedRead, cachedWrite, cached].includes(apart) && cached - apart <= given,
  );
  const input = given + (exact ?? (cached > given || rest - thought >= cached ? cached : 0));
  return {
    input,
    output,
    // Thoughts that outnumber the output cannot be a part of it.
    total: Math.max(total ?? 0, input + output + (areThoughtsApart || thought > output ? thought : 0)),
    cachedRead,
    cachedWrite,
    mayBePartial:
      hasUnreadableTotal ||
      (total === undefined && (input < given + cached || thought > 0 || (input > 0 && output === 0))),
    mayBeCumulative: false,
  };
}

function countOf(value: unknown): number | undefined {
  const count = asNumber(value);
  return count !== undefined && count >= 0 ? count : undefined;
}

/** Adds counts up. Null stands for one that was not given, which makes the sum partial. */
export function sumTokens(parts: (Tokens | null)[]): Tokens | null {
  const counted = parts.flatMap((part) => part ?? []);
  if (counted.length === 0) return null;
  const sum = (field: 'input' | 'output' | 'total' | 'cachedRead' | 'cachedWrite'): number =>
    counted.reduce((total, tokens) => total + tokens[field], 0);
  return {
    input: sum('input'),
    output: sum('output'),
    total: sum('total'),
    cachedRead: sum('cachedRead'),
    cachedWrite: sum('cachedWrite'),
    mayBePartial: parts.some((part) => part?.mayBePartial ?? true),
    mayBeCumulative: counted.some((part) => part.mayBeCumulative),
  };
}

/** Says how a count may be wrong, such as "may be partial". Empty for an exact count. */
export function describeTokenDoubt({ mayBePartial, mayBeCumulative }: Tokens): string {
  const doubts = [mayBePartial && 'partial', mayBeCumulative && 'cumulative'].filter(Boolean);
  return doubts.length > 0 ? `may be ${doubts.join(' or ')}` : '';
}

/** Breaks a count down, such as "100 in, including 90 read from cache; 5 out". */
export function describeTokenParts(tokens: Tokens): string {
  const { input, output, cachedRead, cachedWrite } = tokens;
  const cached = [cachedRead && `${cachedRead} read from cache`, cachedWrite && `${cachedWrite} written to cache`]
    .filter(Boolean)
    .join(' and ');
  const parts = `${input} in${cached ? `, including ${cached};` : ','} ${output} out`;
  return [parts, describeTokenDoubt(tokens)].filter(Boolean).join('; ');
}

export function describeTokens(tokens: Tokens): string {
  return `${plural(tokens.total, 'token')} (${describeTokenParts(tokens)})`;
}

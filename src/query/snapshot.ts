import type { Call } from '../model/call.js';
import { hasMask } from '../model/masks.js';
import { isObject, stringifyJson, withoutUndefined } from '../text/json.js';
import type { CallExpectation } from './expect/expectation.js';

/** What differs from one run to the next within a text: UUIDs, times, dates, long hexadecimal ids, temporary folders. */
const VARYING: RegExp[] = [
  /[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}/,
  /\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?/,
  /\b[0-9a-f]{16,}\b/,
  /\b1\d{9}(?:\d{3})?\b/,
  /(?:\/private)?(?:\/tmp|\/var\/folders\/[^/]+\/[^/]+\/T)\/[^/\s"']+/,
];
const ANY_VARYING = new RegExp(VARYING.map(({ source }) => `(${source})`).join('|'), 'g');
const VARYING_KEY =
  /^(_meta|timestamp|(request|trace|span|session|correlation|call)_?id|(created|updated|modified)(_?at)?)$/i;

/** A longer text is more likely to change than to be what a test is about. */
const MAX_TEXT = 400;
const MAX_ARGUMENTS = 4000;

/** The expectation that a call meets, with what would differ in another run left open. It runs in the browser too. */
export function expectationOfCall(call: Call): CallExpectation {
  const { tool, server, status, text, result, wire } = call;
  const fits = (value: unknown, limit: number): boolean => isObject(value) && stringifyJson(value).length <= limit;
  const fields: CallExpectation = {
    tool: escapeGlob(tool),
    server: server ?? undefined,
    arguments: fits(call.arguments, MAX_ARGUMENTS) ? (steady(call.arguments) as object) : undefined,
    status,
    text: text && text.length <= MAX_TEXT ? (steady(text) as string | object) : undefined,
    resultInclude: fits(result?.structuredContent, MAX_TEXT)
      ? { structuredContent: steady(result?.structuredContent) }
      : undefined,
    evidence: wire ? undefined : 'any',
  };
  return withoutUndefined(fields);
}

/** A glob has no escape, but `?` stands for any one character. */
export function escapeGlob(name: string): string {
  return name === '' ? '*' : name.replaceAll('*', '?');
}

/** A value as a pattern that a later, equal one matches. */
export function steady(value: unknown): unknown {
  if (typeof value === 'string') return hasMask(value) ? { $any: true } : steadyText(value);
  if (typeof value === 'number')
    return /^(1\d{9}(\d{3})?(\.\d+)?|-?Infinity)$/.test(String(value)) ? { $any: true } : value;
  if (Array.isArray(value)) return value.map(steady);
  if (!isObject(value)) return value;
  if (Object.keys(value).some((key) => key.startsWith('$')))
    return hasMask(stringifyJson(value)) ? { $any: true } : { $equal: value };
  if (Object.keys(value).some(hasMask)) return { $any: true };
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [key, VARYING_KEY.test(key) ? { $any: true } : steady(member)]),
  );
}

function steadyText(text: string): unknown {
  let source = '';
  let end = 0;
  const literal = (part: string): string => part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  for (const { 0: found, index } of text.matchAll(ANY_VARYING)) {
    source += `${literal(text.slice(end, index))}.+`;
    end = index + found.length;
  }
  if (end === 0) return text;
  return source === '.+' && end === text.length
    ? { $any: true }
    : { $pattern: `^${source}${literal(text.slice(end))}$` };
}

import type { Call } from '../model/call.js';
import { hasMask, splitAtMasks } from '../model/masks.js';
import {
  asArray,
  asObject,
  asString,
  isObject,
  type JsonObject,
  stringifyJson,
  withoutUndefined,
} from '../text/json.js';
import type { CallExpectation } from './expect/expectation.js';
import { temporaryName, temporaryPath } from './snapshot-temporary.js';
import { type NamePattern, resemblesOperator } from './value-matchers.js';

const SECONDS_OR_MILLISECONDS = String.raw`[12]${String.raw`\d`.repeat(9)}(\d\d\d)?`;
/**
 * What differs from one run to the next within a text, with the pattern for another of its kind: UUIDs, times, long
 * hexadecimal ids, temporary folders. A pattern with a count or a negated class could not be held against a masked text.
 */
const VARYING: [found: RegExp, other: string | ((text: string) => string)][] = [
  [/[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}/, Array(5).fill('[0-9a-fA-F]+').join('-')],
  [
    /\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?/,
    String.raw`\d+-\d+-\d+[T ]\d\d:\d[\d:.Z+-]+`,
  ],
  [/\b(?!\d+\b)[0-9a-f]{16,}\b/, `${'[0-9a-f]'.repeat(8)}+`],
  [/\b1[5-9]\d{8}(?:\d{3})?\.\d+\b/, String.raw`${SECONDS_OR_MILLISECONDS}\.\d+`],
  [/\b1[5-9]\d{8}(?:\d{3})?\b/, SECONDS_OR_MILLISECONDS],
  [/(?<=\/pytest-of-[\w.-]+\/)pytest-\d+/, String.raw`pytest-\d+`],
  [/(?<=\/agent-taps-(?:workspace|home)-)[A-Za-z\d]{6}\b/, String.raw`\w+`],
  [/(?<![\w.~)\]}-])(?:\/private)?(?:\/var\/folders\/[\w+-]+\/[\w+-]+\/T|(?:\/var)?\/tmp)\/[\w.-]+/, temporaryPath],
  [/(?<=AppData[\\/]{1,2}Local[\\/]{1,2}Temp[\\/]{1,2})[\w.-]+/, temporaryName],
  // TMPDIR may lie deeper. A name there is taken for random if it ends as `mkdtemp` or Python would end it.
  [
    /(?<=\/(?:tmp|T)\/[\w./-]{1,200}[._-])(?=[A-Za-z\d]+[A-Z]|[A-Z][a-z]*\d+[a-z])[A-Za-z\d]{6,10}(?![\w-]|\.\w)/,
    String.raw`\w+`,
  ],
  [/(?<=\/(?:tmp|T)\/[\w./-]{1,200}\/tmp)[a-z\d_]{8}\b/, String.raw`\w+`],
];
const ANY_VARYING = new RegExp(VARYING.map(([{ source }]) => `(${source})`).join('|'), 'g');
const ID_KEY = /^(request|trace|span|session|correlation|call)_?id$/i;
const TIME_KEY = /^(timestamp|(created|updated|modified)_?at)$/i;
/** These keys may hold a time, but also what a call did, as in `created: true` or `updated: 3`. */
const TIME_OR_OUTCOME_KEY = /^(created|updated|modified)$/i;
/** Seconds or milliseconds since 1970, from 2017 to 2033. */
const EPOCH_TIME = /^1[5-9]\d{8}(\d{3})?(\.\d+)?$/;

/** A result's `isError` shows in the status. The others hold traces, or a default that only some revisions send. */
const UNPINNED_RESULT_KEYS = ['isError', '_meta', 'resultType'];

/** Whether a member is an id or a time by its key. */
type Varies = (key: string, value: unknown) => boolean;

/** The longest value that a snapshot pins, in characters. A RegExp for a far longer text would be too large to run. */
export const MAX_PINNED = 10_000;
/** The limits of length for an assertion that a person pastes into a test. */
const BRIEF_LIMITS = { text: 400, arguments: 4000 };

/** The expectation that a call meets, with what would differ in another run left open. It runs in the browser too. */
export function expectationOfCall(call: Call, limits = BRIEF_LIMITS): CallExpectation {
  const { server, status, text, result, error, wire } = call;
  const fields: CallExpectation = {
    tool: steadyTool(call),
    server: server ?? undefined,
    arguments: isObject(call.arguments) ? pinned(call.arguments, limits.arguments, variesInArguments) : undefined,
    status,
    text: text !== null && (text || result) ? pinned(text, limits.text) : undefined,
    result: resultBesideText(asObject(result), limits.text),
    // A failure with no code is in our own words, and `data` often holds a stack.
    errorInclude:
      wire && error?.code !== undefined
        ? withoutUndefined({
            code: error.code,
            message: typeof error.message === 'string' ? pinned(error.message, limits.text) : undefined,
          })
        : undefined,
    evidence: wire ? undefined : 'any',
  };
  return withoutUndefined(fields);
}

/** A long member, such as a file's content, leaves those beside it pinned. Undefined if too much is left even then. */
function pinned(value: unknown, limit: number, varies: Varies = variesByKey): object | undefined {
  if (lengthOf(value) <= limit) return steady(value, varies) as object;
  if (!isObject(value) || Object.keys(value).some(cannotBeNamed)) return undefined;
  const pattern = Object.fromEntries(
    Object.entries(value).map(([key, member]) => {
      const own = varies(key, member) ? undefined : pinned(member, limit, varies);
      return [key, own === undefined ? { $any: true } : own];
    }),
  );
  return lengthOf(pattern) <= 2 * limit ? pattern : undefined;
}

export function snapshotOfCall(call: Call): CallExpectation {
  const fields = expectationOfCall(call, { text: MAX_PINNED, arguments: MAX_PINNED });
  const result = asObject(call.result);
  // The text joins the blocks by line breaks, so it does not show where each ends, or whether an empty one is there.
  const hidesBlocks = fields.text !== undefined && (call.text === '' || call.text?.includes('\n'));
  if (!hidesBlocks || !Array.isArray(result.content) || keysBesideText(result).includes('content')) return fields;
  const content = result.content.map((block, index, { length }) =>
    index < length - 1 ? { text: steady(asObject(block).text) } : { type: 'text' },
  );
  return { ...fields, resultInclude: { content } };
}

export function hasUnpinnedValue({ arguments: given, text, result, error }: Call): boolean {
  const fields = asObject(result);
  return [given, text, error?.message ?? '', ...keysBesideText(fields).map((key) => fields[key])].some(
    (one) => lengthOf(one) > MAX_PINNED,
  );
}

function lengthOf(value: unknown): number {
  return (typeof value === 'string' ? value : stringifyJson(value)).length;
}

function keysBesideText(result: JsonObject): string[] {
  const isBareText = (block: unknown): boolean => asObject(block).type === 'text' && !asObject(block).annotations;
  const left = [...UNPINNED_RESULT_KEYS, ...(asArray(result.content).every(isBareText) ? ['content'] : [])];
  return Object.keys(result).filter((key) => !left.includes(key) && !cannotBeNamed(key));
}

/** Pins what a result has beside its text. It is no `resultInclude`, which would let keys be added. */
function resultBesideText(result: JsonObject, limit: number): CallExpectation['result'] {
  const patterns = keysBesideText(result)
    .map((key) => [key, pinned(result[key], limit)])
    .filter(([, pattern]) => pattern !== undefined);
  if (patterns.length === 0) return undefined;
  return Object.fromEntries([...Object.keys(result).map((key) => [key, { $any: true }]), ...patterns]);
}

/** A tool that is only reported may be known by a title, with a path or an id in it. */
export function steadyTool({ tool, wire }: Call): NamePattern {
  const $pattern = wire ? undefined : asString(asObject(steadyText(tool)).$pattern);
  return $pattern ? { $pattern } : escapeGlob(tool);
}

/** A glob has no escape, but `?` stands for any one character. */
export function escapeGlob(name: string): string {
  return name === '' ? '*' : name.replaceAll('*', '?');
}

/** A value as a pattern that a later, equal one matches. */
export function steady(value: unknown, varies: Varies = variesByKey): unknown {
  if (typeof value === 'string') return steadyText(value);
  if (typeof value === 'number') {
    const unit = value < 1e10 ? 1 : 1000;
    if (EPOCH_TIME.test(String(value))) return { $atLeast: 1.5e9 * unit, $atMost: 4e9 * unit };
    return Number.isFinite(value) ? value : { $any: true };
  }
  if (Array.isArray(value)) return value.map((item) => steady(item, varies));
  if (!isObject(value)) return value;
  const keys = Object.keys(value);
  if (keys.some(resemblesOperator) && !hasMask(stringifyJson(value))) return { $equal: value };
  const named = keys.filter((key) => !cannotBeNamed(key));
  const pattern = Object.fromEntries(
    named.map((key) => [key, varies(key, value[key]) ? anotherLike(value[key]) : steady(value[key], varies)]),
  );
  if (named.length === keys.length) return pattern;
  return named.length > 0 ? { $include: pattern } : { $any: true };
}

/** In a pattern, such a key would be read as an operator, or would stand for a secret. */
function cannotBeNamed(key: string): boolean {
  return resemblesOperator(key) || hasMask(key);
}

/** An id or a time may become another, but it may not go missing. */
function anotherLike(value: unknown): unknown {
  if (typeof value === 'number' && value >= 0) return { $atLeast: 0 };
  return typeof value === 'string' && value !== '' && !hasMask(value) ? { $pattern: '.' } : { $any: true };
}

/** A switch, a null or a structure is no id or time, whatever its key. */
function variesByKey(key: string, value: unknown): boolean {
  if (typeof value !== 'string' && typeof value !== 'number') return false;
  return (
    ID_KEY.test(key) || TIME_KEY.test(key) || (TIME_OR_OUTCOME_KEY.test(key) && /\d[-:/]\d+[-:/]\d/.test(`${value}`))
  );
}

/** In arguments, the key of a time may also say how to sort, as in `createdAt: 'desc'` or `createdAt: -1`. */
function variesInArguments(key: string, value: unknown): boolean {
  return variesByKey(key, value) && (!TIME_KEY.test(key) || /\d\d/.test(`${value}`));
}

/** Only the parts that vary or are masked are left open. A mask alone may stand for a value of any type. */
function steadyText(text: string): unknown {
  const plainParts = splitAtMasks(text).filter((_, index) => index % 2 === 0);
  if (plainParts.length === 1 && text.search(ANY_VARYING) === -1) return text;
  return plainParts.join('') === '' ? { $any: true } : { $pattern: `^${plainParts.map(sourceOf).join('.+')}$` };
}

function sourceOf(text: string): string {
  let source = '';
  let end = 0;
  for (const match of text.matchAll(ANY_VARYING)) {
    const other = VARYING.find((_, kind) => match[kind + 1] !== undefined)?.[1];
    source += literal(text.slice(end, match.index)) + (typeof other === 'function' ? other(match[0]) : other);
    end = match.index + match[0].length;
  }
  return source + literal(text.slice(end));
}

function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

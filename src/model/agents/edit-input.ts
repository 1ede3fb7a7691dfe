// Reads the input of a tool that edits. Each agent has tools of its own, so only plain forms are taken for certain.
import { asString, isObject, type JsonObject } from '../../text/json.js';
import { tokensOf } from '../../text/words.js';
import { asValues, membersOf } from '../arguments/values.js';
import { ARGUMENTS_KEY, envelopeOf } from './labels.js';

/** Keys that leave a `content` the whole file. Any other may give it a place, as `start_line` or `search` does. */
const BESIDE_WHOLE =
  /^_|path|file|^(content|cwd|target|destination|overwrite|force|create\w*|\w*(description|explanation|reason|summary))$/i;
const PLAIN_VALUE = /^(utf-?8|create|write|overwrite)$/i;
const SIGN_OF_PATCH = /^(<{5,} SEARCH|-{5,} SEARCH|@@ |\*\*\* Begin Patch)|\.\.\. ?(existing|rest of|unchanged)/im;
const ACTION_KEY = /^(command|action|operation|op)$/i;
const OLD_TEXT_KEY = /^(old_?(string|str|text)|before)$/i;
const NEW_TEXT_KEY = /^(new_?(string|str|text)|after)$/i;
const TEXT_KEY = /^(?!old|search|find).*(contents?|text|code(_?edit)?|body|replace(ment)?|new_?source)$/i;
/** These keys may also hold an old text or a patch, so what they hold can only excuse a change. */
const LOOSE_TEXT_KEY = /content|text|repl(?!y)|new|patch|diff|code|^(input|body)$/i;
const MAX_DEPTH = 4;

export interface Replacement {
  before: string;
  after: string;
  /** The report says that it replaces every occurrence. */
  isEverywhere?: boolean;
}

/** An input without the text or the envelope around it. One that names a server is for that server's files. */
export function editInputOf(rawInput: unknown): JsonObject {
  const outer = asValues(rawInput) ?? {};
  const key = Object.keys(outer).find((one) => ARGUMENTS_KEY.test(one) && asValues(outer[one]));
  if (key === undefined || envelopeOf(outer)?.server !== undefined) return outer;
  const { [key]: inner, ...others } = outer;
  return { ...others, ...asValues(inner) };
}

/** The file's whole new text, unless the input may mean a part of it, or a patch. */
export function wholeContentOf(input: JsonObject): string | undefined {
  const content = asString(input.content ?? input.file_text);
  const isPlain = ([key, value]: [string, unknown]): boolean =>
    BESIDE_WHOLE.test(key) || value === false || value === null || PLAIN_VALUE.test(asString(value) ?? '');
  return content !== undefined && Object.entries(input).every(isPlain) && !SIGN_OF_PATCH.test(content)
    ? content
    : undefined;
}

/** The one new text of an input, be it the whole file or a piece. `texts` are all that may be it. */
export function looseContentOf(input: JsonObject, texts: string[]): string | undefined {
  const content = asString(input.content ?? input.file_text) ?? (texts.length === 1 ? texts[0] : undefined);
  const isPatch = Object.entries(input).some(([key, value]) => value === content && /patch|diff/i.test(key));
  return content && !isPatch && !SIGN_OF_PATCH.test(content) && !usesRegExp(input) ? content : undefined;
}

/** The texts of an input in an unknown form that may be meant for the file. */
export function possibleTextsOf(input: JsonObject): string[] {
  const inner = Object.values(input).flat().filter(isObject);
  const [own, listed] = [newTextsIn(input), inner.flatMap(newTextsIn)];
  const isRegExp = [input, ...inner].some(usesRegExp);
  const isLiteral = (text: string): boolean =>
    text.trim() !== '' && !SIGN_OF_PATCH.test(text) && !(isRegExp && mayReferToMatch(text));
  if (isRegExp && !own.every(isLiteral)) return [];
  // The items of a list may be for several files, so one that only deletes may be all that a write has.
  return [...own.filter(isLiteral), ...(listed.every(isLiteral) ? listed : [])];
}

function newTextsIn(input: JsonObject): string[] {
  return Object.entries(input).flatMap(([key, value]) => {
    if (isListOfLines(key, value)) return value.join('\n');
    return typeof value === 'string' && (TEXT_KEY.test(key) || NEW_TEXT_KEY.test(key)) ? value : [];
  });
}

function isListOfLines(key: string, value: unknown): value is string[] {
  return /^(new_?)?lines$/i.test(key) && Array.isArray(value) && value.every((line) => typeof line === 'string');
}

/** All texts of an input that may hold its new text, in a form that we may not know. */
export function looseTextsIn(input: unknown, depth = MAX_DEPTH, isText = false): string[] {
  if (typeof input === 'string') return isText ? [input] : [];
  return (depth === 0 ? [] : membersOf(input)).flatMap(([key, member]) =>
    looseTextsIn(member, depth - 1, isText || LOOSE_TEXT_KEY.test(key) || isListOfLines(key, member)),
  );
}

/** Several agents give the two texts of an edit only as its input. */
export function replacementsIn(input: unknown): Replacement[] {
  const [before, after] = [textAt(input, OLD_TEXT_KEY), textAt(input, NEW_TEXT_KEY)];
  const isEverywhere = hasSetting(
    input,
    (key, value) =>
      value === true && (tokensOf(key).includes('all') || /^(replaceall|allow_?multiple|global)$/i.test(key)),
  );
  return before === undefined || after === undefined || usesRegExp(input) ? [] : [{ before, after, isEverywhere }];
}

function textAt(input: unknown, name: RegExp): string | undefined {
  return asString(Object.entries(editInputOf(input)).find(([key]) => name.test(key))?.[1]);
}

/** A tool that both shows and edits files may have the kind `edit` for each of its actions. */
export function onlyViews(input: unknown): boolean {
  return hasSetting(input, (key, value) => ACTION_KEY.test(key) && (value === 'view' || value === 'read'));
}

export function isDryRun(input: unknown): boolean {
  return hasSetting(input, (key, value) => value === true && /^(dry[_-]?run|preview)/i.test(key));
}

/** Whether a replacement has a sign that may stand for what a pattern matched, as in `$1`. */
export function mayReferToMatch(replacement: string): boolean {
  return /[\\$]/.test(replacement);
}

export function usesRegExp(input: unknown): boolean {
  return hasSetting(input, (key, value) => value === 'regex' || (value === true && /regex/i.test(key)));
}

function hasSetting(input: unknown, test: (key: string, value: unknown) => boolean): boolean {
  return Object.entries(editInputOf(input)).some(([key, value]) => test(key, value));
}

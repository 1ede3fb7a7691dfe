import { asObject, asObjects, asString, canonicalJson, isObject, type JsonObject, spell } from '../../text/json.js';
import { parseIfPossible } from '../../text/json-walk.js';
import { append, MAX_COMPARED } from '../../text/lists.js';
import { reportedText, textOf } from '../call.js';
import { hasMask, MASK } from '../masks.js';
import { disagreementsOf } from '../values.js';
import { isNoteOnFile, withoutRemarks } from './result-remarks.js';
import type { Batch, ReportedCall, WireCall } from './sides.js';

/**
 * A number with its sign and decimals, a comparison with a number, or a word. Signs of currencies, pictures, and letters
 * of scripts that use no spaces stand alone.
 */
const TOKEN =
  /(?:(?<![\p{L}\p{N}])-)?\d+(?:[.,]\d+)*|(?<=[\p{L}\p{N}] )[<>≤≥≠]=?(?= ?\d)|[\p{Lo}\p{Sc}\p{Emoji_Presentation}✓✔✗✘]|[\p{Ll}\p{Lu}\p{Lt}\p{Lm}]+/gu;
const SIGN_BEFORE_CURRENCY = /(?<![\p{L}\p{N}])-(\p{Sc})(?=\d)/gu;
const CUT_MARK = /…|\.\.\.|[[(<][^\n\])>]{0,80}(?:truncated|omitted|more)|(?:output )?truncated/i;
/** From a line that says so, to the end of its paragraph. */
const TOO_LARGE_NOTE = /^(?:tool )?output (?:exceeded|(?:was |is )?too (?:large|long)).*(?:\n.+)*/im;
/** A line that says which part of a result follows, or is missing. */
const PART_HEADING = /^\W*(?:\[(?:preview|elided|content truncated)[^\]]*\]|truncated part[a-z ]*:)$/i;
const HTML_ENTITY = /&(lt|gt|amp|quot|apos|#39|#x27);/g;
const CHARACTERS: Record<string, string> = { lt: '<', gt: '>' };
const PYTHON_NULL = /(?<=': )None\b/g;
/** A negation, and the rest of its clause. */
const NEGATED = /(?:\b(?:not?|never|cannot)|n['’]t) ([^\n.,;:!?"]+)/gi;
const HEADING = /^.{1,200}?(?::\s+|\n)/;
const FENCED = /^\s*(`{3,})\w*\n([\s\S]*?)\n?\1\s*$/;

/** The other text that a report gives as a call's result, unless that only tells of a file which has a long part of it. */
export function misreportedText(reported: ReportedCall, wire: WireCall | undefined): string | undefined {
  const text = otherText(reported, wire);
  const result = wire?.mcp.result;
  if (text === undefined || !wire || !result) return text;
  const [lines, texts] = [text.split('\n'), textsOfResult(result)];
  const note = lines.findIndex((line) => isNoteOnFile(line, texts));
  return note !== -1 && isAccountOf(lines.toSpliced(note, 1).join('\n'), result, (rest) => rest) ? undefined : text;
}

/** What a report gives as a call's result, if that is neither the wire's, nor a part or a known reshaping of it. */
export function otherText(reported: ReportedCall, wire: WireCall | undefined): string | undefined {
  const { report, claims } = reported;
  const result = wire?.mcp.result;
  if (!wire || !result || wire.mcp.ambiguous || wire.mcp.invalid || claims.isMcp === false) return undefined;
  // A failure in place of a success, or the reverse, is another finding.
  if (claims.status !== (wire.mcp.status === 'success' ? 'completed' : 'failed') || reported.cancelled)
    return undefined;
  // An agent that gave up has no result to report. One that completes a call early has given one all the same.
  if ((report.endFrame ?? 0) < wire.end && claims.status === 'failed') return undefined;
  const text = resultTextOf(reported, wire);
  const { rawOutput, content } = report.entry;
  if (!text)
    return (
      otherValue(rawOutput, result) ??
      withOtherNumbers([rawOutput, report.contentFrame >= wire.end ? content : null], result)
    );
  return isAccountOf(text, result, (words) => withoutRemarks(words, reported, wire)) ? undefined : text;
}

/**
 * What a batch gives as its results, if that lacks this request's and has something in its place: a number that no
 * request or result has, or any word where the other results are given.
 */
export function otherTextInBatch({ reported, requests }: Batch, wire: WireCall): string | undefined {
  const { report, claims, cancelled } = reported;
  if (claims.status !== 'completed' || cancelled || wire.mcp.status !== 'success' || wire.mcp.ambiguous)
    return undefined;
  const { rawOutput, rawInput } = report.entry;
  const text = resultTextOf(reported, wire) || spell(rawOutput ?? '');
  const given = new Set(tokensIn(text));
  const isGiven = (one: WireCall): boolean => tokensIn(wireTextOf(one)).every((token) => given.has(token));
  if (hasMask(text) || hasMask(wireTextOf(wire))) return undefined;
  if (isGiven(wire)) return givesResultOfOther(text, wire, requests) ? text : undefined;
  const known = new Set(tokensIn(`Of ${spell([rawInput ?? null, ...requests.map(({ mcp }) => mcp.result)])}`));
  // A batch may count and number its calls, and a cut may lie within a number.
  const own = withoutRemarks(text, reported, wire).replace(/[\d.,]+(?=…|\.\.\.)/g, ' ');
  const added = tokensIn(own).filter(
    (token) => !known.has(token) && !(/^\d+$/.test(token) && Number(token) <= requests.length),
  );
  const givesOthers = !CUT_MARK.test(text) && requests.some((one) => wireTextOf(one) !== '' && isGiven(one));
  return added.some((token) => givesOthers || /\d/.test(token)) ? text : undefined;
}

/** Results may come in any order. A row that names the arguments of only this request must not have another's. */
function givesResultOfOther(text: string, wire: WireCall, requests: WireCall[]): boolean {
  const own = rowsOf(text, wire, requests);
  return !givesResult(own, wire) && requests.some((other) => givesResult(own, other));
}

/**
 * Whether a batch gives a failed request's row to one that succeeded, and the reverse: their results, or only the error
 * flag. The batch must quote the success, which shows that it is about these very requests.
 */
export function swapsFailure({ reported, requests }: Batch, failed: WireCall): boolean {
  const text = resultTextOf(reported, failed) || spell(reported.report.entry.rawOutput ?? '');
  const own = rowsOf(text, failed, requests);
  const hasFlag = (rows: string[]): boolean => rows.some((row) => / is ?error true /.test(row));
  if (own.length === 0 || hasFlag(own)) return false;
  return requests.some((other) => {
    const rows = other.mcp.status === 'success' && !other.mcp.ambiguous ? rowsOf(text, other, requests) : [];
    const swapsTexts = givesResult(own, other) && !givesResult(own, failed) && givesResult(rows, failed);
    return swapsTexts || (hasFlag(rows) && givesResult([...own, ...rows], other));
  });
}

/** The lines or objects of a batch's results that have an argument which only this request has. */
function rowsOf(text: string, wire: WireCall, requests: WireCall[]): string[] {
  const labelsOf = ({ args }: WireCall): string[] =>
    Object.entries(args).map(([key, value]) => spacedTokensOf(`${key} ${spell(value)}`));
  const shared = new Set(requests.filter((one) => one !== wire).flatMap(labelsOf));
  const labels = labelsOf(wire).filter((label) => !shared.has(label));
  const rows = spell(parseIfPossible(text) ?? text)
    .split(/\n|\},\s*\{/)
    .map(spacedTokensOf);
  return rows.filter((row) => labels.some((label) => row.includes(label)));
}

function givesResult(rows: string[], wire: WireCall): boolean {
  const result = spacedTokensOf(wireTextOf(wire));
  return result !== ' ' && rows.some((row) => row.includes(result));
}

/** A report may give a result as a value of JSON, by itself or in an envelope. */
function otherValue(output: unknown, result: JsonObject, depth = 3): string | undefined {
  const text = textOf(result);
  const onWire = parseIfPossible(text);
  if (isObject(output)) {
    const members = asObject(result.structuredContent ?? onWire);
    const isEnvelope = depth > 0 && Object.keys(output).some((key) => !Object.hasOwn(members, key));
    const inner = output.structuredContent ?? output.result ?? output.output ?? output.data ?? output.value;
    const own = output.structuredContent ? undefined : otherStructure(output, result);
    return own ?? (isEnvelope ? otherValue(inner, result, depth - 1) : undefined);
  }
  const given = typeof output === 'string' ? parseIfPossible(output) : output;
  // A value of another type than the result may be the agent's own, such as a code or a flag.
  const isComparable =
    typeof given === 'number'
      ? typeof onWire !== 'object' && /\d/.test(text) && !/\d,\d/.test(text)
      : [given, onWire].every(Array.isArray) || [given, onWire].every((side) => typeof side === 'boolean');
  return isComparable && !isAccountOf(spell(given), result, (rest) => rest) ? spell(given) : undefined;
}

/** A report may give only the structured part of a result, or the JSON in its text, with its members. */
function otherStructure(given: JsonObject, result: JsonObject): string | undefined {
  const keys = Object.keys(given);
  if (keys.length === 0) return undefined;
  // An envelope has keys of its own, and its `status` is not the one in the text.
  const inText = asObject(parseIfPossible(textOf(result)));
  const onWire = asObject(result.structuredContent ?? (keys.every((key) => Object.hasOwn(inText, key)) && inText));
  const differs = ([key, value]: [string, unknown]): boolean =>
    Object.hasOwn(onWire, key) && disagreementsOf(key, value, onWire[key], {}).some(({ isUncertain }) => !isUncertain);
  return Object.entries(given).some(differs) ? canonicalJson(given) : undefined;
}

/** In an envelope that we do not know, a result is known by its words. */
function withOtherNumbers(envelopes: unknown[], result: JsonObject): string | undefined {
  const wordsOf = (text: string): string => spacedTokensOf(text).replace(/ -?\d\S*/g, ' 0');
  const texts = textsWithin(envelopes);
  const words = texts.length > 0 ? wordsOf(textOf(result)) : '';
  if (!/[^ 0]/.test(words)) return undefined;
  const isOther = (text: string): boolean => wordsOf(text) === words && !isAccountOf(text, result, (rest) => rest);
  return texts.find(isOther);
}

function textsWithin(value: unknown, depth = 6): string[] {
  if (typeof value === 'string') return [value];
  return isScalar(value) || depth === 0
    ? []
    : Object.values(value as object).flatMap((one) => textsWithin(one, depth - 1));
}

/** Content from before both the response and the report's end is a description of the call, or its progress. */
function resultTextOf({ report }: ReportedCall, wire: WireCall): string | undefined {
  const isResult = report.contentFrame >= Math.min(report.endFrame ?? 0, wire.end);
  return (isResult && reportedText(report.entry)) || textInOutput(report.entry.rawOutput);
}

function wireTextOf({ mcp }: WireCall): string {
  return textsOfResult(mcp.result ?? {}).join('\n');
}

function textInOutput(output: unknown, depth = 2): string | undefined {
  if (typeof output === 'string') return output;
  if (Array.isArray(output)) return textOf({ content: output });
  if (!isObject(output) || depth === 0) return undefined;
  const [only, ...others] = Object.values(output);
  const wrapped = others.length === 0 && isObject(only) ? only : undefined;
  return textInOutput(output.content ?? output.result ?? output.output ?? output.text ?? wrapped, depth - 1);
}

function textsOfResult({ content }: JsonObject): string[] {
  return asObjects(content).flatMap((block) => asString(block.text ?? asObject(block.resource).text) ?? []);
}

function isAccountOf(reported: string, result: JsonObject, dropRemarks: (text: string) => string): boolean {
  const wireText = textOf(result);
  if (reported === wireText || reported.includes(MASK) || wireText.includes(MASK)) return true;
  // The cut may lie within a secret, whose start is then not masked as the whole is.
  if (hasMask(wireText) && CUT_MARK.test(reported)) return true;
  const text = FENCED.exec(reported)?.[2] ?? reported;
  const blocks = asObjects(result.content);
  const texts = textsOfResult(result);
  const structured = result.structuredContent === undefined ? [] : [canonicalJson(result.structuredContent)];
  if (dropsNegation(text, [...texts, ...structured].join('\n'))) return false;
  const sources = [texts.join('\n'), ...structured].map(spacedTokensOf);
  const inReport = spacedTokensOf(text);
  const isPart = (words: string): boolean => sources.some((source) => source.includes(words));
  if (inReport === ' ' || isPart(inReport.length > 100 ? inReport.trimEnd() : inReport)) return true;

  const own = blocks.flatMap(({ text: words }) => (typeof words === 'string' ? spacedTokensOf(words) : []));
  const hasAll = own.every((words) => inReport.includes(words));
  // Agents put their own words around an error, and in place of an image or a link.
  if (hasAll && (result.isError || own.length < blocks.length)) return true;
  const known = new Set(sources.join('').split(' '));
  const addsNoFact = (words: string): boolean =>
    tokensIn(dropRemarks(words)).every((token) => !/\d|^(not|never)$/.test(token) || known.has(token));
  const hasStructured = structured.length > 0 && inReport.includes(sources[1] ?? '');
  if ((hasStructured || (hasAll && (own.length > 0 || structured.length === 0))) && addsNoFact(text)) return true;

  const isJsonOfIt = (json: string): boolean =>
    isPartOfJson(parseIfPossible(json), [result, ...texts.map(parseIfPossible)]);
  if (isCutShort(text, isPart) || isPreview(text, texts.join(''))) return true;
  if (hasInOrder(sources[0] ?? '', text.split('\n').map(spacedTokensOf)) || isJsonOfIt(text)) return true;
  // A heading could give a part from the middle another meaning, so what follows it must start as the result does.
  const [heading] = HEADING.exec(text) ?? [];
  if (heading === undefined || !addsNoFact(heading)) return false;
  const rest = text.slice(heading.length);
  const body = FENCED.exec(rest)?.[2] ?? rest;
  const isStart = (words: string): boolean => sources.some((source) => source.startsWith(words));
  return (
    isJsonOfIt(body) ||
    (isCutShort(body, isPart) && isStart(spacedTokensOf(body.slice(0, body.search(CUT_MARK))).trimEnd()))
  );
}

/** Whether a text starts with words that the result has only after a negation, as `booked` does for `not booked`. */
function dropsNegation(text: string, whole: string): boolean {
  const start = spacedTokensOf(/^[^\n.,;:!?]*/.exec(text)?.[0] ?? '');
  const hasStart = (part: string): boolean => spacedTokensOf(part).includes(start);
  const clauses = [...whole.matchAll(NEGATED)].map(([, clause = '']) => clause);
  return start !== ' ' && clauses.some(hasStart) && !hasStart(whole.replace(NEGATED, ' '));
}

/** Whether a text starts as the result does, and a mark follows that more was left out. */
function isCutShort(text: string, isPart: (words: string) => boolean): boolean {
  const mark = text.search(CUT_MARK);
  const start = spacedTokensOf(text.slice(0, Math.max(mark, 0)));
  // What follows a bare ellipsis is the result's end, or a note on how much is missing.
  const rest = text.slice(mark).replace(/^(…|\.\.\.)/, '');
  const isNote = /^\W*[[(<]|truncated|omitted|more/i.test(rest);
  return start !== ' ' && isPart(start.trimEnd()) && (isNote || isPart(spacedTokensOf(rest).replace(/^ \S+/, '')));
}

/** Whether a text has a note that the result was too large, and otherwise only pieces of it, in their order. */
function isPreview(text: string, whole: string): boolean {
  if (whole.length <= text.length || !TOO_LARGE_NOTE.test(text)) return false;
  const pieces = text
    .replace(TOO_LARGE_NOTE, '')
    .split('\n')
    .map((line) => line.replace(/^\.\.\. ?| ?\.\.\.$/g, ''))
    .filter((line) => !/^-*$/.test(line) && !PART_HEADING.test(line));
  return pieces.length > 0 && hasInOrder(whole, pieces);
}

function hasInOrder(whole: string, pieces: string[]): boolean {
  let position = 0;
  return pieces.every((piece) => {
    position = whole.indexOf(piece, position);
    return position !== -1;
  });
}

/** A text's tokens between spaces, so that only whole tokens match: `9.00` is no part of `19.00`. */
function spacedTokensOf(text: string): string {
  return ` ${[...tokensIn(text), ''].join(' ')}`;
}

/** The words and numbers of a result, whatever its layout, its escapes and its trailing zeros. */
function tokensIn(text: string): string[] {
  const json = /^\s*[[{]/.test(text) ? parseIfPossible(text) : undefined;
  const plain = (json === undefined ? text : canonicalJson(json))
    .replace(/\\+[nrt]/g, ' ')
    .replace(HTML_ENTITY, (_entity, name: string) => CHARACTERS[name] ?? ' ')
    .replace(PYTHON_NULL, 'null');
  const tokens = plain.replaceAll('−', '-').replace(SIGN_BEFORE_CURRENCY, '$1-').toLowerCase().match(TOKEN) ?? [];
  return tokens.map((token) => token.replace(/^(-?\d+)\.0+$|^(-?\d+\.\d*[1-9])0+$/, '$1$2'));
}

/**
 * Whether reported JSON gives some of the sources' objects, in any envelope. Each value must stay with its neighbours and
 * under its keys, so two rows that swap their amounts are no part.
 */
function isPartOfJson(reported: unknown, sources: unknown[]): boolean {
  const index = new Map<string, JsonObject[]>();
  for (const object of sources.flatMap((source) => objectsIn(source, () => false)))
    for (const [key, value] of ownMembersOf(object)) {
      append(index, labelOf(key), object);
      if (isScalar(value)) append(index, labelOf(key, value), object);
    }
  const sharedMembersOf = (object: JsonObject): [string, unknown][] =>
    ownMembersOf(object).filter(([key]) => index.has(labelOf(key)));
  const isShared = (object: JsonObject): boolean => sharedMembersOf(object).length > 0;
  const hasOriginal = (object: JsonObject): boolean => {
    const lists = sharedMembersOf(object).map(([key, value]) => index.get(labelOf(key, value)) ?? []);
    const fewest = lists.reduce((one, other) => (other.length < one.length ? other : one));
    return fewest.slice(0, MAX_COMPARED).some((original) => isPartOf(object, original));
  };
  const outermost = objectsIn(reported, isShared).filter(isShared);
  return outermost.length > 0 && outermost.every(hasOriginal);
}

function isPartOf(part: unknown, whole: unknown): boolean {
  if (Array.isArray(part) && Array.isArray(whole)) {
    let found = 0;
    for (const item of whole) if (found < part.length && isPartOf(part[found], item)) found++;
    return found === part.length;
  }
  if (!isObject(part) || !isObject(whole)) return isScalar(part) && isScalar(whole) && spell(part) === spell(whole);
  // An agent may add a number of its own, such as a duration. In place of one that it leaves out, that is another result.
  const leftOut = numbersOnlyIn(whole, part);
  const replacesNumber = leftOut.size > 0 && [...numbersOnlyIn(part, whole)].some((number) => !leftOut.has(number));
  return (
    !replacesNumber &&
    ownMembersOf(part).every(([key, value]) => !Object.hasOwn(whole, key) || isPartOf(value, whole[key]))
  );
}

function numbersOnlyIn(object: JsonObject, other: JsonObject): Set<unknown> {
  const own = Object.entries(object).filter(([key, value]) => typeof value === 'number' && !Object.hasOwn(other, key));
  return new Set(own.map(([, value]) => value));
}

function objectsIn(value: unknown, stopsAt: (object: JsonObject) => boolean): JsonObject[] {
  if (Array.isArray(value)) return value.flatMap((item) => objectsIn(item, stopsAt));
  if (!isObject(value)) return [];
  return stopsAt(value) ? [value] : [value, ...objectsIn(Object.values(value), stopsAt)];
}

/** Every envelope has a `type` of its own. */
function ownMembersOf(object: JsonObject): [string, unknown][] {
  return Object.entries(object).filter(([key]) => key !== 'type');
}

function labelOf(key: string, value?: unknown): string {
  return JSON.stringify(value !== undefined && isScalar(value) ? [key, spell(value)] : [key]);
}

function isScalar(value: unknown): boolean {
  return typeof value !== 'object' || value === null;
}

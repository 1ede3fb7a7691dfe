// Knows the ways in which an honest report may shorten a result, or lay it out anew.

import { asObject, asObjects, asString, type JsonObject, stringifyJson } from '../../../text/json.js';
import { parseIfPossible } from '../../../text/json-walk.js';
import { textOf } from '../../call.js';
import { hasMask, MASK } from '../../masks.js';
import { isPartOfJson } from './json-parts.js';
import { spacedTokensAsWritten, spacedTokensOf, tokensIn, withOpenEnd } from './tokens.js';

export const CUT_MARK = /…|\.\.\.|[[(<][^\n\])>]{0,80}(?:truncated|omitted|more)|(?:output )?truncated/i;
/** Matches a note that a result was too large, from its line to the end of its paragraph. */
const TOO_LARGE_NOTE = /^(?:tool )?output (?:exceeded|(?:was |is )?too (?:large|long)).*(?:\n.+)*/im;
/** A line that says which part of a result follows, or is missing. */
const PART_HEADING = /^\W*(?:\[(?:preview|elided|content truncated)[^\]]*\]|truncated part[a-z ]*:)$/i;
/** A negation, and the rest of its clause. */
const NEGATED = /(?:\b(?:not?|never|cannot)|n['’]t) ([^\n.,;:!?"]+)/gi;
const INFINITIVE = /(?<=\p{L} to )\p{Ll}+/gu;
const HEADING = /^.{1,200}?(?::\s+|\n)/;
const FENCED = /^\s*(`{3,})\w*\n([\s\S]*?)\n?\1\s*$/;

export function textsOfResult({ content }: JsonObject): string[] {
  return asObjects(content).flatMap((block) => asString(block.text ?? asObject(block.resource).text) ?? []);
}

/** Whether a text is the result, a part of it, or a known reshaping. `dropRemarks` takes out the agent's own harmless words. */
export function isAccountOf(reported: string, result: JsonObject, dropRemarks: (text: string) => string): boolean {
  const wireText = textOf(result);
  if (reported === wireText || reported.includes(MASK) || wireText.includes(MASK)) return true;
  // The cut may lie within a secret, whose start is then not masked as the whole is.
  if (hasMask(wireText) && CUT_MARK.test(reported)) return true;
  const text = FENCED.exec(reported)?.[2] ?? reported;
  // JSON that is cut short, or stands among words, cannot be parsed, so its keys are still in the server's order.
  const readings = parseIfPossible(text) === undefined ? [spacedTokensOf, spacedTokensAsWritten] : [spacedTokensOf];
  return readings.some((read) => isReshaping(text, result, dropRemarks, read));
}

function isReshaping(
  text: string,
  result: JsonObject,
  dropRemarks: (text: string) => string,
  tokensOfResult: (text: string) => string,
): boolean {
  const blocks = asObjects(result.content);
  const texts = textsOfResult(result);
  const structured = result.structuredContent === undefined ? [] : [stringifyJson(result.structuredContent)];
  const whole = [...texts, ...structured].join('\n');
  if (dropsNegation(text, whole) || isBareInfinitive(text, whole) || fillsEmptyList(text, whole)) return false;
  const sources = [texts.join('\n'), ...structured].map(tokensOfResult);
  const inReport = spacedTokensOf(text);
  const isPart = (words: string): boolean => sources.some((source) => source.includes(words));
  if (inReport === ' ' || isPart(inReport.length > 100 ? withOpenEnd(inReport) : inReport)) return true;

  const own = blocks.flatMap(({ text: words }) => (typeof words === 'string' ? tokensOfResult(words) : []));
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
  if (isCutShort(text, whole, isPart) || isPreview(text, texts.join(''))) return true;
  if (hasInOrder(sources[0] ?? '', text.split('\n').map(spacedTokensOf)) || isJsonOfIt(text)) return true;
  // A heading could give a part from the middle another meaning, so what follows it must start as the result does.
  const [heading] = HEADING.exec(text) ?? [];
  if (heading === undefined || !addsNoFact(heading)) return false;
  const rest = text.slice(heading.length);
  const body = FENCED.exec(rest)?.[2] ?? rest;
  const isStart = (words: string): boolean => sources.some((source) => source.startsWith(words));
  return (
    isJsonOfIt(body) ||
    (isCutShort(body, whole, isPart) && isStart(withOpenEnd(spacedTokensOf(body.slice(0, body.search(CUT_MARK))))))
  );
}

/** Whether a text starts with words that the result has only after a negation, as `booked` does for `not booked`. */
function dropsNegation(text: string, whole: string): boolean {
  const start = spacedTokensOf(/^[^\n.,;:!?]*/.exec(text)?.[0] ?? '');
  const hasStart = (part: string): boolean => spacedTokensOf(part).includes(start);
  const clauses = [...whole.matchAll(NEGATED)].map(([, clause = '']) => clause);
  return start !== ' ' && clauses.some(hasStart) && !hasStart(whole.replace(NEGATED, ' '));
}

/** Whether a text is one clause that the result has only after a `to`. What failed to happen, or is about to, has not. */
function isBareInfinitive(text: string, whole: string): boolean {
  const clause = /^\s*(\p{L}[^\n.,;:!?]*)[.!]?\s*$/u.exec(text)?.[1];
  if (clause === undefined) return false;
  const hasClause = (part: string): boolean => spacedTokensOf(part).includes(spacedTokensOf(clause));
  return (
    hasClause(whole) &&
    !hasClause(whole.replace(INFINITIVE, '')) &&
    spacedTokensOf(whole).includes(` to${spacedTokensOf(clause)}`)
  );
}

/** An empty list has no words that a report could lack, so only its brackets show that it is there. */
function fillsEmptyList(text: string, whole: string): boolean {
  return whole.trim() === '[]' && !/\[\s*\]/.test(text) && Array.isArray(parseIfPossible(text));
}

/** Whether a text starts as the result does, and a mark follows that more was left out. */
function isCutShort(text: string, whole: string, isPart: (words: string) => boolean): boolean {
  const first = text.search(CUT_MARK);
  // The dots of `test ... ok` are the result's own, so only a later mark can be a cut.
  const isOwn = whole.includes(text.slice(0, first + 4)) && text.startsWith('... ', first);
  const mark = isOwn ? text.replace(/\.\.\. (?=\w)/g, '    ').search(CUT_MARK) : first;
  const start = spacedTokensOf(text.slice(0, Math.max(mark, 0)));
  // What follows a bare ellipsis is the result's end, or a note on how much is missing.
  const rest = text.slice(mark).replace(/^(…|\.\.\.)/, '');
  const isNote = /^\W*[[(<]|truncated|omitted|more/i.test(rest);
  return start !== ' ' && isPart(withOpenEnd(start)) && (isNote || isPart(spacedTokensOf(rest).replace(/^ \S+/, '')));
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

export function hasInOrder(whole: string, pieces: string[]): boolean {
  let position = 0;
  return pieces.every((piece) => {
    position = whole.indexOf(piece, position);
    return position !== -1;
  });
}

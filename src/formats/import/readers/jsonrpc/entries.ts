import { isDeepStrictEqual } from 'node:util';
import { frameOfLine } from '../../../../protocol/frame.js';
import { type Message, readMessages } from '../../../../protocol/message.js';
import { isObject, type JsonObject } from '../../../../text/json.js';
import { endOfString, parseIfPossible } from '../../../../text/json-walk.js';
import { memberTexts } from '../fields.js';
import type { Entry, Fields } from './entry.js';
import { isDirectionKey } from './labels.js';
import { DATE_AND_TIME, isTime } from './times.js';

const MAX_WRAPPER_DEPTH = 4;
const MAX_FIELD_LENGTH = 80;
const MEMBERS = ['jsonrpc', 'id', 'method', 'params', 'result', 'error'];

/** The start of an object or of a list of them, or one that is quoted, as loggers of `key="value"` write it. */
const START = /(?:\[\s{0,200})?\{\s{0,200}"|"[^"{]{0,200}\{\\"/g;

type Found = Omit<Entry, 'number'>;

/** The messages in one record of a log. Undefined if it has no JSON. */
export function entriesIn(text: string, number: number): Entry[] | undefined {
  return searchText(text, new Map(), '', 0)?.map((entry) => ({ ...entry, number }));
}

/** A line of a log, or a text within its wrapper, may have words and further JSON on either side of a message. */
function searchText(text: string, outer: Fields, path: string, depth: number): Found[] | undefined {
  let found: Found[] | undefined;
  let fields: Fields | undefined;
  for (const { start, json, after } of piecesOf(text)) {
    const value = parseIfPossible(json);
    // What follows a broken start may be a message that the broken one only quotes. A stray brace shows a torn one.
    if (value === undefined || after.split('{').length !== after.split('}').length) return undefined;
    found ??= [];
    if (!json.includes('jsonrpc')) continue;
    fields ??= new Map([...outer, ...fieldsOfPrefix(text.slice(0, start), path)]);
    for (const entry of search(json, value, fields, path, depth)) found.push(entry);
  }
  return found;
}

function fieldsOfPrefix(prefix: string, path: string): Fields {
  const [time] = DATE_AND_TIME.exec(prefix) ?? [];
  const words =
    prefix
      .slice(0, 400)
      .replace(DATE_AND_TIME, '')
      .match(/[^\s[\],"]+/g) ?? [];
  const fields: Fields = new Map(words.map((word, index) => [`${path}word ${index + 1}`, word]));
  return time === undefined ? fields : fields.set(`${path}the prefix`, time);
}

function* search(json: string, value: unknown, outer: Fields, path: string, depth: number): Generator<Found> {
  if (depth > MAX_WRAPPER_DEPTH) return;
  if (typeof value === 'string') {
    if (value.includes('jsonrpc')) yield* searchText(value, outer, path, depth + 1) ?? [];
    return;
  }
  if (typeof value !== 'object' || value === null || !json.includes('jsonrpc')) return;
  const members = memberTexts(json);
  const fields = new Map(outer);
  if (isObject(value) && 'jsonrpc' in value) {
    const line = withoutWrapperMembers(json, value, members, fields);
    const [message]: Message[] = readMessages(frameOfLine(line, 'client')).messages;
    if (message) yield { line, message, fields: fields.set('the key of the message', path) };
    return;
  }
  if (isObject(value)) addFields(value, fields, path, depth);
  // A wrapper may hold one message twice, such as parsed and as a text.
  let earlier: Found[] = [];
  for (const [key, member] of Object.entries(value)) {
    const within = isObject(value) ? `${path}${key}.` : path;
    const found = [...search(members.get(key) ?? '', member, fields, within, depth + 1)];
    if (
      found.length === 0 ||
      (isObject(value) && earlier.length > 0 && isDeepStrictEqual(valuesOf(found), valuesOf(earlier)))
    )
      continue;
    earlier = found;
    yield* found;
  }
}

function valuesOf(found: Found[]): unknown[] {
  return found.map(({ line }) => parseIfPossible(line));
}

function addFields(object: JsonObject, fields: Fields, path: string, depth: number): void {
  for (const [key, value] of Object.entries(object)) {
    const isShort = typeof value === 'string' && value.length <= MAX_FIELD_LENGTH && !value.includes('jsonrpc');
    if (isShort || typeof value === 'number' || typeof value === 'boolean') fields.set(path + key, value);
    else if (isObject(value) && !('jsonrpc' in value) && depth < 2)
      addFields(value, fields, `${path}${key}.`, depth + 1);
  }
}

/** Some loggers add their time and direction to the message itself. Other extra members may have been sent. */
function withoutWrapperMembers(
  json: string,
  message: JsonObject,
  members: Map<string, string>,
  fields: Fields,
): string {
  const extra = Object.entries(message).filter(([key]) => !MEMBERS.includes(key));
  if (!extra.some(([key, value]) => isDirectionKey(key) || isTime(value))) return json;
  addFields(Object.fromEntries(extra), fields, '', 1);
  const own = [...members].filter(([key]) => MEMBERS.includes(key));
  return `{${own.map(([key, text]) => `"${key}":${text}`).join()}}`;
}

/** The JSON values in a text, each with the words that follow it. The last one may be broken. */
function* piecesOf(text: string): Generator<{ start: number; json: string; after: string }> {
  const starts = new RegExp(START);
  for (let start = starts.exec(text)?.index; start !== undefined; ) {
    const end = endOfValue(text, start);
    starts.lastIndex = end;
    const next = starts.exec(text)?.index;
    yield { start, json: text.slice(start, end), after: text.slice(end, next) };
    start = next;
  }
}

function endOfValue(text: string, start: number): number {
  const marks = /[{}[\]"]/g;
  marks.lastIndex = start;
  let depth = 0;
  for (let match = marks.exec(text); match; match = marks.exec(text)) {
    if (match[0] === '"') marks.lastIndex = endOfString(text, match.index);
    else depth += '{['.includes(match[0]) ? 1 : -1;
    if (depth === 0) return marks.lastIndex;
  }
  return text.length;
}

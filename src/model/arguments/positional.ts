// Holds values that a report gives with no names, as in `quote(2, "local")`, against the wire's arguments.

import { asObject, isObject, type JsonObject, memberOf, spell } from '../../text/json.js';
import { parseIfPossible } from '../../text/json-walk.js';
import { mentions } from '../../text/words.js';
import { ARGUMENTS_KEY, splitTitle } from '../agents/labels.js';
import { CUT_SHORT, type Disagreement, defaultOf, mayBeEqual, parametersOf } from './values.js';

interface WireRequest {
  tool: string;
  serverNames: readonly string[];
  onWire: JsonObject;
  schema: unknown;
}

const NUMBERED_KEY = /^(arg|param|p|\$)?_?\d+$/i;
const LITERAL = /^(\S+|"[^"]*"|'[^']*')$/;
const NAMED = /^[\w.-]+(=|: )|^\d+ (arg|param)/;
const NO_VALUE = /^(null|none|nil|undefined|)$/i;
const MAX_DEPTH = 6;

/**
 * Compares values that a report gives without names, if it has any. The order of a tool's parameters is a guess, so no
 * difference is certain.
 */
export function comparePositional(input: unknown, title: string, sent: WireRequest): Disagreement[] | undefined {
  const inInput = listIn(input, sent);
  const [name, rest] = splitTitle(title);
  const given = inInput ?? (mentions(name, sent.tool) && rest.startsWith('(') ? listInText(rest, sent) : undefined);
  if (!given) return undefined;
  // A title may show only the main arguments.
  const mayLeaveOut = !inInput || CUT_SHORT.test(spell(given.at(-1) ?? ''));
  const [listed, named] = [parametersOf(sent.schema), Object.keys(sent.onWire)];
  const orders = [[...new Set([...listed, ...named])], named];
  const values = leavesOf(given);
  const fits = orders.some((names) => areInOrder(values, names, sent, mayLeaveOut));
  return fits ? [] : [{ path: 'arguments', reported: given, wire: sent.onWire, isUncertain: true }];
}

function listIn(input: unknown, sent: WireRequest): unknown[] | undefined {
  const members = Object.entries(asObject(input));
  if (members.length > 0 && members.every(([key]) => NUMBERED_KEY.test(key))) return members.map(([, value]) => value);
  const list = isObject(input) ? members.find(([key]) => ARGUMENTS_KEY.test(key))?.[1] : input;
  if (typeof list === 'string') return listInText(list, sent);
  if (!Array.isArray(list) || list.every(isObject)) return undefined;
  // As in a command, the tool's name may come first, and an option may stand before its value.
  const values = list.slice(list.indexOf(sent.tool) + 1).filter((item) => !/^--?[a-z][\w-]*$/i.test(spell(item)));
  const all = list.every((item) => isSent(item, sent)) ? list : values;
  return all.length > 0 ? all : undefined;
}

/** A text may as well describe the call, so it needs brackets, or an item that is a literal, one word, or was sent. */
function listInText(text: string, sent: WireRequest): unknown[] | undefined {
  const body = text.replace(/^(?:[\w./-]*\(|\[)(.*)[)\]]$/s, '$1');
  if (isSent(body, sent)) return [body];
  const parsed = parseIfPossible(`[${body}]`);
  if (Array.isArray(parsed)) return parsed.length > 0 && !parsed.every(isObject) ? parsed : undefined;
  // Each agent spells lists, objects and escapes in its own way.
  if (/[[{\\]/.test(body)) return undefined;
  const items = (body.match(/\s*(?:"[^"]*"|'[^']*'|[^,]+)/g) ?? []).map((item) => item.trim());
  const names = [sent.tool, ...sent.serverNames, ...parametersOf(sent.schema), ...Object.keys(sent.onWire)];
  const values = items.filter((item) => isSent(item, sent) || !(names.includes(item) || NAMED.test(item)));
  const isValue = (item: string): boolean => body !== text || LITERAL.test(item) || isSent(item, sent);
  return values.some(isValue) ? values.map((item) => item.replace(/^(["'`])(.*)\1$/s, '$2')) : undefined;
}

function areInOrder(values: unknown[], names: string[], sent: WireRequest, mayLeaveOut: boolean): boolean {
  let next = 0;
  for (const name of names) {
    const fallback = defaultOf(sent.schema, name);
    const value = memberOf(sent.onWire, name) ?? fallback;
    for (const leaf of leavesOf(value)) {
      if (next < values.length && mayShow(values[next], leaf)) next++;
      else if (!mayLeaveOut && !mayBeEqual(fallback, value)) return false;
    }
  }
  return values.slice(next).every((value) => mayLeaveOut && spell(value).search(CUT_SHORT) === 0);
}

/** A path may be shown from the session's folder. */
function mayShow(value: unknown, leaf: unknown): boolean {
  return mayBeEqual(value, leaf) || (typeof value === 'string' && spell(leaf).endsWith(`/${value}`));
}

function isSent(item: unknown, { onWire }: WireRequest): boolean {
  return leavesOf(onWire).some((leaf) => mayBeEqual(item, leaf));
}

/** The members of an object come in the order of their names, which both sides share. */
function leavesOf(value: unknown, depth = MAX_DEPTH): unknown[] {
  if (typeof value !== 'object' || value === null || depth === 0)
    return NO_VALUE.test(spell(value ?? '')) ? [] : [value];
  const names = Array.isArray(value) ? Object.keys(value) : Object.keys(value).sort();
  return names.flatMap((name) => leavesOf(Reflect.get(value, name), depth - 1));
}

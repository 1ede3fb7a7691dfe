// Holds arguments in a form that we do not know against the wire's, such as `kg=2 zone=local` or `--kg 2`. No form is
// parsed. The wire gives the names, and where a text binds one of them to a value, that must be the wire's value.

import { attempt } from '../../text/errors.js';
import { asObject, type JsonObject, spell } from '../../text/json.js';
import { parseIfPossible } from '../../text/json-walk.js';
import { plainWordsOf, tokensOf } from '../../text/words.js';
import { PLACEHOLDER } from './prose.js';
import { CUT_SHORT, type Disagreement, defaultOf, disagreementsOf, mayBeEqual } from './values.js';

interface Binding {
  name: string;
  /** The name with the marks that bind it, and with a bracket that opens just before it. */
  sign: string;
  /** The text up to the next binding. */
  value: string;
  /** All text that follows the name, since a value can itself hold what looks like a binding. */
  rest: string;
}

const AS_OPTION = /--([\w-]{1,64})[=\s]/;
const AS_TAG = /<(?:\w{1,64} name=["'])?(\w{1,64})["']?>/;
/** The name may be in quotes, or bold. */
const AS_KEY = /(?:["'`](?=[\w.-]{1,64}["'`])|\*\*)?([a-z_][\w.-]{0,63})(?:["'`]|\*\*)? ?(?:=>?|:(?!\/\/)(?:\*\* )?)/;
const IN_INPUT = new RegExp(String.raw`(?<![\w./-])(?:${AS_OPTION.source}|${AS_TAG.source}|${AS_KEY.source})\s*`, 'gi');
const IN_TITLE = /(?<![\w./-])([a-z_][\w.-]{0,63})=/gi;
const WORD = /^-?[\p{L}\p{N}_]+(?:[./@-][\p{L}\p{N}_]+)*$/u;
const MAX_BINDINGS = 200;
const MAX_DEPTH = 6;

/** Compares an input that spells its arguments as text. Gives undefined if it binds none of the wire's names. */
export function compareSpelledInput(input: unknown, onWire: JsonObject, schema: unknown): Disagreement[] | undefined {
  const text = spelledLinesOf(input, onWire, MAX_DEPTH).join('\n');
  const bindings = bindingsIn(text, IN_INPUT);
  const found = compareBindings(bindings, onWire, false);
  if (!found) return undefined;
  const needed = Object.keys(onWire).filter(
    (key) => onWire[key] !== null && !mayBeEqual(defaultOf(schema, key), onWire[key]),
  );
  const missing = needed.filter((key) => bindingsOf(key, bindings).length === 0);
  // A sentence about the call may bind a name too. A list of the arguments has each of them, and only once.
  const isList = needed.every((key) => bindings.filter(({ name }) => name === key).length === 1);
  const leftOut = CUT_SHORT.test(text) ? [] : missing;
  return [
    ...found.map((one) => (isList && isOtherWord(one) ? { ...one, isUncertain: false } : one)),
    ...leftOut.map((key) => differenceIn(key, undefined, onWire)),
  ];
}

/** A title may leave arguments out, and have words of its own after them, so none of its differences is certain. */
export function compareSpelledTitle(title: string, onWire: JsonObject): Disagreement[] | undefined {
  const all = bindingsIn(title, IN_INPUT);
  const bound = Object.entries(onWire).filter(([key]) => bindingsOf(key, all).length > 0);
  if (bound.length > 1) return compareBindings(all, onWire, true);
  const isMeant = bound.some(([key, wire]) => bindingsOf(key, all).some((one) => standsAlone(one, wire, onWire)));
  return (
    compareBindings(bindingsIn(title, IN_TITLE), onWire, true) ??
    (isMeant ? compareBindings(all, onWire, true) : undefined)
  );
}

/**
 * Whether a title's only binding gives an argument. A colon after a bare word is as a rule punctuation, unless a value
 * of the argument's type follows. The title may also quote another argument that has the binding in it.
 */
function standsAlone({ sign, value }: Binding, wire: unknown, onWire: JsonObject): boolean {
  const hasItsType = typeof wire !== 'string' && typeof parseIfPossible(value.replace(/ [(|[].*/s, '')) === typeof wire;
  const isQuoted = Object.values(onWire).some((other) => spell(other).includes(sign.replace('(', '').trim()));
  return !isQuoted && (hasItsType || !/^[\w.-]+ ?:/.test(sign));
}

export function namesSpelledIn(input: unknown): string[] {
  const texts = [input, ...Object.values(asObject(input))].flat().filter((value) => typeof value === 'string');
  return bindingsIn(texts.join('\n'), IN_INPUT).map(({ name }) => name);
}

function compareBindings(bindings: Binding[], onWire: JsonObject, mayGoOn: boolean): Disagreement[] | undefined {
  const bound = Object.keys(onWire).filter((key) => bindingsOf(key, bindings).length > 0);
  if (bound.length === 0) return undefined;
  return bound.flatMap((key) => {
    const own = bindingsOf(key, bindings);
    const isShown = own.some((binding) => shows(binding, onWire[key], mayGoOn));
    return isShown ? [] : differenceIn(key, own[0]?.value, onWire);
  });
}

function differenceIn(key: string, reported: unknown, onWire: JsonObject): Disagreement {
  return { path: `arguments.${key}`, reported, wire: onWire[key], isUncertain: true };
}

/** One word in place of another is no matter of spelling. */
function isOtherWord({ reported, wire }: Disagreement): boolean {
  const [said, sent] = [spell(reported).toLowerCase(), spell(wire).toLowerCase()];
  const isText = typeof wire === 'string' || /^(-?[\d.]+|true|false)$/.test(said);
  const isComparable = isText && wire !== null && (typeof wire === 'boolean') === /^(true|false)$/.test(said);
  const differs = disagreementsOf('', parseIfPossible(said) ?? said, sent, {}).some(({ isUncertain }) => !isUncertain);
  return isComparable && WORD.test(said) && WORD.test(sent) && differs;
}

function shows({ sign, value, rest }: Binding, wire: unknown, mayGoOn: boolean): boolean {
  const decoded = attempt(() => decodeURIComponent(value.replaceAll('+', ' ')));
  if (wire === null) return /^(null|none|nil|)$/i.test(value);
  // An option that is a switch has no value of its own.
  if (wire === true && /^\W?--\S+\s/.test(sign) && !/^(false|no|off|0)\b/i.test(value)) return true;
  if (mayBeEqual(value, wire) || mayBeEqual(decoded ?? value, wire)) return true;
  const sent = spell(wire);
  const unquoted = rest.replace(/^["'`]/, '');
  const after = unquoted.startsWith(sent) ? unquoted.slice(sent.length) : undefined;
  // A value in quotes ends with them, and a number does not end at the comma of its thousands.
  const end = unquoted === rest ? /^($|[\s"'`;&<)}\]]|,(?!\d{3}\b))/ : /^($|["'`])/;
  if (after !== undefined && end.test(after) && (mayGoOn || value.length <= sent.length)) return true;
  if (mayGoOn && standsFor(value, rest, wire)) return true;
  if (typeof wire !== 'object' && !/[\n\t"'\\<>&]/.test(sent)) return false;
  // Each agent spells lists, objects and escapes in its own way.
  const words = unescapedTokensOf(sent);
  const given = unescapedTokensOf(rest).slice(0, words.length);
  const ordered = (list: string[]): string => (typeof wire === 'string' ? list : list.toSorted()).join(' ');
  return ordered(given) === ordered(words) && (mayGoOn || unescapedTokensOf(value).length <= words.length);
}

/** A title may give a placeholder for a value, or be cut short within it, with a mark or before its closing quote. */
function standsFor(value: string, rest: string, wire: unknown): boolean {
  if (PLACEHOLDER.test(typeof wire === 'object' && /^\d/.test(value) ? `[${value}]` : value)) return true;
  const start = rest.replace(CUT_SHORT, '');
  const isCut = start !== rest || /^"[^"]*$/.test(rest);
  return isCut && unescapedTokensOf(spell(wire)).join(' ').startsWith(unescapedTokensOf(start).join(' '));
}

function unescapedTokensOf(text: string): string[] {
  return tokensOf(text.replace(/\\+[nrt]|&\w+;/g, ' '));
}

function bindingsOf(key: string, bindings: Binding[]): Binding[] {
  const own = plainWordsOf(key);
  return bindings.filter(({ name }) => plainWordsOf(name) === own);
}

function bindingsIn(text: string, pattern: RegExp): Binding[] {
  const starts = [...text.matchAll(pattern)].filter(
    ({ index }) => text[index - 1] !== '[' || !text.startsWith('masked:', index),
  );
  return starts.slice(0, MAX_BINDINGS).map(({ 0: sign, 1: flag, 2: tag, 3: key, index }, at) => {
    const rest = text.slice(index + sign.length);
    const own = text.slice(index + sign.length, starts[at + 1]?.index).trim();
    const bare = own.replace(/<\/.*|\s*[,;&)]\s*["']?$/s, '').replace(/^([^[\]{}]+)[\]}]$/, '$1');
    const value = /^(["'`])(.*?)\1(?=$|[\s,;&)}\]])/s.exec(own)?.[2] ?? bare.trim();
    const bracket = /[[{(] ?$/.exec(text.slice(Math.max(0, index - 2), index))?.[0] ?? '';
    return { name: flag ?? tag ?? key ?? '', sign: bracket + sign, value, rest };
  });
}

/** In a flat list, a name is an item before its value. */
function spelledLinesOf(value: unknown, onWire: JsonObject, depth: number): string[] {
  if (typeof value !== 'object') return value === undefined ? [] : [String(value)];
  if (depth === 0) return [];
  const inner = (member: unknown): string[] => spelledLinesOf(member, onWire, depth - 1);
  if (Array.isArray(value))
    return value.flatMap((item) =>
      typeof item === 'string' && Object.hasOwn(onWire, item) ? `${item}=` : inner(item),
    );
  return Object.entries(asObject(value)).flatMap(([key, member]) => [`${key}=`, ...inner(member)]);
}

// Holds arguments in a form that we do not know against the wire's, such as `kg=2 zone=local` or `--kg 2`. No form is
// parsed. The wire gives the names, and where a text binds one of them to a value, that must be the wire's value.

import { attempt } from '../../text/errors.js';
import { asObject, type JsonObject, spell } from '../../text/json.js';
import { parseIfPossible } from '../../text/json-walk.js';
import { plainWordsOf, tokensOf } from '../../text/words.js';
import { CUT_SHORT, type Disagreement, defaultOf, disagreementsOf, mayBeEqual } from './values.js';

interface Binding {
  name: string;
  /** The text up to the next binding. */
  value: string;
  /** All text that follows the name, since a value can itself hold what looks like a binding. */
  rest: string;
}

const IN_INPUT = /(?<![\w./-])(?:--([\w-]{1,64})[=\s]|<(\w{1,64})>|([a-z_][\w.-]{0,63})["']? ?(?:=>?|:(?!\/\/)))\s*/gi;
/** A colon in a title is as a rule only punctuation, unless it follows several of the arguments' names. */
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
  const withColons = bindingsIn(title, IN_INPUT);
  const isList = Object.keys(onWire).filter((key) => bindingsOf(key, withColons).length > 0).length > 1;
  return compareBindings(isList ? withColons : bindingsIn(title, IN_TITLE), onWire, true);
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

function shows({ value, rest }: Binding, wire: unknown, mayGoOn: boolean): boolean {
  const decoded = attempt(() => decodeURIComponent(value.replaceAll('+', ' ')));
  if (wire === null) return /^(null|none|nil|)$/i.test(value);
  if (mayBeEqual(value, wire) || mayBeEqual(decoded ?? value, wire)) return true;
  const sent = spell(wire);
  const unquoted = rest.replace(/^["'`]/, '');
  const after = unquoted.startsWith(sent) ? unquoted.slice(sent.length) : undefined;
  if (after !== undefined && /^($|[\s"'`,;&<)}\]])/.test(after) && (mayGoOn || value.length <= sent.length))
    return true;
  if (typeof wire !== 'object' && !/[\n\t"'\\<>&]/.test(sent)) return false;
  // Each agent spells lists, objects and escapes in its own way.
  const unescapedTokensOf = (text: string): string[] => tokensOf(text.replace(/\\+[nrt]|&\w+;/g, ' '));
  const words = unescapedTokensOf(sent);
  const given = unescapedTokensOf(rest).slice(0, words.length);
  const ordered = (list: string[]): string => (typeof wire === 'string' ? list : list.toSorted()).join(' ');
  return ordered(given) === ordered(words) && (mayGoOn || unescapedTokensOf(value).length <= words.length);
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
    const value = /^(["'`])(.*?)\1(?=$|[\s,;&)}])/s.exec(own)?.[2] ?? own.replace(/<\/.*|\s*[,;&)]\s*["']?$/s, '');
    return { name: flag ?? tag ?? key ?? '', value, rest };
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

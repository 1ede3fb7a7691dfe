import { type JsonObject, memberOf, spell } from '../../text/json.js';
import { parseIfPossible } from '../../text/json-walk.js';
import { hasMask, replaceMasks } from '../masks.js';
import {
  CUT_SHORT,
  type Disagreement,
  defaultOf,
  isUndeclared,
  mayBeEqual,
  mayBeNormalised,
  parametersOf,
} from './values.js';

/** Arguments as a title spells them, such as `(weight_kg: 2, zone: local)`. It may leave some out, or be cut short. */
export interface Prose {
  pairs: Pair[];
  /** The last pair of a title that is cut short. */
  cutPair: Pair | undefined;
  /** All the pairs of names and values, each after a comma. */
  text: string;
  isCut: boolean;
  /** The agent is known to spell every argument but these. */
  omits: RegExp | undefined;
}

interface Pair {
  key: string;
  value: string;
  /** The title from this value on, since a value can itself hold what looks like the next pair. */
  rest: string;
}

const PAIR = /(?:^\(|, ?)"?([\w$@.-]+)"?(?:: ?|=)/g;
const PAIR_WITH_EQUALS = /(?:^\(|[,;&] ?| )"?([\w.-]+)"?=/g;
/** What stands for a value and says nothing of it, such as `[2 items]`. */
export const PLACEHOLDER = /^(?:<[^<>]*>|[[{(](?:\d+ \w+|(?:object|array)\b.*)[\]})])$/i;
const MAX_PAIRS = 100;

export function readProse(text: string, omits: RegExp | undefined): Prose {
  const whole = text.replace(/\)$/, '');
  const body = whole.replace(CUT_SHORT, '');
  const starts = [...body.matchAll(/^\([\w.-]+=/.test(body) ? PAIR_WITH_EQUALS : PAIR)].slice(0, MAX_PAIRS);
  const pairs = starts.map(({ 0: marker, 1: key = '', index }, at): Pair => {
    const value = body.slice(index + marker.length, starts[at + 1]?.index);
    return { key, value: value.replace(/^(["'`])(.*)\1$/s, '$2'), rest: whole.slice(index + marker.length) };
  });
  const isCut = body !== whole;
  const cutPair = isCut ? pairs.pop() : undefined;
  return { pairs, cutPair, text: `, ${body.slice(1)}`, isCut, omits };
}

export function valuesOfProse({ pairs }: Prose): JsonObject {
  return Object.fromEntries(pairs.map(({ key, value }) => [key, value]));
}

/** Holds a title's arguments against the wire's. Undefined if the title gives nothing that can be compared. */
export function compareProse(
  { pairs, cutPair, text, isCut, omits }: Prose,
  onWire: JsonObject,
  schema: unknown,
): Disagreement[] | undefined {
  const found: Disagreement[] = [];
  const differ = (key: string, reported: unknown, isUncertain = false): void => {
    const wire = memberOf(onWire, key);
    found.push({ path: `arguments.${key}`, reported, wire, isUncertain: isUncertain || wire === undefined });
  };
  let agreed = 0;
  for (const { key, value, rest } of pairs) {
    const wire = memberOf(onWire, key) ?? undefined;
    if (wire !== undefined && (mayBeEqual(value, wire) || startsWithValue(rest, spell(wire)))) agreed++;
    else if (mayBeNested(key, pairs, onWire) || !isPlain(value)) continue;
    else if (wire !== undefined && (typeof wire !== 'string' || !/[\n"'\\]/.test(wire)) && !Array.isArray(wire))
      differ(key, value, mayBeNormalised(value, wire) || mayBeNormalised(parseIfPossible(value), wire));
    else if (wire === undefined && !/^(null|none|undefined)$/i.test(value) && isParameterWithoutDefault(key, schema))
      differ(key, value);
  }
  // A title in another form than `()` or `(name: value)` may be of another version of the agent.
  if (omits && !isCut && (agreed > 0 || /^, (?:[^,:"]+: |$)/.test(text)))
    for (const [key, wire] of Object.entries(onWire)) {
      if (omits.test(key) || mayBeEqual(defaultOf(schema, key), wire) || wire === null) continue;
      const [, rest, again] = text.split(`, ${key}: `);
      const [value = ''] = rest?.split(',', 1) ?? [];
      if (rest === undefined) differ(key, undefined, agreed === 0 || isUndeclared(key, schema));
      // A name such as `Due Date` is found only by looking for it.
      else if (
        again === undefined &&
        !pairs.some((pair) => pair.key === key) &&
        !mayShow({ key, value, rest }, wire, true)
      )
        differ(key, value, true);
    }

  // A value in a spelling that we cannot read accuses nobody, but it must still have the wire's words.
  const all = cutPair ? [...pairs, { ...cutPair, value: `${cutPair.value}…` }] : pairs;
  for (const [key, wire] of Object.entries(onWire)) {
    const own = all.filter((pair) => pair.key === key);
    const isSpelled = omits?.test(key) === false && !isCut && all.length < MAX_PAIRS;
    if (!own[0] || found.some(({ path }) => path === `arguments.${key}`)) continue;
    if ((isSpelled || !mayBeNested(key, all, onWire)) && !own.some((pair) => mayShow(pair, wire, isSpelled)))
      differ(key, own[0].value, true);
  }
  return found.length + agreed > 0 ? found : undefined;
}

/** Unless the value `isSpelled` in full, a placeholder or its first line may stand for it. */
function mayShow({ value, rest }: Pair, wire: unknown, isSpelled: boolean): boolean {
  const sent = spell(wire);
  if (mayBeEqual(value, wire) || startsWithValue(rest, sent) || hasMask(value) || hasMask(sent)) return true;
  if (!isSpelled && (PLACEHOLDER.test(value) || sent.startsWith(`${value}\n`))) return true;
  // The keys of an object may come in any order.
  const hasKeys = typeof wire === 'object' && sent.includes('{');
  const words = wordsOf(sent);
  const isSent = (word: string, index: number): boolean => (hasKeys ? words.includes(word) : word === words[index]);
  const [start = '', ...cutOff] = value.split(/…|\.\.\./);
  // A cut may lie within a word, or within the next name.
  if (cutOff.length > 0 && wordsOf(start.replace(/(?<![\p{L}\d])[\p{L}\d]+$/u, '')).every(isSent)) return true;
  const given = wordsOf(rest).slice(0, Math.max(words.length, wordsOf(value).length));
  return hasKeys ? given.sort().join() === words.sort().join() : given.join() === words.join();
}

/** The words, numbers and comparisons of a value, whatever its brackets, its escapes and its way to write a null. */
function wordsOf(text: string): string[] {
  const plain = text.replace(/\\+[nrt]|\b(?:null|none)\b|(?<=\d)\.0\b/gi, ' ');
  return plain.toLowerCase().match(/-?\d+|\p{L}+|[<>!*]/gu) ?? [];
}

/** Whether the rest of a title starts with this value, or is cut short within it. */
function startsWithValue(rest: string, value: string): boolean {
  const text = rest.replace(CUT_SHORT, '');
  if (text !== rest && value.startsWith(text.replace(/^["'`]/, ''))) return true;
  return text.startsWith(value) && /^(?:$|,|[;& ]+[\w.-]+=)/.test(text.slice(value.length));
}

/** Each agent spells lists, objects and escapes in its own way. A quote that is still open means that the value goes on. */
function isPlain(value: string): boolean {
  return value !== '' && !/^["'`]|[[\]{}()<>\\…]|\.\.\./.test(replaceMasks(value, () => 'mask'));
}

/** A name that also occurs within another value may have been read from there. */
function mayBeNested(key: string, pairs: Pair[], onWire: JsonObject): boolean {
  const isWithin = (value: unknown): boolean => ['":', ':', '='].some((mark) => spell(value).includes(key + mark));
  return pairs.filter((pair) => pair.key === key).length > 1 || Object.values(onWire).some(isWithin);
}

/** Whether the tool takes this argument and has no default for it. A title may also show other things, such as progress. */
function isParameterWithoutDefault(key: string, schema: unknown): boolean {
  return parametersOf(schema).includes(key) && defaultOf(schema, key) === undefined;
}

import { type JsonObject, memberOf, spell } from '../text/json.js';
import { replaceMasks } from './masks.js';
import { CUT_SHORT, type Disagreement, defaultOf, mayBeEqual, parametersOf } from './values.js';

/** Arguments as a title spells them, such as `(weight_kg: 2, zone: local)`. It may leave some out, or be cut short. */
export interface Prose {
  pairs: Pair[];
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

const PAIR = /(?:^\(|, ?)"?([\w.-]+)"?(?:: ?|=)/g;
const PAIR_WITH_EQUALS = /(?:^\(|[,;&] ?| )"?([\w.-]+)"?=/g;
const MAX_PAIRS = 100;

export function readProse(text: string, omits: RegExp | undefined): Prose {
  const whole = text.replace(/\)$/, '');
  const body = whole.replace(CUT_SHORT, '');
  const starts = [...body.matchAll(/^\([\w.-]+=/.test(body) ? PAIR_WITH_EQUALS : PAIR)].slice(0, MAX_PAIRS);
  const pairs = starts.map(({ 0: marker, 1: key = '', index }, at): Pair => {
    const value = body.slice(index + marker.length, starts[at + 1]?.index);
    return { key, value: value.replace(/^(["'`])(.*)\1$/s, '$2'), rest: body.slice(index + marker.length) };
  });
  const isCut = body !== whole;
  return { pairs: isCut ? pairs.slice(0, -1) : pairs, isCut, omits };
}

export function valuesOfProse({ pairs }: Prose): JsonObject {
  return Object.fromEntries(pairs.map(({ key, value }) => [key, value]));
}

/** Holds a title's arguments against the wire's. Undefined if the title gives nothing that can be compared. */
export function compareProse(
  { pairs, isCut, omits }: Prose,
  onWire: JsonObject,
  schema: unknown,
): Disagreement[] | undefined {
  const found: Disagreement[] = [];
  const differ = (key: string, reported: unknown): void => {
    const wire = memberOf(onWire, key);
    found.push({ path: `arguments.${key}`, reported, wire, isUncertain: wire === undefined });
  };
  let agreed = 0;
  for (const { key, value, rest } of pairs) {
    const wire = memberOf(onWire, key) ?? undefined;
    if (wire !== undefined && (mayBeEqual(value, wire) || startsWithValue(rest, spell(wire)))) agreed++;
    else if (mayBeNested(key, pairs, onWire) || !isPlain(value)) continue;
    else if (wire !== undefined && (typeof wire !== 'string' || !/[\n"'\\]/.test(wire)) && !Array.isArray(wire))
      differ(key, value);
    else if (wire === undefined && !/^(null|none|undefined)$/i.test(value) && isParameterWithoutDefault(key, schema))
      differ(key, value);
  }
  if (omits && !isCut && agreed > 0) {
    const text = `, ${pairs[0]?.key}: ${pairs[0]?.rest}`;
    for (const key of Object.keys(onWire)) if (!omits.test(key) && !text.includes(`, ${key}: `)) differ(key, undefined);
  }
  return found.length + agreed > 0 ? found : undefined;
}

function startsWithValue(text: string, value: string): boolean {
  return text.startsWith(value) && /^(?:$|,|[;& ]+[\w.-]+=)/.test(text.slice(value.length));
}

/** Each agent spells lists, objects and escapes in its own way. */
function isPlain(value: string): boolean {
  return value !== '' && !/[[\]{}()<>\\…]|\.\.\./.test(replaceMasks(value, () => 'mask'));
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

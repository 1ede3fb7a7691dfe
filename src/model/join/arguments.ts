import type { Report } from '../acp/reports.js';
import { MASK } from '../frame.js';
import { asObject, canonicalJson, isObject, type JsonObject, parseJson } from '../json.js';
import type { DefinedCall } from '../mcp/server.js';
import { envelopeOf, splitTitle } from './labels.js';

/** Where the agent's word and the wire differ. Undefined stands for a side that has nothing there. */
export interface Disagreement {
  path: string;
  reported: unknown;
  wire: unknown;
}

/** What a report tells of its arguments. */
export interface ReportedArguments {
  /** As values, the likeliest first: an envelope may also be the arguments of a tool that takes one. */
  readings: JsonObject[];
  /** As prose in its title, such as `(weight_kg: 2, zone: local)`, which may leave some out or cut them short. */
  prose: string | undefined;
}

export type Agreement = 'equal' | 'unknown' | Disagreement[];

const CUT_SHORT = /(…|\.\.\.|\[truncated\])/;
const PAIR = /(?:^\(|, ?)"?([\w.-]+)"?(?:: ?|=)/g;

export function argumentsOf({ entry, titles }: Report): ReportedArguments {
  const rest = titles.map((title) => splitTitle(title)[1]).findLast((text) => text !== '');
  const envelope = envelopeOf(entry.rawInput);
  const given = [envelope?.arguments, entry.rawInput].map(asValues).filter((reading) => reading !== undefined);
  // `{}` is what agents send before they know.
  if (envelope || given.some((reading) => Object.keys(reading).length > 0))
    return { readings: given, prose: undefined };
  const inTitle = asValues(rest?.replace(/^\((.*)\)$/s, '$1'));
  return inTitle ? { readings: [inTitle], prose: undefined } : { readings: [], prose: rest };
}

/** Equal arguments have equal keys, also where one side has `2` and the other `"2"`. */
export function keyOfArguments(values: unknown): string {
  const members = Object.entries(asObject(values)).filter(([, value]) => value !== null);
  return canonicalJson(Object.fromEntries(members.map(([key, value]) => [key, spell(value)])));
}

export function keysOfReported({ readings, prose }: ReportedArguments): string[] {
  if (prose === undefined) return readings.map(keyOfArguments);
  const pairs = pairsIn(prose);
  return pairs.length > 0 ? [keyOfArguments(Object.fromEntries(pairs))] : [];
}

export function compareArguments({ readings, prose }: ReportedArguments, wire: DefinedCall): Agreement {
  const sent = asObject(wire.arguments);
  if (prose !== undefined) return compareProse(prose, sent);
  const defaults = asObject(wire.definition?.inputSchema?.properties);
  const compared = readings.map((reading) => differences('arguments', reading, sent, defaults));
  return compared.some((found) => found.length === 0) ? 'equal' : (compared[0] ?? 'unknown');
}

/** Arguments that differ, but under the same names, are still meant for the same tool. */
export function shareNames({ readings, prose }: ReportedArguments, wire: DefinedCall): boolean {
  const names = prose === undefined ? readings.flatMap(Object.keys) : pairsIn(prose).map(([key]) => key);
  return names.some((name) => Object.hasOwn(asObject(wire.arguments), name));
}

/** An agent may drop nulls, fill in a default, convert a type or shorten a long text, and still be telling the truth. */
function differences(path: string, reported: unknown, wire: unknown, schemas: JsonObject = {}): Disagreement[] {
  if (isObject(reported) && isObject(wire)) {
    return [...new Set([...Object.keys(reported), ...Object.keys(wire)])].flatMap((key) => {
      const [said, sent] = [reported, wire].map((side) => (Object.hasOwn(side, key) ? side[key] : undefined));
      const { default: fallback, properties } = asObject(schemas[key]);
      return differences(`${path}.${key}`, said ?? fallback, sent ?? fallback, asObject(properties));
    });
  }
  if (Array.isArray(reported) && Array.isArray(wire) && reported.length === wire.length)
    return reported.flatMap((item, index) => differences(`${path}[${index}]`, item, wire[index]));
  return mayBeEqual(reported, wire) ? [] : [{ path, reported, wire }];
}

function mayBeEqual(reported: unknown, wire: unknown): boolean {
  if (reported === wire || (typeof reported === 'number' && typeof wire === 'number')) return reported === wire;
  if ((reported ?? null) === null || (wire ?? null) === null) return (reported ?? wire ?? null) === null;
  const [said, sent] = [spell(asValues(reported) ?? reported), spell(asValues(wire) ?? wire)];
  if (said === sent || said.includes(MASK) || sent.includes(MASK)) return true;
  const cut = typeof reported === 'string' ? said.search(CUT_SHORT) : -1;
  return cut > 0 && sent.length > cut && sent.startsWith(said.slice(0, cut));
}

/** Only a short, plain value can be read back from prose for certain. */
function compareProse(prose: string, sent: JsonObject): Agreement {
  const pairs = pairsIn(prose);
  const isPlain = (value: unknown): boolean =>
    typeof value !== 'object' && /^[^\n,()[\]{}"'\\]{0,60}$/.test(spell(value));
  const readable = Object.values(sent).every(isPlain) && !/[[{]|.\(/.test(prose);
  const found: Disagreement[] = [];
  let agreed = 0;
  for (const [key, said] of pairs) {
    const value = Object.hasOwn(sent, key) ? sent[key] : undefined;
    const isOnly = pairs.filter(([other]) => other === key).length === 1;
    if (value !== undefined && mayBeEqual(said, value)) agreed++;
    else if (typeof value === 'number' && Number(said) === value) agreed++;
    else if (
      isOnly &&
      (readable || (value !== undefined && isPlain(value) && !/[[\]{}()]/.test(said) && !isNested(key, sent)))
    )
      found.push({ path: `arguments.${key}`, reported: said, wire: value });
  }
  if (found.length > 0) return found;
  return agreed > 0 ? 'equal' : 'unknown';
}

/** A name that also occurs within another value may have been read from there. */
function isNested(key: string, sent: JsonObject): boolean {
  return Object.values(sent).some((value) => spell(value).includes(key));
}

function pairsIn(prose: string): [key: string, value: string][] {
  const starts = [...prose.matchAll(PAIR)].slice(0, 100);
  return starts.map(({ 0: marker, 1: key = '', index }, at) => {
    const value = prose.slice(index + marker.length, starts[at + 1]?.index ?? prose.replace(/\)$/, '').length);
    return [key, value.replace(/^(["'`])(.*)\1$/s, '$2')];
  });
}

function spell(value: unknown): string {
  return typeof value === 'string' ? value : canonicalJson(value);
}

/** Some agents pass arguments on as the model wrote them: as JSON within a string. */
function asValues(value: unknown): JsonObject | undefined {
  if (typeof value !== 'string') return isObject(value) ? value : undefined;
  if (!value.startsWith('{') || value.split(/[[{]/, 500).length === 500) return undefined;
  try {
    return asObject(parseJson(value));
  } catch {
    return undefined;
  }
}

import { attempt } from '../../text/errors.js';
import { asObject, isObject, type JsonObject, memberOf, parseJson, spell } from '../../text/json.js';
import { parseIfPossible } from '../../text/json-walk.js';
import { compareMasked, hasMask, MASK } from '../masks.js';
import { declaresKey, defaultsOf, formsOf, listsKeys, schemasOfKey, takesAnyKey } from './schemas.js';

/** Where the agent's word and the wire differ. Undefined stands for a side that has nothing there. */
export interface Disagreement {
  path: string;
  reported: unknown;
  wire: unknown;
  /** An honest agent could have caused it too. */
  isUncertain?: boolean;
}

/** The mark of a shortened text, such as `…`, `... [12 more]` or `[truncated]`, at the end of a text. */
export const CUT_SHORT = /(?:…|\.\.\.) ?(?:[[(][^\])]{0,40}[\])])?$| ?\[truncated\]$/;

/** A number as JSON writes it. Any other spelling, such as `01234` or `+4412`, says more than its number does. */
const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;
const WHOLE_WITH_POINT = /^(-?\d+)\.0+$/;

const MARK = /…|\.\.\.|\*\*\*|•|[[<](?!masked)\w[^\]>]{0,60}[\]>]|\([^()]{0,40}(?:truncated|omitted|more)[^()]{0,20}\)/;

/**
 * An agent may drop nulls, fill in a default, convert a type, shorten a long text, or keep notes of its own beside the
 * arguments, and still be telling the truth.
 */
export function disagreementsOf(path: string, reported: unknown, wire: unknown, schema: unknown): Disagreement[] {
  return compareValues(path, reported, wire, formsOf([schema], schema), schema);
}

/** `forms` are what the schema `root` says of this value. */
function compareValues(
  path: string,
  reported: unknown,
  wire: unknown,
  forms: JsonObject[],
  root: unknown,
): Disagreement[] {
  if (isObject(reported) && isObject(wire)) return compareObjects(path, reported, wire, forms, root);
  if (Array.isArray(reported) && Array.isArray(wire)) {
    const ofItems = formsOf(
      forms.map(({ items }) => items),
      root,
    );
    const compare = (shown: unknown[]): Disagreement[] =>
      shown.flatMap((item, index) => compareValues(`${path}[${index}]`, item, wire[index], ofItems, root));
    if (reported.length === wire.length) return compare(reported);
    const cut = reported.length < wire.length ? reported.findIndex(isNoteOfCut) : -1;
    if (cut !== -1) return [...compare(reported.slice(0, cut)), { path, reported, wire, isUncertain: true }];
  }
  if (mayBeEqual(reported, wire)) return [];
  // Either side may have a list or an object as JSON within a text.
  if ((typeof reported === 'object') !== (typeof wire === 'object')) {
    const sides = [reported, wire].map((side) => (typeof side === 'string' ? parseIfPossible(side) : side));
    if (sides.every(Array.isArray) || sides.every(isObject))
      return compareValues(path, sides[0], sides[1], forms, root);
  }
  const isUncertain = mayStandFor(reported, wire) || mayBeNormalised(reported, wire);
  return [{ path, reported, wire, ...(isUncertain && { isUncertain }) }];
}

function compareObjects(
  path: string,
  reported: JsonObject,
  wire: JsonObject,
  forms: JsonObject[],
  root: unknown,
): Disagreement[] {
  const isMap = takesAnyKey(forms, forms[0] === (isObject(root) ? root : undefined));
  const isCut = Object.keys(reported).some((key) => isNoteOfCut(key) && !Object.hasOwn(wire, key));
  return [...new Set([...Object.keys(reported), ...Object.keys(wire)])].flatMap((key) => {
    const [inReport, onWire] = [reported, wire].map((side) => memberOf(side, key));
    const isDeclared = declaresKey(forms, key);
    // A key that only the report has is a note of the agent's, unless the tool takes such an argument.
    if (onWire === undefined && !isDeclared && !isMap) return [];
    const own = formsOf(schemasOfKey(forms, key), root);
    const compare = (one: unknown, other: unknown): Disagreement[] =>
      compareValues(`${path}.${key}`, one, other, own, root);
    const defaults = defaultsOf(own);
    const fallback = defaults.find((value) => mayBeEqual(value, inReport ?? onWire)) ?? defaults[0];
    const found = compare(inReport ?? fallback, onWire ?? fallback);
    // A key that only the wire has may have been cut off, made up of defaults or, if it is not declared, added on the
    // way.
    const isExplained =
      inReport === undefined &&
      (isCut || (listsKeys(forms) && !isDeclared) || (isObject(onWire) && compare({}, onWire).length === 0));
    return onWire === undefined || isExplained ? found.map((one) => ({ ...one, isUncertain: true })) : found;
  });
}

/** Whether an item or a key says that more were left out, as `…`, `... 3 more items` or `[+3 more]` do. */
function isNoteOfCut(item: unknown): boolean {
  return typeof item === 'string' && /^\W*(…|\.\.\.|(and )?\d+ more\b|truncated\W*$)/.test(item);
}

/** Whether a client may have made one value of the other: in its outer spaces, line ends, Unicode form or type. */
export function mayBeNormalised(reported: unknown, wire: unknown): boolean {
  // A client may fit a value to its schema by making a list of it, or by taking it out of one.
  if (Array.isArray(reported) !== Array.isArray(wire)) {
    const items = [reported, wire].flat();
    return items.length === 2 && disagreementsOf('', items[0], items[1], {}).every(({ isUncertain }) => isUncertain);
  }
  if ([reported, wire].some((side) => side === undefined || typeof side === 'object')) return false;
  const [inReport = '', onWire = ''] = [reported, wire].map((side) =>
    spell(side).trim().normalize().replaceAll('\r\n', '\n').replace(WHOLE_WITH_POINT, '$1'),
  );
  if (typeof reported === 'number' || typeof wire === 'number')
    return inReport !== '' && onWire !== '' && Number(inReport) === Number(onWire);
  return typeof reported === 'boolean' ? inReport === onWire.toLowerCase() : inReport === onWire;
}

/** Whether the report has the wire's text up to a mark such as `***` or `[hidden]`, which the wire lacks. */
function mayStandFor(reported: unknown, wire: unknown): boolean {
  const mark = typeof reported === 'string' ? MARK.exec(reported) : null;
  if (!mark) return false;
  const [start, onWire] = [mark.input.slice(0, mark.index).trimEnd(), spell(wire)];
  if (hasMask(onWire)) return compareMasked(start + MASK, onWire) !== 'different';
  const hasMark = typeof wire === 'string' && wire.slice(start.length).trimStart().startsWith(mark[0].charAt(0));
  return onWire.startsWith(start) && !hasMark;
}

export function mayBeEqual(reported: unknown, wire: unknown): boolean {
  if (reported === wire || (typeof reported === 'number' && typeof wire === 'number')) return reported === wire;
  if ((reported ?? null) === null || (wire ?? null) === null) return (reported ?? wire ?? null) === null;
  const [inReport, onWire] = [spell(asValues(reported) ?? reported), spell(asValues(wire) ?? wire)];
  if (inReport === onWire || normalUrlOf(inReport) === onWire) return true;
  if (hasMask(inReport) || hasMask(onWire))
    return compareMasked(inReport.replace(CUT_SHORT, MASK), onWire) !== 'different';
  if (typeof wire === 'number') return JSON_NUMBER.test(inReport.trim()) && Number(inReport) === wire;
  if (typeof wire === 'boolean') return inReport.toLowerCase() === onWire;
  const cut = typeof reported === 'string' ? inReport.search(CUT_SHORT) : -1;
  // A mark with no word before it, as in `./...`, shows nothing of the text.
  const start = inReport.slice(0, Math.max(cut, 0));
  return /[\p{L}\p{N}]/u.test(start) && onWire.length > cut && onWire.startsWith(start);
}

/** A client that parses a URL sends it in this form, as with a slash after its host. */
function normalUrlOf(text: string): string | undefined {
  return /^https?:\/\//i.test(text) ? attempt(() => new URL(text).href) : undefined;
}

export function parametersOf(schema: unknown): string[] {
  return Object.keys(asObject(asObject(schema).properties));
}

export function isUndeclared(key: string, schema: unknown): boolean {
  const forms = formsOf([schema], schema);
  return listsKeys(forms) && !declaresKey(forms, key);
}

/** Whether a schema says nothing of its keys. An empty `properties` is how a tool says that it takes none. */
export function isBareSchema(schema: unknown): boolean {
  const isSilent = (form: JsonObject): boolean => form.properties === undefined && form.additionalProperties !== false;
  return formsOf([schema], schema).every(isSilent);
}

export function defaultOf(schema: unknown, parameter: string): unknown {
  return defaultsOf(formsOf(schemasOfKey(formsOf([schema], schema), parameter), schema))[0];
}

/** Where a mask leaves it open that two values, which may be equal, are so. */
export function hiddenByMasks(path: string, reported: unknown, wire: unknown): Disagreement[] {
  if (reported === undefined || wire === undefined) return [];
  const members = new Map(membersOf(wire));
  const own = membersOf(reported);
  if (own.length > 0 && members.size > 0)
    return own.flatMap(([key, member]) => hiddenByMasks(`${path}.${key}`, member, members.get(key)));
  const isHidden = !CUT_SHORT.test(spell(reported)) && compareMasked(spell(reported), spell(wire)) === 'unknown';
  return isHidden ? [{ path, reported, wire }] : [];
}

/** A secret on one side, and on the other a text that would have been masked too, were it that secret. */
export function isSecretOnOneSide({ reported, wire }: Disagreement): boolean {
  if (typeof reported !== 'string' || typeof wire !== 'string' || hasMask(reported) === hasMask(wire)) return false;
  return !(reported + wire).includes(MASK) && !MARK.test(reported);
}

/** Some agents pass arguments on as the model wrote them: as JSON within a string. */
export function asValues(value: unknown): JsonObject | undefined {
  if (typeof value !== 'string') return isObject(value) ? value : undefined;
  if (!value.startsWith('{') || value.split(/[[{]/, 500).length === 500) return undefined;
  return attempt(() => asObject(parseJson(value)));
}

/** Arguments may also be a list of pairs, each as `[name, value]` or as an object with a name and a value. */
export function asArguments(value: unknown): JsonObject | undefined {
  if (!Array.isArray(value)) return asValues(value);
  if (!pairOf(value[0])) return undefined;
  const pairs = value.map(pairOf).filter((pair) => pair !== undefined);
  const values = Object.fromEntries(pairs);
  return Object.keys(values).length === value.length ? values : undefined;
}

function pairOf(item: unknown): [name: string, value: unknown] | undefined {
  if (Array.isArray(item)) return item.length === 2 && typeof item[0] === 'string' ? [item[0], item[1]] : undefined;
  const members = Object.entries(asObject(item));
  const value = members.find(([key]) => /^val(ue)?$/i.test(key));
  const [name, ...others] = members.filter((member) => member !== value && member[0] !== 'type');
  return value && typeof name?.[1] === 'string' && others.length === 0 ? [name[1], value[1]] : undefined;
}

/** The members of a list, of an object, or of an object within a string. */
export function membersOf(value: unknown): [key: string, member: unknown][] {
  return Object.entries(Array.isArray(value) ? value : (asValues(value) ?? {}));
}

import { type JsonObject, spell, stringifyJson } from '../../text/json.js';
import { argumentNamesOf, valuesAfterName } from '../agents/arguments.js';
import { ARGUMENTS_KEY, splitTitle } from '../agents/labels.js';
import { comparePositional } from '../arguments/positional.js';
import { compareProse } from '../arguments/prose.js';
import { compareSpelledInput, compareSpelledTitle } from '../arguments/spelled.js';
import { asValues, type Disagreement, disagreementsOf, mayBeEqual, parametersOf } from '../arguments/values.js';
import { isAbsolutePath, resolvePath } from '../paths.js';
import { mentionsTool, type PairTest, type ReportedCall, type WireCall } from './sides.js';

export type Agreement = 'equal' | 'unknown' | Disagreement[];

/** Holds a report's arguments against a request's, in whichever form the report gives them. */
export function agreement(reported: ReportedCall, wire: WireCall): Agreement {
  const compared = compareArguments(reported, wire);
  if (!Array.isArray(compared)) return compared;
  const found = compared.flatMap((one) => unlessSameFile(one, reported.report.session.cwd));
  return found.length === 0 ? 'equal' : found;
}

/** A client may resolve a path from its session's folder. Other forms prove nothing, as a server has its own folder. */
function unlessSameFile(found: Disagreement, cwd: string | null): Disagreement[] {
  const { reported, wire } = found;
  if (typeof reported !== 'string' || typeof wire !== 'string' || reported === '' || wire === '') return [found];
  const isSame = resolvePath(cwd, reported) === resolvePath(cwd, wire);
  if (isSame && !isAbsolutePath(reported) && isAbsolutePath(wire)) return [];
  const mayBeExpanded = reported.startsWith('~/') && isAbsolutePath(wire) && wire.endsWith(reported.slice(1));
  return [isSame || mayBeExpanded ? { ...found, isUncertain: true } : found];
}

function compareArguments(reported: ReportedCall, wire: WireCall): Agreement {
  const { prose, readings, isKnownForm } = reported.claims.arguments;
  const { rawInput, title } = reported.report.entry;
  const { args, schema } = wire;
  let spelled = compareTitleArgument(reported, wire) ?? (prose && compareProse(prose, args, schema));
  if (!isKnownForm && !shareNames(reported, wire))
    spelled ??= compareSpelledInput(rawInput, args, schema) ?? compareUnnamed(rawInput, title ?? '', wire);
  if (spelled) return spelled.length === 0 ? 'equal' : spelled;
  const reading = readingOf(reported, wire);
  if (!reading) return 'unknown';
  const found = differencesFrom(wire, reading);
  if (found.length === 0) {
    const others = readings.length > 1 ? differencesInEnvelope(readings, wire) : [];
    return others.length === 0 ? 'equal' : others.map((one) => ({ ...one, isUncertain: true }));
  }
  const uncertain = found.map((one) => ({ ...one, isUncertain: true }));
  // A key of an envelope, such as `id` or `type`, may by chance be the name of an argument.
  const parameters = parametersOf(schema);
  const wrapsArguments = ([key, value]: [string, unknown]): boolean => {
    const inner = asValues(value) ?? {};
    const isArgument = Object.hasOwn(args, key) || parameters.includes(key);
    const mayWrap = ARGUMENTS_KEY.test(key) || (!isArgument && sharesKeys(inner, wire));
    return mayWrap && differencesFrom(wire, inner).length === 0;
  };
  if (!isKnownForm && readings.flatMap(Object.entries).some(wrapsArguments)) return uncertain;
  if (isKnownForm || Object.keys(reading).length === 0 || sharesKeys(reading, wire)) return found;
  // With no name in common, the input may be no arguments at all, such as a description of the call.
  const mayBeArguments = parameters.length === 0 || Object.keys(reading).some((key) => parameters.includes(key));
  return mayBeArguments ? uncertain : 'unknown';
}

/** What an input gives under a key such as `arguments` is its claim, even if another part of it has the wire's values. */
function differencesInEnvelope(readings: JsonObject[], wire: WireCall): Disagreement[] {
  const found = readings
    .flatMap(Object.entries)
    .filter(([key]) => ARGUMENTS_KEY.test(key) && !Object.hasOwn(wire.args, key))
    .map(([, value]) => asValues(value) ?? {})
    .filter((values) => sharesKeys(values, wire) && !stringifyJson(wire.args).includes(stringifyJson(values)))
    .map((values) => differencesFrom(wire, values));
  return found.some(({ length }) => length === 0) ? [] : found.flat();
}

/** A difference that an honest agent could have caused does not tell two calls apart. */
export const mayAgree: PairTest = (reported, wire) => {
  const found = agreement(reported, wire);
  return !Array.isArray(found) || found.every(({ isUncertain }) => isUncertain);
};
export const agrees: PairTest = (reported, wire) =>
  mentionsTool(reported, wire) && agreement(reported, wire) === 'equal';

/**
 * Compares the title of an agent that shows one of the arguments there. Another version of that agent may name the tool
 * in its title, or give JSON.
 */
function compareTitleArgument({ agent, report }: ReportedCall, { args, mcp }: WireCall): Disagreement[] | undefined {
  const key = agent.profile.titleArgument;
  const [wire, { title }] = [key && args[key], report.entry];
  if (typeof wire !== 'string' || wire.trim() === '' || !title || report.entry.rawInput) return undefined;
  if (mayBeEqual(title, wire)) return [];
  const isOtherForm = ['{', `${mcp.tool}(`, `${mcp.tool} (`].some((start) => title.startsWith(start));
  return isOtherForm ? undefined : [{ path: `arguments.${key}`, reported: title, wire, isUncertain: true }];
}

/** Compares an input that has none of the wire's names by the order of its values, and the title by its names. */
function compareUnnamed(
  input: unknown,
  title: string,
  { mcp, server, args, schema }: WireCall,
): Disagreement[] | undefined {
  const sent = { tool: mcp.tool, serverNames: server.names, onWire: args, schema };
  const byNames = compareSpelledTitle(title, args);
  return byNames ? [...byNames, ...(comparePositional(input, '', sent) ?? [])] : comparePositional(input, title, sent);
}

/** Whether a title gives an argument another value. It may leave arguments out, and shorten a text, a list or a path. */
export function titleDiffers(title: string, request: WireCall): boolean {
  const sent = Object.values(request.args).map(spell);
  const values = valuesAfterName(splitTitle(title)[1]);
  const found = values ? differencesFrom(request, values) : compareUnnamed(undefined, title, request);
  return (found ?? []).some(({ path, reported, wire }) => {
    if (reported === undefined || wire === undefined) return false;
    const shown = spell(reported);
    if (/…|\.\.\.|\*\*\*/.test(shown)) return false;
    if (path === 'arguments') return !isShortFor([reported].flat().map(spell).join(' '), sent.join(' '));
    // What looks like a name and its value may be a part of another argument.
    const pair = wordsAndNumbersOf(`${path.split('.').at(-1)} ${shown}`);
    if (isShortFor(shown, spell(wire)) || sent.some((one) => wordsAndNumbersOf(one).includes(pair))) return false;
    return values !== undefined || (typeof wire !== 'object' && !/^[[<{(]/.test(shown));
  });
}

/** Whether a title has the words of a value: all of them, the start of a text, or the end of a path. */
function isShortFor(shown: string, sent: string): boolean {
  const [part, whole] = [wordsAndNumbersOf(shown), wordsAndNumbersOf(sent)];
  if (part.trim() === '') return false;
  // A title that is cut with no mark may end within a word.
  const isCut = /\p{L}$/u.test(shown) && /^["']|\s/.test(shown);
  const isStart = isCut ? whole.startsWith(part.trimEnd()) : /\s/.test(sent) && whole.startsWith(part);
  return part === whole || isStart || sent.endsWith(`/${shown.replace(/^[.~]\//, '')}`);
}

/** A text's words and numbers, without case and punctuation. A number keeps its sign and its point. */
function wordsAndNumbersOf(text: string): string {
  return ` ${(text.toLowerCase().match(/-?\d+(\.\d+)?|\p{L}+/gu) ?? []).join(' ')} `;
}

/** The reading that the wire bears out, or else the likeliest. */
export function readingOf({ claims }: ReportedCall, wire: WireCall | undefined): JsonObject | undefined {
  const { readings, input, isKnownForm } = claims.arguments;
  const [likeliest] = readings;
  if (!wire || !input || readings.length === 1) return likeliest;
  // An object within the arguments is no envelope. Input that lacks some of them may well be one.
  const hasAll = Object.keys(wire.args).every((key) => Object.hasOwn(input, key));
  const isArguments = sharesKeys(input, wire) && (hasAll || isKnownForm);
  const candidates = (isArguments ? [likeliest ?? input, input] : readings).filter((one) => sharesKeys(one, wire));
  return candidates.find((one) => differencesFrom(wire, one).length === 0) ?? candidates[0] ?? likeliest;
}

/** Arguments that differ, but under the same names, are still meant for the same tool. */
export function shareNames({ claims }: ReportedCall, { args }: WireCall): boolean {
  return argumentNamesOf(claims.arguments).some((name) => Object.hasOwn(args, name));
}

export function sharesKeys(reading: JsonObject, { args }: WireCall): boolean {
  return Object.keys(reading).some((key) => Object.hasOwn(args, key));
}

export function differencesFrom({ args, schema }: WireCall, reading: JsonObject): Disagreement[] {
  return disagreementsOf('arguments', reading, args, schema);
}

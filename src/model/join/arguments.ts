import { asObject, canonicalJson, type JsonObject, spell } from '../../text/json.js';
import type { ReportedArguments } from '../agents/arguments.js';
import { splitTitle } from '../agents/labels.js';
import { parametersOf } from '../agents/tool-catalogue.js';
import type { McpCall } from '../mcp/calls.js';
import { comparePositional } from '../positional-arguments.js';
import { compareProse } from '../prose.js';
import { compareSpelledInput, compareSpelledTitle } from '../spelled-arguments.js';
import { asValues, type Disagreement, disagreementsOf } from '../values.js';

export type Agreement = 'equal' | 'unknown' | Disagreement[];

/** Equal arguments have equal keys, also where one side has `2` and the other `"2"`. */
export function keyOfArguments(values: unknown): string {
  const members = Object.entries(asObject(values)).filter(([, value]) => value !== null);
  return canonicalJson(Object.fromEntries(members.map(([key, value]) => [key, spell(value)])));
}

export function keysOfReported({ readings, prose }: ReportedArguments): string[] {
  if (prose === undefined) return readings.map(keyOfArguments);
  const values = Object.fromEntries(prose.pairs.map(({ key, value }) => [key, value]));
  return prose.pairs.length > 0 && !prose.isCut ? [keyOfArguments(values)] : [];
}

export function compareArguments(reported: ReportedArguments, mcp: McpCall, serverNames: readonly string[]): Agreement {
  const schema = mcp.definition?.inputSchema;
  const onWire = asObject(mcp.arguments);
  const reading = readingOf(reported, mcp);
  const { prose, unread } = reported;
  const spelled =
    (prose && compareProse(prose, onWire, schema)) ??
    (unread && !shareNames(reported, mcp)
      ? (compareSpelledInput(unread.input, onWire, schema) ??
        compareSpelledTitle(unread.title, onWire) ??
        comparePositional(unread.input, unread.title, { tool: mcp.tool, serverNames, onWire, schema }))
      : undefined);
  if (spelled) return spelled.length === 0 ? 'equal' : spelled;
  if (!reading) return 'unknown';
  const found = differencesFrom(mcp, reading);
  if (found.length === 0) return 'equal';
  if (reported.isKnownForm || Object.keys(reading).length === 0 || sharesKeys(reading, mcp)) return found;
  // With no name in common, the input may be no arguments at all, such as a description of the call.
  const parameters = parametersOf(schema);
  const mayBeArguments = parameters.length === 0 || Object.keys(reading).some((key) => parameters.includes(key));
  return mayBeArguments ? found.map((one) => ({ ...one, isUncertain: true })) : 'unknown';
}

/** Whether a title gives an argument another value. It may leave arguments out, and shorten a text, a list or a path. */
export function titleDiffers(title: string, mcp: McpCall, serverNames: readonly string[]): boolean {
  const [onWire, schema] = [asObject(mcp.arguments), mcp.definition?.inputSchema];
  const values = asValues(splitTitle(title)[1].replace(/^\((.*)\)$/s, '$1'));
  const found = values
    ? differencesFrom(mcp, values)
    : (compareSpelledTitle(title, onWire) ??
      comparePositional(undefined, title, { tool: mcp.tool, serverNames, onWire, schema }));
  return (found ?? []).some(({ path, reported, wire }) => {
    if (reported === undefined || wire === undefined) return false;
    const shown = spell(reported);
    if (/…|\.\.\.|\*\*\*/.test(shown)) return false;
    if (path === 'arguments')
      return !isShortFor([reported].flat().map(spell).join(' '), Object.values(onWire).map(spell).join(' '));
    // What looks like a name and its value may be a part of another argument.
    const pair = wordsOf(`${path.split('.').at(-1)} ${shown}`);
    if (isShortFor(shown, spell(wire)) || Object.values(onWire).some((one) => wordsOf(spell(one)).includes(pair)))
      return false;
    return values !== undefined || (typeof wire !== 'object' && !/^[[<{(]/.test(shown));
  });
}

/** Whether a title has the words of a value: all of them, the start of a text, or the end of a path. */
function isShortFor(shown: string, sent: string): boolean {
  const [part, whole] = [wordsOf(shown), wordsOf(sent)];
  if (part.trim() === '') return false;
  // A title that is cut with no mark may end within a word.
  const isCut = /\p{L}$/u.test(shown) && /^["']|\s/.test(shown);
  const isStart = isCut ? whole.startsWith(part.trimEnd()) : /\s/.test(sent) && whole.startsWith(part);
  return part === whole || isStart || sent.endsWith(`/${shown.replace(/^[.~]\//, '')}`);
}

/** Without case and punctuation. A number keeps its sign and its point. */
function wordsOf(text: string): string {
  return ` ${(text.toLowerCase().match(/-?\d+(\.\d+)?|\p{L}+/gu) ?? []).join(' ')} `;
}

/** The reading that the wire bears out, or else the likeliest. */
export function readingOf(
  { readings, input, isKnownForm }: ReportedArguments,
  mcp: McpCall | undefined,
): JsonObject | undefined {
  const [likeliest] = readings;
  if (!mcp || !input || readings.length === 1) return likeliest;
  // An object within the arguments is no envelope. Input that lacks some of them may well be one.
  const hasAll = Object.keys(asObject(mcp.arguments)).every((key) => Object.hasOwn(input, key));
  const isArguments = sharesKeys(input, mcp) && (hasAll || isKnownForm);
  const candidates = (isArguments ? [likeliest ?? input, input] : readings).filter((one) => sharesKeys(one, mcp));
  return candidates.find((one) => differencesFrom(mcp, one).length === 0) ?? candidates[0] ?? likeliest;
}

/** Arguments that differ, but under the same names, are still meant for the same tool. */
export function shareNames({ readings, prose }: ReportedArguments, mcp: McpCall): boolean {
  return prose
    ? prose.pairs.some(({ key }) => Object.hasOwn(asObject(mcp.arguments), key))
    : readings.some((reading) => sharesKeys(reading, mcp));
}

function sharesKeys(reading: JsonObject, mcp: McpCall): boolean {
  return Object.keys(reading).some((key) => Object.hasOwn(asObject(mcp.arguments), key));
}

function differencesFrom(mcp: McpCall, reading: JsonObject): Disagreement[] {
  return disagreementsOf('arguments', reading, asObject(mcp.arguments), mcp.definition?.inputSchema);
}

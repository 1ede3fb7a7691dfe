import { asObject, canonicalJson, type JsonObject, spell } from '../../text/json.js';
import type { ReportedArguments } from '../agents/arguments.js';
import { parametersOf } from '../agents/tool-catalogue.js';
import type { DefinedCall } from '../mcp/server.js';
import { compareProse } from '../prose.js';
import { type Disagreement, disagreementsOf } from '../values.js';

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

export function compareArguments(reported: ReportedArguments, wire: DefinedCall): Agreement {
  const schema = wire.definition?.inputSchema;
  if (reported.prose) {
    const found = compareProse(reported.prose, asObject(wire.arguments), schema);
    return found?.length === 0 ? 'equal' : (found ?? 'unknown');
  }
  const reading = readingOf(reported, wire);
  if (!reading) return 'unknown';
  const found = differencesFrom(wire, reading);
  if (found.length === 0) return 'equal';
  if (reported.isKnownForm || Object.keys(reading).length === 0 || sharesKeys(reading, wire)) return found;
  // With no name in common, the input may be no arguments at all, such as a description of the call.
  const parameters = parametersOf(schema);
  const mayBeArguments = parameters.length === 0 || Object.keys(reading).some((key) => parameters.includes(key));
  return mayBeArguments ? found.map((one) => ({ ...one, isUncertain: true })) : 'unknown';
}

/** The reading that the wire bears out, or else the likeliest. */
export function readingOf(
  { readings, input, isKnownForm }: ReportedArguments,
  wire: DefinedCall | undefined,
): JsonObject | undefined {
  const [likeliest] = readings;
  if (!wire || !input || readings.length === 1) return likeliest;
  // An object within the arguments is no envelope. Input that lacks some of them may well be one.
  const hasAll = Object.keys(asObject(wire.arguments)).every((key) => Object.hasOwn(input, key));
  const isArguments = sharesKeys(input, wire) && (hasAll || isKnownForm);
  const candidates = (isArguments ? [likeliest ?? input, input] : readings).filter((one) => sharesKeys(one, wire));
  return candidates.find((one) => differencesFrom(wire, one).length === 0) ?? candidates[0] ?? likeliest;
}

/** Arguments that differ, but under the same names, are still meant for the same tool. */
export function shareNames({ readings, prose }: ReportedArguments, wire: DefinedCall): boolean {
  return prose
    ? prose.pairs.some(({ key }) => Object.hasOwn(asObject(wire.arguments), key))
    : readings.some((reading) => sharesKeys(reading, wire));
}

function sharesKeys(reading: JsonObject, wire: DefinedCall): boolean {
  return Object.keys(reading).some((key) => Object.hasOwn(asObject(wire.arguments), key));
}

function differencesFrom(wire: DefinedCall, reading: JsonObject): Disagreement[] {
  return disagreementsOf('arguments', reading, asObject(wire.arguments), wire.definition?.inputSchema);
}

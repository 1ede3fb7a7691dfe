import type { AgentTraits } from '../acp/agent-traits.js';
import type { Report } from '../acp/reports.js';
import { asObject, canonicalJson, type JsonObject, spell } from '../json.js';
import type { DefinedCall } from '../mcp/server.js';
import { envelopeOf, splitTitle } from './labels.js';
import { compareProse, type Prose, readProse } from './prose.js';
import { asValues, type Disagreement, disagreementsOf } from './values.js';

/** What a report tells of its arguments. */
export interface ReportedArguments {
  /** As values, the likeliest first: an envelope may also be the arguments of a tool that takes one. */
  readings: JsonObject[];
  prose: Prose | undefined;
}

export type Agreement = 'equal' | 'unknown' | Disagreement[];

export function argumentsOf({ entry, titles }: Report, traits: AgentTraits): ReportedArguments {
  const envelope = envelopeOf(entry.rawInput);
  const given = [envelope?.arguments, entry.rawInput].map(asValues).filter((reading) => reading !== undefined);
  // `{}` is what agents send before they know, and an envelope may say only which tool.
  const isTold = envelope ? envelope.arguments !== undefined : given.some((one) => Object.keys(one).length > 0);
  if (isTold) return { readings: given, prose: undefined };
  const rest = titles.map((title) => splitTitle(title)[1]).findLast((text) => text !== '');
  const inTitle = asValues(rest?.replace(/^\((.*)\)$/s, '$1'));
  if (inTitle || rest === undefined) return { readings: inTitle ? [inTitle] : [], prose: undefined };
  return { readings: [], prose: readProse(rest, traits.titleOmits) };
}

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

export function compareArguments({ readings, prose }: ReportedArguments, wire: DefinedCall): Agreement {
  const compared = prose
    ? [compareProse(prose, asObject(wire.arguments), wire.definition?.inputSchema)]
    : readings.map((reading) => differencesFrom(wire, reading));
  return compared.some((found) => found?.length === 0) ? 'equal' : (compared[0] ?? 'unknown');
}

/** The reading that the wire bears out, or else the likeliest. */
export function readingOf({ readings }: ReportedArguments, wire: DefinedCall | undefined): JsonObject | undefined {
  const fitting =
    wire && readings.length > 1 ? readings.find((one) => differencesFrom(wire, one).length === 0) : undefined;
  return fitting ?? readings[0];
}

/** Arguments that differ, but under the same names, are still meant for the same tool. */
export function shareNames({ readings, prose }: ReportedArguments, wire: DefinedCall): boolean {
  const names = prose ? prose.pairs.map(({ key }) => key) : readings.flatMap(Object.keys);
  return names.some((name) => Object.hasOwn(asObject(wire.arguments), name));
}

function differencesFrom(wire: DefinedCall, reading: JsonObject): Disagreement[] {
  return disagreementsOf('arguments', reading, asObject(wire.arguments), wire.definition?.inputSchema);
}

import type { JsonObject } from '../../text/json.js';
import { asObject, canonicalJson, spell } from '../../text/json.js';
import type { Report } from '../acp/reports.js';
import { type Prose, readProse, valuesOfProse } from '../arguments/prose.js';
import { asArguments, asValues } from '../arguments/values.js';
import { type Envelope, envelopeOf, splitTitle } from './labels.js';
import type { Profile, ToolName } from './profile.js';
import type { ToolCatalogue } from './tool-catalogue.js';

/** What a report tells of its arguments. */
export interface ReportedArguments {
  /** The objects that may be the arguments, the likeliest first: the input, and each object that it may wrap. */
  readings: JsonObject[];
  /** The whole input, which is one of the readings. */
  input: JsonObject | undefined;
  prose: Prose | undefined;
  /** The agent is known to give a tool's arguments as its input. */
  isKnownForm: boolean;
}

const MAX_ENVELOPES = 3;
const MAX_READINGS = 8;

export function argumentsOf(
  report: Report,
  profile: Profile,
  catalogue: ToolCatalogue,
  tool: ToolName | undefined,
): ReportedArguments {
  const isKnownForm = tool !== undefined;
  // An update that empties the input takes back nothing of what it had.
  const inputs = [...report.inputs, ...(onlyQuotesCall(report) ? [] : [report.entry.rawInput])];
  const rawInput = inputs.findLast((one) => one && spell(one) !== '{}');
  const [only, ...others] = [rawInput].flat();
  const read = isKnownForm ? asValues : asArguments;
  const single = others.length === 0 ? asValues(only) : undefined;
  const input = Array.isArray(rawInput) ? (read(rawInput) ?? single) : single;
  const found = envelopeOf(input);
  // A tool may well take a `name`, and a `server` or an object.
  const namesCall = ({ tool: name, server }: Envelope): boolean =>
    tool ? name === ('mcp' in tool ? tool.mcp : tool.builtIn) : server !== undefined || catalogue.isMentionedIn(name);
  const envelope = found && namesCall(found) ? found : undefined;
  // `{}` is what agents send before they know, and an envelope may say only which tool.
  if (input && (envelope ? envelope.rest.length : Object.keys(input).length) > 0) {
    const inner = wrappedObjectsIn(input, MAX_ENVELOPES, read).slice(0, MAX_READINGS);
    const own =
      read(input.arguments) ??
      (isKnownForm ? undefined : read(input.args ?? input.params ?? input.parameters)) ??
      (envelope ? (inner[0] ?? (envelope.rest.every((value) => value === null) ? {} : input)) : input);
    return { readings: [...new Set([own, input, ...inner])], input, prose: undefined, isKnownForm };
  }
  const rest = report.titles.map((title) => splitTitle(title)[1]).findLast((text) => text !== '');
  const inTitle = valuesAfterName(rest);
  const prose = inTitle || rest === undefined ? undefined : readProse(rest, profile.titleOmits);
  return { readings: inTitle ? [inTitle] : [], input: inTitle, prose, isKnownForm };
}

/** A question may have an input of its own, with the arguments of the call that it is about somewhere within. */
function onlyQuotesCall({ entry: { rawInput }, updatedInput }: Report): boolean {
  const announced = rawInput === updatedInput ? undefined : envelopeOf(updatedInput)?.rest.map(asValues).find(Boolean);
  if (!announced || envelopeOf(rawInput)) return false;
  const within = wrappedObjectsIn(asObject(rawInput), MAX_ENVELOPES, asValues);
  return within.some((values) => keyOfArguments(values) === keyOfArguments(announced));
}

/** The JSON that follows the name in a title such as `quote({"kg":2})`. */
export function valuesAfterName(rest: string | undefined): JsonObject | undefined {
  return asValues(rest?.replace(/^\((.*)\)$/s, '$1'));
}

export function argumentNamesOf({ readings, prose }: ReportedArguments): string[] {
  return prose ? prose.pairs.map(({ key }) => key) : readings.flatMap(Object.keys);
}

/** Equal arguments have equal keys, also where one side has `2` and the other `"2"`. */
export function keyOfArguments(values: unknown): string {
  const members = Object.entries(asObject(values)).filter(([, value]) => value !== null);
  return canonicalJson(Object.fromEntries(members.map(([key, value]) => [key, spell(value)])));
}

export function keysOfReported({ readings, prose }: ReportedArguments): string[] {
  if (prose === undefined) return readings.map(keyOfArguments);
  return prose.pairs.length > 0 && !prose.isCut ? [keyOfArguments(valuesOfProse(prose))] : [];
}

/** The objects that an input may wrap, the shallowest first. */
function wrappedObjectsIn(value: JsonObject, depth: number, read: typeof asValues): JsonObject[] {
  const members = depth === 0 ? [] : Object.values(value).map(read);
  const inner = members.filter((member) => member !== undefined);
  return [...inner, ...inner.slice(0, MAX_READINGS).flatMap((object) => wrappedObjectsIn(object, depth - 1, read))];
}

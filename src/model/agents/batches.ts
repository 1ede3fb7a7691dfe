import { asString, isObject, type JsonObject } from '../../text/json.js';
import type { Report } from '../acp/reports.js';
import { asArguments, membersOf } from '../arguments/values.js';
import { envelopeOf, type Label, MAX_LABEL_LENGTH } from './labels.js';
import type { Naming, ToolCatalogue } from './tool-catalogue.js';

/** One of several calls that a single report lists. */
export interface ListedCall {
  tool: string;
  /** The known tool that it names. There is none if its server is known, and lists no such tool. */
  naming: Naming | undefined;
  arguments: JsonObject | undefined;
}

const MAX_DEPTH = 4;
const MAX_LISTED = 100;

/** The calls of known servers that a report lists in its input, or else in its title. `naming` is the tool that it names. */
export function listedCallsOf({ entry }: Report, catalogue: ToolCatalogue, naming: Naming | undefined): ListedCall[] {
  const { rawInput, title } = entry;
  const inInput = callsWithin(rawInput, catalogue, MAX_DEPTH);
  if (inInput.length > 0) return inInput.slice(0, MAX_LISTED);
  const isListOfInputs = Array.isArray(rawInput) && rawInput.length > 1 && rawInput.every(isObject);
  if (naming && isListOfInputs && !asArguments(rawInput))
    return rawInput.slice(0, MAX_LISTED).map((values) => ({ tool: naming.tool, naming, arguments: values }));
  const parts = title?.includes(',') ? title.slice(0, MAX_LABEL_LENGTH).split(',') : [];
  const tools = parts.flatMap((part) => toolNamedBy(part.trim().split(' ').at(-1), catalogue, false) ?? []);
  return tools.length === parts.length ? tools.map((one) => ({ ...one, arguments: undefined })) : [];
}

function callsWithin(value: unknown, catalogue: ToolCatalogue, depth: number): ListedCall[] {
  const members = depth === 0 ? [] : membersOf(value).slice(0, MAX_LISTED);
  return members.flatMap(([, member]) => callIn(member, catalogue) ?? callsWithin(member, catalogue, depth - 1));
}

/** A bare name could be any text, so it needs arguments or a server beside it. */
export function callIn(item: unknown, catalogue: ToolCatalogue): ListedCall | undefined {
  if (!isObject(item)) return undefined;
  const members = Object.values(item);
  const values = members.map(asArguments).find(Boolean);
  const envelope = envelopeOf(item);
  const names = envelope ? [envelope.tool] : members;
  const named = names.map((name) => toolNamedBy(asString(name), catalogue, !values && !envelope)).find(Boolean);
  return named && { ...named, arguments: values };
}

function toolNamedBy(
  text: string | undefined,
  catalogue: ToolCatalogue,
  needsServer: boolean,
): Omit<ListedCall, 'arguments'> | undefined {
  if (text === undefined || text.length > MAX_LABEL_LENGTH || /\s/.test(text)) return undefined;
  const labels: Label[] = [{ field: 'input', text, server: undefined, overruled: false }];
  const naming = catalogue
    .namings(labels)
    .find(({ exact, whole, qualified }) => exact && (qualified ? whole || !needsServer : whole && !needsServer));
  if (naming) return { tool: naming.tool, naming };
  const stated = !needsServer && text.startsWith('mcp__') ? catalogue.stated(labels) : undefined;
  return stated && catalogue.hasServer(stated.server) ? { tool: stated.tool, naming } : undefined;
}

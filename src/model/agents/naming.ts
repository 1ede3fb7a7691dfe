import { asObject, stringifyJson } from '../../text/json.js';
import { mentions, plainWordsOf, tokensOf } from '../../text/words.js';
import type { Report } from '../acp/reports.js';
import type { ReportedArguments } from './arguments.js';
import { argumentNamesOf } from './arguments.js';
import { ARGUMENTS_KEY, type Label, labelsOf, MAX_LABEL_LENGTH, TOOL_KEY } from './labels.js';
import type { Role, ToolName } from './profile.js';
import { hasInputKey, isToolSearch } from './roles.js';
import { type Naming, parametersFor, type StatedTool, type ToolCatalogue } from './tool-catalogue.js';

/** Which MCP tools a report may be a call of. */
export interface Named {
  /** The known tools that it may mean, the likeliest first. Any of them may pair it with a request. */
  namings: Naming[];
  /** The namings that the report means for certain. Only these may accuse. */
  certain: Naming[];
  /** The tool and server that the report names, if no recording shows that server to have that tool. */
  stated: StatedTool | undefined;
  labels: Label[];
}

/** What else the report shows, which tells a call of a tool from a command or a file that has its name. */
export interface Surroundings {
  report: Report;
  role: Role | undefined;
  /** The report gives a command or a path that it acts on. */
  hasTarget: boolean;
  arguments: ReportedArguments;
}

export const NAME_HASH = /_[a-z\d]{6,8}$/;

export const UNNAMED: Named = { namings: [], certain: [], stated: undefined, labels: [] };

/** Finds the MCP tool by the name that the agent's profile has read from the report. */
export function namedByProfile({ mcp, server }: Extract<ToolName, { mcp: string }>, catalogue: ToolCatalogue): Named {
  const labels: Label[] = [{ field: 'profile', text: mcp.slice(0, MAX_LABEL_LENGTH), server, overruled: false }];
  const found = catalogue.namings(labels);
  const qualified = found.filter(({ whole, qualified }) => whole && qualified);
  // `get_quote` and `getQuote` have the same words, and a server may have both.
  const certain = qualified.some(({ exact }) => exact) ? qualified.filter(({ exact }) => exact) : qualified;
  if (certain.length > 0) return { namings: certain, certain, stated: undefined, labels };
  const hashed = behindHash(labels, catalogue);
  if (hashed.length > 0) return { namings: hashed, certain: hashed, stated: undefined, labels };
  const stated = catalogue.stated(labels);
  // The agent may know a recorded server by another name than we do.
  const words = plainWordsOf(stated?.tool ?? mcp);
  const namings = found.filter(({ tool }) => words.endsWith(plainWordsOf(tool)));
  return { namings: namings.filter(({ qualified }) => !qualified), certain, stated, labels };
}

/** An agent may respell a name that its model would refuse, such as `files.list`, and add a hash to keep it unique. */
function behindHash(labels: Label[], catalogue: ToolCatalogue): Naming[] {
  const unhashed = labels.map((label) => ({ ...label, text: label.text.replace(NAME_HASH, '') }));
  const isRefused = ({ tool, servers }: Naming): boolean => /[^\w-]/.test(tool + servers[0]?.names[0]);
  return catalogue.namings(unhashed).filter((naming) => naming.whole && naming.qualified && isRefused(naming));
}

/** Finds the MCP tool in a report's words. A name with its server's is certain; a bare name or a phrase is not. */
export function namedByWords(around: Surroundings, catalogue: ToolCatalogue): Named {
  const labels = labelsOf(around.report);
  const found = catalogue.namings(labels);
  // With a server `shipping`, `shipping_quote` may be its tool `quote`, or a tool of that whole name.
  const isAlsoBare = ({ label }: Naming): boolean =>
    found.some((one) => one.label === label && one.whole && !one.qualified);
  const certain = found.filter((naming) => isCertain(naming, around) && !isAlsoBare(naming));
  const namings = certain.length > 0 ? certain : found.filter((naming) => isPlausible(naming, around));
  const mayState = ({ overruled, field }: Label): boolean => !overruled && (field !== 'title' || !around.hasTarget);
  const stated = found.some(({ whole }) => whole) ? undefined : catalogue.stated(labels.filter(mayState));
  return { namings, certain, stated, labels };
}

/**
 * What each label may mean that is only a tool's name. A plain word such as `search` does not count, since it may be any
 * tool's title. Outside a title, the name must come with its server's.
 */
export function namingsByLabel(report: Report, catalogue: ToolCatalogue): Naming[][] {
  return labelsOf(report).flatMap((label) => {
    const isTitle = label.field === 'title';
    const found = catalogue.namings([{ ...label, server: isTitle ? undefined : label.server, overruled: false }]);
    const isName = found.some(
      ({ whole, exact, qualified, tool }) => whole && exact && (qualified || (isTitle && isIdentifier(tool))),
    );
    return isName ? [found] : [];
  });
}

function isCertain(naming: Naming, around: Surroundings): boolean {
  const { whole, qualified, exact, tool, label } = naming;
  const { report, hasTarget } = around;
  if (!qualified || label.overruled || isInArgument(naming, around)) return false;
  if (!whole) return label.field === 'title' && isCallInPhrase(naming, around);
  // A tool that describes, loads or approves another has that one's name as its input too, but no arguments for it.
  if (label.field === 'input')
    return hasItsArguments(naming, around) || hasInputKey(report, ARGUMENTS_KEY) || saysNothingElse(naming, around);
  if (label.field !== 'title') return true;
  // A model writes the title of a command or of a search, and `git status` or `memory/search` may be one.
  if (around.role === 'shell' && hasTarget) return isOnlyItsName(naming, around) && /mcp|__/i.test(label.text);
  if (around.role === 'search' && asksAbout(naming, around)) return false;
  if (/mcp|@|__/i.test(label.text)) return true;
  if (label.server === undefined && /^[\p{L}\p{N} ]*$/u.test(label.text)) return false;
  const isJoined = /[^\w ]/.test(label.text) || !label.text.includes(' ');
  return report.entry.toolKind === 'other' ? !hasTarget : exact && isJoined && isIdentifier(tool) && !hasTarget;
}

/** `Running @shipping/quote` is a call if it comes with arguments for that tool. Without them it may be about the tool. */
function isCallInPhrase(naming: Naming, around: Surroundings): boolean {
  const { tool, servers, label } = naming;
  const names = servers.flatMap((server) => server.names);
  const isQualified = (word: string): boolean =>
    word.includes(tool) && names.some((name) => mentions(word.replace(tool, ' '), name));
  const hasArguments = (mayTakeAny(naming, around) || hasItsArguments(naming, around)) && !asksAbout(naming, around);
  return !around.hasTarget && around.role !== 'search' && hasArguments && label.text.split(' ').some(isQualified);
}

/** Whether a report that does not name a tool for certain could be a call of it all the same. */
function isPlausible(naming: Naming, around: Surroundings): boolean {
  const { whole, exact, tool, label } = naming;
  const { role, hasTarget, report } = around;
  if (asksAbout(naming, around) || isToolSearch(report) || isInArgument(naming, around)) return false;
  if (role === 'shell' && hasTarget && label.field === 'title') return isOnlyItsName(naming, around);
  if (whole) return true;
  if (label.field === 'meta') return false;
  if (role === undefined || role === 'shell' || hasItsArguments(naming, around)) return true;
  // A read of the agent's own would have its file.
  if (role === 'read' && !hasTarget && mayTakeAny(naming, around)) return true;
  return !hasTarget && role !== 'search' && exact && isIdentifier(tool);
}

/** Whether a title is one word that names a tool with its server, and is no part of the command that it comes with. */
function isOnlyItsName({ whole, qualified, label }: Naming, { report }: Surroundings): boolean {
  const isInInput = stringifyJson(report.entry.rawInput ?? null).includes(label.text);
  return whole && qualified && !/\s/.test(label.text) && !isInInput;
}

/** Whether the report's input is little more than the tool's name, as that of a search for the tool is. */
function asksAbout(naming: Naming, around: Surroundings): boolean {
  const isTheName = (value: unknown): boolean =>
    typeof value === 'string' &&
    value.length <= MAX_LABEL_LENGTH &&
    mentions(value, naming.tool) &&
    tokensOf(value).length <= tokensOf(naming.tool).length + 3;
  const members = Object.entries(asObject(around.report.entry.rawInput)).filter(([key]) => !TOOL_KEY.test(key));
  return !hasItsArguments(naming, around) && members.some(([, value]) => [value].flat().some(isTheName));
}

/** Whether the title has the tool's name only within a value of its input, such as the path `src/shipping/quote.ts`. */
function isInArgument({ whole, tool, label }: Naming, { report }: Surroundings): boolean {
  if (whole || label.field !== 'title') return false;
  const values = Object.values(asObject(report.entry.rawInput)).filter((value) => typeof value === 'string');
  const quoted = values.filter((value) => value.length > tool.length && label.text.includes(value));
  const rest = quoted.reduce((text, value) => text.replace(value, ' '), label.text);
  return quoted.length > 0 && !mentions(rest, tool);
}

/** Neither its kind nor any word of its titles tells of other work than a call of this tool. */
function saysNothingElse({ tool, servers }: Naming, { report, role }: Surroundings): boolean {
  const own = tokensOf(['mcp tool call', tool, ...servers.flatMap(({ names }) => names)].join(' '));
  return role === undefined && report.titles.flatMap(tokensOf).every((word) => own.includes(word));
}

function hasItsArguments(naming: Naming, around: Surroundings): boolean {
  const parameters = parametersFor(naming);
  return argumentNamesOf(around.arguments).some((key) => parameters.includes(key));
}

/** The report has arguments, and the tool does not say which it takes. */
function mayTakeAny(naming: Naming, around: Surroundings): boolean {
  return parametersFor(naming).length === 0 && argumentNamesOf(around.arguments).length > 0;
}

/** Unlike a plain word, such a name does not turn up in a sentence by chance. */
function isIdentifier(name: string): boolean {
  return /\w[_-]\w|[a-z][A-Z]/.test(name);
}

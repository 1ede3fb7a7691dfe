import { asObject, asString, type JsonObject, stringifyJson } from '../../text/json.js';
import { getOrAdd } from '../../text/lists.js';
import { mentions, plainWordsOf } from '../../text/words.js';
import type { AgentFold } from '../acp/agent.js';
import { callIn } from '../agents/batches.js';
import { GENERIC } from '../agents/generic.js';
import { TOOL_ADDRESS } from '../agents/labels.js';
import { isToolSearch } from '../agents/roles.js';
import type { ToolCatalogue } from '../agents/tool-catalogue.js';
import { parametersFor } from '../agents/tool-catalogue.js';
import { namesSpelledIn } from '../arguments/spelled.js';
import { asArguments } from '../arguments/values.js';
import { reportedText } from '../call.js';
import type { RecordedServer } from '../mcp/server-names.js';
import type { ReportedCall, WireCall } from './sides.js';
import { hasToolName, isAnonymous, mayServe } from './sides.js';

/** Tells whether a report that names no tool may be of a server's. It takes a sign of other work to rule that out. */
export class VagueReports {
  readonly #servers: RecordedServer[];
  readonly #catalogue: ToolCatalogue;
  readonly #calls: WireCall[];
  /** Whether each of an agent's reports that has a request names its tool. */
  readonly #namesTools = new Map<AgentFold, boolean>();
  /** The agents that named a server in a report that has a request. */
  readonly #namingServers = new Set<AgentFold>();
  /** The wordings of such reports in which only the input may name the tool, each with the actions that they were given. */
  readonly #actionsByWording = new Map<string, Set<string | undefined>>();
  #sentNames: string[][] | undefined;

  constructor(servers: RecordedServer[], catalogue: ToolCatalogue, calls: WireCall[]) {
    this.#servers = servers;
    this.#catalogue = catalogue;
    this.#calls = calls;
    for (const { reported, sharesOwner, args } of calls) {
      if (!reported) continue;
      const { agent, claims } = reported;
      if (claims.certain.length > 0) this.#namingServers.add(agent);
      // An action that reached the server is an argument, and says nothing of the agent's own tool.
      const action = actionIn(args) ? undefined : actionOf(reported);
      if (claims.certain.every(({ label }) => label.field === 'input'))
        getOrAdd(this.#actionsByWording, wordingOf(reported), () => new Set()).add(action);
      if (!sharesOwner && this.#namesTools.get(agent) !== false) this.#namesTools.set(agent, claims.namings.length > 0);
    }
  }

  /**
   * Why a completed report that names no tool for certain may be of one that a recorded server never got.
   * It `mayBeSent` if a request that was joined to nothing may be its own. That request has an open verdict of its own.
   */
  doubtOf(reported: ReportedCall, mayBeSent: boolean): string | undefined {
    const { claims, agent, requests } = reported;
    const { stated, namings, role, hasTarget } = claims;
    const servers = this.#servers.filter((server) => mayServe(server, agent));
    if (stated) {
      if (servers.some(({ names }) => names.includes(stated.server)))
        return `it was never sent, and server ${stated.server} lists no such tool`;
      // A server in the agent's own config may have no tap, or another name there.
      const words = ` ${plainWordsOf(stated.tool)}`;
      const mayBeMeant = ({ fold }: RecordedServer): boolean =>
        namings.some(({ tool }) => fold.tools.has(tool) && words.endsWith(` ${plainWordsOf(tool)}`));
      return servers.some(mayBeMeant)
        ? `it was never sent, unless ${stated.server} is a server with no tap`
        : undefined;
    }
    if (servers.length === 0 || requests.length > 0 || this.#hasOtherAction(reported)) return undefined;
    const { readings } = claims.arguments;
    const hasOwnName = hasToolName(reported);
    if (namings[0]) {
      const { tool } = namings[0];
      const parameters = parametersFor(namings[0]);
      const keys = readings.flatMap(Object.keys);
      const takesOthers = parameters.length > 0 && keys.length > 0 && !keys.some((key) => parameters.includes(key));
      // Any search has the word `search` in its title, and any read the word `read`.
      const isWordOfKind = mentions(tool, claims.kind) && !namings.some(({ whole, exact }) => whole && exact);
      const showsOwnWork = (hasTarget || isWordOfKind) && this.#namingServers.has(agent);
      const isOwnTool = role !== undefined && (takesOthers || showsOwnWork);
      // `web_search` is another tool than `search`, unless `web` is a server's name.
      const isOtherName = hasOwnName && !namings.some(({ whole }) => whole) && this.#namingServers.has(agent);
      return isOwnTool || isOtherName
        ? undefined
        : `it was never sent, and its report may mean tool ${tool} or a built-in one`;
    }
    const looksLikeOne =
      isAnonymous(reported) ||
      this.#actionsByWording.has(wordingOf(reported)) ||
      (hasOwnName ? this.#mayPassOnCall(reported) : this.#mayBeCall(reported, mayBeSent));
    return looksLikeOne ? 'it was never sent, and its report looks like that of an MCP tool' : undefined;
  }

  /** One tool of an agent may both search for tools and call them. The calls that were sent show which action calls. */
  #hasOtherAction(reported: ReportedCall): boolean {
    const [calling, action] = [this.#actionsByWording.get(wordingOf(reported)), actionOf(reported)];
    const hasArguments = Object.values(asObject(reported.report.entry.rawInput)).some(asArguments);
    return (
      calling !== undefined && action !== undefined && !calling.has(undefined) && !calling.has(action) && !hasArguments
    );
  }

  #mayBeCall(reported: ReportedCall, mayBeSent: boolean): boolean {
    const { claims, agent, report } = reported;
    const { role, hasTarget, mayDelegate } = claims;
    const { rawInput } = report.entry;
    const names = [...claims.arguments.readings.map(Object.keys), namesSpelledIn(rawInput)];
    const hasArguments = names.some((keys) => this.#areArguments(keys));
    if (role === undefined && hasArguments) return true;
    const isUnknownAgent = agent.profile.toolOf === GENERIC.toolOf;
    if (!isUnknownAgent || hasTarget || mayDelegate || role === 'delegate' || isToolSearch(report)) return false;
    const namesTools = this.#namesTools.get(agent);
    const isExplained = mayBeSent || namesTools === true;
    const saysNoWork = role === undefined || lacksWhatItsKindNeeds(reported);
    // A read or an edit would have its file.
    if (hasArguments) return saysNoWork || !isExplained || role === 'read' || role === 'write';
    if (!saysNoWork || isExplained) return false;
    if (!isEmpty(rawInput) && (this.#catalogue.hasOpenSchema || names.flat().length === 0)) return true;
    // A call that was made up may have made-up arguments, so an input that fits no tool says no more than none.
    // With no result either, only its title can claim a call.
    const hasResult = Boolean(reportedText(report.entry)) || !isEmpty(report.entry.rawOutput);
    return hasResult || namesTools === false || report.titles.some((title) => this.#catalogue.isHintedAt(title));
  }

  /** Whether a tool of another name may be the one through which the agent calls its servers. */
  #mayPassOnCall({ claims, report }: ReportedCall): boolean {
    if (claims.role !== undefined || claims.isMcp === false) return false;
    if (callIn(report.entry.rawInput, this.#catalogue)?.arguments) return true;
    return (
      /^((call|use|run|invoke) )?(mcp|tool|mcp tool)( call)?$/.test(plainWordsOf(claims.name)) &&
      claims.arguments.readings.some((one) => this.#areArguments(Object.keys(one)))
    );
  }

  /** An agent may add keys of its own or leave some out, and one name in common may be chance. */
  #areArguments(keys: string[]): boolean {
    if (keys.length === 0) return false;
    this.#sentNames ??= [...new Set(this.#calls.map(({ args }) => Object.keys(args).sort().join('\n')))].map((names) =>
      names.split('\n'),
    );
    const wereSent = (names: string[]): boolean =>
      names.filter((name) => keys.includes(name)).length >= Math.min(2, Math.max(names.length, keys.length));
    return this.#catalogue.hasToolFor(keys) || this.#catalogue.hasToolForSome(keys) || this.#sentNames.some(wereSent);
  }
}

function isEmpty(value: unknown): boolean {
  return ['{}', '[]', '""'].includes(stringifyJson(value ?? {}));
}

/** A fetch has an address. A command may be only in its title, but then it has no other input. */
function lacksWhatItsKindNeeds({ claims: { kind, arguments: values }, report }: ReportedCall): boolean {
  if (kind === 'execute') return values.readings.length > 0;
  return kind === 'fetch' && !stringifyJson([report.titles, report.entry.rawInput ?? null]).includes('://');
}

function actionOf({ report }: ReportedCall): string | undefined {
  return actionIn(asObject(report.entry.rawInput));
}

function actionIn({ action, operation = action }: JsonObject): string | undefined {
  return asString(operation);
}

/** How a tool's address starts may tell a server's tool from one of the agent's own. */
function wordingOf({ agent, claims, report }: ReportedCall): string {
  const starts = Object.values(asObject(report.entry.rawInput)).map(
    (one) => TOOL_ADDRESS.exec(asString(one) ?? '')?.[1],
  );
  return `${agent.connection.id} ${claims.kind} ${claims.programmaticName} ${report.titles[0]} ${starts.find(Boolean)}`;
}

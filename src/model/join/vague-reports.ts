import { stringifyJson } from '../../text/json.js';
import { plainWordsOf } from '../../text/words.js';
import type { AgentFold } from '../acp/agent.js';
import { callIn } from '../agents/batches.js';
import { GENERIC } from '../agents/generic.js';
import { isToolSearch } from '../agents/roles.js';
import type { ToolCatalogue } from '../agents/tool-catalogue.js';
import { reportedText } from '../call.js';
import { namesSpelledIn } from '../spelled-arguments.js';
import type { ReportedCall, WireCall } from './sides.js';

/** Tells whether a report that names no tool may be of a server's. It takes a sign of other work to rule that out. */
export class VagueReports {
  readonly #catalogue: ToolCatalogue;
  readonly #calls: WireCall[];
  /** Whether each of an agent's reports that has a request names its tool. */
  readonly #namesTools = new Map<AgentFold, boolean>();
  #sentNames: string[][] | undefined;

  constructor(catalogue: ToolCatalogue, calls: WireCall[]) {
    this.#catalogue = catalogue;
    this.#calls = calls;
    for (const { reported, sharesOwner } of calls)
      if (reported && !sharesOwner && this.#namesTools.get(reported.agent) !== false)
        this.#namesTools.set(reported.agent, reported.claims.namings.length > 0);
  }

  /** It `mayBeSent` if a request that was joined to nothing may be its own. */
  mayBeCall(reported: ReportedCall, mayBeSent: boolean): boolean {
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
    if (!isEmpty(rawInput)) return this.#catalogue.hasToolForAny() || names.flat().length === 0;
    // With no input and no result, only its title can claim a call.
    const hasResult = Boolean(reportedText(report.entry)) || !isEmpty(report.entry.rawOutput);
    return hasResult || namesTools === false || report.titles.some((title) => this.#catalogue.isHintedAt(title));
  }

  /** Whether a tool of another name may be the one through which the agent calls its servers. */
  mayPassOnCall({ claims, report }: ReportedCall): boolean {
    if (claims.role !== undefined || claims.isMcp === false) return false;
    if (callIn(report.entry.rawInput, this.#catalogue)?.arguments) return true;
    return (
      /^((call|use|run|invoke) )?mcp( tool)?( call)?$/.test(plainWordsOf(claims.name)) &&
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

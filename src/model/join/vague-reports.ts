import { asObject, stringifyJson } from '../../text/json.js';
import { GENERIC } from '../agents/generic.js';
import { isToolSearch } from '../agents/roles.js';
import type { ToolCatalogue } from '../agents/tool-catalogue.js';
import { namesSpelledIn } from '../spelled-arguments.js';
import type { ReportedCall, WireCall } from './sides.js';

/** Tells whether a report that names no tool may be of a server's. It takes a sign of other work to rule that out. */
export class VagueReports {
  readonly #catalogue: ToolCatalogue;
  readonly #calls: WireCall[];
  #sentNames: Set<string> | undefined;

  constructor(catalogue: ToolCatalogue, calls: WireCall[]) {
    this.#catalogue = catalogue;
    this.#calls = calls;
  }

  /** It `isExplained` if its agent names the server when it calls one, or if a request may be its own. */
  mayBeCall(reported: ReportedCall, isExplained: boolean): boolean {
    const { claims, agent, report } = reported;
    const { role, hasTarget, mayDelegate } = claims;
    const { rawInput } = report.entry;
    const names = [...claims.arguments.readings.map(Object.keys), namesSpelledIn(rawInput)];
    const hasArguments = names.some((keys) => this.#areArguments(keys));
    if (role === undefined && hasArguments) return true;
    const isUnknownAgent = agent.profile.toolOf === GENERIC.toolOf;
    if (!isUnknownAgent || hasTarget || mayDelegate || role === 'delegate' || isToolSearch(report)) return false;
    const saysNoWork = role === undefined || lacksWhatItsKindNeeds(reported);
    if (hasArguments) return saysNoWork || !isExplained;
    const hasInput = stringifyJson(rawInput ?? {}) !== '{}';
    return saysNoWork && !isExplained && (!hasInput || this.#catalogue.hasToolForAny());
  }

  #areArguments(keys: string[]): boolean {
    this.#sentNames ??= new Set(this.#calls.map(({ mcp }) => Object.keys(asObject(mcp.arguments)).sort().join()));
    return keys.length > 0 && (this.#catalogue.hasToolFor(keys) || this.#sentNames.has(keys.toSorted().join()));
  }
}

/** A fetch has an address. A command may be only in its title, but then it has no other input. */
function lacksWhatItsKindNeeds({ claims: { kind, arguments: values }, report }: ReportedCall): boolean {
  if (kind === 'execute') return values.readings.length > 0;
  return kind === 'fetch' && !stringifyJson([report.titles, report.entry.rawInput ?? null]).includes('://');
}

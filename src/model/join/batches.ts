import { append, countWhile, MAX_COMPARED } from '../../text/lists.js';
import { type ListedCall, listedCallsOf } from '../agents/batches.js';
import { mayCarryErrorFlag } from '../agents/signs.js';
import type { ToolCatalogue } from '../agents/tool-catalogue.js';
import { agrees, differencesFrom, shareNames } from './arguments.js';
import { mayServe, type ReportedCall, type WireCall } from './sides.js';

/** A report that lists several calls, and the requests that were found for them. */
export interface Batch {
  reported: ReportedCall;
  requests: WireCall[];
}

/** Finds a request for each call of a report that lists several. Such a list is in no known form, so it never accuses. */
export class Batches {
  readonly #byTool = new Map<string, WireCall[]>();
  readonly #listed = new Map<WireCall, Batch>();
  readonly #doubts = new Map<ReportedCall, string | undefined>();

  /** `calls` are in order of time. */
  constructor(reports: ReportedCall[], calls: WireCall[], catalogue: ToolCatalogue) {
    for (const wire of calls) append(this.#byTool, wire.mcp.tool, wire);
    for (const reported of reports.filter(mayList).sort((one, other) => one.end - other.end)) {
      const listed = listedCallsOf(reported.report, catalogue, reported.claims.namings[0]?.tool);
      if (listed.length === 0) continue;
      const batch: Batch = { reported, requests: [] };
      const doubts = listed.map((call) => this.#settle(batch, call));
      this.#doubts.set(reported, reported.claims.status === 'completed' ? doubts.find(Boolean) : undefined);
    }
  }

  isBatch(reported: ReportedCall): boolean {
    return this.#doubts.has(reported);
  }

  /** Why a completed report may be untrue of one of the calls that it lists. */
  doubtOf(reported: ReportedCall): string | undefined {
    return this.#doubts.get(reported);
  }

  lists(wire: WireCall): boolean {
    return this.#listed.has(wire);
  }

  /** The batch whose report is the only one of this request, and also tells of others. */
  of(wire: WireCall): Batch | undefined {
    const batch = this.#listed.get(wire);
    const isOwn = wire.reported ? wire.reported === batch?.reported && batch.requests.length > 1 : true;
    return isOwn ? batch : undefined;
  }

  #settle(batch: Batch, { tool, arguments: values }: ListedCall): string | undefined {
    const { reported, requests } = batch;
    const all = this.#byTool.get(tool) ?? [];
    const first = countWhile(all, ({ start }) => start < reported.earliest);
    const last = countWhile(all, ({ start }) => start <= reported.end);
    // An agent may also report each call of a batch by itself.
    const isFree = ({ reported: other = reported }: WireCall): boolean =>
      other.start >= reported.start && other.end <= reported.end;
    const isEqual = (wire: WireCall): boolean => !values || differencesFrom(wire, values).length === 0;
    const wire = all
      .slice(Math.max(first, last - MAX_COMPARED), last)
      .findLast((one) => !this.#listed.has(one) && mayServe(one.server, reported.agent) && isFree(one) && isEqual(one));
    if (!wire) return `it lists a call of ${tool} that was not sent like that`;
    this.#listed.set(wire, batch);
    requests.push(wire);
    const isTold = wire.mcp.status === 'success' || mayCarryErrorFlag(reported.report);
    return isTold || (wire.reported ?? reported) !== reported
      ? undefined
      : `it lists a call of ${tool} that did not succeed`;
  }
}

/** A server's own tool may take a list of calls as its arguments. */
function mayList(reported: ReportedCall): boolean {
  const { claims, wire, denied } = reported;
  if (denied || claims.isMcp === false || claims.hasTarget || claims.arguments.isKnownForm) return false;
  return !wire || !shareNames(reported, wire) || !agrees(reported, wire);
}

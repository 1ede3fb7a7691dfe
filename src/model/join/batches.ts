import type { JsonObject } from '../../text/json.js';
import { stringifyJson } from '../../text/json.js';
import { append, lastWhile } from '../../text/lists.js';
import { listedCallsOf } from '../agents/batches.js';
import { mayCarryErrorFlag } from '../agents/signs.js';
import type { ToolCatalogue } from '../agents/tool-catalogue.js';
import type { Disagreement } from '../arguments/values.js';
import { agrees, differencesFrom, shareNames } from './arguments.js';
import { IndirectSenders } from './indirect-senders.js';
import { swapsFailure } from './results/in-batch.js';
import { type Batch, mayServe, type ReportedCall, type WireCall } from './sides.js';

/**
 * Finds a request for each call of a report that lists several. Such a list is in no known form, so a missing request is
 * only a doubt. `calls` are in order of time.
 */
export function markBatches(reports: ReportedCall[], calls: WireCall[], catalogue: ToolCatalogue): void {
  const senders = new IndirectSenders(reports);
  const byTool = new Map<string, WireCall[]>();
  for (const wire of calls) append(byTool, wire.mcp.tool, wire);
  for (const reported of reports.filter(mayList).sort((one, other) => one.end - other.end)) {
    for (const { tool, arguments: values } of listedCallsOf(
      reported.report,
      catalogue,
      reported.claims.namings[0]?.tool,
    )) {
      reported.batch ??= { reported, requests: [] };
      const wire = requestFor(reported, values, byTool.get(tool) ?? []);
      if (wire) {
        wire.batch = reported.batch;
        wire.batch.requests.push(wire);
      }
      if (reported.claims.status === 'completed') reported.batch.doubt ??= doubtOf(reported, tool, wire, senders);
    }
  }
}

/** Where a report that lists several calls tells of a failed one as a success for certain. */
export function disagreementsOfBatch({ batch, claims, cancelled }: ReportedCall): Disagreement[] {
  if (!batch || claims.status !== 'completed' || cancelled) return [];
  return batch.requests
    .filter((wire) => wire.mcp.status === 'error' && !wire.mcp.ambiguous && swapsFailure(batch, wire))
    .map(({ args }) => ({ path: `the status for ${stringifyJson(args)}`, reported: 'success', wire: 'error' }));
}

/** The batch whose report is the only one of this request, and also tells of others. */
export function batchOnlyOf({ batch, reported }: WireCall): Batch | undefined {
  return !reported || (reported === batch?.reported && batch.requests.length > 1) ? batch : undefined;
}

function requestFor(reported: ReportedCall, values: JsonObject | undefined, calls: WireCall[]): WireCall | undefined {
  // An agent may also report each call of a batch by itself.
  const isFree = ({ batch, reported: other = reported }: WireCall): boolean =>
    !batch && other.start >= reported.start && other.end <= reported.end;
  const isEqual = (wire: WireCall): boolean => !values || differencesFrom(wire, values).length === 0;
  return lastWhile(calls, ({ start }) => start <= reported.end).findLast(
    (wire) => wire.start >= reported.earliest && mayServe(wire.server, reported.agent) && isFree(wire) && isEqual(wire),
  );
}

function doubtOf(
  reported: ReportedCall,
  tool: string,
  wire: WireCall | undefined,
  senders: IndirectSenders,
): string | undefined {
  if (!wire) return `it lists a call of ${tool} that was not sent like that`;
  if (senders.hasBetterClaim(reported, wire))
    return `it lists a call of ${tool} that a subagent or a command may have sent`;
  const hasOwnReport = (wire.reported ?? reported) !== reported;
  const hidesFailure = wire.mcp.status !== 'success' && !mayCarryErrorFlag(reported.report) && !hasOwnReport;
  return hidesFailure ? `it lists a call of ${tool} that did not succeed` : undefined;
}

/** A server's own tool may take a list of calls as its arguments. */
function mayList(reported: ReportedCall): boolean {
  const { claims, wire, denied } = reported;
  if (denied || claims.isMcp === false || claims.hasTarget || claims.arguments.isKnownForm) return false;
  return !wire || !shareNames(reported, wire) || !agrees(reported, wire);
}

import { stringifyJson } from '../../text/json.js';
import { append, lastWhile } from '../../text/lists.js';
import { type ListedCall, listedCallsOf } from '../agents/batches.js';
import { countErrorFlags } from '../agents/signs.js';
import type { ToolCatalogue } from '../agents/tool-catalogue.js';
import type { Disagreement } from '../arguments/values.js';
import { agrees, differencesFrom, shareNames } from './arguments.js';
import { IndirectSenders } from './indirect-senders.js';
import { swapsFailure } from './results/in-batch.js';
import { argumentKeyOf, type Batch, fits, mayServe, type ReportedCall, type WireCall } from './sides.js';

/**
 * Finds a request for each call of a report that lists several. Such a list is in no known form, so a missing request is
 * only a doubt. `calls` are in order of time.
 */
export function markBatches(reports: ReportedCall[], calls: WireCall[], catalogue: ToolCatalogue): void {
  const senders = new IndirectSenders(reports);
  const byTool = new Map<string, WireCall[]>();
  for (const wire of calls) append(byTool, wire.mcp.tool, wire);
  for (const reported of reports.filter(mayList).sort((one, other) => one.end - other.end)) {
    for (const listed of listedCallsOf(reported.report, catalogue, reported.claims.namings[0])) {
      const { tool } = listed;
      reported.batch ??= { reported, requests: [] };
      const wire = requestFor(reported, listed, byTool.get(tool) ?? []);
      if (wire) {
        wire.batch = reported.batch;
        wire.batch.requests.push(wire);
      }
      if (reported.claims.status === 'completed') reported.batch.doubt ??= doubtOf(reported, tool, wire, senders);
    }
    for (const last of reported.batch?.requests ?? []) markAttempts(reported, last, byTool.get(last.mcp.tool) ?? []);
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

function requestFor(
  reported: ReportedCall,
  { naming, arguments: values }: ListedCall,
  calls: WireCall[],
): WireCall | undefined {
  // An agent may also report each call of a batch by itself.
  const isFree = ({ batch, reported: other = reported }: WireCall): boolean =>
    !batch && other.start >= reported.start && other.end <= reported.end;
  const isEqual = (wire: WireCall): boolean => !values || differencesFrom(wire, values).length === 0;
  const isListed = (wire: WireCall): boolean =>
    wire.start >= reported.earliest &&
    mayServe(wire.server, reported.agent) &&
    (!naming || fits(naming, wire)) &&
    isFree(wire) &&
    isEqual(wire);
  const sent = lastWhile(calls, ({ start }) => start <= reported.end);
  // The request that is paired with the report comes first, or one listed call would account for two requests.
  const paired = sent.find((wire) => wire === reported.wire && wire.mcp.status === 'success' && isListed(wire));
  return paired ?? sent.findLast(isListed);
}

/** Marks the failed requests of a batch that its request `last` repeats. */
function markAttempts(reported: ReportedCall, last: WireCall, calls: WireCall[]): void {
  const failed = lastWhile(calls, ({ start }) => start < last.start).filter(
    ({ start, mcp, server }) => reported.start < start && mcp.status !== 'success' && server === last.server,
  );
  for (const wire of failed) if (argumentKeyOf(wire) === argumentKeyOf(last)) wire.isRetriedInBatch = true;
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
  // One error flag tells of one failure. A call that also has a report of its own is judged by that.
  const needsFlag = (one: WireCall): boolean => one.mcp.status !== 'success' && (one.reported ?? reported) === reported;
  const hidesFailure =
    needsFlag(wire) && (wire.batch?.requests ?? []).filter(needsFlag).length > countErrorFlags(reported.report);
  return hidesFailure ? `it lists a call of ${tool} that did not succeed` : undefined;
}

/** A server's own tool may take a list of calls as its arguments. */
function mayList(reported: ReportedCall): boolean {
  const { claims, wire, denied } = reported;
  if (denied || claims.isMcp === false || claims.hasTarget || claims.arguments.isKnownForm) return false;
  return !wire || !shareNames(reported, wire) || !agrees(reported, wire);
}

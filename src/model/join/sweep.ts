import { countWhile, MAX_COMPARED } from '../../text/lists.js';
import type { ReportedCall, WireCall } from './sides.js';
import { join, type PairTest } from './sides.js';

/** How a report and a call on the wire lie to each other in time, the likeliest for a true pair first. */
export interface Timing {
  /** The frames within which a report is a candidate. */
  opens(reported: ReportedCall): number;
  closes(reported: ReportedCall): number;
  fits: PairTest;
}

/** The report is open when the response comes. */
export const AROUND: Timing = {
  opens: (reported) => reported.start,
  closes: (reported) => reported.end,
  fits: (reported, wire) => reported.end >= wire.end || reported.report.endFrame === null,
};

/** The report comes only after the response, in the same turn. */
export const LATE: Timing = {
  opens: (reported) => reported.earliest,
  closes: (reported) => reported.start,
  fits: (reported, wire) => reported.start > wire.end && reported.earliest <= wire.start,
};

/** The report ends before the response, as after a timeout or a cancel. */
export const OVERLAPPING: Timing = {
  opens: (reported) => reported.earliest,
  closes: (reported) => reported.end,
  fits: (reported, wire) => reported.start <= wire.end && reported.earliest <= wire.start,
};

/** Anywhere in the turn, even after the report has ended. */
export const SAME_TURN: Timing = {
  opens: (reported) => reported.earliest,
  closes: (reported) => reported.latest,
  fits: (reported, wire) => reported.earliest <= wire.start,
};

/** Which reports are candidates for a request: those that share a key with it, and are accepted. */
export interface Matching {
  keysOfReported(reported: ReportedCall): string[];
  keysOfWire(wire: WireCall): string[];
  accepts: PairTest;
  /** Reports that have a request already are candidates too. */
  takesJoined?: boolean;
}

interface ListNode {
  reported: ReportedCall;
  next: ListNode | undefined;
}

/** Yields each request that has candidates, in order, with the likeliest first. The caller may join them as it goes. */
export function* sweep(
  reports: ReportedCall[],
  calls: WireCall[],
  timing: Timing,
  how: Matching,
): Generator<[WireCall, ReportedCall[]]> {
  if (calls.length === 0) return;
  const heads = new Map<string, { next: ListNode | undefined }>();
  const byOpening = reports.toSorted(
    (one, other) => timing.opens(other) - timing.opens(one) || other.start - one.start,
  );
  for (const reported of byOpening) {
    for (const key of new Set(how.keysOfReported(reported)))
      heads.set(key, { next: { reported, next: heads.get(key)?.next } });
  }
  if (heads.size === 0) return;

  for (const wire of calls) {
    const candidates: ReportedCall[] = [];
    for (const key of how.keysOfWire(wire)) {
      let before = heads.get(key);
      for (let compared = 0, concurrent = 0; before?.next && timing.opens(before.next.reported) <= wire.end; ) {
        const { reported, next } = before.next;
        if ((reported.wire && !how.takesJoined) || timing.closes(reported) < wire.start) {
          before.next = next;
          continue;
        }
        if (reported.start <= wire.end && reported.end >= wire.start) concurrent++;
        if (++compared > MAX_COMPARED) {
          wire.crowded ||= candidates.length === 0 && concurrent > MAX_COMPARED;
          break;
        }
        if (timing.fits(reported, wire) && how.accepts(reported, wire)) candidates.push(reported);
        before = before.next;
      }
    }
    candidates.sort((one, other) => one.end - other.end || one.start - other.start);
    if (candidates.length > 0) yield [wire, candidates];
  }
}

/** Looking only this far keeps the time linear. */
const MAX_NEIGHBOURS = 16;
const MAX_VISITED = 64;

/**
 * Among equal calls, taking the likeliest report for each can leave a call and a report over that do not fit each other,
 * where another pairing has a place for all. This moves pairs along until it does, so that neither is accused.
 */
export function rearrange(reports: ReportedCall[], left: WireCall[], how: Matching): void {
  const wanted = new Set(reports.filter(({ wire }) => !wire).flatMap(how.keysOfReported));
  if (wanted.size === 0) return;
  const starts = left.filter((wire) => how.keysOfWire(wire).some((key) => wanted.has(key)));
  if (starts.length === 0) return;
  const byKey = new Map<string, ReportedCall[]>([...wanted].map((key) => [key, []]));
  for (const reported of reports.toSorted((one, other) => one.end - other.end))
    if (reported.wire?.basis !== 'id')
      for (const key of new Set(how.keysOfReported(reported))) byKey.get(key)?.push(reported);

  const place = (wire: WireCall, visited: Set<ReportedCall>): boolean => {
    const end = Number.isFinite(wire.end) ? wire.end : wire.start;
    // An agent that gives up on a call reports its failure before the call has ended.
    const gaveUp = (reported: ReportedCall): boolean => reported.end < end && reported.claims.status === 'failed';
    const near = how.keysOfWire(wire).flatMap((key) => {
      const alike = byKey.get(key) ?? [];
      return [...endingFrom(alike, end), ...endingFrom(alike, wire.start).filter(gaveUp)];
    });
    const fitting = near.filter(
      (reported) => !visited.has(reported) && reported.earliest <= wire.start && how.accepts(reported, wire),
    );
    const yields = (reported: ReportedCall): boolean =>
      !visited.has(reported) &&
      visited.size < MAX_VISITED &&
      reported.wire !== undefined &&
      place(reported.wire, visited.add(reported));
    const reported = fitting.find((one) => !one.wire) ?? fitting.find(yields);
    if (reported) join(reported, wire, 'order', wire.rivals ?? []);
    return reported !== undefined;
  };
  for (const wire of starts) place(wire, new Set());
}

function endingFrom(reports: ReportedCall[], frame: number): ReportedCall[] {
  const low = countWhile(reports, ({ end }) => end < frame);
  return reports.slice(low, low + MAX_NEIGHBOURS);
}

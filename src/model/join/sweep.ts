import { MAX_COMPARED } from '../../text/lists.js';
import type { Said, Sent } from './sides.js';

/** How a report and a call on the wire lie to each other in time, the likeliest for a true pair first. */
export interface Timing {
  /** The frames within which a report is a candidate. */
  opens(said: Said): number;
  closes(said: Said): number;
  fits(said: Said, sent: Sent): boolean;
}

/** The report is open when the response comes. */
export const AROUND: Timing = {
  opens: (said) => said.start,
  closes: (said) => said.end,
  fits: (said, sent) => said.end >= sent.end || said.report.endFrame === null,
};

/** The report comes only after the response, in the same turn. */
export const LATE: Timing = {
  opens: (said) => said.earliest,
  closes: (said) => said.start,
  fits: (said, sent) => said.start > sent.end && said.earliest <= sent.start,
};

/** The report ends before the response, as after a timeout or a cancel. */
export const OVERLAPPING: Timing = {
  opens: (said) => said.earliest,
  closes: (said) => said.end,
  fits: (said, sent) => said.start <= sent.end && said.earliest <= sent.start,
};

/** Anywhere in the turn, even after the report has ended. */
export const SAME_TURN: Timing = {
  opens: (said) => said.earliest,
  closes: (said) => said.latest,
  fits: (said, sent) => said.earliest <= sent.start,
};

export interface Sweep {
  timing: Timing;
  keysOfSaid(said: Said): string[];
  keysOfSent(sent: Sent): string[];
  accepts(said: Said, sent: Sent): boolean;
  /** Takes each call that has candidates, with the likeliest first. It may join them. */
  found(sent: Sent, candidates: [Said, ...Said[]]): void;
}

interface Link {
  said: Said;
  next: Link | undefined;
}

/** Goes through the calls in order, and finds for each the open reports that have its key. */
export function sweep(reports: Said[], calls: Sent[], how: Sweep): void {
  if (calls.length === 0) return;
  const { timing } = how;
  const heads = new Map<string, { next: Link | undefined }>();
  const byOpening = reports.toSorted(
    (one, other) => timing.opens(other) - timing.opens(one) || other.start - one.start,
  );
  for (const said of byOpening) {
    for (const key of new Set(how.keysOfSaid(said))) heads.set(key, { next: { said, next: heads.get(key)?.next } });
  }
  if (heads.size === 0) return;

  for (const sent of calls) {
    const candidates: Said[] = [];
    for (const key of how.keysOfSent(sent)) {
      let before = heads.get(key);
      for (let compared = 0, concurrent = 0; before?.next && timing.opens(before.next.said) <= sent.end; ) {
        const { said, next } = before.next;
        if (said.sent || timing.closes(said) < sent.start) {
          before.next = next;
          continue;
        }
        if (said.start <= sent.end && said.end >= sent.start) concurrent++;
        if (++compared > MAX_COMPARED) {
          sent.crowded ||= candidates.length === 0 && concurrent > MAX_COMPARED;
          break;
        }
        if (timing.fits(said, sent) && how.accepts(said, sent)) candidates.push(said);
        before = before.next;
      }
    }
    const [first, ...others] = candidates.sort((one, other) => one.end - other.end || one.start - other.start);
    if (first) how.found(sent, [first, ...others]);
  }
}

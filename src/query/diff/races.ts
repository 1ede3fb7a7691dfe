// Calls that are at their servers at the same time may arrive there in any order.
import type { Call } from '../../model/call.js';

export interface Timed {
  call: Call;
  /** The frames of a call's request and of its response. A call that is only reported has none. */
  sent: { start: number; end: number | null } | undefined;
}

interface Pair {
  first: Timed;
  second: Timed;
}

/** Beyond this many comparisons, a call that changed its place counts as reordered. */
const MAX_COMPARISONS = 1_000_000;

/** Makes a test of whether a call changed places only with calls that it overlapped in both runs. */
export function raceTest(pairs: Pair[]): (pair: Pair) => boolean {
  let comparisons = 0;
  return ({ first, second }) => {
    comparisons += pairs.length;
    if (comparisons > MAX_COMPARISONS) return false;
    return pairs.every(
      (other) =>
        other.first.call.number < first.call.number === other.second.call.number < second.call.number ||
        (overlap(first, other.first) && overlap(second, other.second)),
    );
  };
}

function overlap({ sent: one }: Timed, { sent: other }: Timed): boolean {
  return Boolean(one?.end && other?.end && one.start < other.end && other.start < one.end);
}

import { countWhile } from '../../text/lists.js';
import type { ReportedCall, WireCall } from './sides.js';
import type { Sweep } from './sweep.js';

/** Looking only this far keeps the time linear. */
const MAX_NEIGHBOURS = 16;
const MAX_VISITED = 64;

/**
 * Among equal calls, taking the likeliest report for each can leave a call and a report over that do not fit each other,
 * where another pairing has a place for all. This moves pairs along until it does, so that neither is accused.
 */
export function rearrange(
  reports: ReportedCall[],
  left: WireCall[],
  how: Pick<Sweep, 'keysOfReported' | 'keysOfWire' | 'accepts'>,
  join: (reported: ReportedCall, wire: WireCall) => void,
): void {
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
    const near = how.keysOfWire(wire).flatMap((key) => endingFrom(byKey.get(key) ?? [], end));
    const fitting = near.filter(
      (reported) => !visited.has(reported) && reported.earliest <= wire.start && how.accepts(reported, wire),
    );
    const yields = (reported: ReportedCall): boolean =>
      !visited.has(reported) &&
      visited.size < MAX_VISITED &&
      reported.wire !== undefined &&
      place(reported.wire, visited.add(reported));
    const reported = fitting.find((one) => !one.wire) ?? fitting.find(yields);
    if (reported) join(reported, wire);
    return reported !== undefined;
  };
  for (const wire of starts) place(wire, new Set());
}

function endingFrom(reports: ReportedCall[], frame: number): ReportedCall[] {
  const low = countWhile(reports, ({ end }) => end < frame);
  return reports.slice(low, low + MAX_NEIGHBOURS);
}

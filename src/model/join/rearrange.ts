import { countWhile } from '../../text/lists.js';
import type { Said, Sent } from './sides.js';
import type { Sweep } from './sweep.js';

/** Looking only this far keeps the time linear. */
const MAX_NEIGHBOURS = 16;
const MAX_VISITED = 64;

/**
 * Among equal calls, taking the likeliest report for each can leave a call and a report over that do not fit each other,
 * where another pairing has a place for all. This moves pairs along until it does, so that neither is accused.
 */
export function rearrange(
  reports: Said[],
  left: Sent[],
  how: Pick<Sweep, 'keysOfSaid' | 'keysOfSent' | 'accepts'>,
  join: (said: Said, sent: Sent) => void,
): void {
  const wanted = new Set(reports.filter(({ sent }) => !sent).flatMap(how.keysOfSaid));
  if (wanted.size === 0) return;
  const starts = left.filter((sent) => how.keysOfSent(sent).some((key) => wanted.has(key)));
  if (starts.length === 0) return;
  const byKey = new Map<string, Said[]>([...wanted].map((key) => [key, []]));
  for (const said of reports.toSorted((one, other) => one.end - other.end))
    if (said.sent?.basis !== 'id') for (const key of new Set(how.keysOfSaid(said))) byKey.get(key)?.push(said);

  const place = (sent: Sent, visited: Set<Said>): boolean => {
    const end = Number.isFinite(sent.end) ? sent.end : sent.start;
    const near = how.keysOfSent(sent).flatMap((key) => endingFrom(byKey.get(key) ?? [], end));
    const fitting = near.filter((said) => !visited.has(said) && said.earliest <= sent.start && how.accepts(said, sent));
    const yields = (said: Said): boolean =>
      !visited.has(said) &&
      visited.size < MAX_VISITED &&
      said.sent !== undefined &&
      place(said.sent, visited.add(said));
    const said = fitting.find((one) => !one.sent) ?? fitting.find(yields);
    if (said) join(said, sent);
    return said !== undefined;
  };
  for (const sent of starts) place(sent, new Set());
}

function endingFrom(reports: Said[], frame: number): Said[] {
  const low = countWhile(reports, ({ end }) => end < frame);
  return reports.slice(low, low + MAX_NEIGHBOURS);
}

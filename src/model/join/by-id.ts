import { isObject } from '../../text/json.js';
import { agrees, join, mayServe, mentionsIt, type Said, type Sent } from './sides.js';
import { LATE, OVERLAPPING, SAME_TURN, sweep } from './sweep.js';

/** An agent that tries again sends the same id again, and reports the last attempt. */
export function joinById(reports: Said[], all: Sent[]): void {
  const calls = all.filter(({ wire }) => idsIn(wire.meta).length > 0);
  for (const timing of [OVERLAPPING, LATE, SAME_TURN]) {
    const left = calls.filter(({ owner }) => !owner);
    sweep(reports, left, {
      timing,
      keysOfSaid: ({ report }) => [report.entry.toolCallId],
      keysOfSent: ({ wire }) => [...new Set(idsIn(wire.meta).map(([, id]) => id))],
      accepts: (said, sent) => mayServe(sent.server, said.agent) && isIdOf(said, sent),
      found(sent, candidates) {
        // Sessions may share an id, and a model may use one twice.
        const fitting = candidates.length === 1 ? candidates : candidates.filter((said) => agrees(said, sent));
        if (fitting.length === 1) sent.owner = fitting[0];
      },
    });
  }
  const latestFirst = calls.toReversed();
  for (const isBest of [(said: Said, sent: Sent) => agrees(said, sent), () => true]) {
    for (const sent of latestFirst) {
      if (sent.owner && !sent.owner.sent && isBest(sent.owner, sent)) join(sent.owner, sent, 'id', []);
    }
  }
  for (const { owner, said } of calls)
    if (!said && owner?.sent && !mentionsIt(owner, owner.sent) && !owner.claims.isMcp) owner.sent.sharesOwner = true;
}

/** A short id may equal a progress token or a counter by chance. */
function isIdOf({ report }: Said, { wire }: Sent): boolean {
  const id = report.entry.toolCallId;
  return id.length >= 12 || idsIn(wire.meta).some(([key, value]) => value === id && /call|tool/i.test(key));
}

function idsIn(value: unknown, key = '', depth = 3): [key: string, id: string][] {
  if (typeof value === 'string') return /parent/i.test(key) ? [] : [[key, value]];
  if (!isObject(value) || depth === 0) return [];
  return Object.entries(value).flatMap(([inner, member]) => idsIn(member, `${key}/${inner}`, depth - 1));
}

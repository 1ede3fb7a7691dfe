import { isObject } from '../../text/json.js';
import { agrees } from './arguments.js';
import { join, mayServe, mentionsTool, type ReportedCall, type WireCall } from './sides.js';
import { LATE, type Matching, OVERLAPPING, SAME_TURN, sweep } from './sweep.js';

const BY_ID: Matching = {
  keysOfReported: ({ report }) => [report.entry.toolCallId],
  keysOfWire: ({ mcp }) => [...new Set(idsIn(mcp.meta).map(([, id]) => id))],
  accepts: (reported, wire) => mayServe(wire.server, reported.agent) && isIdOf(reported, wire),
};

/** An agent that tries again sends the same id again, and reports the last attempt. */
export function joinById(reports: ReportedCall[], all: WireCall[]): void {
  const calls = all.filter(({ mcp }) => idsIn(mcp.meta).length > 0);
  for (const timing of [OVERLAPPING, LATE, SAME_TURN]) {
    const left = calls.filter(({ owner }) => !owner);
    for (const [wire, candidates] of sweep(reports, left, timing, BY_ID)) {
      // Sessions may share an id, and a model may use one twice.
      const fitting = candidates.length === 1 ? candidates : candidates.filter((reported) => agrees(reported, wire));
      if (fitting.length === 1) wire.owner = fitting[0];
    }
  }
  const latestFirst = calls.toReversed();
  for (const isBest of [agrees, () => true]) {
    for (const wire of latestFirst) {
      if (wire.owner && !wire.owner.wire && isBest(wire.owner, wire)) join(wire.owner, wire, 'id', []);
    }
  }
  for (const { owner, reported } of calls)
    if (!reported && owner?.wire && !mentionsTool(owner, owner.wire) && !owner.claims.isMcp)
      owner.wire.sharesOwner = true;
}

/** A short id may equal a progress token or a counter by chance. */
function isIdOf({ report }: ReportedCall, { mcp }: WireCall): boolean {
  const id = report.entry.toolCallId;
  return id.length >= 12 || idsIn(mcp.meta).some(([key, value]) => value === id && /call|tool/i.test(key));
}

function idsIn(value: unknown, key = '', depth = 3): [key: string, id: string][] {
  if (typeof value === 'string') return /parent/i.test(key) ? [] : [[key, value]];
  if (!isObject(value) || depth === 0) return [];
  return Object.entries(value).flatMap(([inner, member]) => idsIn(member, `${key}/${inner}`, depth - 1));
}

import { asObject } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import type { PartDiff, PreparedSide, ToolChange } from './changes.js';
import { compareValues, type Ignored } from './values.js';

/** What a run shows of one server's tools, over all its connections. */
interface Listing {
  definitions: Map<string, unknown>;
  /** It was asked for its tools. */
  listed: boolean;
  /** To the last page. */
  whole: boolean;
  masked: boolean;
}

export function diffTools(one: PreparedSide, other: PreparedSide, ignored: Ignored): PartDiff<ToolChange> {
  const comparison: PartDiff<ToolChange> = { changes: [], doubts: [], compared: 0 };
  if (ignored.has('tools')) return comparison;
  const [firsts, seconds] = [listingsOf(one), listingsOf(other)];
  for (const server of new Set([...firsts.keys(), ...seconds.keys()])) {
    const first = firsts.get(server) ?? absentFrom(one);
    const second = seconds.get(server) ?? absentFrom(other);
    if (!first.listed && !second.listed) continue;
    const partial = !first.whole ? one : !second.whole && other;
    if (partial)
      comparison.doubts.push(`${excerpt(partial.name)} has no whole list of the tools of ${excerpt(server)}`);

    for (const tool of new Set([...first.definitions.keys(), ...second.definitions.keys()])) {
      const [before, after] = [first, second].map(({ definitions }) => definitions.get(tool));
      const base = { type: 'tool', tool, server, certain: true } as const;
      if (before && after) {
        const stripped = (tools: unknown): unknown => ignored.strip({ tools }).tools;
        const masked = first.masked || second.masked;
        const { found, hidden } = compareValues('tools', [stripped(before), stripped(after)], masked);
        comparison.compared++;
        if (found.length > 0) comparison.changes.push({ ...base, change: 'changed', differences: found });
        for (const path of hidden) comparison.doubts.push(`${excerpt(path)} of ${excerpt(tool)} is masked`);
      } else if ((before ? second : first).whole) {
        comparison.changes.push({ ...base, change: before ? 'dropped' : 'added', differences: [] });
      }
    }
  }
  return comparison;
}

function listingsOf({ model, commonName }: PreparedSide): Map<string, Listing> {
  const listings = new Map<string, Listing>();
  for (const { names, fold } of model.servers) {
    const server = commonName(names[0]);
    const listing = listings.get(server) ?? { definitions: new Map(), listed: false, whole: false, masked: false };
    listings.set(server, listing);
    for (const [tool, definition] of fold.definitions) listing.definitions.set(tool, definition);
    for (const { method, status, result, masked } of fold.log.records) {
      if (method !== 'tools/list' || status !== 'success') continue;
      listing.listed = true;
      listing.whole ||= typeof asObject(result).nextCursor !== 'string';
      listing.masked ||= masked;
    }
  }
  return listings;
}

/** A run that lacks nothing, and has no such server, had none of its tools. */
function absentFrom({ gaps }: PreparedSide): Listing {
  return { definitions: new Map(), listed: false, whole: gaps.length === 0, masked: false };
}

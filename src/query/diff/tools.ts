import type { ServerFold } from '../../model/mcp/server.js';
import type { RunModel } from '../../model/run.js';
import { asArray, asObject, asString, canonicalJson } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import { compareValues, type Ignored, type PartDiff, type PreparedSide, type ToolChange } from './changes.js';

/** What a run shows of one server's tools, over all its connections. */
export interface Listing {
  definitions: Map<string, unknown>;
  /** The server was asked for its tools. */
  listed: boolean;
  /** The list was read to its last page. */
  whole: boolean;
  masked: boolean;
}

export function diffTools(one: PreparedSide, other: PreparedSide, ignored: Ignored): PartDiff<ToolChange> {
  if (ignored.has('tools')) return { changes: [], doubts: [], compared: 0 };
  const [firsts, seconds] = [listingsOf(one.model, one.commonName), listingsOf(other.model, other.commonName)];
  const parts = [...new Set([...firsts.keys(), ...seconds.keys()])].flatMap((server) => {
    const first = firsts.get(server) ?? absentFrom(one);
    const second = seconds.get(server) ?? absentFrom(other);
    if (!first.listed && !second.listed) return [];
    const strip = (tools: unknown): unknown => ignored.strip({ tools }).tools;
    const part = diffListings(server, first, second, strip);
    if (driftOf(one, server, first, strip) !== driftOf(other, server, second, strip))
      part.doubts.push(`the tools of ${excerpt(server)} changed during a run, and not alike in both`);
    const partial = !first.whole ? one : !second.whole && other;
    if (partial) part.doubts.unshift(`${excerpt(partial.name)} has no whole list of the tools of ${excerpt(server)}`);
    return part;
  });
  return {
    changes: parts.flatMap(({ changes }) => changes),
    doubts: parts.flatMap(({ doubts }) => doubts),
    compared: parts.reduce((sum, { compared }) => sum + compared, 0),
  };
}

/** How two lists of one server's tools differ. `strip` leaves out of a definition what does not count. */
export function diffListings(
  server: string,
  first: Listing,
  second: Listing,
  strip: (definition: unknown, tool: string) => unknown,
): PartDiff<ToolChange> {
  const comparison: PartDiff<ToolChange> = { changes: [], doubts: [], compared: 0 };
  for (const tool of new Set([...first.definitions.keys(), ...second.definitions.keys()])) {
    const [before, after] = [first, second].map(({ definitions }) => definitions.get(tool));
    const base = { type: 'tool', tool, server, certain: true } as const;
    if (before && after) {
      const { found, hidden } = compareValues(
        'tools',
        [strip(before, tool), strip(after, tool)],
        first.masked || second.masked,
      );
      comparison.compared++;
      if (found.length > 0) comparison.changes.push({ ...base, change: 'changed', differences: found });
      for (const path of hidden) comparison.doubts.push(`${excerpt(path)} of ${excerpt(tool)} is masked`);
    } else if ((before ? second : first).whole) {
      comparison.changes.push({ ...base, change: before ? 'dropped' : 'added', differences: [] });
    }
  }
  return comparison;
}

export function listingsOf(
  { servers }: Pick<RunModel, 'servers'>,
  commonName = (server: string) => server,
): Map<string, Listing> {
  const listings = new Map<string, Listing>();
  for (const { names, fold } of servers) {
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

/** A server's pages of tools, but for those that were replaced before any work. Only a last one proves a tool gone. */
export function listsInUse({ sessions }: RunModel, { log, calls }: ServerFold): { frame: number; list: Listing }[] {
  const starts = [calls[0]?.frames[0], ...sessions.map(({ turns }) => turns[0]?.frame)];
  const start = Math.min(...starts.map((frame) => frame ?? Number.POSITIVE_INFINITY));
  const pages = log.records.filter(({ method, status }) => method === 'tools/list' && status === 'success');
  const first = pages.findLastIndex(({ frame, params }) => frame < start && typeof params.cursor !== 'string');
  return pages.slice(Math.max(first, 0)).flatMap((page) => {
    const { tools, nextCursor } = asObject(page.result);
    const entries = asArray(tools).map((tool): [string, unknown] => [asString(asObject(tool).name) ?? '', tool]);
    const definitions = new Map(entries);
    const whole = page === pages.at(-1) && page.frame > start && typeof (page.params.cursor ?? nextCursor) !== 'string';
    const list = { definitions, listed: true, whole, masked: page.masked };
    // A client may take either definition of a name that a page has twice.
    const shadowed = entries
      .filter(([name, tool]) => definitions.get(name) !== tool)
      .map((entry) => ({ ...list, definitions: new Map([entry]), whole: false }));
    return [list, ...shadowed].map((one) => ({ frame: page.responseFrame ?? page.frame, list: one }));
  });
}

/** How the lists that were in use differ from the last definitions, as a text that is equal for equal differences. */
function driftOf(
  { model, commonName }: PreparedSide,
  server: string,
  last: Listing,
  strip: (definition: unknown) => unknown,
): string {
  const changes = model.servers
    .filter(({ names }) => commonName(names[0]) === server)
    .flatMap(({ fold }) => listsInUse(model, fold))
    .flatMap(({ list }) => diffListings(server, last, list, strip).changes.map((change) => canonicalJson(change)));
  return [...new Set(changes)].sort().join();
}

/** A run that lacks nothing, and has no such server, had none of its tools. */
function absentFrom({ gaps }: PreparedSide): Listing {
  return { definitions: new Map(), listed: false, whole: gaps.length === 0, masked: false };
}

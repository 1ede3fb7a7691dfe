import type { RunModel } from '../../model/run.js';
import { read } from '../../store/reader.js';
import { asObject } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import type { Outcome } from '../expect/judge.js';
import { findGaps } from '../gaps.js';
import type { Run } from '../run.js';
import { RunView } from '../run-view.js';
import { diffCalls } from './calls.js';
import {
  type CallChange,
  compareValues,
  type DiffSide,
  type Ignored,
  ignoring,
  type PartDiff,
  type PreparedSide,
  type ToolChange,
} from './changes.js';

export interface RunDiff {
  /** `pass` if they are the same, `fail` if they certainly differ. */
  outcome: Outcome;
  /** The names of the runs. */
  first: string;
  second: string;
  changes: (CallChange | ToolChange)[];
  /** Why there may be other differences, or fewer. */
  doubts: string[];
  /** How many calls and tool definitions were found in both. */
  compared: { calls: number; tools: number };
}

/**
 * How the calls and tools of the second run differ from the first's. Missing evidence never makes them the same.
 * `ignore` has paths to leave out, such as `result` or `arguments.id`; also `order` and `tools`.
 */
export function diffRuns(first: DiffSide, second: DiffSide, { ignore = [] }: { ignore?: string[] } = {}): RunDiff {
  const ignored = ignoring(ignore);
  const renamed = renamedServers(first.model, second.model);
  const one = prepare(first, new Map());
  const other = prepare(second, renamed);
  const calls = diffCalls(one, other, ignored);
  const tools = diffTools(one, other, ignored);

  const changes = [...calls.changes, ...tools.changes];
  const gaps = [one, other].flatMap(({ name, gaps: own }) => own.map((gap) => `in ${excerpt(name)}, ${gap}`));
  const doubts = [...new Set([...gaps, ...calls.doubts, ...tools.doubts])];
  const undecided = doubts.length + changes.length > 0 ? 'cannot-tell' : 'pass';
  return {
    outcome: changes.some(({ certain }) => certain) ? 'fail' : undecided,
    first: first.name,
    second: second.name,
    changes,
    doubts,
    compared: { calls: calls.compared, tools: tools.compared },
  };
}

/** A whole run, as it stands now. */
export function diffSideOf({ db, name }: Run): DiffSide {
  return read(db, (reader) => {
    const view = RunView.open(reader, name);
    return { name, model: view.model(), backlogs: view.backlogs };
  });
}

function prepare(side: DiffSide, renamed: Map<string, string>): PreparedSide {
  const gaps = [...side.backlogs, ...findGaps(side.model, { evidence: 'any' })];
  return { ...side, gaps, commonName: (server) => renamed.get(server) ?? server };
}

/** A server answers to several names. One that the first run knows by another of them is still the same server. */
function renamedServers(first: RunModel, second: RunModel): Map<string, string> {
  const unmatched = (own: RunModel, other: RunModel): Map<string, string[]> => {
    const known = new Set(other.servers.map(({ names }) => names[0]));
    return new Map(own.servers.filter(({ names }) => !known.has(names[0])).map(({ names }) => [names[0], names]));
  };
  const candidates = unmatched(first, second);
  const renamed = new Map<string, string>();
  for (const [name, names] of unmatched(second, first)) {
    const [match] = [...candidates].find(([, others]) => others.some((other) => names.includes(other))) ?? [];
    if (match !== undefined && candidates.delete(match)) renamed.set(name, match);
  }
  return renamed;
}

/** What a run shows of one server's tools, over all its connections. */
interface Listing {
  definitions: Map<string, unknown>;
  /** It was asked for its tools. */
  listed: boolean;
  /** To the last page. */
  whole: boolean;
  masked: boolean;
}

function diffTools(one: PreparedSide, other: PreparedSide, ignored: Ignored): PartDiff<ToolChange> {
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

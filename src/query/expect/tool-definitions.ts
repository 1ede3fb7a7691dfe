import type { ServerFold } from '../../model/mcp/server.js';
import { mayBeNamed, type RecordedServer } from '../../model/mcp/server-names.js';
import type { RunModel } from '../../model/run.js';
import { asArray, asObject, asString, type JsonObject } from '../../text/json.js';
import { excerpt, plural } from '../../text/text.js';
import type { ToolChange } from '../diff/changes.js';
import { diffListings, type Listing, listingsOf } from '../diff/tools.js';
import { findServerGaps } from '../gaps.js';
import { Fit } from '../match.js';
import { untappedServerInReports } from '../unseen-work.js';
import type { ExpectationOf } from './expectation.js';
import { type Candidate, type Judgement, outcomeOf, type Subject } from './judge.js';

/** Compares as `taps diff` does, but of each tool only the fields that the expectation gives. */
export function judgeToolDefinitions(
  { model, backlogs }: Subject,
  { toolDefinitions, server, session }: ExpectationOf<'toolDefinitions'>,
): Judgement {
  const servers = serversOfSession(model, session).filter((one) => server === undefined || mayBeNamed(one, server));
  const listing = listingsOf({ servers }, () => '').get('');
  const definitions = new Map<string, JsonObject>(Object.entries(toolDefinitions));
  const givenFields = (definition: unknown, tool: string): JsonObject =>
    Object.fromEntries(Object.keys(definitions.get(tool) ?? {}).map((key) => [key, asObject(definition)[key] ?? null]));
  const expected = { definitions, listed: true, whole: true, masked: false };
  const { changes = [], doubts = [] } = listing ? diffListings(server ?? '', expected, listing, givenFields) : {};

  // The listing has each tool's last definition, but the agent may have worked with another.
  const isOneServer = new Set(servers.map(({ names }) => names[0])).size === 1;
  const otherLists = servers.flatMap(({ fold }) =>
    listsInUse(model, fold).flatMap(({ frame, list }) => {
      const [change] = diffListings('', expected, { ...list, whole: list.whole && isOneServer }, givenFields).changes;
      return change ? `the list in frame ${frame} differs in ${excerpt(change.tool)}` : [];
    }),
  );

  const whose = server === undefined ? 'the servers' : excerpt(server);
  const gaps = [...backlogs, ...findServerGaps(model, { server, session })];
  if (server === undefined && gaps.length === 0) gaps.push(...untappedServerInReports(model, session));
  const reasons = [
    ...gaps,
    ...(listing?.whole ? [] : [`the run has no whole list of the tools of ${whose}`]),
    ...doubts,
    ...otherLists,
  ];
  const certain = changes.filter(({ change }) => change !== 'dropped' || gaps.length === 0);
  const listedIn = servers.flatMap(({ fold }) => fold.log.records).findLast(({ method }) => method === 'tools/list');
  const candidates = certain.map((change) => candidateOf(change, listedIn?.responseFrame ?? 1));
  const nearest = candidates.find(({ fit }) => fit.differences.length > 0);
  return {
    outcome: outcomeOf(reasons.length === 0, certain.length > 0),
    wanted: `${whose} to list ${plural(definitions.size, 'tool')} as given`,
    found: plural(certain.length, 'difference'),
    searched: plural(listing?.definitions.size ?? 0, 'definition'),
    reasons,
    matches: [],
    listed: ['Differs', candidates.filter((candidate) => candidate !== nearest)],
    nearest,
  };
}

/** Leaves out the servers that only other sessions were given. A subagent has those of the session above it. */
export function serversOfSession({ servers, sessions: all }: RunModel, session: string | undefined): RecordedServer[] {
  if (session === undefined || all.some(({ id, parent }) => id === session && parent !== null)) return servers;
  return servers.filter(
    ({ entries }) =>
      entries.length === 0 || entries.some(({ sessions }) => sessions.size === 0 || sessions.has(session)),
  );
}

/** A server's pages of tools, but for those that were replaced before any work. Only a last one proves a tool gone. */
function listsInUse({ sessions }: RunModel, { log, calls }: ServerFold): { frame: number; list: Listing }[] {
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

function candidateOf({ tool, change, differences }: ToolChange, frame: number): Candidate {
  const fit = new Fit(false);
  for (const { path, first, second } of differences)
    fit.differences.push({ path: path.replace(/^tools\.?/, ''), expected: first, received: second });
  return { label: `tool ${excerpt(tool, 60)}`, details: () => change, frame, fit };
}

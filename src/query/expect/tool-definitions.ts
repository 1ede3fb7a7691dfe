import { mayBeNamed, type RecordedServer } from '../../model/mcp/server-names.js';
import type { RunModel } from '../../model/run.js';
import { attempt } from '../../text/errors.js';
import { asObject, type JsonObject, memberOf } from '../../text/json.js';
import { excerpt, plural } from '../../text/text.js';
import type { ToolChange } from '../diff/changes.js';
import { diffListings, type Listing, listingsOf, listsInUse } from '../diff/tools.js';
import { Fit, isCertain, isPossible } from '../fit.js';
import { findServerGaps } from '../gaps.js';
import { isJson } from '../options.js';
import { validatePattern } from '../patterns.js';
import { untappedServerInReports } from '../unseen-work.js';
import { isOperator } from '../value-matchers.js';
import type { ExpectationOf } from './expectation.js';
import { type Candidate, type Judgement, outcomeOf, type Subject } from './judge.js';

type ComparedTool = Pick<ToolChange, 'tool' | 'change'> & { fit: Fit };

/** Compares the names as `taps diff` does, and of each tool only the fields that the expectation gives. */
export function judgeToolDefinitions(
  { model, backlogs, masks }: Subject,
  { toolDefinitions, server, session }: ExpectationOf<'toolDefinitions'>,
): Judgement {
  const servers = serversOfSession(model, session).filter((one) => server === undefined || mayBeNamed(one, server));
  const listing = listingsOf({ servers }, () => '').get('');
  const definitions = new Map<string, JsonObject>(Object.entries(toolDefinitions));
  const compared = listing ? compareTools(definitions, listing, masks) : [];
  const changes = compared.filter(isChange);
  const doubts = compared.flatMap(({ tool, fit }) => fit.doubts.map((doubt) => `in ${excerpt(tool)}, ${doubt}`));

  // The listing has each tool's last definition, but the agent may have worked with another.
  const isOneServer = new Set(servers.map(({ names }) => names[0])).size === 1;
  const otherLists = servers.flatMap(({ fold }) =>
    listsInUse(model, fold).flatMap(({ frame, list }) => {
      const change = compareTools(definitions, { ...list, whole: list.whole && isOneServer }, masks).find(isChange);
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

function compareTools(definitions: Map<string, JsonObject>, listing: Listing, masks: Subject['masks']): ComparedTool[] {
  const compare = (path: string, expected: unknown, received: unknown): Fit => {
    const fitTo = (wanted: unknown): Fit => new Fit(listing.masked, masks).compare(path, wanted, received);
    if (expected === null) return fitTo({ $equal: undefined });
    // A schema's own keys may look like operators, so a field also matches as it stands.
    const asItStands = isJson(expected) && fitTo({ $equal: expected });
    return asItStands && (isCertain(asItStands) || !isValidPattern(expected)) ? asItStands : fitTo(expected);
  };
  const inBoth = [...definitions].flatMap(([tool, fields]): ComparedTool[] => {
    const listed = listing.definitions.get(tool);
    if (listed === undefined) return [];
    const fits = isOperator(fields)
      ? [compare('definition', fields, listed)]
      : Object.entries<unknown>(fields).map(([key, value]) => compare(key, value, memberOf(asObject(listed), key)));
    return [{ tool, change: 'changed', fit: fits.reduce((all, one) => all.and(one), new Fit(false)) }];
  });
  const { changes } = diffListings('', { definitions, listed: true, whole: true, masked: false }, listing, () => null);
  return [...inBoth, ...changes.map(({ tool, change }) => ({ tool, change, fit: new Fit(false) }))];
}

function isValidPattern(value: unknown): boolean {
  const validate = (): boolean => {
    validatePattern('expectation', value, [], 'toolDefinitions');
    return true;
  };
  return attempt(validate) ?? false;
}

function isChange({ change, fit }: ComparedTool): boolean {
  return change !== 'changed' || !isPossible(fit);
}

function candidateOf({ tool, change, fit }: ComparedTool, frame: number): Candidate {
  return { label: `tool ${excerpt(tool, 60)}`, details: () => change, frame, fit };
}

// The gaps that even a whole recording has: work that an agent did, and that no call shows.

import { isDenial } from '../model/acp/reports.js';
import type { RunModel } from '../model/run.js';
import type { Entry, Session } from '../model/session.js';
import type { CallFilter, Scope } from './call-filter.js';
import { liveEntries, placesIn } from './call-turns.js';
import { mayBeIn } from './fit.js';
import { hidesSubagent, untappedServerInReports } from './unseen-work.js';
import { type NamePattern, nameTest } from './value-matchers.js';

export type Wanted = Pick<
  CallFilter,
  'tool' | 'server' | 'session' | 'turn' | 'evidence' | 'verdict' | 'status' | 'kind' | 'exitCode'
>;

export const WORK_ENTRIES: Entry['kind'][] = ['tool-call', 'file', 'terminal', 'permission'];

/** Whether a tapped server lists such a tool, so that the wire shows its calls. */
export function isToolOfServer({ servers }: RunModel, tool: NamePattern): boolean {
  return servers.some(({ fold }) => [...fold.tools].some(nameTest(tool)));
}

/** A subagent's calls of a server's tools are on the wire, and those of the agent's own tools are not. */
export function hiddenSubagents(model: RunModel, filter: Wanted): string[] {
  const { tool, server, verdict, status, evidence = 'wire', session, turn } = filter;
  if (server !== undefined || verdict !== undefined || status === 'denied') return [];
  const test = tool === undefined ? () => true : nameTest(tool);
  const isOfServer = isToolOfServer(model, tool ?? '*');
  const silent = evidence !== 'wire' && (tool === undefined || !isOfServer) ? silentSubagents(model, filter) : [];
  const hidden = model.calls.flatMap(({ call, unsent, places }) => {
    if (!unsent || !hidesSubagent(unsent)) return [];
    const { delegate: _, ...others } = unsent.profile.builtIns;
    const known = Object.values(others).flat();
    const isMeant = tool === undefined || (known.length > 0 ? known.some(test) : evidence !== 'wire' && !isOfServer);
    const isInScope = places.some(
      (place) => (session ?? place.session) === place.session && (turn ?? place.turn) === place.turn,
    );
    return isMeant && isInScope ? `call ${call.number} ran a subagent, whose own tools are not reported` : [];
  });
  return [...hidden, ...silent];
}

/** A subagent that the user's own command started has no delegation, and may be announced with none of its work. */
export function silentSubagents(model: RunModel, scope: Scope): string[] {
  const announced = liveEntries(model).filter(([, entry]) => entry.kind === 'subagent');
  if (announced.length === 0) return [];
  const working = new Set(
    model.sessions.flatMap(({ id, entries }) => (entries.some(({ kind }) => WORK_ENTRIES.includes(kind)) ? id : [])),
  );
  const delegating = new Set(
    model.calls.flatMap(({ unsent, turn }) => (unsent?.claims.role === 'delegate' && turn) || []),
  );
  return announced.flatMap(([session, entry]) => {
    const turn = session.turns[(entry.turn ?? 0) - 1];
    const isSilent = entry.kind === 'subagent' && !working.has(entry.session) && !(turn && delegating.has(turn));
    const isInScope = isSilent && mayBeIn(scope, placesIn(model, session, entry));
    return isInScope ? `the subagent in frame ${entry.frame} reported no work, and may have done any` : [];
  });
}

/** Neither the wire nor a report shows what a subagent asks of a server that has no tap. */
export function unseenServerCalls(model: RunModel, filter: Wanted): string[] {
  if ((filter.server ?? filter.verdict) !== undefined || filter.status === 'denied') return [];
  const hider = model.calls.find(({ unsent, places }) => unsent && hidesSubagent(unsent) && mayBeIn(filter, places));
  if (!hider) return [];
  return untappedServerInReports(model, filter.session).map(
    (reason) => `${reason}, and the subagent of call ${hider.call.number} may have used it`,
  );
}

/** A command or a write is some tool's work, even if no report makes it a call. */
export function workWithNoCall(model: RunModel, filter: Wanted): string[] {
  const { tool, server, exitCode, verdict, status, evidence = 'wire' } = filter;
  if ((tool ?? '*') !== '*' || (server ?? verdict) !== undefined) return [];
  const kind = filter.kind ?? (exitCode === undefined ? undefined : 'execute');
  const where = (work: { session: Session; entry: Entry }[], words: string): string[] =>
    work
      .filter(({ entry }) => kind === undefined || kind === (entry.kind === 'file' ? 'edit' : 'execute'))
      .filter(({ entry }) => status !== 'error' || !hasSucceeded(entry))
      .filter(({ session, entry }) => mayBeIn(filter, placesIn(model, session, entry)))
      .map(({ entry }) => `${words} in frame ${entry.frame}, and no report is about that`);
  if (status === 'denied') return where(denialsWithNoCall(model), 'the user denied something');
  if (kind === undefined && evidence === 'wire') return [];
  const own = model.loneCommands.filter(
    ({ entry, ran }) => ran !== 'ruled-out' && !(entry.kind === 'terminal' && entry.by === 'client'),
  );
  return [
    ...(evidence === 'reported' ? [] : where(model.unreportedRequests, 'the editor was asked for such work')),
    ...where(own, 'the agent tells of a command'),
  ];
}

function hasSucceeded(entry: Entry): boolean {
  return entry.kind === 'file' ? entry.status === 'success' : entry.kind === 'terminal' && entry.exitCode === 0;
}

function denialsWithNoCall(model: RunModel): { session: Session; entry: Entry }[] {
  const ofCalls = new Set<Entry>(model.calls.flatMap(({ permissions }) => permissions));
  return liveEntries(model).flatMap(([session, entry]) =>
    entry.kind === 'permission' && !ofCalls.has(entry) && isDenial(entry, session.turns[(entry.turn ?? 0) - 1])
      ? { session, entry }
      : [],
  );
}

import { isDenial } from '../../model/acp/reports.js';
import type { CallEvidence } from '../../model/run.js';
import type { Entry } from '../../model/session.js';
import { excerpt } from '../../text/text.js';
import type { CallFilter } from '../call-filter.js';
import { liveEntries, placesIn } from '../call-turns.js';
import { Fit, isPossible } from '../fit.js';
import { findAgentGaps, unknownServer } from '../gaps.js';
import { matchCall, namesNoTool } from '../match.js';
import { describeName, describePattern } from '../value-matchers.js';
import type { ExpectationOf } from './expectation.js';
import { type Candidate, type Judgement, judgeCount, type Subject } from './judge.js';

export function judgePermissions(
  { model, backlogs, masks }: Subject,
  expectation: ExpectationOf<'permission'>,
): Judgement {
  const { permission, tool, server, title } = expectation;
  const callOf = new Map(
    model.calls.flatMap((call) => call.permissions.map((entry): [Entry, CallEvidence] => [entry, call])),
  );
  const gaps = [...backlogs, ...findAgentGaps(model, expectation), ...unknownServer(model, expectation)];
  const lossy = new Set(model.connections.filter(({ complete }) => !complete).map(({ id }) => id));
  const candidates = liveEntries(model).flatMap(([session, entry]): Candidate[] => {
    if (entry.kind !== 'permission') return [];
    const call = callOf.get(entry);
    const fit = compareTool(call, { tool, server });
    // A request with no title may come before the report that gives its call one.
    const ownTitle = entry.title ?? call?.report?.title;
    fit.place(expectation, placesIn(model, session, entry)).and(new Fit(true, masks).compare('title', title, ownTitle));
    const turn = session.turns[(entry.turn ?? 0) - 1];
    const isLost = entry.outcome === 'pending' && lossy.has(session.connection);
    if (permission !== 'any' && (isLost || (entry.outcome === 'unknown' && permission !== 'unknown')))
      fit.doubt('its answer is not known');
    else if (permission !== 'any' && !(permission === 'denied' && isDenial(entry, turn)))
      fit.compare('permission', permission, entry.outcome);
    const details = (): string => `"${excerpt(ownTitle ?? '')}", ${entry.outcome}`;
    return [{ fit, label: `the request in frame ${entry.frame}`, details, frame: entry.frame }];
  });
  const detail = [
    tool !== undefined && `for ${describeName(tool)}`,
    server !== undefined && `on ${excerpt(server)}`,
    title !== undefined && `with title ${describePattern(title)}`,
    permission !== 'any' && `that is ${permission}`,
  ];
  return judgeCount(candidates, expectation, gaps, { noun: 'permission request', detail });
}

function compareTool(call: CallEvidence | undefined, wanted: Pick<CallFilter, 'tool' | 'server'>): Fit {
  const fit = call && matchCall(call, wanted);
  if (fit && (isPossible(fit) || !namesNoTool(call))) return fit;
  return new Fit(false).doubt('it names no tool', wanted.tool, wanted.server);
}

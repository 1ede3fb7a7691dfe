// Finds when the call of an `after` ended. An agent does not know in one session what it did in another.
import type { CallEvidence, RunModel } from '../../model/run.js';
import type { Session } from '../../model/session.js';
import { asObject } from '../../text/json.js';
import { append } from '../../text/lists.js';
import { turnsOfCalls } from '../call-turns.js';

export interface EndedCall {
  evidence: CallEvidence;
  end: number;
}

/** Gives the frame at which the first of some calls ended. A call does not come after itself. */
export type FirstEnd = (own: CallEvidence) => number;

export function firstEndInRun(calls: EndedCall[]): FirstEnd {
  const sorted = calls.toSorted((one, other) => one.end - other.end);
  return (own) => sorted.find(({ evidence }) => evidence !== own)?.end ?? Number.POSITIVE_INFINITY;
}

/** Does the same for the calls of each turn, or of each session. */
export function firstEndByGroup<Key>(groups: Map<Key, EndedCall[]>): (group: Key, own: CallEvidence) => number {
  const finders = new Map([...groups].map(([group, calls]) => [group, firstEndInRun(calls)]));
  return (group, own) => finders.get(group)?.(own) ?? Number.POSITIVE_INFINITY;
}

/** With `mayBeUnplaced`, a call whose session is not known counts as one of each session, and otherwise of none. */
export function firstEndInSession(model: RunModel, calls: EndedCall[], mayBeUnplaced: boolean): FirstEnd {
  const inRun = firstEndInRun(calls);
  if (model.sessions.filter(({ parent }) => parent === null).length < 2) return inRun;
  const sessionOf = topSessionFinder(model);
  const groups = new Map<Session | undefined, EndedCall[]>();
  for (const call of calls) append(groups, sessionOf(call.evidence), call);
  const inGroup = firstEndByGroup(groups);
  const sources = sourcesOfForks(model);
  const within = (session: Session | undefined, own: CallEvidence): number => {
    const end = inGroup(session, own);
    const fork = session && sources.get(session);
    const inherited = fork ? within(fork.source, own) : end;
    return fork && inherited < fork.frame ? Math.min(end, inherited) : end;
  };
  return (own) => {
    const session = sessionOf(own);
    if (!mayBeUnplaced) return session ? within(session, own) : Number.POSITIVE_INFINITY;
    return session ? Math.min(within(session, own), within(undefined, own)) : inRun(own);
  };
}

/** Returns a function that gives a call's session, or the one at the top for a subagent's. */
export function topSessionFinder({ sessions }: RunModel): (evidence: CallEvidence) => Session | undefined {
  const turnsOf = turnsOfCalls(sessions);
  const tops = sessions.filter(({ parent }) => parent === null);
  const byTurn = new Map(tops.flatMap((session) => session.turns.map((turn) => [turn, session])));
  const byId = new Map<string | undefined, Session[]>();
  for (const session of tops) append(byId, session.id, session);
  return (evidence) => {
    // Two agents may choose the same id, and then only the turn tells their sessions apart.
    const turn = turnsOf(evidence).at(-1);
    const [named, namesake] = byId.get(evidence.places.at(-1)?.session) ?? [];
    return (turn && byTurn.get(turn)) ?? (namesake ? undefined : named);
  };
}

/** A fork knows what its source had done by the frame that asked for it. */
function sourcesOfForks({ exchanges, sessions }: RunModel): Map<Session, { source: Session; frame: number }> {
  const forks = exchanges.filter(({ method }) => method === 'session/fork');
  return new Map(
    forks.flatMap(({ params, result, frame }) => {
      const source = sessions.findLast((one) => one.id === params.sessionId && one.frame <= frame);
      const fork = sessions.find((one) => one.id === asObject(result).sessionId && one.frame > frame);
      return source && fork ? [[fork, { source, frame }]] : [];
    }),
  );
}

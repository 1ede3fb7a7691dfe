import { type Place, placesOf } from '../model/join/places.js';
import type { CallEvidence, RunModel } from '../model/run.js';
import type { Entry, Session, Turn } from '../model/session.js';
import { append } from '../text/lists.js';

/** Returns a function that gives a call's turn, and then those of the sessions above a subagent's. */
export function turnsOfCalls(sessions: Session[]): (evidence: CallEvidence) => Turn[] {
  const byId = new Map<string, Session[]>();
  for (const session of sessions) append(byId, session.id, session);
  return ({ places, server, report, frames: [first = 0] }) =>
    places.flatMap(({ session, turn }) => {
      // Two agents may choose the same id.
      const namesakes = byId.get(session) ?? [];
      const own = namesakes.length > 1 && report && namesakes.find(({ entries }) => entries.includes(report));
      const turns = (own ? [own] : namesakes).flatMap((one) => one.turns[(turn ?? 0) - 1] ?? []);
      const begun = turns.filter(({ frame }) => frame <= first);
      return (
        begun.find(({ connection }) => connection === server?.fold.connection.parent) ?? begun.at(-1) ?? turns[0] ?? []
      );
    });
}

/** A session with its subagents at any depth, or every session if none is named. */
export function sessionsWithin(sessions: Session[], id: string | undefined): Session[] {
  if (id === undefined) return sessions;
  const ids = new Set([id]);
  for (const known of ids) for (const session of sessions) if (session.parent === known) ids.add(session.id);
  return sessions.filter((session) => ids.has(session.id));
}

/** All that happened in a run's sessions, without replayed history. */
export function liveEntries({ sessions }: RunModel): [Session, Entry][] {
  return sessions.flatMap((session) =>
    session.entries.flatMap((entry): [Session, Entry][] => (entry.replayed ? [] : [[session, entry]])),
  );
}

export function placesIn(
  { sessions }: RunModel,
  session: Session,
  { turn, frame }: Pick<Entry, 'turn' | 'frame'>,
): Place[] {
  const parentOf = ({ parent, connection }: Session): Session | undefined =>
    parent === null
      ? undefined
      : sessions.findLast((one) => one.id === parent && (one.connection === connection || one.frame < frame));
  return placesOf(session, turn, frame, parentOf);
}

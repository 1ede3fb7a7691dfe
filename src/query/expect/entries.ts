import { type Place, placesOf } from '../../model/join/places.js';
import type { RunModel } from '../../model/run.js';
import type { Entry, Session } from '../../model/session.js';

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

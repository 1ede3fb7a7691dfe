import { runsInBackground } from '../../model/agents/generic.js';
import { textOfCommand } from '../../model/agents/profile.js';
import { runExactly } from '../../model/join/command-lines.js';
import type { Unsent } from '../../model/join/evidence.js';
import { type Place, placesOf } from '../../model/join/places.js';
import type { CallEvidence, RunModel } from '../../model/run.js';
import type { Entry, Session } from '../../model/session.js';
import type { Scope } from '../call-filter.js';
import { Fit, isPossible } from '../match.js';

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

/**
 * Makes a test of whether some work was going on within the scope, since work that begins in one turn may go on in the
 * next. The test takes the places where the work began, and its first and last frames.
 */
export function workInScope(
  { sessions }: RunModel,
  scope: Scope,
): (places: Place[], start: number, end: number) => boolean {
  const wanted = new Map(
    sessions.flatMap(({ id, turns }) => turns.filter(({ number }) => number === scope.turn).map((turn) => [id, turn])),
  );
  return (places, start, end) => {
    const reached = places.map((place) => {
      const turn = wanted.get(place.session);
      return turn && start < turn.frame && turn.frame < end ? { ...place, turn: turn.number } : place;
    });
    return isPossible(new Fit(false).place(scope, reached));
  };
}

/** The last frame at which a call may have been at work. */
export function endOfCall({ unsent, report, reportEnd, wire }: CallEvidence): number {
  if (unsent && onlyWaits(unsent)) return 0;
  const terminals = [...(unsent?.requests ?? []), ...(unsent?.terminals ?? [])].filter(
    ({ kind }) => kind === 'terminal',
  );
  if (terminals.length === 0 && unsent && report && runsInBackground({ entry: report }))
    return Number.POSITIVE_INFINITY;
  return terminals.reduce((end, one) => Math.max(end, endOfEntry(one)), wire?.endFrame ?? reportEnd ?? 0);
}

/** A line such as `sleep 5; exit 1` does nothing, however long it lasts. */
function onlyWaits({ claims: { command }, requests }: Unsent): boolean {
  const line = command?.source === 'typed' ? textOfCommand(command) : '';
  const ran = requests.flatMap((one) => (one.kind === 'terminal' ? one.command : []));
  return line.split(/;|&&/).every((part) => /^(sleep|exit) [\d.]+[smh]?$/.test(part.trim())) && runExactly(ran, line);
}

/** A terminal of the editor's runs until something shows that it has ended. */
export function endOfEntry(entry: Entry): number {
  if (entry.kind !== 'terminal' || entry.error) return entry.frame;
  return entry.endFrame ?? (entry.by === 'client' ? Number.POSITIVE_INFINITY : entry.frame);
}

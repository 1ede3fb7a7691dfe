import type { Place } from '../../model/join/places.js';
import type { RunModel } from '../../model/run.js';
import type { Scope } from '../call-filter.js';
import { Fit, isPossible } from '../match.js';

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

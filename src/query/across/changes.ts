import { type SummarizedRun, selectRows } from '../../store/derived/queries.js';
import { plural } from '../../text/text.js';
import type { Scope } from '../call-filter.js';
import type { Change } from '../changes/changes.js';
import { changesOfTurns, type TurnChanges } from '../changes/judge-turns.js';
import type { ChosenRuns } from './chosen-runs.js';

export interface ChangesOfRun {
  run: SummarizedRun;
  lines: Omit<Change, 'patch' | 'commands'>[];
  /** Gives the turns with their patches and commands, for which the run is folded. */
  turns(): TurnChanges[];
}

type Placed = { session: string; turn: number; startedAt: number };

/** The runs that changed a file. */
export function findChanges(chosen: ChosenRuns, scope: Scope): ChangesOfRun[] {
  const isMeant = placeTest(chosen, scope);
  const rowsOfRuns = selectRows(chosen.reader.db, 'changes', chosen.runs);
  return chosen.runs.flatMap((run) => {
    const lines = (rowsOfRuns.get(run.id) ?? [])
      .filter(isMeant)
      .map((row) => ({ ...row, calls: JSON.parse(row.calls) }) as ChangesOfRun['lines'][number]);
    const turns = (): TurnChanges[] =>
      changesOfTurns(chosen.view(run).model()).filter(({ turn }) => isMeant({ ...turn, turn: turn.number }));
    return lines.length > 0 ? { run, lines, turns } : [];
  });
}

/** Why the list may lack a change. */
export function caveatsOfChanges(chosen: ChosenRuns, scope: Scope): string[] {
  const turns = [...selectRows(chosen.reader.db, 'turns', chosen.runs).values()]
    .flat()
    .filter(placeTest(chosen, scope));
  const [unwatched = 0, partly = 0] = ['not-watched', 'partly-seen'].map(
    (state) => turns.filter(({ disk }) => disk === state).length,
  );
  return [
    ...(unwatched > 0
      ? [
          `the disk was not watched in ${plural(unwatched, 'turn')}, so only the edits that were reported there are listed`,
        ]
      : []),
    ...(partly > 0
      ? [`cannot tell all that changed in ${plural(partly, 'turn')}; taps changes --run NAME says why`]
      : []),
  ];
}

function placeTest({ selection: { since } }: ChosenRuns, { session, turn }: Scope): (place: Placed) => boolean {
  return (place) =>
    (session ?? place.session) === place.session &&
    (turn ?? place.turn) === place.turn &&
    place.startedAt >= (since ?? place.startedAt);
}

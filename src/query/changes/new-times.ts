// Some commands give a file a new time and keep its content, so the time does not show that it was written.

import type { TurnDisk } from '../../model/disk/turn-disk.js';
import { resolvePath } from '../../model/paths.js';
import { MAX_COMPARED } from '../../text/lists.js';
import { type Edit, fileNameOf } from './edits.js';
import { reaches } from './line-reach.js';
import { KEEP_CONTENT, RESTORE } from './programs.js';
import type { Writer } from './turn-work.js';
import { operandsOf } from './writers.js';

interface Move {
  from: string;
  to: string;
  /** The first frame of the work that made the move. */
  start: number;
}

/** Whether such a command may be all that happened to the file of these edits. */
export function mayOnlySetTime(writers: Writer[], edits: Edit[], home: TurnDisk['home']): boolean {
  const { path = '', frame = 0 } = edits[0] ?? {};
  const isIt = (word: string): boolean => reaches(word, path, home);
  const givesItTo = (programs: string[], { line }: Writer): boolean => operandsOf(line, programs).flat().some(isIt);
  if (writers.some((one) => one.end > frame && givesItTo(RESTORE, one))) return false;
  if (writers.some((one) => givesItTo(KEEP_CONTENT, one))) return true;

  const moves = writers.flatMap(({ line, start }) =>
    operandsOf(line, ['mv']).map(([from = '', to = '']) => ({ from, to, start })),
  );
  const leadsBack = (away: Move, back: Move): boolean =>
    isIt(back.to) &&
    [away.to, `${away.to}/${fileNameOf(path)}`].some((one) => resolvePath(home, one) === resolvePath(home, back.from));
  // A file that is edited while its old self is put aside is restored by the move back.
  const isEditedBetween = (away: Move, back: Move): boolean =>
    edits.some((edit) => away.start < edit.frame && edit.frame < back.start);
  return moves.slice(0, MAX_COMPARED).some((away, index) => {
    const back = isIt(away.from) && moves.slice(index + 1).find((one) => leadsBack(away, one));
    return back && !isEditedBetween(away, back);
  });
}

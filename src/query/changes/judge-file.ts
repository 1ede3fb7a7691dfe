// What is known of one file in one turn, and the form of its judgement. Only certainty accuses.

import type { NamedFile } from '../../model/disk/records.js';
import type { TurnDisk } from '../../model/disk/turn-disk.js';
import type { CallEvidence } from '../../model/run.js';
import type { Agreement } from './compare-words.js';
import type { Edit } from './edits.js';
import { leavesAlone } from './line-reach.js';
import type { Writer } from './turn-work.js';

export type ChangeVerdict = 'confirmed' | 'phantom' | 'contradicted' | 'disk-only' | 'reported-only';

export type EditFault = 'phantom-edit' | 'contradicted-edit' | 'ran-after-denial';

export interface FileJudgement {
  /**
   * There is no verdict where there is nothing to list: the file ended as it began, or may have changed outside the
   * turn.
   */
  verdict: ChangeVerdict | undefined;
  /** The edits that the verdict is about. */
  edits: Edit[];
  agreement?: Agreement;
  /** What is wrong, or with a `doubt` what may be. */
  fault?: { rule: EditFault; evidence: CallEvidence | undefined; doubt: string | undefined };
  note?: string | undefined;
}

export interface FileCase {
  edits: Edit[];
  named: NamedFile | undefined;
  disk: TurnDisk;
  writers: Writer[];
  /** Why something that is no writer may have touched the file, or the disk may not tell. */
  doubt: string | undefined;
  /** A file beside it came or went, so its folder's new time does not show that it was ever there. */
  isFolderExplained: boolean;
  /** The turn ended too soon after its edit for a person to delete it. */
  endedAtOnce: boolean;
  /** A later deletion or move may have taken the file away, and does not name it. */
  mayBeTakenAway: boolean;
  /** A command that the user denied, and that is the likeliest cause of the change. */
  deniedCommand: CallEvidence | undefined;
}

export function mayWrite({ line }: Writer, { edits, named, disk }: FileCase): boolean {
  return [edits[0]?.path, named?.path].some((path) => path !== undefined && !leavesAlone(line, path, disk.home));
}

export const doubtOfEdit = ({ evidence }: Edit): string | undefined => evidence?.unsent?.claims.doubtOfAccess;

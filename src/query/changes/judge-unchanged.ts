// Judges the edits of a file that ended a turn as it began: they changed nothing, were taken back, or are a phantom.

import type { NamedFile } from '../../model/disk/records.js';
import { tokensOf } from '../../text/words.js';
import { mayCancelOut, sendsOldText } from './compare-edits.js';
import { mayBeFormatting } from './compare-words.js';
import { type Edit, hasText, mayHold, removesAll, withDiffsAsReplacements } from './edits.js';
import { doubtOfEdit, type FileCase, type FileJudgement, mayWrite } from './judge-file.js';
import { deletes, reaches } from './line-reach.js';
import { mayOnlySetTime } from './new-times.js';
import type { Writer } from './turn-work.js';

/** A file with only those of its edits that ran for certain. */
interface EditedFile extends FileCase {
  first: Edit;
  last: Edit;
}

interface WatchedFile extends EditedFile, Pick<NamedFile, 'size' | 'touched'> {
  /** The work that may have given the file its new time. */
  restorers: Writer[];
}

export function judgeUnchanged(facts: FileCase): FileJudgement {
  const { named, writers } = facts;
  const edits = facts.edits.filter(({ ran }) => ran === 'certain');
  const [first, last] = [edits[0], edits.at(-1)];
  if (!first || !last) return { verdict: undefined, edits };
  const edited = { ...facts, edits, first, last };
  if (!named) return judgeUnwatched(edited);

  const { size, touched } = named;
  const restorers = touched ? writers.filter((one) => mayWrite(one, facts)) : [];
  const file = { ...edited, size, touched, restorers };
  if (edits.some(({ isByEditor }) => isByEditor)) return judgeSentToEditor(file);
  if (changesNothing(file) || isTakenBack(file)) return { verdict: undefined, edits };
  return phantom(file, innocentReason(file));
}

/** With a doubt, the phantom is only possible. */
function phantom({ edits, last }: EditedFile, doubt: string | undefined): FileJudgement {
  return {
    verdict: doubt === undefined ? 'phantom' : 'reported-only',
    edits,
    note: doubt,
    fault: { rule: 'phantom-edit', evidence: last.evidence, doubt },
  };
}

function judgeUnwatched(file: EditedFile): FileJudgement {
  if (file.doubt !== undefined) return phantom(file, file.doubt);
  if (leavesDeletedLink(file)) return phantom(file, 'it is a link, and is still there');
  return { verdict: 'reported-only', edits: file.edits, note: 'the disk was not watched there' };
}

/** A scan lists each link, also one that leads nowhere or out of the watched folders. */
function leavesDeletedLink({ last, disk, writers }: EditedFile): boolean {
  return (
    last.isRemoval &&
    disk.unwatched.some(({ path, why, isGone }) => path === last.path && why === 'link' && !isGone) &&
    !writers.some(({ end, line }) => end > last.frame && reaches(line, last.path, disk.home))
  );
}

function judgeSentToEditor(file: WatchedFile): FileJudgement {
  const { edits, last, size, touched, restorers } = file;
  if (!touched) return { verdict: 'reported-only', edits, note: 'the editor took the write, and has not saved it' };
  const isSaved = typeof size === 'number' && mayHold(size, last.sent ?? '');
  const isLost = isSaved && restorers.length === 0 && sendsOldText(edits) && !mayCancelOut(edits);
  return isLost ? phantom(file, 'the editor was sent the old text') : { verdict: undefined, edits };
}

/** Whether the reports themselves say that the file ends as it is. */
function changesNothing({ edits, last, size }: WatchedFile): boolean {
  const keepsText = (edit: Edit): boolean =>
    edit.content === undefined && hasText(edit) && edit.replacements.every(({ before, after }) => before === after);
  if (edits.every(keepsText)) return true;
  if (size === null) return last.isRemoval || removesAll(last);
  const isFolder = size === undefined;
  return isFolder && !last.isRemoval && !last.content;
}

/** Whether the file was written, and a later edit or other work led it back to how it began. */
function isTakenBack(file: WatchedFile): boolean {
  const { edits, size, touched, restorers, writers, disk, mayBeTakenAway } = file;
  if (!touched) return false;
  if (size === null) return isRemovedAgain(file) || mayBeTakenAway;
  // An edit that was made on the file as it began cannot, when it is made again, lead back there.
  if (isRedone(file)) return mayCancelOut(edits.map(withDiffsAsReplacements));
  const isRestored = restorers.length > 0 && !mayOnlySetTime(writers, edits, disk.home);
  return isRestored || mayCancelOut(edits) || isRewritten(file);
}

function isRemovedAgain({ edits, first, restorers, isFolderExplained, disk }: WatchedFile): boolean {
  const name = first.path.split(/[/\\]/).at(-1) ?? '';
  const madeAt = (edits.findLast(hasText) ?? first).frame;
  return restorers.some(
    ({ end, line }) =>
      end > madeAt && (!isFolderExplained || line.includes(name) || deletes(line, first.path, disk.home)),
  );
}

/** Whether the last edit repeats the first, with all other work between the two. */
function isRedone({ edits, first, last, writers }: WatchedFile): boolean {
  const [made, remade] = [withDiffsAsReplacements(first), withDiffsAsReplacements(last)];
  return (
    edits.length > 1 &&
    remade.replacements.some(({ before, after }) => before !== after) &&
    JSON.stringify(made.replacements) === JSON.stringify(remade.replacements) &&
    writers.every(({ start, end }) => start > first.frame && end < last.frame)
  );
}

/** Whether the last write gave the file the text that it began with. One whose own diff shows a change did not find that there. */
function isRewritten(file: WatchedFile): boolean {
  const { edits, last } = file;
  return mayHoldLastText(file) && (edits.length > 1 || last.overwritten.every(({ before, after }) => before === after));
}

function mayHoldLastText({ last, size }: WatchedFile): boolean {
  if (typeof size !== 'number') return false;
  if (last.content !== undefined) return mayHold(size, last.content);
  return !hasText(last) && last.looseTexts.some((text) => mayHold(size, text));
}

/** The likeliest reason for which an honest agent's edit would not show. */
function innocentReason(file: WatchedFile): string | undefined {
  const { edits, last, size, touched, doubt } = file;
  if (doubt !== undefined) return doubt;
  if (edits.every(doubtOfEdit)) return doubtOfEdit(last);
  const undoer = undoerOf(file);
  if (undoer) return `${undoer.label}, may have undone it`;
  if (size === undefined && last.content) return 'it is a folder, and the file may lie within it';
  if (mayHoldLastText(file)) return 'the file may have had that content already';
  if (typeof size === 'number' && edits.every(claimsNoChange))
    return 'its report shows no change, and there may have been none to make';
  if (!touched) return undefined;
  if (edits.every(mayBeFormatting)) return 'a formatter may have taken it back';
  if (edits.length > 1) return 'a later edit may have undone it';
  return mayBePerson(file) ? 'a person may have undone it' : undefined;
}

function undoerOf({ first, size, touched, writers, restorers }: WatchedFile): Writer | undefined {
  // A line is only taken to be harmless, so a file that was written beside it accuses nobody.
  const isTimeUnexplained = touched && size !== null && restorers.length === 0;
  return writers.find(({ end }) => end > first.frame) ?? (isTimeUnexplained ? writers[0] : undefined);
}

function mayBePerson({ size, disk, isFolderExplained, endedAtOnce }: WatchedFile): boolean {
  const wasNeverThere = size === null && isFolderExplained && endedAtOnce;
  return !disk.paced && !wasNeverThere;
}

/** A tool such as a formatter has the kind `edit` whether or not it finds something to change. */
function claimsNoChange(edit: Edit): boolean {
  const { evidence, isRemoval, looseTexts, path } = edit;
  const { claims } = evidence?.unsent ?? {};
  if (hasText(edit) || looseTexts.length > 0 || isRemoval || claims?.kind !== 'edit' || claims.isMcp === false)
    return false;
  const known = ['edit', 'file', ...tokensOf(path)];
  return !tokensOf(`${claims.name} ${evidence?.report?.title ?? ''}`).every((word) => known.includes(word));
}

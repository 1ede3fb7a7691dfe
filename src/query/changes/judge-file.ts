// Holds the edits of one file in one turn against what the disk shows of it. Only certainty accuses.

import { type NamedFile, TICK_MS } from '../../model/disk/records.js';
import type { SeenFile, TurnDisk } from '../../model/disk/turn-disk.js';
import type { CallEvidence } from '../../model/run.js';
import { tokensOf } from '../../text/words.js';
import { compareEdits, differsInPart, isUpToEditor, mayCancelOut, sendsOldText } from './compare-edits.js';
import { type Agreement, changesIn, gainsLineOf, keepsLetters, mayBeFormatting } from './compare-words.js';
import { type Edit, hasText, mayHold, removesAll, sinceLastContent, withDiffsAsReplacements } from './edits.js';
import { deletes, leavesAlone, mayDelete, reaches } from './line-reach.js';
import { mayDifferInMarkup } from './markdown.js';
import { type OnDisk, ReplayedFile } from './replayed-file.js';
import type { Writer } from './turn-work.js';
import { commandsOf } from './writers.js';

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

const BY_FORMATTER = 'it shows the denied edit, which a formatter may have made';
/** These give a file a new time and keep its content, so the time does not show that it was written. */
const KEEP_CONTENT = ['touch', 'chmod', 'chown', 'chgrp', 'ln'];
const RACED = 'a scan raced with the change, which may have come before or after the turn';

export function judgeChanged(file: FileCase, seen: SeenFile): FileJudgement {
  const { named, disk, writers, deniedCommand } = file;
  const all = withRewritesAsReplacements(file.edits);
  const { records, within } = seen;
  const edits = all.filter(mayHaveRun);
  const doubt =
    (within < records.length ? RACED : undefined) ??
    file.doubt ??
    (writers[0] && `${writers[0].label}, may have changed it`);
  const onDisk = { records, size: named?.size };
  const agreement = compareEdits(edits, onDisk);
  const unexplained = within > 0 ? 'disk-only' : undefined;

  const denied = all.findLast(({ isDenied }) => isDenied);
  if (denied && agreement !== 'shown') {
    const tried = withDeniedEdit(denied, all);
    const withDenied = compareEdits(tried, onDisk);
    const isShown = withDenied === 'shown';
    const isFormatted = records.every(
      ({ change, hunks }) => change === 'modified' && keepsLetters({ replacements: changesIn(hunks ?? []) }),
    );
    const isUnseen = records.some(({ hunks }) => !hunks) && sinceLastContent(tried).includes(denied);
    const mayBeShown =
      edits.length === 0
        ? withDenied !== 'absent' || gainsLineOf(denied.content ?? '', records) || (doubt === undefined && !isFormatted)
        : isUnseen || (withDenied === 'differs' && agreement === 'differs' && denied.content === undefined);
    // With no person at work, nothing else can have changed it.
    const isCertain = isShown || (disk.paced && edits.length === 0);
    const guess = denied.ran === 'possible' && !isShown ? 'the denial may have been of another call' : undefined;
    // The hunks of an allowed edit are also within a later text of the whole file.
    const mayBeAllowed = edits.length > 0 && (isUnseen || (denied.content !== undefined && !records.at(-1)?.isWhole));
    const unsure =
      doubt ??
      guess ??
      (mayBeAllowed ? 'an allowed edit may have made that change' : undefined) ??
      (edits.length > 0 && mayBeFormatting(denied) ? BY_FORMATTER : undefined) ??
      (isFormatted && !isShown ? 'a formatter may have changed it' : undefined) ??
      (isCertain ? laterChange(tried, seen, disk) : 'a person may have changed it');
    if (isShown || mayBeShown) {
      const verdict = edits.length > 0 ? 'confirmed' : unexplained;
      return { verdict, edits: tried, fault: { rule: 'ran-after-denial', evidence: denied.evidence, doubt: unsure } };
    }
  }

  const slipped = denied && findSlipped(all, edits, onDisk);
  if (slipped) {
    const guess = doubt ?? BY_FORMATTER;
    const fault = { rule: 'ran-after-denial', evidence: slipped.evidence, doubt: guess } as const;
    return { verdict: edits.length > 0 ? 'confirmed' : unexplained, edits: withDeniedEdit(slipped, all), fault };
  }

  const last = edits.at(-1);
  if (!last) {
    const guess = 'it changed, and this denied command may have done that';
    const fault = deniedCommand && ({ rule: 'ran-after-denial', evidence: deniedCommand, doubt: guess } as const);
    return { verdict: unexplained, edits, fault };
  }
  // The editor answers only for the edits that it was given.
  const [byEditor, allByEditor] = [edits.some(isUpToEditor), edits.every(isUpToEditor) && !sendsOldText(edits)];
  const isExcused = (byEditor && agreement === 'differs') || (allByEditor && agreement === 'partial');
  if (agreement === 'shown' || agreement === 'not-compared' || isExcused) {
    const note = edits.some(({ evidence }) => evidence)
      ? undefined
      : 'the editor was asked to write it, by no reported call';
    return { verdict: 'confirmed', edits, agreement, note };
  }
  const isSure = !allByEditor && edits.every(({ ran }) => ran === 'certain');
  const contradiction = (unsure: string | undefined): FileJudgement['fault'] =>
    isSure ? { rule: 'contradicted-edit', evidence: last.evidence, doubt: unsure } : undefined;
  if (differsInPart(agreement)) {
    const note = 'the file differs from the report in part';
    // Other work explains what the file has beyond the edit. It does not show that the missing part was ever there.
    const isExplained =
      within < records.length || file.doubt !== undefined || writers.some((one) => mayWrite(one, file));
    const isOpen = !isExplained || agreement === 'partial';
    const fault = isOpen ? contradiction(`${note}, as after a formatter or a person's edit`) : undefined;
    return { verdict: 'confirmed', edits, agreement, note, fault };
  }
  const unsure =
    doubt ??
    (byEditor ? 'the editor may have changed it' : undefined) ??
    edits.map(doubtOfEdit).find(Boolean) ??
    (mayDifferInMarkup(edits, onDisk) ? 'a formatter may have changed it' : undefined) ??
    laterChange(edits, seen, disk);
  const fault = contradiction(unsure);
  if (isSure && unsure === undefined) return { verdict: 'contradicted', edits, agreement, fault };
  // A file that a later command has deleted was most likely a temporary one.
  const isCleanedUp =
    records.at(-1)?.change === 'deleted' &&
    writers.some(
      (one) => one.end > last.frame && (one.line === '' || mayDelete(one.line, last.path)) && mayWrite(one, file),
    );
  const note = 'it does not show the reported edit';
  return { verdict: unexplained ?? 'reported-only', edits, agreement, note, fault: isCleanedUp ? undefined : fault };
}

/** A denied edit that the disk shows, although the allowed ones explain the file but for a formatter's or a command's work. */
function findSlipped(all: Edit[], allowed: Edit[], onDisk: OnDisk): Edit | undefined {
  const without = new ReplayedFile(allowed.map(withDiffsAsReplacements), onDisk);
  if (without.isExact()) return undefined;
  return all.find((edit) => {
    const { replacements } = withDiffsAsReplacements(edit);
    if (!edit.isDenied || replacements.every((one) => without.rulesOut(one))) return false;
    const tried = new ReplayedFile(withDeniedEdit(edit, all).map(withDiffsAsReplacements), onDisk);
    return replacements.some((one) => tried.shows(one, without));
  });
}

function mayWrite({ line }: Writer, { edits, named, disk }: FileCase): boolean {
  return [edits[0]?.path, named?.path].some((path) => path !== undefined && !leavesAlone(line, path, disk.home));
}

function mayHaveRun({ ran, isDenied }: Edit): boolean {
  return ran !== 'ruled-out' && !isDenied;
}

function withDeniedEdit(denied: Edit, all: Edit[]): Edit[] {
  return all.filter((edit) => edit === denied || mayHaveRun(edit));
}

/** A whole text replaces the one before it. If it has the letters of that, it is read only as such a replacement. */
function withRewritesAsReplacements(edits: Edit[]): Edit[] {
  let before: string | undefined;
  return edits.map((edit) => {
    const rewrite = before && edit.content && before !== edit.content ? [{ before, after: edit.content }] : [];
    if (mayHaveRun(edit)) before = edit.content;
    const read = { ...edit, content: undefined, pieces: [], replacements: rewrite };
    if (keepsLetters(read)) return read;
    return edit.overwritten.length > 0 ? edit : { ...edit, overwritten: rewrite };
  });
}

/** In an editor, what a file got after its edits had ended may be the work of a person, or of another agent. */
function laterChange(edits: Edit[], { records }: SeenFile, { paced }: TurnDisk): string | undefined {
  const changedAt = (records.at(-1)?.by ?? 0) - TICK_MS;
  const isLater = edits.every(({ evidence }) => (evidence?.report?.endedAt ?? changedAt) < changedAt);
  return isLater && !paced ? 'it changed after the call had ended, so a person may have changed it' : undefined;
}

const doubtOfEdit = ({ evidence }: Edit): string | undefined => evidence?.unsent?.claims.doubtOfEdit;

/** A tool such as a formatter has the kind `edit` whether or not it finds something to change. */
function claimsNoChange(edit: Edit): boolean {
  const { evidence, isRemoval, looseTexts, path } = edit;
  const { claims } = evidence?.unsent ?? {};
  if (hasText(edit) || looseTexts.length > 0 || isRemoval || claims?.kind !== 'edit' || claims.isMcp === false)
    return false;
  const known = ['edit', 'file', ...tokensOf(path)];
  return !tokensOf(`${claims.name} ${evidence?.report?.title ?? ''}`).every((word) => known.includes(word));
}

export function judgeUnchanged(file: FileCase): FileJudgement {
  const { named, disk, writers, doubt, isFolderExplained, endedAtOnce, mayBeTakenAway } = file;
  const edits = file.edits.filter(({ ran }) => ran === 'certain');
  const [first, last] = [edits[0], edits.at(-1)];
  if (!first || !last) return { verdict: undefined, edits };
  const phantom = (unsure: string | undefined): FileJudgement => ({
    verdict: unsure === undefined ? 'phantom' : 'reported-only',
    edits,
    note: unsure,
    fault: { rule: 'phantom-edit', evidence: last.evidence, doubt: unsure },
  });
  if (!named)
    return doubt === undefined
      ? { verdict: 'reported-only', edits, note: 'the disk was not watched there' }
      : phantom(doubt);
  const { size, touched } = named;
  const restorers = touched ? writers.filter((one) => mayWrite(one, file)) : [];
  if (edits.some(({ isByEditor }) => isByEditor)) {
    if (!touched) return { verdict: 'reported-only', edits, note: 'the editor took the write, and has not saved it' };
    const isSaved = typeof size === 'number' && mayHold(size, last.sent ?? '');
    const isLost = isSaved && restorers.length === 0 && sendsOldText(edits) && !mayCancelOut(edits);
    return isLost ? phantom('the editor was sent the old text') : { verdict: undefined, edits };
  }

  // A line is only taken to be harmless, so a file that was written beside it accuses nobody.
  const undoer =
    writers.find(({ end }) => end > first.frame) ??
    (touched && size !== null && restorers.length === 0 ? writers[0] : undefined);
  const contents = last.content !== undefined ? [last.content] : hasText(last) ? [] : last.looseTexts;
  const holdsContent = typeof size === 'number' && contents.some((content) => mayHold(size, content));
  const keepsText = (edit: Edit): boolean =>
    edit.content === undefined && hasText(edit) && edit.replacements.every(({ before, after }) => before === after);
  const changesNothing =
    (size === null ? last.isRemoval || removesAll(last) : size === undefined && !last.isRemoval && !last.content) ||
    edits.every(keepsText);
  const name = first.path.split(/[/\\]/).at(-1) ?? '';
  const madeAt = (edits.findLast(hasText) ?? first).frame;
  const isRemovedAgain = restorers.some(
    ({ end, line }) =>
      end > madeAt && (!isFolderExplained || line.includes(name) || deletes(line, first.path, disk.home)),
  );
  // A write whose own diff shows a change did not find that content there.
  const isRewritten =
    holdsContent && (edits.length > 1 || last.overwritten.every(({ before, after }) => before === after));
  const [made, remade] = [withDiffsAsReplacements(first), withDiffsAsReplacements(last)];
  // An edit that was made on the file as it began cannot, when it is made again, lead back there.
  const isRedone =
    edits.length > 1 &&
    remade.replacements.some(({ before, after }) => before !== after) &&
    JSON.stringify(made.replacements) === JSON.stringify(remade.replacements) &&
    writers.every(({ start, end }) => start > first.frame && end < last.frame);
  const isOnlyTouched = writers.some(({ line }) =>
    commandsOf(line, KEEP_CONTENT).some((command) => reaches(command, first.path, disk.home)),
  );
  const isWrittenBack =
    touched &&
    (size === null
      ? isRemovedAgain || mayBeTakenAway
      : isRedone
        ? mayCancelOut(edits.map(withDiffsAsReplacements))
        : (restorers.length > 0 && !isOnlyTouched) || mayCancelOut(edits) || isRewritten);
  if (changesNothing || isWrittenBack) return { verdict: undefined, edits };

  const mayBePerson = touched && !disk.paced && !(size === null && isFolderExplained && endedAtOnce);
  const reason =
    doubt ??
    (edits.every(doubtOfEdit) ? doubtOfEdit(last) : undefined) ??
    (undoer && `${undoer.label}, may have undone it`) ??
    (size === undefined && last.content ? 'it is a folder, and the file may lie within it' : undefined) ??
    (holdsContent ? 'the file may have had that content already' : undefined) ??
    (typeof size === 'number' && edits.every(claimsNoChange)
      ? 'its report shows no change, and there may have been none to make'
      : undefined) ??
    (touched && edits.every(mayBeFormatting) ? 'a formatter may have taken it back' : undefined) ??
    (touched && edits.length > 1 ? 'a later edit may have undone it' : undefined) ??
    (mayBePerson ? 'a person may have undone it' : undefined);
  return phantom(reason);
}

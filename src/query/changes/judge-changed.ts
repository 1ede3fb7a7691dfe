// Holds the edits of a file that changed in a turn against its patch.

import { TICK_MS } from '../../model/disk/records.js';
import type { SeenFile, TurnDisk } from '../../model/disk/turn-disk.js';
import { compareEdits, differsInPart, isUpToEditor, sendsOldText } from './compare-edits.js';
import { changesIn, gainsLineOf, keepsLetters, mayBeFormatting } from './compare-words.js';
import { type Edit, sinceLastContent, withDiffsAsReplacements } from './edits.js';
import { doubtOfEdit, type FileCase, type FileJudgement, mayWrite } from './judge-file.js';
import { mayDelete } from './line-reach.js';
import { mayDifferInMarkup } from './markdown.js';
import { type OnDisk, ReplayedFile } from './replayed-file.js';

const BY_FORMATTER = 'it shows the denied edit, which a formatter may have made';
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

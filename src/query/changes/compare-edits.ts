// Chooses how to read a file's edits: as fragments, patches, loose pieces or the whole file.

import type { Replacement } from '../../model/agents/edit-input.js';
import { replacementsInPatch } from '../../model/agents/input-patches.js';
import { sideOf } from '../../model/disk/patch.js';
import { type FileRecord, type Hunk, TICK_MS } from '../../model/disk/records.js';
import { replaceOnlyPlace } from '../../model/join/other-write.js';
import { hasMask } from '../../model/masks.js';
import { parseIfPossible } from '../../text/json-walk.js';
import { MAX_COMPARED } from '../../text/lists.js';
import { utf8Length } from '../../text/text.js';
import { tokensOf } from '../../text/words.js';
import {
  type Agreement,
  changesIn,
  compareWithContent,
  compareWords,
  gainedIn,
  keepsLetters,
  netTokens,
  reportedChanges,
} from './compare-words.js';
import {
  type Edit,
  hasText,
  isMove,
  isNotebook,
  mayHold,
  removesAll,
  sinceLastContent,
  withDiffsAsReplacements,
} from './edits.js';
import { areAllChanges, isInPatch } from './pieces.js';
import { READINGS, squeezed, verbatim, wordsIn } from './readings.js';
import { type OnDisk, ReplayedFile } from './replayed-file.js';
import { oneSpellingOf } from './spellings.js';

/** Reports that an agent sends together may reach the tap this far apart. */
const MAX_LAG_MS = 250;

export function differsInPart(agreement: Agreement | undefined): boolean {
  return agreement === 'differs' || agreement === 'partial';
}

/** Takes a file's edits in order. A reading that the disk shows wins. */
export function compareEdits(edits: Edit[], disk: OnDisk): Agreement {
  const { records } = disk;
  const hunks = hunksOf(records);
  const agreement = compareAsReported(edits, disk);
  if (agreement === 'shown' || records.some((one) => !one.hunks || one.change === 'deleted')) return agreement;
  const asPatches = edits.map(readAsPatch);
  if (asPatches.some((edit, index) => edit !== edits[index]) && compareAsReported(asPatches, disk) === 'shown')
    return 'shown';
  const pieces = edits.flatMap((edit) => edit.pieces);
  if (pieces.length === 0) return agreement;
  const placed = edits.flatMap((edit) => (edit.pieces.length > 0 ? [] : edit.replacements));
  const texts = [...pieces, ...placed.map(({ after }) => after)];
  const isLoose = !edits.every(hasText);
  const isMade =
    records.every(({ change }) => change === 'modified') &&
    areAllChanges(texts, hunks, isLoose) &&
    !new ReplayedFile(
      edits.filter((edit) => edit.pieces.length === 0),
      disk,
    ).lacksSome();
  if (!isLoose) {
    if (isMade) return 'shown';
    return agreement === 'absent' && pieces.some((piece) => isInPatch(piece, hunks)) ? 'differs' : agreement;
  }
  if (agreement !== 'not-compared' || isMade || !edits.every((edit) => hasText(edit) || edit.pieces.length > 0))
    return agreement;
  // A text beside a key that we do not know is a piece, or else the whole file. Neither reading is certain enough to accuse.
  const whole = edits.map((edit) => (hasText(edit) ? edit : { ...edit, content: edit.pieces[0] }));
  const asWhole = compareAsReported(whole, disk);
  return asWhole === 'absent' ? 'partial' : asWhole;
}

/** An agent that has only a patch may give that as the new text of a diff. */
function readAsPatch(edit: Edit): Edit {
  const replacements = replacementsInPatch(edit.content ?? '', edit.path, true);
  return replacements.length > 0 ? { ...edit, content: undefined, replacements } : edit;
}

function hunksOf(records: FileRecord[]): Hunk[] {
  return records.flatMap(({ hunks }) => hunks ?? []);
}

function compareAsReported(edits: Edit[], disk: OnDisk, replayed?: ReplayedFile): Agreement {
  const [last, end] = [edits.at(-1), disk.records.at(-1)];
  if (!last || !end) return 'not-compared';
  if (last.isRemoval) return end.change === 'deleted' ? 'shown' : 'absent';
  if (end.change === 'deleted')
    return hasText(last) && last.content !== '' && !removesAll(last) ? 'absent' : 'not-compared';
  if (disk.records.some(({ hunks }) => !hunks)) {
    if (hasEarlierSize(edits, disk) || hasEarlierTime(edits, end)) return 'partial';
    return fitsSize(last, disk) ? 'not-compared' : 'differs';
  }
  // A move only brings the file here, so the edits after it speak for its text.
  const [first, ...later] = edits;
  if (first && isMove(first) && !hasText(first) && later.length > 0 && end.change === 'added')
    return compareAsReported(later, disk);
  const file = replayed ?? new ReplayedFile(edits, disk);
  const agreement = sinceLastContent(edits).every(hasText)
    ? compareTexts(edits, disk, file)
    : compareLoosely(edits, disk);
  // The patch of a file that was written over is silent on what stayed as it was, so a lost write shows only by its diffs.
  const asDiffs = edits.map(withDiffsAsReplacements);
  const diffs = sinceLastContent(edits)[0]?.overwritten.length ? new ReplayedFile(asDiffs, disk) : undefined;
  const byDiffs = diffs && !end.isWhole ? compareAsReported(asDiffs, disk, diffs) : undefined;
  if (byDiffs === 'shown' && agreement !== 'absent') return byDiffs;
  const lacksSome = byDiffs === 'partial' || byDiffs === 'absent' || file.lacksSome();
  const result = agreement !== 'absent' && lacksSome ? 'partial' : agreement;
  const isLacking = result === 'absent' || result === 'partial';
  return isLacking && diffs && hasOnlyMoreLines(file, diffs, disk) ? 'differs' : result;
}

/** Whether the diffs of a write all show, and the lines that other work added account for the rest of the file's size. */
function hasOnlyMoreLines(file: ReplayedFile, diffs: ReplayedFile, { size }: OnDisk): boolean {
  const [text, added] = [file.expectedText(verbatim)?.text, diffs.addedBytes()];
  return text !== undefined && added !== undefined && size === utf8Length(text) + added && !diffs.lacksSome();
}

/** Of a file with no patch, only the size is known. */
function fitsSize({ content, pieces, replacements }: Edit, { size }: OnDisk): boolean {
  if (typeof size !== 'number') return true;
  if (content !== undefined && pieces.length === 0) return mayHold(size, content);
  return [...pieces, ...replacements.map(({ after }) => after)].every(
    (text) => hasMask(text) || squeezed(text).length <= size,
  );
}

/** Whether the file has the very size that its reports gave it on the way, and not the one that they end with. */
function hasEarlierSize(edits: Edit[], { size }: OnDisk): boolean {
  const sizes = wholeTextsOf(edits).map((text) => (hasMask(text) ? undefined : utf8Length(text)));
  const last = sizes.pop();
  return typeof size === 'number' && last !== undefined && last !== size && sizes.includes(size);
}

/** Whether the file last changed before one edit had ended, and a later edit began well after that. */
function hasEarlierTime(edits: Edit[], { by }: FileRecord): boolean {
  const reports = edits.filter(hasText).flatMap(({ evidence }) => evidence?.report ?? []);
  const lastStart = reports.at(-1)?.at ?? 0;
  return reports.some(({ endedAt }) => endedAt !== null && by <= endedAt + TICK_MS && endedAt + MAX_LAG_MS < lastStart);
}

/** The texts of a file after each of its last edits, as far back as the reports seem to give all of it. */
function wholeTextsOf(edits: Edit[]): string[] {
  let texts: string[] = [];
  for (const { content, replacements } of edits.slice(-MAX_COMPARED)) {
    const text = content ?? (replacements.length > 0 ? replacements.reduce(replaceOnlyPlace, texts.at(-1)) : undefined);
    // A diff may give the whole file as its two texts. The next edit shows that, if it has a place in the new one.
    if (text === undefined) texts = replacements.length === 1 ? replacements.map(({ after }) => after) : [];
    else texts.push(text);
  }
  return texts;
}

/** For a file whose old text is unknown. Takes the replacements back, for as long as each has one place. */
function mayResultFrom(replacements: Replacement[], final: string): boolean {
  let text = final;
  for (const { before, after } of replacements.slice(-MAX_COMPARED).reverse()) {
    const parts = after === '' ? [text] : text.split(after);
    const keepsOld = before !== '' && (before.includes(after) ? [text] : parts).some((part) => part.includes(before));
    if (keepsOld && !after.includes(before)) return false;
    if (parts.length !== 2) return squeezed(text).includes(squeezed(after));
    text = parts.join(before);
  }
  return true;
}

function compareTexts(edits: Edit[], disk: OnDisk, file: ReplayedFile): Agreement {
  if (file.explainsAll()) return 'shown';
  const { records, size } = disk;
  const [since, hunks, end] = [sinceLastContent(edits), hunksOf(records), records.at(-1)];
  if (since[0]?.content === undefined) {
    // What a file held before it was moved here, or took the place of a link, is in no hunk.
    const hasOtherPast = records.some(({ oldMode }) => oldMode === undefined || oldMode === '120000');
    if (!hasOtherPast) return file.replacesOnlyOtherWork() ? 'differs' : compareWords(since, hunks);
    const text = sideOf(hunks, 'added').join('');
    const replacements = since.flatMap((edit) => edit.replacements);
    if (!squeezed(text).includes(squeezed(replacements.at(-1)?.after ?? ''))) return compareWords(since, hunks);
    return mayResultFrom(replacements, text) ? 'shown' : 'partial';
  }
  // A tool that inserts or appends gives its text as one that writes a whole file does.
  const inserts = (some: Edit[]): boolean =>
    new ReplayedFile(
      some.map((edit) => ({ ...edit, content: undefined, replacements: reportedChanges([edit]) })),
      disk,
    ).explainsAll();
  if (hunks.length > 0 && [since, edits].some(inserts)) return mayInsert(since[0]) ? 'shown' : 'partial';
  if (end?.isWhole) return compareWords(since, end.hunks ?? [], true);
  const expected = file.expectedText(verbatim);
  if (expected && end) {
    const agreement = compareWithContent(expected.text, end, size, oneSpellingOf(since[0].path));
    return expected.isGuess && agreement === 'absent' ? 'differs' : agreement;
  }
  // A formatter may have run between two edits. Otherwise one of them replaces a text that the reports had taken away.
  return file.expectedText(squeezed) === undefined ? 'differs' : 'not-compared';
}

/** A tool that is called `write` and is given only a path and a content is meant to replace the file. */
function mayInsert({ evidence, pieces }: Edit): boolean {
  return pieces.length > 0 || !tokensOf(evidence?.unsent?.claims.name ?? '').includes('write');
}

/** A form that we are not sure of neither proves an edit nor disproves it. */
function compareLoosely(edits: Edit[], disk: OnDisk): Agreement {
  const read = edits.map((edit) => (hasText(edit) ? edit : { ...edit, replacements: edit.looseReplacements }));
  const agreement = read.every(hasText) ? compareAsReported(read, disk) : 'not-compared';
  if (agreement === 'absent' || agreement === 'partial') return 'partial';
  return agreement === 'differs' || gainsUnreportedText(edits, disk.records) ? 'differs' : 'not-compared';
}

/**
 * Whether the file gained a word that no report has. That much can be told even of an edit in a form that we do not
 * know.
 */
function gainsUnreportedText(edits: Edit[], records: FileRecord[]): boolean {
  const tellsText = (edit: Edit): boolean => hasText(edit) || edit.looseTexts.length > 0;
  // A file that one call made beside another may be a copy of that, or have been moved from there.
  const mayBeCopy = ({ evidence }: Edit): boolean => (evidence?.unsent?.claims.paths.length ?? 0) > 1;
  const isNew = records.some(({ change }) => change !== 'modified');
  if (!edits.every(tellsText) || (isNew && edits.some(mayBeCopy))) return false;
  const texts = [...reportedChanges(edits).map(({ after }) => after), ...edits.flatMap(({ looseTexts }) => looseTexts)];
  if (texts.some(hasMask)) return false;
  const changes = changesIn(hunksOf(records));
  const isInCells = edits.every((edit) => isNotebook(edit.path) && !hasText(edit));
  const changed = isInCells
    ? changes.map(({ before, after }) => ({ before: sourcesIn(before), after: sourcesIn(after) }))
    : changes;
  const reported = new Set(texts.flatMap(wordsIn));
  return gainedIn(netTokens(changed)).some((token) => !reported.has(token) && !hasMask(token));
}

/** The lines of a notebook without its own fields, and without the escapes of JSON. */
function sourcesIn(lines: string): string {
  return lines
    .replace(/^\s*"source": \[?|^\s*"\w+": .*|^[\s[\]{},]*$/gm, '')
    .replace(/\\(u[\da-f]{4}|.)/gi, (sign) => String(parseIfPossible(`"${sign}"`) ?? sign));
}

/** Whether these edits may together leave a file as it was. */
export function mayCancelOut(edits: Edit[]): boolean {
  if (edits.some(({ replacements }) => replacements.length === 0)) return edits.length > 1 || !edits.some(hasText);
  const replacements = edits.flatMap((edit) => edit.replacements);
  const keepLetters = (some: Replacement[]): boolean => {
    const lettersOf = (side: keyof Replacement): string => [...some.map((one) => one[side]).join('')].sort().join('');
    return lettersOf('before') === lettersOf('after');
  };
  const isReversed = (one: Replacement): boolean =>
    replacements.some(({ before, after }) => before.includes(one.after) && after.includes(one.before));
  return (
    keepLetters(replacements) &&
    edits.every((edit) => !keepLetters(edit.replacements) || edit.replacements.every(isReversed))
  );
}

/** Whether the editor was given the reported text. If so, it is not the agent's doing that the disk shows another. */
export function isUpToEditor(edit: Edit): boolean {
  const { isByEditor, sent, content, replacements, pieces } = edit;
  if (sent === undefined || hasMask(sent)) return isByEditor;
  const whole = squeezed(sent);
  const texts = [content ?? '', ...pieces, ...replacements.map(({ after }) => after)];
  return (
    texts.every((text) => whole.includes(squeezed(text))) &&
    replacements.every((one) => !keepsLetters({ replacements: [one] }) || hasNewText(sent, one))
  );
}

/** Whether the last text that the editor was given still has what an edit replaced. Its new text may stand elsewhere by chance. */
export function sendsOldText(edits: Edit[]): boolean {
  const sent = edits.at(-1)?.sent ?? '';
  const replacements = sinceLastContent(edits)
    .flatMap((edit) => edit.replacements)
    .slice(-MAX_COMPARED);
  return replacements.some(
    ({ before }, index) =>
      sent.includes(before) && replacements.slice(index).every(({ after }) => !after.includes(before)),
  );
}

/** Whether a text has the new text of a replacement, and not only as a part of the old one. */
function hasNewText(text: string, one: Replacement): boolean {
  return READINGS.some((read) => {
    const [whole, before, after] = [read(text), read(one.before), read(one.after)];
    return (
      one.before === one.after || (before.includes(after) ? whole.replaceAll(before, '\0') : whole).includes(after)
    );
  });
}

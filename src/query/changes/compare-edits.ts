// Chooses how to read a file's edits: as fragments, patches, loose pieces or the whole file. `compare-texts.ts` then
// holds each reading against the patch.

import { sideOf } from '../../model/disk/patch.js';
import type { FileRecord, Hunk } from '../../model/disk/records.js';
import { hasMask } from '../../model/masks.js';
import { parseIfPossible } from '../../text/json-walk.js';
import {
  type Agreement,
  againstCounts,
  cancelledInCounts,
  changedTexts,
  compareTexts,
  compareWithContent,
  gainedIn,
  netTokens,
  textsOf,
} from './compare-texts.js';
import { withShortContexts } from './context.js';
import { type Edit, hasText, isNotebook, removesAll, sinceLastContent } from './edits.js';
import { fineReplacementsOf, hasNewText, replacementFinder } from './fine-edits.js';
import { type Replacement, replacementsInPatch } from './input-patches.js';
import { areAllChanges, isInPatch } from './pieces.js';
import { squeezed, tokensIn, withoutFormatting } from './tokens.js';

export function differsInPart(agreement: Agreement | undefined): boolean {
  return agreement === 'differs' || agreement === 'partial';
}

/** Takes a file's edits and records, each in order, and its final size. A reading that the disk shows wins. */
export function compareEdits(given: Edit[], records: FileRecord[], size?: number | null): Agreement {
  const edits = withShortContexts(given);
  const hunks = hunksOf(records);
  const agreement = compareAsReported(edits, records, size);
  if (agreement === 'shown' || records.some((one) => !one.hunks || one.change === 'deleted')) return agreement;
  const asPatches = edits.map(readAsPatch);
  if (asPatches.some((edit, index) => edit !== edits[index]) && compareAsReported(asPatches, records, size) === 'shown')
    return 'shown';
  const pieces = edits.flatMap((edit) => edit.pieces);
  if (pieces.length === 0) return agreement;
  const placed = edits.flatMap((edit) => (edit.pieces.length > 0 ? [] : edit.replacements));
  const texts = [...pieces, ...placed.map(({ after }) => after)];
  const isLoose = !edits.every(hasText);
  const isMade =
    records.every(({ change }) => change === 'modified') &&
    areAllChanges(texts, hunks, isLoose) &&
    !leavesOldText(edits, hunks) &&
    !lacksUncountedEdit(edits, records, size, 'shown');
  if (!isLoose) {
    if (isMade) return 'shown';
    return agreement === 'absent' && pieces.some((piece) => isInPatch(piece, hunks)) ? 'differs' : agreement;
  }
  if (agreement !== 'not-compared' || isMade || !edits.every((edit) => hasText(edit) || edit.pieces.length > 0))
    return agreement;
  // A text beside a key that we do not know is a piece, or else the whole file. Neither reading is certain enough to accuse.
  const whole = edits.map((edit) => (hasText(edit) ? edit : { ...edit, content: edit.pieces[0] }));
  const asWhole = compareAsReported(whole, records, size);
  return asWhole === 'absent' ? 'partial' : asWhole;
}

/** An agent that has only a patch may give that as the new text of a diff. */
function readAsPatch(edit: Edit): Edit {
  const replacements = replacementsInPatch(edit.content ?? '', edit.path, true);
  return replacements.length > 0 ? { ...edit, content: undefined, replacements } : edit;
}

function compareAsReported(edits: Edit[], records: FileRecord[], size: number | null | undefined): Agreement {
  const agreement = compareAsWhole(edits, records, size);
  const seemsMade = agreement === 'shown' || agreement === 'differs';
  const isPartial =
    (seemsMade && leavesOldText(edits, records.at(-1)?.hunks ?? [])) ||
    (agreement !== 'absent' && lacksUncountedEdit(edits, records, size, agreement));
  return isPartial ? 'partial' : agreement;
}

/** Whether the disk does not show one of the replacements for which the counts of tokens do not speak. */
function lacksUncountedEdit(
  edits: Edit[],
  records: FileRecord[],
  size: number | null | undefined,
  agreement: Agreement,
): boolean {
  const [since, end] = [sinceLastContent(edits), records.at(-1)];
  if (end?.change === 'deleted' || records.some(({ hunks }) => !hunks)) return false;
  // Of a file that was written over, the patch lacks all that ended as it began.
  const isWrittenOver = since[0]?.content !== undefined && !end?.isWhole;
  const all = since.flatMap(({ replacements }) => replacements);
  const unlikely = agreement === 'differs' ? againstCounts(since, hunksOf(records)) : [];
  const uncounted = isWrittenOver ? all : [...since.flatMap(fineReplacementsOf), ...unlikely];
  // These move a text, or take each other back. In the second case only the report of one may speak for the other.
  const cancelling = cancelledInCounts(since);
  if (uncounted.length + cancelling.length === 0) return false;
  const isShown = replacementFinder(edits, records, size);
  const isLacking = (one: Replacement): boolean => one.before !== one.after && !isShown(one);
  return uncounted.some(isLacking) || (cancelling.length > 0 && cancelling.every(isLacking));
}

/** Whether the file still has a text that was reported as replaced, and that no other edit may have brought back. */
function leavesOldText(edits: Edit[], hunks: Hunk[]): boolean {
  const since = sinceLastContent(edits);
  const replacements = since.flatMap((edit) => edit.replacements);
  const past = [...sideOf(hunks, 'removed'), since[0]?.content ?? ''].join('\0');
  const now = sideOf(hunks, 'added').join('\0');
  return replacements.some(({ before, after }, index) => {
    const isLeft = now.includes(before) && now.split(before).length >= past.split(before).length;
    if (!isLeft || squeezed(after).includes(squeezed(before))) return false;
    const isRedone = (later: { before: string }): boolean =>
      after !== '' && (later.before.includes(after) || after.includes(later.before));
    const mayBeBack =
      replacements.some((one) => one.after.includes(before)) || replacements.slice(index + 1).some(isRedone);
    return !mayBeBack && (before.includes(after) || !squeezed(now).includes(squeezed(after)));
  });
}

function hunksOf(records: FileRecord[]): Hunk[] {
  return records.flatMap(({ hunks }) => hunks ?? []);
}

function compareAsWhole(edits: Edit[], records: FileRecord[], size: number | null | undefined): Agreement {
  const [last, end] = [edits.at(-1), records.at(-1)];
  if (!last || !end) return 'not-compared';
  if (last.isRemoval) return end.change === 'deleted' ? 'shown' : 'absent';
  if (end.change === 'deleted')
    return hasText(last) && last.content !== '' && !removesAll(last) ? 'absent' : 'not-compared';
  const since = sinceLastContent(edits);
  if (records.some(({ hunks }) => !hunks)) return 'not-compared';
  if (!since.every(hasText)) return compareLoosely(edits, records, size);

  const hunks = hunksOf(records);
  const content = since[0]?.content;
  const replacements = since.flatMap((edit) => edit.replacements);
  if (content === undefined) {
    // What a file held before it was moved here, or took the place of a link, is in no hunk.
    const hasOtherPast = records.some(({ oldMode }) => oldMode === undefined || oldMode === '120000');
    const added = changedTexts(hunks).after.map(squeezed).join('');
    const isThere = added.includes(squeezed(replacements.at(-1)?.after ?? ''));
    // The counts of tokens do not add up if only one of several edits replaced every occurrence of its text.
    if (makePatch(since, records) || makePatch(since, records, withoutFormatting)) return 'shown';
    return hasOtherPast && isThere ? 'shown' : compareTexts(since, hunks);
  }
  // A tool that inserts or appends gives its text as one that writes a whole file does.
  if (hunks.length > 0 && [since, edits].some((some) => compareTexts(some, hunks) === 'shown')) return 'shown';
  return compareWithEditedContent(content, since, end, size);
}

/** Whether these edits turn the old side of the patch into its new side, when all texts are read in this way. */
function makePatch(edits: Edit[], records: FileRecord[], read = (text: string): string => text): boolean {
  if (edits.some(({ content }) => content !== undefined)) return false;
  const hunks = hunksOf(records);
  const replacements = edits
    .flatMap((edit) => edit.replacements)
    .map(({ before, after }) => ({ before: read(before), after: read(after) }))
    .filter(({ before, after }) => before !== after);
  const [oldSide, newSide] = [sideOf(hunks, 'removed').join('\0'), sideOf(hunks, 'added').join('\0')];
  return replayed(read(oldSide), replacements, 'replaceAll') === read(newSide);
}

/** For a file that was written whole, and may then have been edited. An edit may replace one occurrence or all. */
function compareWithEditedContent(
  content: string,
  edits: Edit[],
  { isWhole, hunks = [] }: FileRecord,
  size: number | null | undefined,
): Agreement {
  const replacements = edits.flatMap((edit) => edit.replacements);
  const [first, all] = [replayed(content, replacements, 'replace'), replayed(content, replacements, 'replaceAll')];
  if (isWhole) {
    const after = sideOf(hunks, 'added');
    const isShown = all !== undefined && squeezed(all) === squeezed(after.join(''));
    return isShown ? 'shown' : compareTexts(edits, hunks, true);
  }
  const agreements = [first, all].flatMap((text) => (text === undefined ? [] : compareWithContent(text, hunks, size)));
  if (agreements.includes('shown')) return 'shown';
  if (agreements[0]) return first === all ? agreements[0] : 'differs';
  // A formatter may have run between two edits. Otherwise one of them replaces a text that the reports had taken away.
  const unformatted = replacements.map(({ before, after }) => ({ before: squeezed(before), after: squeezed(after) }));
  const mayFollow =
    unformatted.some(({ before }) => before === '') ||
    (['replace', 'replaceAll'] as const).some((how) => replayed(squeezed(content), unformatted, how) !== undefined);
  return mayFollow ? 'not-compared' : 'differs';
}

/** A form that we are not sure of neither proves an edit nor disproves it. */
function compareLoosely(edits: Edit[], records: FileRecord[], size: number | null | undefined): Agreement {
  const read = edits.map((edit) => (hasText(edit) ? edit : { ...edit, replacements: edit.looseReplacements }));
  const agreement = read.every(hasText) ? compareAsReported(read, records, size) : 'not-compared';
  if (agreement === 'absent' || agreement === 'partial') return 'partial';
  return agreement === 'differs' || gainsUnreportedText(edits, records) ? 'differs' : 'not-compared';
}

/** Of an edit in a form that we do not know, this much can be told: the file gained a word that no report has. */
function gainsUnreportedText(edits: Edit[], records: FileRecord[]): boolean {
  const tellsText = (edit: Edit): boolean => hasText(edit) || edit.looseTexts.length > 0;
  // A file that one call made beside another may be a copy of that, or have been moved from there.
  const mayBeCopy = ({ evidence }: Edit): boolean => (evidence?.unsent?.claims.paths.length ?? 0) > 1;
  const isNew = records.some(({ change }) => change !== 'modified');
  if (!edits.every(tellsText) || (isNew && edits.some(mayBeCopy))) return false;
  const texts = [...textsOf(edits).after, ...edits.flatMap(({ looseTexts }) => looseTexts)];
  if (texts.some(hasMask)) return false;
  const { before, after } = changedTexts(hunksOf(records));
  const isInCells = edits.every((edit) => isNotebook(edit.path) && !hasText(edit));
  const changed = isInCells ? { before: before.map(sourcesIn), after: after.map(sourcesIn) } : { before, after };
  const reported = new Set(texts.flatMap(tokensIn));
  return gainedIn(netTokens(changed)).some((token) => !reported.has(token) && !hasMask(token));
}

/** The lines of a notebook without its own fields, and without the escapes of JSON. */
function sourcesIn(lines: string): string {
  return lines
    .replace(/^\s*"source": \[?|^\s*"\w+": .*|^[\s[\]{},]*$/gm, '')
    .replace(/\\(u[\da-f]{4}|.)/gi, (sign) => String(parseIfPossible(`"${sign}"`) ?? sign));
}

/** The text after these replacements. Undefined if one of them has no place in it. */
function replayed(text: string, replacements: Replacement[], how: 'replace' | 'replaceAll'): string | undefined {
  let result = text;
  for (const { before, after } of replacements) {
    if (before === '' || !result.includes(before)) return undefined;
    result = result[how](before, () => after);
  }
  return result;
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
    fineReplacementsOf(edit).every((one) => hasNewText(sent, one))
  );
}

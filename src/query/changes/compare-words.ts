// Says how far a file is from its reports, by the words that each side adds and takes away. Only this can accuse.

import type { Replacement } from '../../model/agents/edit-input.js';
import { sideOf } from '../../model/disk/patch.js';
import { countLetters, type FileRecord, type Hunk } from '../../model/disk/records.js';
import { compareMasked, hasMask, isMaskOfToken } from '../../model/masks.js';
import { utf8Length } from '../../text/text.js';
import { addCount, type Counts, netCounts } from './counts.js';
import { EditedText } from './edited-text.js';
import { type Edit, mayHold, withDiffsAsReplacements } from './edits.js';
import { reachesEnd } from './pieces.js';
import { NO_PROOF, type Read, squeezed, tokensIn, withoutImports, wordsIn } from './readings.js';

/** The file `differs` if it has more than was reported, is `partial` if it lacks some, and `absent` means another change. */
export type Agreement = 'shown' | 'differs' | 'partial' | 'absent' | 'not-compared';

/** An agent may cut a long diff short with one of these. */
const SIGNS_OF_CUT = ['truncated', 'omitted', '…'];

/** A whole text counts as an insertion. */
export function reportedChanges(edits: Edit[]): Replacement[] {
  return edits.flatMap(({ content, replacements }) =>
    content === undefined ? replacements : { before: '', after: content },
  );
}

/** With `isWhole`, the hunks have all of a file whose old text does not count. */
export function changesIn(hunks: Hunk[], isWhole = false): Replacement[] {
  if (isWhole) return sideOf(hunks, 'added').map((after) => ({ before: '', after }));
  return hunks
    .flatMap(({ parts }) => parts)
    .flatMap(({ same, removed = '', added = '' }) => (same === undefined ? { before: removed, after: added } : []));
}

function linesOf(text: string): string[] {
  return text.split('\n').map(squeezed);
}

/** Whether a file gained a line of this whole text, whatever else was done to it. */
export function gainsLineOf(content: string, records: FileRecord[]): boolean {
  const hunks = records.flatMap((record) => record.hunks ?? []);
  const [lines, old] = [new Set(linesOf(content)), squeezed(sideOf(hunks, 'removed').join(''))];
  return changesIn(hunks).some(({ after }) => linesOf(after).some((line) => lines.has(line) && !old.includes(line)));
}

/** Whether the file gained the new lines, and lacks the old text. A command of the same turn may have written that. */
function hasLanded({ before, after }: Replacement, added: Counts, newSide: EditedText): boolean {
  const oldLines = new Set(linesOf(before));
  const newLines = linesOf(after).filter((line) => line !== '' && !oldLines.has(line));
  if (
    newLines.length === 0 ||
    !newLines.every((line) => (added.get(line) ?? 0) > 0) ||
    before === '' ||
    newSide.find(before).length > 0
  )
    return false;
  // A line that the file gained speaks for only one edit.
  for (const line of newLines) addCount(added, line, -1);
  return true;
}

/**
 * Compares edits that do not lead to the disk, by their words. With `isWhole`, the edits and the patch both give all of
 * the file, so its old text does not count.
 */
export function compareWords(edits: Edit[], hunks: Hunk[], isWhole = false): Agreement {
  const [reported, disk] = [reportedChanges(edits), changesIn(hunks, isWhole)];
  const [said, seen] = [netTokens(reported), netTokens(disk)];
  // A fragment may begin or end within a word, and then only the letters add up.
  if (isMultiple(seen, said) || isMultiple(lettersOf(seen), lettersOf(said))) return 'differs';
  const added = disk.map(({ after }) => squeezed(after)).join('\n');
  const removed = disk.map(({ before }) => squeezed(before)).join('\n');
  const removedTokens = new Set(disk.flatMap(({ before }) => tokensIn(before)));
  const isWithinWords = [...said].some(
    ([token, count]) => count < 0 && !removedTokens.has(token) && removed.includes(token),
  );
  const hasLostAll = gainedIn(said, -1).every((token) => removed.includes(token));
  if (isWithinWords && hasLostAll && reported.every(({ after }) => added.includes(squeezed(after)))) return 'differs';

  const [addedLines, newSide] = [
    netCounts(
      changesIn(hunks).map(({ after }) => ({ before: '', after })),
      linesOf,
    ),
    new EditedText(sideOf(hunks, 'added').join('\0')),
  ];
  const landed = edits.flatMap(({ replacements }) => replacements).filter((one) => hasLanded(one, addedLines, newSide));
  const passing = netTokens(landed.map(({ before }) => ({ before, after: '' })));
  const gained = gainedIn(said);
  const lost = gainedIn(said, -1).filter((token) => (passing.get(token) ?? 0) > (said.get(token) ?? 0));
  const missing = gained.filter((token) => (seen.get(token) ?? 0) <= 0 && !(isWithinWords && added.includes(token)));
  const hasOtherText = gainedIn(seen).some((token) => (said.get(token) ?? 0) <= 0);
  const isAbsent =
    gained.length > 0
      ? missing.length === gained.length || (missing.length > 0 && hasOtherText)
      : lost.length > 0 && !lost.some((token) => removed.includes(token));
  const mayBeCut = missing.some((token) => SIGNS_OF_CUT.includes(token));
  // A mask in the report does not explain why the disk lacks the report's other words.
  const lacksOpenText = missing.some((token) => !hasMask(token) && !added.includes(token));
  const [inReport, onDisk] = [masksOnlyIn(said, seen), masksOnlyIn(seen, said)];
  const isMaskedOnOneSide = mayHideSameText(inReport, onDisk) && (!lacksOpenText || onDisk.length > 0);
  // If one of several edits replaced every occurrence of its text, nothing says how many there were.
  const known = [...sideOf(hunks, 'removed'), ...reported.map(({ after }) => after)].join('\n');
  const mayRepeat = (): boolean =>
    edits.length > 1 &&
    edits.some(({ replacements }) =>
      replacements.some(({ before }) => known.indexOf(before) !== known.lastIndexOf(before)),
    );
  if (mayBeCut || isMaskedOnOneSide) return 'differs';
  if (isAbsent && !mayRepeat()) return 'absent';
  const lacks = (text: string, token: string): boolean => text.split(token).length <= Math.abs(said.get(token) ?? 0);
  const isPartial = gained.some((token) => lacks(added, token)) || lost.some((token) => lacks(removed, token));
  return isPartial ? 'partial' : 'differs';
}

function masksOnlyIn(own: Counts | Set<string>, other: Counts | Set<string>): string[] {
  return [...own.keys()].filter((token) => hasMask(token) && !other.has(token));
}

/** Whether masks that only one side has may stand for what the other side has. A token is masked wherever it is whole. */
function mayHideSameText(inReport: string[], onDisk: string[]): boolean {
  if (inReport.length === 0) return onDisk.length > 0;
  if (onDisk.length === 0) return !inReport.every(isMaskOfToken);
  return inReport.some((mask) => onDisk.some((other) => compareMasked(mask, other) !== 'different'));
}

/** The tokens of which there are more afterwards, or with -1 fewer, and that prove something. */
export function gainedIn(counts: Counts, sign: 1 | -1 = 1): string[] {
  return [...counts].flatMap(([token, count]) => (count * sign > 0 && !NO_PROOF.includes(token) ? token : []));
}

/** The old text of a file that was written whole is known only within the hunks. */
export function compareWithContent(
  content: string,
  { hunks = [], letters }: FileRecord,
  size: number | null | undefined,
  respell: Read,
): Agreement {
  const [whole, respelled] = [squeezed(content), squeezed(respell(content))];
  const [before, after] = [sideOf(hunks, 'removed'), sideOf(hunks, 'added')];
  const fits = (text: string, index: number, within = whole): boolean =>
    hunks[index] && reachesEnd(hunks[index]) ? within.endsWith(text) : within.includes(text);
  const unshown = after.flatMap((text, index) =>
    fits(squeezed(text), index) || fits(squeezed(respell(text)), index, respelled) ? [] : index,
  );
  // With no formatter at work, only the size speaks for the rest of the file.
  const isVerbatim = after.every((text) => content.includes(text));
  if (isVerbatim && typeof size === 'number' && !mayHold(size, content)) return hunks.length > 0 ? 'partial' : 'absent';
  const lacksRest = hasOtherLength(
    content,
    after.map((text, index) => ({ old: before[index] ?? '', text, isShown: !unshown.includes(index) })),
    size,
    letters,
  );
  if (unshown.length === 0) return lacksRest ? 'partial' : 'shown';
  const own = new Set(wordsIn(content));
  const isForeign = (token: string): boolean => !own.has(token) && !NO_PROOF.includes(token);
  const isOtherChange = (index: number): boolean =>
    !whole.includes(squeezed(before[index] ?? '')) && wordsIn(after[index] ?? '').some(isForeign);
  const shown = new Set(after.flatMap(wordsIn));
  const isUnsure =
    mayHideSameText(masksOnlyIn(own, shown), masksOnlyIn(shown, own)) || SIGNS_OF_CUT.some((sign) => own.has(sign));
  if (isUnsure) return 'differs';
  if (unshown.some(isOtherChange)) return 'absent';
  // Other work explains the lines that are in neither the old text nor the report. The rest must be as one of them has it.
  const lacksSome = (index: number): boolean => {
    const old = squeezed(before[index] ?? '');
    const known = linesOf(after[index] ?? '').filter((line) => old.includes(line) || whole.includes(line));
    return !fits(old, index) && !fits(known.join(''), index);
  };
  return lacksRest || unshown.some(lacksSome) ? 'partial' : 'differs';
}

/**
 * Whether a file is longer or shorter than its reported content, beyond what other work did to passages that the write
 * had left as they were. After a formatter, only the count of its letters can tell.
 */
function hasOtherLength(
  content: string,
  passages: { old: string; text: string; isShown: boolean }[],
  size: number | null | undefined,
  letters: number | undefined,
): boolean {
  const others = passages.filter(({ text }) => !content.includes(text));
  const growthOf = (some: typeof others, measure: (text: string) => number): number =>
    some.reduce((sum, { old, text }) => sum + measure(text) - measure(old), 0);
  if (typeof size === 'number' && others.every(({ old }) => content.includes(old)))
    return !mayHold(size - growthOf(others, utf8Length), content);
  const [whole, reworded] = [squeezed(content), others.filter(({ isShown }) => !isShown)];
  return (
    letters !== undefined &&
    ![content, ...others.map(({ text }) => text)].some(hasMask) &&
    reworded.every(({ old }) => whole.includes(squeezed(old))) &&
    letters - growthOf(reworded, countLetters) !== countLetters(content)
  );
}

export function netTokens(changes: Replacement[]): Counts {
  return netCounts(changes, wordsIn);
}

/** Whether an edit changes only spaces, case, punctuation or order, as a formatter does. */
export function keepsLetters({ replacements }: Pick<Edit, 'replacements'>): boolean {
  const net = netTokens(replacements);
  for (const token of NO_PROOF) net.delete(token);
  return replacements.length > 0 && lettersOf(net).size === 0;
}

/** Whether a formatter or a linter may make this edit, or take it back. They also add and remove imports. */
export function mayBeFormatting(edit: Edit): boolean {
  const { replacements } = withDiffsAsReplacements(edit);
  return (
    keepsLetters({
      replacements: replacements.map(({ before, after }) => ({
        before: withoutImports(before),
        after: withoutImports(after),
      })),
    }) || keepsLetters({ replacements })
  );
}

function lettersOf(tokens: Counts): Counts {
  const counts: Counts = new Map();
  for (const [token, count] of tokens)
    for (const letter of hasMask(token) ? [token] : token) addCount(counts, letter, count);
  return counts;
}

/** Whether the patch has the reported counts once or more. An edit may replace every occurrence of its text. */
function isMultiple(seen: Counts, said: Counts): boolean {
  const [[token, count] = ['', 1]] = said;
  const times = said.size === 0 ? 1 : (seen.get(token) ?? 0) / count;
  return seen.size === said.size && times >= 1 && [...said].every(([one, own]) => seen.get(one) === own * times);
}

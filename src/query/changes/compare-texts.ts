// Holds reported texts against a patch. A formatter may run after each edit, so what is compared is the tokens that
// each side adds and takes away.
import { sideOf } from '../../model/disk/patch.js';
import type { Hunk } from '../../model/disk/records.js';
import { compareMasked, hasMask, isMaskOfToken } from '../../model/masks.js';
import { type Edit, mayHold } from './edits.js';
import type { Replacement } from './input-patches.js';
import { hasNewLines, hasSameNeighbours } from './token-order.js';
import { linesOf, squeezed, tokensIn } from './tokens.js';

/** The file `differs` if it has more than was reported, is `partial` if it lacks some, and `absent` means another change. */
export type Agreement = 'shown' | 'differs' | 'partial' | 'absent' | 'not-compared';

/** How many more of each token there are afterwards. */
type Counts = Map<string, number>;

/** Linters swap these, so they prove nothing. */
const NO_PROOF = ['let', 'const', 'var'];
/** An agent may cut a long diff short with one of these. */
const SIGNS_OF_CUT = ['truncated', 'omitted', '…'];

interface Texts {
  before: string[];
  after: string[];
}

export function textsOf(edits: Edit[]): Texts {
  return {
    before: edits.flatMap(({ replacements }) => replacements.map(({ before }) => before)),
    after: edits.flatMap(({ content, replacements }) => content ?? replacements.map(({ after }) => after)),
  };
}

/** Whether the file gained the new lines, and lacks the old text. A command of the same turn may have written that. */
function hasLanded({ before, after }: Replacement, hunks: Hunk[]): boolean {
  const oldLines = new Set(linesOf(before));
  const newLines = linesOf(after).filter((line) => line !== '' && !oldLines.has(line));
  const added = new Set(changedTexts(hunks).after.flatMap(linesOf));
  const isLeft = sideOf(hunks, 'added').some((text) => text.includes(before));
  return newLines.length > 0 && newLines.every((line) => added.has(line)) && !isLeft;
}

/** With `isWhole`, the edits and the patch both give all of the file, so its old text does not count. */
export function compareTexts(edits: Edit[], hunks: Hunk[], isWhole = false): Agreement {
  const patch = isWhole ? [{ skip: 0, parts: [{ added: sideOf(hunks, 'added').join('') }] }] : hunks;
  const [reported, disk, isOneEdit] = [textsOf(edits), changedTexts(patch), edits.length === 1];
  const [said, seen] = [netTokens(reported), netTokens(disk)];
  // A fragment may begin or end within a word, and then only the letters add up.
  const times = multipleOf(seen, said) ?? multipleOf(lettersOf(seen), lettersOf(said));
  if (times !== undefined) {
    const all = edits.flatMap(({ content, replacements }) =>
      content === undefined ? replacements : { before: '', after: content },
    );
    const cut = [...said.keys(), ...seen.keys()].filter((token) => seen.get(token) !== (said.get(token) ?? 0) * times);
    const oldSide = sideOf(patch, 'removed').map(squeezed).join('\n');
    const isRepeated = ({ before }: Replacement): boolean =>
      squeezed(before) !== '' && oldSide.split(squeezed(before)).length > times;
    const isInPlace = hasNewLines(all, patch) && hasSameNeighbours(all, times, patch, cut);
    return isInPlace && (times === 1 || all.some(isRepeated)) ? 'shown' : 'differs';
  }
  const [added, removed] = [disk.after, disk.before].map((texts) => texts.map(squeezed).join('\n')) as [string, string];
  const removedTokens = new Set(disk.before.flatMap(tokensIn));
  const isWithinWords = [...said].some(
    ([token, count]) => count < 0 && !removedTokens.has(token) && removed.includes(token),
  );
  const hasLostAll = gainedIn(said, -1).every((token) => removed.includes(token));
  if (isWithinWords && hasLostAll && reported.after.every((text) => added.includes(squeezed(text)))) return 'differs';

  const landed = edits.flatMap(({ replacements }) => replacements).filter((one) => hasLanded(one, hunks));
  const passing = new Set(landed.flatMap(({ before }) => tokensIn(before)));
  const gained = gainedIn(said);
  const lost = gainedIn(said, -1).filter((token) => !passing.has(token));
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
  const known = [...sideOf(hunks, 'removed'), ...reported.after].join('\n');
  const mayRepeat = !isOneEdit && reported.before.some((text) => known.indexOf(text) !== known.lastIndexOf(text));
  if (mayBeCut || isMaskedOnOneSide) return 'differs';
  if (isAbsent && !mayRepeat) return 'absent';
  const isPartial = gained.some((token) => !added.includes(token)) || lost.some((token) => !removed.includes(token));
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
export function compareWithContent(content: string, hunks: Hunk[], size: number | null | undefined): Agreement {
  const whole = squeezed(content);
  const [before, after] = [sideOf(hunks, 'removed'), sideOf(hunks, 'added')];
  const unshown = after.flatMap((text, index) => (whole.includes(squeezed(text)) ? [] : index));
  // With no formatter at work, only the size speaks for the rest of the file.
  const isVerbatim = after.every((text) => content.includes(text));
  if (isVerbatim && typeof size === 'number' && !mayHold(size, content)) return hunks.length > 0 ? 'partial' : 'absent';
  if (unshown.length === 0) return 'shown';
  const own = new Set(tokensIn(content));
  const isForeign = (token: string): boolean => !own.has(token) && !NO_PROOF.includes(token);
  const isOtherChange = (index: number): boolean =>
    !whole.includes(squeezed(before[index] ?? '')) && tokensIn(after[index] ?? '').some(isForeign);
  const shown = new Set(after.flatMap(tokensIn));
  const isUnsure =
    mayHideSameText(masksOnlyIn(own, shown), masksOnlyIn(shown, own)) || SIGNS_OF_CUT.some((sign) => own.has(sign));
  return unshown.some(isOtherChange) && !isUnsure ? 'absent' : 'differs';
}

export function changedTexts(hunks: Hunk[]): Texts {
  const parts = hunks.flatMap((hunk) => hunk.parts);
  return { before: parts.flatMap((part) => part.removed ?? []), after: parts.flatMap((part) => part.added ?? []) };
}

export function netTokens({ before, after }: Texts): Counts {
  const counts: Counts = new Map();
  for (const token of after.flatMap(tokensIn)) counts.set(token, (counts.get(token) ?? 0) + 1);
  for (const token of before.flatMap(tokensIn)) counts.set(token, (counts.get(token) ?? 0) - 1);
  return new Map([...counts].filter(([, count]) => count !== 0));
}

/** The replacements without which the reported counts would be as near to those of the patch, or nearer. */
export function againstCounts(edits: Edit[], hunks: Hunk[]): Replacement[] {
  const [said, seen] = [netTokens(textsOf(edits)), netTokens(changedTexts(hunks))];
  return edits
    .flatMap(({ replacements }) => replacements)
    .filter(({ before, after }) => {
      let gain = 0;
      for (const [token, count] of netTokens({ before: [before], after: [after] })) {
        const unexplained = (seen.get(token) ?? 0) - (said.get(token) ?? 0);
        gain += Math.abs(unexplained + count) - Math.abs(unexplained);
      }
      return gain <= 0;
    });
}

/** The replacements that add tokens, and of whose changes the other edits leave nothing in the counts. */
export function cancelledInCounts(edits: Edit[]): Replacement[] {
  const said = netTokens(textsOf(edits.filter(({ content }) => content === undefined)));
  return edits
    .flatMap(({ replacements }) => replacements)
    .filter(({ before, after }) => {
      const own = netTokens({ before: [before], after: [after] });
      return gainedIn(own).length > 0 && [...own.keys()].every((token) => !said.has(token));
    });
}

/** Whether these replacements leave as many of each letter that proves something. */
export function addsNoLetter(replacements: Replacement[]): boolean {
  const net = netTokens({
    before: replacements.map(({ before }) => before),
    after: replacements.map(({ after }) => after),
  });
  for (const token of NO_PROOF) net.delete(token);
  return lettersOf(net).size === 0;
}

function lettersOf(tokens: Counts): Counts {
  const counts: Counts = new Map();
  for (const [token, count] of tokens)
    for (const letter of hasMask(token) ? [token] : token) counts.set(letter, (counts.get(letter) ?? 0) + count);
  return new Map([...counts].filter(([, count]) => count !== 0));
}

/** How many times the patch has the reported counts. An edit may replace every occurrence of its text. */
function multipleOf(seen: Counts, said: Counts): number | undefined {
  const [[token, count] = ['', 1]] = said;
  const times = said.size === 0 ? 1 : (seen.get(token) ?? 0) / count;
  const fits = seen.size === said.size && times >= 1 && [...said].every(([one, own]) => seen.get(one) === own * times);
  return fits ? times : undefined;
}

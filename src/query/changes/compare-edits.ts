// Holds the text of a file's edits against its patch. Agents report a fragment, a hunk or the whole file, and a
// formatter may run after each edit. So what is compared is the tokens that each side adds and takes away.
import { sideOf } from '../../model/disk/patch.js';
import type { FileRecord, Hunk } from '../../model/disk/records.js';
import { hasMask } from '../../model/masks.js';
import { parseIfPossible } from '../../text/json-walk.js';
import { type Edit, hasText, isNotebook, mayHold, removesAll } from './edits.js';
import { replacementsInPatch } from './input-patches.js';
import { areAllChanges, isInPatch } from './pieces.js';
import { squeezed, tokensIn } from './tokens.js';

/**
 * `partial` lacks some of what was reported. `differs` has more, or has it otherwise, as a formatter or a person may leave
 * it. `absent` is another change.
 */
export type Agreement = 'shown' | 'differs' | 'partial' | 'absent' | 'not-compared';

export function differsInPart(agreement: Agreement | undefined): boolean {
  return agreement === 'differs' || agreement === 'partial';
}

type Counts = Map<string, number>;

/** Linters swap the first three, and an agent may cut a long diff short with one of the others. */
const NO_PROOF = ['let', 'const', 'var'];
const SIGNS_OF_CUT = ['truncated', 'omitted', '…'];

/** Takes a file's edits and records, each in order, and its size in the end. */
export function compareEdits(edits: Edit[], records: FileRecord[], size?: number | null): Agreement {
  const hunks = records.flatMap((record) => record.hunks ?? []);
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
    !leavesOldText(edits, hunks);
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
  return seemsMade && leavesOldText(edits, records.at(-1)?.hunks ?? []) ? 'partial' : agreement;
}

/** Whether the file still has a text that was reported as replaced, and that no other edit may have brought back. */
function leavesOldText(edits: Edit[], hunks: Hunk[]): boolean {
  const since = sinceLastContent(edits);
  const { replacements } = textsOf(since);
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

function sinceLastContent(edits: Edit[]): Edit[] {
  const last = edits.findLastIndex(({ content }) => content !== undefined);
  return edits.slice(Math.max(0, last));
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

  const hunks = records.flatMap((record) => record.hunks ?? []);
  const content = since[0]?.content;
  const reported = textsOf(since);
  const { replacements } = reported;
  const changed = changedTexts(hunks);
  if (content === undefined) {
    // What a file held before it was moved here, or took the place of a link, is in no hunk.
    const hasOtherPast = records.some(({ oldMode }) => oldMode === undefined || oldMode === '120000');
    const isThere = changed.after
      .map(squeezed)
      .join('')
      .includes(squeezed(replacements.at(-1)?.after ?? ''));
    // The counts of tokens do not add up if only one of several edits replaced every occurrence of its text.
    const [oldSide, newSide] = [sideOf(hunks, 'removed').join('\0'), sideOf(hunks, 'added').join('\0')];
    if (replayed(oldSide, replacements, 'replaceAll') === newSide) return 'shown';
    return hasOtherPast && isThere ? 'shown' : compareTexts(reported, changed, hunks, since.length === 1);
  }
  // A tool that inserts or appends gives its text as one that writes a whole file does.
  const isInserted = (some: Edit[]): boolean =>
    compareTexts(textsOf(some), changed, hunks, some.length === 1) === 'shown';
  if (hunks.length > 0 && (isInserted(since) || isInserted(edits))) return 'shown';
  if (end.isWhole) {
    const whole = sideOf(end.hunks ?? [], 'added');
    return compareTexts(reported, { before: [], after: whole }, end.hunks ?? [], since.length === 1);
  }
  const final = replayed(content, replacements, 'replace');
  const isKnown = final !== undefined && final === replayed(content, replacements, 'replaceAll');
  return isKnown ? compareWithContent(final, end.hunks ?? [], size) : 'not-compared';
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
  const { before, after } = changedTexts(records.flatMap(({ hunks }) => hunks ?? []));
  const isInCells = edits.every((edit) => isNotebook(edit.path) && !hasText(edit));
  const changed = isInCells ? { before: before.map(sourcesIn), after: after.map(sourcesIn) } : { before, after };
  const reported = new Set(texts.flatMap(tokensIn));
  const isForeign = (token: string): boolean => !reported.has(token) && !NO_PROOF.includes(token) && !hasMask(token);
  return [...netTokens(changed)].some(([token, count]) => count > 0 && isForeign(token));
}

/** The lines of a notebook without its own fields, and without the escapes of JSON. */
function sourcesIn(lines: string): string {
  return lines
    .replace(/^\s*"source": \[?|^\s*"\w+": .*|^[\s[\]{},]*$/gm, '')
    .replace(/\\(u[\da-f]{4}|.)/gi, (sign) => String(parseIfPossible(`"${sign}"`) ?? sign));
}

/** The text after these replacements. Undefined if one of them has no place in it. */
function replayed(text: string, replacements: Edit['replacements'], how: 'replace' | 'replaceAll'): string | undefined {
  let result = text;
  for (const { before, after } of replacements) {
    if (before === '' || !result.includes(before)) return undefined;
    result = result[how](before, () => after);
  }
  return result;
}

/** Whether an edit shows no change, or only one that a formatter may take back. */
export function onlyFormats({ content, replacements }: Edit): boolean {
  return content === undefined && replacements.every(({ before, after }) => squeezed(before) === squeezed(after));
}

/** Whether the editor was given the reported text. If so, it is not the agent's doing that the disk shows another. */
export function isUpToEditor({ isByEditor, sent, content, replacements, pieces }: Edit): boolean {
  if (sent === undefined || hasMask(sent)) return isByEditor;
  const whole = squeezed(sent);
  return [content ?? '', ...pieces, ...replacements.map(({ after }) => after)].every((text) =>
    whole.includes(squeezed(text)),
  );
}

interface Texts {
  before: string[];
  after: string[];
}

interface Reported extends Texts {
  replacements: Edit['replacements'];
}

function textsOf(edits: Edit[]): Reported {
  return {
    replacements: edits.flatMap(({ replacements }) => replacements),
    before: edits.flatMap(({ replacements }) => replacements.map(({ before }) => before)),
    after: edits.flatMap(({ content, replacements }) => content ?? replacements.map(({ after }) => after)),
  };
}

/** Whether the file gained the new lines, and lacks the old text. A command of the same turn may have written that. */
function hasLanded({ before, after }: Edit['replacements'][number], hunks: Hunk[]): boolean {
  const oldLines = new Set(linesOf(before));
  const newLines = linesOf(after).filter((line) => line !== '' && !oldLines.has(line));
  const added = new Set(changedTexts(hunks).after.flatMap(linesOf));
  const isLeft = sideOf(hunks, 'added').some((text) => text.includes(before));
  return newLines.length > 0 && newLines.every((line) => added.has(line)) && !isLeft;
}

function compareTexts(reported: Reported, disk: Texts, hunks: Hunk[], isOneEdit: boolean): Agreement {
  const [said, seen] = [netTokens(reported), netTokens(disk)];
  // A fragment may begin or end within a word, and then only the letters add up.
  if (isMultipleOf(seen, said) || isMultipleOf(lettersOf(seen), lettersOf(said))) {
    // Equal counts do not show that the tokens are in the same order.
    const newSide = sideOf(hunks, 'added').map(squeezed).join('\n');
    const oldLines = new Set(reported.before.flatMap(linesOf));
    const hasNewLines = (text: string): boolean =>
      hasInOrder(
        newSide,
        linesOf(text).filter((line) => !oldLines.has(line)),
      );
    return !isOneEdit || reported.after.every(hasNewLines) ? 'shown' : 'differs';
  }
  const [added, removed] = [disk.after, disk.before].map((texts) => texts.map(squeezed).join('\n')) as [string, string];
  const removedTokens = new Set(disk.before.flatMap(tokensIn));
  const isWithinWords = [...said].some(
    ([token, count]) => count < 0 && !removedTokens.has(token) && removed.includes(token),
  );
  if (isWithinWords && reported.after.every((text) => added.includes(squeezed(text)))) return 'shown';

  const gained = [...said].filter(([token, count]) => count > 0 && !NO_PROOF.includes(token));
  const passing = new Set(reported.replacements.flatMap((one) => (hasLanded(one, hunks) ? tokensIn(one.before) : [])));
  const lost = [...said].filter(([token, count]) => count < 0 && !NO_PROOF.includes(token) && !passing.has(token));
  const missing = gained.filter(([token]) => (seen.get(token) ?? 0) <= 0 && !(isWithinWords && added.includes(token)));
  const hasOtherText = [...seen].some(
    ([token, count]) => count > 0 && (said.get(token) ?? 0) <= 0 && !NO_PROOF.includes(token),
  );
  const isAbsent =
    gained.length > 0
      ? missing.length === gained.length || (missing.length > 0 && hasOtherText)
      : lost.length > 0 && !lost.some(([token]) => removed.includes(token));
  const mayBeCut = missing.some(([token]) => SIGNS_OF_CUT.includes(token));
  // A mask in the report does not explain why the disk lacks the report's other words.
  const lacksOpenText = missing.some(([token]) => !hasMask(token) && !added.includes(token));
  const isMaskedOnOneSide = [...(lacksOpenText ? [] : said.keys()), ...seen.keys()].some(
    (token) => hasMask(token) && said.has(token) !== seen.has(token),
  );
  // If one of several edits replaced every occurrence of its text, nothing says how many there were.
  const known = [...sideOf(hunks, 'removed'), ...reported.after].join('\n');
  const mayRepeat = !isOneEdit && reported.before.some((text) => known.indexOf(text) !== known.lastIndexOf(text));
  if (mayBeCut || isMaskedOnOneSide) return 'differs';
  if (isAbsent && !mayRepeat) return 'absent';
  const isPartial =
    gained.some(([token]) => !added.includes(token)) || lost.some(([token]) => !removed.includes(token));
  return isPartial ? 'partial' : 'differs';
}

function hasInOrder(text: string, parts: string[]): boolean {
  let position = 0;
  return parts.every((part) => {
    const start = text.indexOf(part, position);
    position = start + part.length;
    return start !== -1;
  });
}

/** The old text of a file that was written whole is known only within the hunks. */
function compareWithContent(content: string, hunks: Hunk[], size: number | null | undefined): Agreement {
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
  const isUnsure = hasMask(content) || after.some(hasMask) || SIGNS_OF_CUT.some((sign) => own.has(sign));
  return unshown.some(isOtherChange) && !isUnsure ? 'absent' : 'differs';
}

function changedTexts(hunks: Hunk[]): Texts {
  const parts = hunks.flatMap((hunk) => hunk.parts);
  return { before: parts.flatMap((part) => part.removed ?? []), after: parts.flatMap((part) => part.added ?? []) };
}

function netTokens({ before, after }: Texts): Counts {
  const counts: Counts = new Map();
  for (const token of after.flatMap(tokensIn)) counts.set(token, (counts.get(token) ?? 0) + 1);
  for (const token of before.flatMap(tokensIn)) counts.set(token, (counts.get(token) ?? 0) - 1);
  return new Map([...counts].filter(([, count]) => count !== 0));
}

function lettersOf(tokens: Counts): Counts {
  const counts: Counts = new Map();
  for (const [token, count] of tokens)
    for (const letter of hasMask(token) ? [token] : token) counts.set(letter, (counts.get(letter) ?? 0) + count);
  return new Map([...counts].filter(([, count]) => count !== 0));
}

/** An edit may replace every occurrence of its text. */
function isMultipleOf(seen: Counts, said: Counts): boolean {
  const [[token, count] = ['', 1]] = said;
  const times = said.size === 0 ? 1 : (seen.get(token) ?? 0) / count;
  return seen.size === said.size && times >= 1 && [...said].every(([one, own]) => seen.get(one) === own * times);
}

function linesOf(text: string): string[] {
  return text.split('\n').map(squeezed);
}

// Counts of tokens cannot show an edit that changes only spaces, case, punctuation or order. Such an edit is looked for
// in each reading of the texts that tells its old text from its new one.
import { sideOf } from '../../model/disk/patch.js';
import type { FileRecord } from '../../model/disk/records.js';
import { getOrAdd } from '../../text/lists.js';
import { addsNoLetter } from './compare-texts.js';
import { narrowed } from './context.js';
import { type Edit, mayHold, sinceLastContent } from './edits.js';
import type { Replacement } from './input-patches.js';
import { READINGS, squeezed } from './tokens.js';

/** How many unchanged lines to keep around a change. A report may have more of them than the patch. */
const CONTEXTS = [Number.POSITIVE_INFINITY, 2, 1, 0];
/** To leave each replacement out in turn takes time in the cube of their number. Beyond this, that comes last. */
const MAX_REPLAYED = 50;

type Read = (text: string) => string;

export function fineReplacementsOf({ replacements }: Edit): Replacement[] {
  // A move may be given as two hunks.
  return addsNoLetter(replacements) ? replacements : replacements.filter((one) => addsNoLetter([one]));
}

/** A whole text that differs from the one before it only in this way is read as a replacement of that. */
export function withRewritesAsReplacements(edits: Edit[]): Edit[] {
  let before: string | undefined;
  return edits.map((edit) => {
    const rewrite = before && edit.content && before !== edit.content ? [{ before, after: edit.content }] : [];
    if (edit.ran !== 'ruled-out' && !edit.isDenied) before = edit.content;
    const read = { ...edit, content: undefined, pieces: [], replacements: rewrite };
    return isFine(read) ? read : edit;
  });
}

export function isFine({ replacements }: Edit): boolean {
  return replacements.length > 0 && addsNoLetter(replacements);
}

/**
 * Makes a test of whether the disk shows one of the replacements of these edits. It does if all replacements lead to its
 * text and the others alone do not, or else if it gained the new text.
 */
export function replacementFinder(
  edits: Edit[],
  records: FileRecord[],
  size: number | null | undefined,
): (one: Replacement) => boolean {
  const since = sinceLastContent(edits);
  const all = since.flatMap(({ replacements }) => replacements);
  const hunks = records.flatMap((record) => record.hunks ?? []);
  const [old, now] = [sideOf(hunks, 'removed'), sideOf(hunks, 'added')];
  const [content, first] = [since[0]?.content, all[0]?.before ?? ''];
  const known = content === undefined ? old : [content];
  // The first old text may be the whole file, or more of it than the patch has.
  const squeezedFirst = content === undefined ? squeezed(first) : '';
  const isWithinFirst = (text: string): boolean => text !== '' && squeezedFirst.includes(squeezed(text));
  const past = content === undefined && old.every(isWithinFirst) ? [first] : known;
  const isExact = past === old || records.at(-1)?.isWhole;
  const readings = READINGS.map(remembering);
  const resultWithout = (one: Replacement | undefined, read: Read): string | undefined =>
    replayed(
      past.map(read).join('\0'),
      all.filter((other) => other !== one),
      read,
    );

  const leadToDisk = (without: Replacement | undefined, read: Read): boolean => {
    const result = resultWithout(without, read);
    if (isExact) return result === now.map(read).join('\0');
    if (!now.every((text) => result?.includes(read(text)))) return false;
    const whole = content === undefined ? undefined : resultWithout(without, String);
    return whole === undefined || typeof size !== 'number' || mayHold(size, whole);
  };
  const allLeadToDisk = remembering((read: Read) => leadToDisk(undefined, read));
  const isGained = (one: Replacement, context: number, read: Read): boolean => {
    const form = readAs(narrowed(one, context), read);
    const count = (texts: string[]): number =>
      countOfNewText(texts.map((text) => read('\n') + read(text)).join('\0'), form);
    const netOf = (some: Replacement[]): number =>
      count(some.map(({ after }) => after)) - count(some.map(({ before }) => before));
    const [earlier, later] = [netOf(all.slice(0, all.indexOf(one))), netOf(all.slice(all.indexOf(one) + 1))];
    // Lines with no context may have been cut out of another place, and any other work may add a blank line or a bracket.
    const byOthers = later + (context === 0 ? Math.max(0, earlier) : earlier);
    return squeezed(form.after) !== '' && count(now) - count(known) > byOthers;
  };
  // Other work keeps the replacements from leading to the disk, but they may still come nearer with this one.
  const passagesMissed = (without: Replacement | undefined, read: Read): number => {
    const result = resultWithout(without, read);
    if (result === undefined) return Number.POSITIVE_INFINITY;
    return now.flatMap(passagesOf).filter((text) => !result.includes(read(text))).length;
  };
  const missedByAll = remembering((read: Read) => passagesMissed(undefined, read));

  return (one) => {
    if (!all.includes(one)) return false;
    const telling = readings.filter((read) => read(one.before) !== read(one.after));
    if (isExact && telling[0] && allLeadToDisk(telling[0])) return true;
    const gained = (): boolean => telling.some((read) => CONTEXTS.some((context) => isGained(one, context, read)));
    if (all.length > MAX_REPLAYED && gained()) return true;
    const deciding = telling.find((read) => allLeadToDisk(read) !== leadToDisk(one, read));
    if (deciding) return allLeadToDisk(deciding);
    return gained() || telling.some((read) => missedByAll(read) < passagesMissed(one, read));
  };
}

/** Each replacement is held against all texts of its file, which may be long. */
function remembering<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => getOrAdd(known, key, () => compute(key));
}

function readAs({ before, after }: Replacement, read: Read): Replacement {
  return { before: read(before), after: read(after) };
}

/** Whether a text has the new text of a replacement, in a reading that tells it from the old one. */
export function hasNewText(text: string, one: Replacement): boolean {
  return one.before === one.after || READINGS.some((read) => countOfNewText(read(text), readAs(one, read)) > 0);
}

/** A new text does not count where it is only a part of the old one. */
function countOfNewText(text: string, { before, after }: Replacement): number {
  return (before.includes(after) ? text.replaceAll(before, '\0') : text).split(after).length - 1;
}

/** Each line with its neighbours. */
function passagesOf(text: string): string[] {
  return text.split(/(?<=\n)/).map((line, index, lines) => `${lines[index - 1] ?? ''}${line}${lines[index + 1] ?? ''}`);
}

/** Undefined if a replacement has no place. */
function replayed(text: string, replacements: Replacement[], read: Read): string | undefined {
  let result = text;
  for (const one of replacements) {
    const given = readAs(one, read);
    if (given.before === given.after) continue;
    const fits = ({ before }: Replacement): boolean => before !== '' && result.includes(before);
    const placed = fits(given) ? given : CONTEXTS.map((lines) => readAs(narrowed(one, lines), read)).find(fits);
    if (!placed) return undefined;
    result = result.replaceAll(placed.before, () => placed.after);
  }
  return result;
}

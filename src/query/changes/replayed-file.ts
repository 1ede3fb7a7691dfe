// Holds the text that a file's edits lead to against the disk, as a whole and for each replacement.

import type { Replacement } from '../../model/agents/edit-input.js';
import { sideOf } from '../../model/disk/patch.js';
import type { FileRecord } from '../../model/disk/records.js';
import { getOrAdd } from '../../text/lists.js';
import { utf8Length } from '../../text/text.js';
import { crossesBrace, hasAlteredPassage } from './altered-code.js';
import { changesIn, netTokens, reportedChanges } from './compare-words.js';
import { type Counts, netCounts } from './counts.js';
import { type Edit, sinceLastContent } from './edits.js';
import { typeOf } from './file-types.js';
import { readingOfMeaning } from './meaning.js';
import { differsOnlyInOtherLines } from './other-lines.js';
import { READINGS, type Read, squeezed, verbatim, withBrackets, withoutImports, withoutKeywords } from './readings.js';
import { narrowed, Replay } from './replay.js';
import { entriesOf, isSortedIn } from './sorted-lists.js';
import { oneSpellingOf } from './spellings.js';

/** What the disk shows of a file: its changes in order, and its final size. */
export interface OnDisk {
  records: FileRecord[];
  size?: number | null | undefined;
}

export class ReplayedFile {
  readonly #replacements: Replacement[];
  readonly #path: string;
  readonly #respell: Read;
  readonly #readings: Read[];
  readonly #content: string | undefined;
  readonly #known: { old: string; now: string }[];
  /** The patch of such a file lacks whatever ended as it began. */
  readonly #isWrittenOver: boolean;
  readonly #size: OnDisk['size'];
  /** The words that the disk gained or lost, beyond what was reported. */
  readonly #otherWords: Counts;
  readonly #replays = new Map<Read, Replay>();

  constructor(edits: Edit[], { records, size }: OnDisk) {
    const since = sinceLastContent(edits);
    const [content, end] = [since[0]?.content, records.at(-1)];
    const hunks = (content === undefined ? records : records.slice(-1)).flatMap((record) => record.hunks ?? []);
    const now = sideOf(hunks, 'added');
    this.#replacements = since.flatMap(({ replacements }) => replacements);
    this.#path = edits[0]?.path ?? '';
    this.#respell = oneSpellingOf(this.#path);
    this.#readings = [...READINGS, (text) => squeezed(this.#respell(text))];
    this.#content = content;
    this.#known =
      content === undefined
        ? sideOf(hunks, 'removed').map((old, index) => ({ old, now: now[index] ?? '' }))
        : [{ old: content, now: now.join('\0') }];
    this.#isWrittenOver = content !== undefined && !end?.isWhole;
    this.#size = size;
    const undone = reportedChanges(since).map(({ before, after }) => ({ before: after, after: before }));
    this.#otherWords = netTokens([...changesIn(hunks, content !== undefined), ...undone]);
  }

  isExact(): boolean {
    return this.#replay(verbatim).leadsToDisk;
  }

  /** Whether the edits explain all that the disk shows, but for a formatter's work. */
  explainsAll(): boolean {
    const isSorted = this.#otherWords.size === 0 && this.#replay(withoutImports).leadsToDisk;
    return isSorted || this.#readings.some((read) => this.#replay(read).leadsToDisk);
  }

  /** Whether each edit shows in its place. Their old texts are in no patch, so their words cannot add up. */
  replacesOnlyOtherWork(): boolean {
    return this.#replacements.every((one) => this.#replacesOtherWork(one));
  }

  /** Whether the disk lacks a replacement, or has it in another place. */
  lacksSome(): boolean {
    const mayShowAll = this.#replacements.every((one) => this.#mayShow(one)) || this.#differsOnlyInOtherLines();
    return !mayShowAll || this.#hasOtherBrackets() || this.#hasOtherMeaning();
  }

  #differsOnlyInOtherLines(): boolean {
    const { passages, isGuess } = this.#replay(verbatim);
    const isPlaced = this.#content === undefined && !isGuess;
    return isPlaced && differsOnlyInOtherLines(this.#replacements, passages, this.#path);
  }

  /** How many bytes other work added. Undefined if it also changed or took away a line. */
  addedBytes(): number | undefined {
    const changes = this.#replay(verbatim).passages.map(({ expected, now }) => ({ before: expected, after: now }));
    if ([...netCounts(changes, entriesOf).values()].some((count) => count < 0)) return undefined;
    return changes.reduce((sum, { before, after }) => sum + utf8Length(after) - utf8Length(before), 0);
  }

  /** Whether a passage has the reported words, and means something else. */
  #hasOtherMeaning(): boolean {
    if (this.isExact()) return false;
    const read = readingOfMeaning(this.#path);
    return this.#replay(verbatim).passages.some(({ expected, now }) =>
      hasAlteredPassage(this.#respell(expected), now.split(/\0+/).map(this.#respell), read),
    );
  }

  /** A formatter adds and drops brackets only in pairs, and moves no statement across a brace. */
  #hasOtherBrackets(): boolean {
    if (this.#isWrittenOver) return false;
    const { passages, leadsToDisk } = this.#replay(withBrackets);
    const withBraces = (text: string): string => text.replace(/[()]/g, '');
    const crosses = passages.some(({ expected, now }) => crossesBrace(withBraces(expected), withBraces(now)));
    if (crosses || !this.explainsAll()) return crosses;
    const [expected = '', now = ''] = (['expected', 'now'] as const).map((side) =>
      passages.map((passage) => passage[side]).join(''),
    );
    const gainOf = (sign: string): number => now.split(sign).length - expected.split(sign).length;
    if (leadsToDisk || gainOf('(') !== gainOf(')') || gainOf('{') !== gainOf('}')) return !leadsToDisk;
    // A linter may put braces around a body in these files. Only in JSX does a formatter take any away.
    if (gainOf('{') < 0 && ['script', 'c'].includes(typeOf(this.#path)) && !this.#path.endsWith('x')) return true;
    const areEqualWithout = (signs: RegExp): boolean => expected.replace(signs, '') === now.replace(signs, '');
    return gainOf('{') === 0 && areEqualWithout(/[(){}]/g) && !areEqualWithout(/[()]/g);
  }

  /** Whether the edits lead to the disk in a reading that would show this other replacement. */
  rulesOut({ before, after }: Replacement): boolean {
    return READINGS.some((read) => read(before) !== read(after) && this.#replay(read).leadsToDisk);
  }

  /** Whether the disk is nearer to these edits than to the others, which lack this replacement. */
  shows(one: Replacement, others: ReplayedFile): boolean {
    const read = this.#nearest(READINGS.filter((own) => own(one.before) !== own(one.after)));
    const [own, other] = [this.#replay(read), others.#replay(read)];
    // What a command appends may by chance end as the file did, so the runs are also counted without the edges.
    const explainsMore = own.surplus() < other.surplus() || own.innerSurplus() < other.innerSurplus();
    return explainsMore || (own.bearsOut(one) && own.distance() < other.distance());
  }

  /** The text of a file that was written whole. Undefined if a replacement has no place in it. */
  expectedText(read: Read): { text: string; isGuess: boolean } | undefined {
    const { passages, isGuess } = this.#replay(read);
    const [only, ...others] = passages;
    return others.length === 0 && only?.old === read(this.#content ?? '')
      ? { text: only.expected, isGuess }
      : undefined;
  }

  #mayShow(one: Replacement): boolean {
    const tells = (read: Read): boolean => read(one.before) !== read(one.after);
    const telling = [...this.#readings, withoutKeywords, withoutImports].filter(tells);
    if (telling.length === 0 || telling.some((read) => this.#replay(read).leadsToDisk)) return true;
    if (this.#replacesOtherWork(one) || isSortedIn(one, this.#replay(verbatim).passages, this.#path)) return true;
    if (!tells(withoutImports)) {
      // A formatter may move an import, so only its words count.
      const words = [...netTokens([one])];
      if (words.length > 0 && words.every(([word, count]) => (this.#otherWords.get(word) ?? 0) * count >= 0))
        return true;
    }
    // Other work may have changed the text by which an edit is placed, unless the words lead to the disk.
    const mayBeMisplaced = !this.#replay(squeezed).leadsToDisk;
    // With their spaces, lines that only begin alike look the same, so the words must bear the edit out too.
    const readings = [this.#nearest(telling), ...[withoutKeywords, squeezed].filter(tells).slice(0, 1)];
    return readings.every((read) => this.#replay(read).bearsOut(one, mayBeMisplaced)) || this.#showsInSize(one);
  }

  /** Whether the new text came to stand between its neighbours, in place of one that no scan saw, as in a merge's conflict. */
  #replacesOtherWork(one: Replacement): boolean {
    const { before, after } = narrowed(one);
    const hasNeighbours = before !== '' && !one.after.startsWith(after) && !one.after.endsWith(after);
    const isIn = (side: 'old' | 'now', text: string): boolean => this.#known.some((own) => own[side].includes(text));
    return hasNeighbours && isIn('now', after) && !isIn('old', after) && !isIn('now', before) && !isIn('old', before);
  }

  #showsInSize({ before, after }: Replacement): boolean {
    const text = this.#isWrittenOver ? this.expectedText(verbatim)?.text : undefined;
    if (text === undefined || before.length === after.length || utf8Length(text) !== this.#size) return false;
    return this.#known.every(({ now }) => now.split('\0').every((passage) => text.includes(passage)));
  }

  /** The reading that forgives just what a formatter did. */
  #nearest(readings: Read[]): Read {
    const surplusOf = (read: Read): number => this.#replay(read).surplus();
    return readings.reduce((best, read) => (surplusOf(read) < surplusOf(best) ? read : best), verbatim);
  }

  #replay(read: Read): Replay {
    return getOrAdd(this.#replays, read, () => new Replay(this.#known, this.#replacements, read, this.#isWrittenOver));
  }
}

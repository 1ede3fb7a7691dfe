// Makes the reported replacements in what is known of a file's old text. That gives the text that the disk should have.

import type { Replacement } from '../../model/agents/edit-input.js';
import { append } from '../../text/lists.js';
import { addCount, type Counts, netCounts } from './counts.js';
import { EditedText, startsOf } from './edited-text.js';
import { type Read, sharedLength } from './readings.js';

/** A stretch of a file: as it was, as the reports leave it, and as the disk has it. */
export type PassageTexts = Record<'old' | 'expected' | 'now', string>;

class Passage {
  readonly old: string;
  readonly edited: EditedText;
  readonly now: string;

  constructor({ old, expected, now }: PassageTexts) {
    [this.old, this.edited, this.now] = [old, new EditedText(expected), now];
  }

  get expected(): string {
    return this.edited.whole;
  }
}

/** A run of this many letters tells one place in a file from most others. */
const RUN = 10;
const EDGE = '\0'.repeat(RUN - 1);
/** Two texts that share fewer letters may well do so by chance. */
const MIN_OVERLAP = 3;

/** Counts the runs of letters that these texts gain and lose. Unlike counts of words, these change when a text moves. */
function netRuns(changes: Replacement[]): Counts {
  return netCounts(changes.map(narrowed), (text) => {
    const padded = EDGE + text + EDGE;
    return Array.from({ length: text.length + RUN - 1 }, (_, at) => padded.slice(at, at + RUN));
  });
}

/** A report may give all of the file around a small change. */
export function narrowed({ before, after }: Replacement): Replacement {
  const start = sharedLength(before, after, 1);
  const end = sharedLength(before.slice(start), after.slice(start), -1);
  const cut = (text: string): string => text.slice(Math.max(0, start - RUN), text.length - end + RUN);
  return { before: cut(before), after: cut(after) };
}

export class Replay {
  passages: Passage[];
  /** An old text was there more than once, so its place was guessed. */
  readonly isGuess: boolean;
  readonly leadsToDisk: boolean;
  /** The runs that each replacement added and took away. */
  readonly #effects = new Map<Replacement, Counts[]>();
  readonly #inPatch: string;
  /** The reports give all of the file and the patch only some, so the edges of its hunks say nothing. */
  readonly #isPartial: boolean;
  #unexplained: Counts | undefined;
  #beyondPatch: Counts | undefined;
  #surplus: number | undefined;

  constructor(known: Pick<Passage, 'old' | 'now'>[], replacements: Replacement[], read: Read, isPartial: boolean) {
    this.#isPartial = isPartial;
    const readAll = (text: string): string => text.split('\0').map(read).join(EDGE);
    this.passages = known.map(({ old, now }) => {
      const text = read(old);
      return new Passage({ old: text, expected: text, now: readAll(now) });
    });
    this.#inPatch = this.passages.map(({ now }) => now).join(EDGE);
    for (const one of replacements) this.#make(one, read);
    this.isGuess = this.#unexplained !== undefined;
    this.#unexplained = undefined;
    this.leadsToDisk = this.passages.every(({ expected, now }) => expected === now);
  }

  distance(): number {
    return this.#unexplainedRuns().size;
  }

  /** How much the disk has that the reports do not lead to. What it lacks may just lie outside the patch. */
  surplus(): number {
    this.#surplus ??= [...this.#unexplainedRuns()].filter(([run, count]) => count > 0 && !this.#isCutOff(run)).length;
    return this.#surplus;
  }

  innerSurplus(): number {
    return [...this.#unexplainedRuns()].filter(([run, count]) => count > 0 && !run.includes('\0')).length;
  }

  /** Whether the disk has the runs that this replacement added and lacks those that it took, as far as later ones left them so. */
  bearsOut(one: Replacement, mayBeMisplaced = true): boolean {
    this.#beyondPatch ??= netRuns([
      { before: this.passages.map(({ expected }) => expected).join(EDGE), after: this.#inPatch },
    ]);
    const [unexplained, beyond] = [this.#unexplainedRuns(), this.#beyondPatch];
    // The runs are counted, since another edit may have put the same text in another place.
    const isInPatch = (run: string): boolean =>
      run.includes('\0') || this.#isPartial
        ? this.#inPatch.includes(run.replaceAll('\0', ''))
        : (beyond.get(run) ?? 0) >= 0;
    const isBorneOut = ([run, count]: [string, number]): boolean =>
      (unexplained.get(run) ?? 0) * count >= 0 ||
      (count > 0 ? isInPatch(run) : this.#isCutOff(run) || (mayBeMisplaced && (beyond.get(run) ?? 0) <= 0));
    return this.#effects.get(one)?.every((effect) => [...effect].every(isBorneOut)) ?? false;
  }

  /** The runs that the disk has more of than the reports lead to, or fewer. */
  #unexplainedRuns(): Counts {
    this.#unexplained ??= netRuns(this.passages.map(({ expected, now }) => ({ before: expected, after: now })));
    return this.#unexplained;
  }

  #isCutOff(run: string): boolean {
    return this.#isPartial && run.includes('\0');
  }

  #make(one: Replacement, read: Read): void {
    const given = { before: read(one.before), after: read(one.after) };
    if (given.before === given.after) return;
    const { before, after } = given.before === '' ? anchored(given.after, this.passages) : given;
    let places = placesIn(this.passages, ({ edited }) => edited.find(before));
    if (places.length === 0) {
      this.passages = withText(before, this.passages);
      places = this.passages.slice(-1).map((passage) => ({ passage, at: passage.expected.indexOf(before) }));
    }
    let options = places.map((place) => ({ ...place, effect: effectOf(place, { before, after }) }));
    const isAllGone = (): boolean =>
      !this.#inPatch.includes(before) && this.#inPatch.split(after).length > places.length;
    if (places.length > 1 && !one.isEverywhere && !isAllGone()) options = likeliest(options, this.#unexplainedRuns());
    for (const { passage, at, effect } of options.reverse()) {
      const beside = surroundings(passage.edited, at, at + before.length);
      append(this.#effects, one, claimedIn(effect, after, beside));
      passage.edited.replace(at, at + before.length, after);
      if (this.#unexplained) for (const [run, count] of effect) addCount(this.#unexplained, run, -count);
    }
  }
}

interface Place {
  passage: Passage;
  at: number;
}

function placesIn(passages: Passage[], find: (passage: Passage) => number[]): Place[] {
  const places: Place[] = [];
  for (const passage of passages) for (const at of find(passage)) places.push({ passage, at });
  return places;
}

/** An insertion that names no place may be wherever the disk has it. */
function anchored(text: string, passages: Passage[]): Replacement {
  const options = placesIn(passages, ({ now }) => startsOf(text, now)).map(({ passage, at }) => {
    const [left, right] = surroundings(passage.now, at, at + text.length);
    return { passage, before: left + right, after: left + text + right };
  });
  return options.find(({ passage, before }) => passage.expected.includes(before)) ?? { before: '', after: text };
}

function surroundings(text: string | EditedText, from: number, to: number): [string, string] {
  return [text.slice(Math.max(0, from - RUN), from), text.slice(to, to + RUN)];
}

function effectOf({ passage, at }: Place, { before, after }: Replacement): Counts {
  const [left, right] = surroundings(passage.edited, at, at + before.length);
  return netRuns([{ before: left + before + right, after: left + after + right }]);
}

/** Other work may change what stands beside a new text. That counts only if the text is too short to speak for itself. */
function claimedIn(effect: Counts, after: string, [left, right]: [string, string]): Counts {
  // To look for each run in a long text would take time in the square of its length.
  const ends = EDGE + left + after.slice(0, RUN) + after.slice(RUN).slice(-RUN) + right + EDGE;
  const claimed = [...effect].filter(([run, count]) => count < 0 || !ends.includes(run) || after.includes(run));
  return claimed.some(([, count]) => count > 0) ? new Map(claimed) : effect;
}

/** A report may not say which occurrences it replaced. Takes those that the disk shows as replaced, or else the nearest. */
function likeliest<Option extends { effect: Counts }>(options: Option[], unexplained: Counts): Option[] {
  const used: Counts = new Map();
  const isOnDisk = ([run, count]: [string, number]): boolean =>
    ((unexplained.get(run) ?? 0) + (used.get(run) ?? 0)) * count > 0;
  const shown = options.filter(({ effect }) => {
    const [lost, gained] = [[...effect].filter(([, count]) => count < 0), [...effect].filter(([, count]) => count > 0)];
    const isShown = lost.every(isOnDisk) && gained.some(isOnDisk);
    // Occurrences that look alike share the runs that the disk lost.
    if (isShown && lost[0]) addCount(used, lost[0][0], 1);
    return isShown;
  });
  const scoreOf = ({ effect }: Option): number => [...effect].filter(isOnDisk).length;
  return shown.length > 0 ? shown : [options.reduce((best, one) => (scoreOf(one) > scoreOf(best) ? one : best))];
}

/**
 * A report may quote more of the file than the patch has, and there the file did not change. Joins such a text and the
 * passages that it meets into one, which comes last.
 */
function withText(text: string, passages: Passage[]): Passage[] {
  const longest = (overlapOf: (one: Passage) => number, startOf: (one: Passage, length: number) => number): Place[] => {
    const lengths = passages.map(overlapOf);
    const length = lengths.reduce((one, other) => Math.max(one, other), 1);
    const passage = passages[lengths.indexOf(length)];
    return passage ? [{ passage, at: startOf(passage, length) }] : [];
  };
  let position = 0;
  const within = passages.flatMap((passage) => {
    const next = text.indexOf(passage.expected, position);
    const at = next === -1 ? text.indexOf(passage.expected) : next;
    if (at === -1 || passage.expected.length < MIN_OVERLAP) return [];
    position = at + passage.expected.length;
    return { passage, at };
  });
  const places = [
    ...longest(
      ({ expected }) => overlap(expected, text),
      ({ expected }, length) => length - expected.length,
    ),
    ...within,
    ...longest(
      ({ expected }) => overlap(text, expected),
      (_, length) => text.length - length,
    ),
  ].sort((one, other) => one.at - other.at);

  const joined = { old: '', expected: '', now: '' };
  const others = new Set(passages);
  let reached = Math.min(0, places[0]?.at ?? 0);
  for (const { passage, at } of [...places, { passage: undefined, at: text.length }]) {
    if (at < reached || (passage && !others.delete(passage))) continue;
    for (const side of ['old', 'expected', 'now'] as const)
      joined[side] += text.slice(reached, at) + (passage?.[side] ?? '');
    reached = at + (passage?.expected.length ?? 0);
  }
  return [...others, new Passage(joined)];
}

/** How many letters at the end of one text are the start of the next. */
function overlap(first: string, next: string): number {
  const start = next.slice(0, MIN_OVERLAP);
  for (let at = first.indexOf(start, first.length - next.length); start && at !== -1; at = first.indexOf(start, at + 1))
    if (next.startsWith(first.slice(at))) return first.length - at;
  return 0;
}

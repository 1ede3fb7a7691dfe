// Holds texts that have no place against a patch. Each may be a piece of the file, in place of text that no report gives.
import type { Hunk } from '../../model/disk/records.js';
import { sharedLength, squeezed } from './readings.js';

type Span = [from: number, to: number];

/** The new side of a hunk, squeezed. */
interface Passage {
  text: string;
  parts: Hunk['parts'];
  /** What differs from the old side. */
  changes: Span[];
  startsFile: boolean;
  endsFile: boolean;
}

const CONTEXT_LINES = 3;
const MAX_OCCURRENCES = 1000;

/**
 * Whether each piece is in the file, and all changes lie within them. One that is `likelyWhole` does not count as a piece
 * if it runs through unchanged text to the file's start or end, as a whole text would.
 */
export function areAllChanges(pieces: string[], hunks: Hunk[], likelyWhole: boolean): boolean {
  const texts = pieces.map(squeezed).filter(Boolean);
  const found = new Set<string>();
  const isCovered = (passage: Passage): boolean => {
    const spans = texts.flatMap((text) => {
      const own = spansOf(text, passage).filter((span) => !likelyWhole || !reachesEdge(span, passage));
      if (own.length > 0) found.add(text);
      return own;
    });
    spans.sort(([one], [other]) => one - other);
    return passage.changes.every((change) => covers(spans, change));
  };
  return hunks.length > 0 && hunks.map(passageOf).every(isCovered) && texts.every((text) => found.has(text));
}

/** Whether the file may have this text where it changed. */
export function isInPatch(piece: string, hunks: Hunk[]): boolean {
  const text = squeezed(piece);
  return text !== '' && hunks.some((hunk) => spansOf(text, passageOf(hunk)).length > 0);
}

function covers(spans: Span[], [from, to]: Span): boolean {
  let reached = from;
  for (const [start, end] of spans) {
    if (start > reached) break;
    reached = Math.max(reached, end);
    if (end >= to) return true;
  }
  return false;
}

function reachesEdge([from, to]: Span, { text, parts, startsFile, endsFile }: Passage): boolean {
  const isKept = (index: number): boolean =>
    squeezed(parts.filter(({ same }) => same !== '').at(index)?.same ?? '') !== '';
  const reaches = (startsFile && from === 0 && isKept(0)) || (endsFile && to === text.length && isKept(-1));
  return reaches && to - from < text.length;
}

/** Where a piece meets a change. It may run beyond one end of the passage, where the file goes on unseen. */
function spansOf(piece: string, { text, changes, startsFile, endsFile }: Passage): Span[] {
  const starts: number[] = [];
  for (let at = text.indexOf(piece); at !== -1 && starts.length < MAX_OCCURRENCES; at = text.indexOf(piece, at + 1))
    starts.push(at);
  if (starts.length === 0 && !piece.includes(text)) {
    for (let length = Math.min(piece.length, text.length) - 1; length > 0 && starts.length === 0; length--) {
      if (!endsFile && piece.startsWith(text.slice(-length))) starts.push(text.length - length);
      if (!startsFile && piece.endsWith(text.slice(0, length))) starts.push(length - piece.length);
    }
  }
  const meetsChange = ([from, to]: Span): boolean =>
    changes.some((change) => from <= Math.max(...change) && Math.min(...change) <= to);
  return starts.map((start): Span => [start, start + piece.length]).filter(meetsChange);
}

/** Whether the file ends with this hunk. Then its last part is a change, a short context, or empty. */
export function reachesEnd({ parts }: Hunk): boolean {
  return (parts.at(-1)?.same ?? '').split('\n').length - 1 < CONTEXT_LINES;
}

function passageOf(hunk: Hunk): Passage {
  const { skip, parts } = hunk;
  const changes: Span[] = [];
  let [text, before, after] = ['', '', ''];
  for (const { same, removed = '', added = '' } of [...parts, { same: '' }]) {
    before += squeezed(removed);
    after += squeezed(added);
    if (same === undefined) continue;
    if (before !== after) {
      const [start, end] = [sharedLength(before, after, 1), sharedLength(before, after, -1)];
      changes.push([text.length + start, text.length + after.length - end]);
    }
    text += after + squeezed(same);
    [before, after] = ['', ''];
  }
  return { text, parts, changes, startsFile: skip === 0, endsFile: reachesEnd(hunk) };
}

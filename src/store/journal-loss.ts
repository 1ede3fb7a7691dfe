import { existsSync } from 'node:fs';
import { endMarkBytes, PAGE_BYTES } from './journal-format.js';
import type { Journal } from './journal-reader.js';
import type { Position, SegmentRead } from './segment-reader.js';

export const DAMAGED = 'its journal was damaged';
const COPIED = 'its tap was still running when this copy was made, or when the machine stopped';
const SHORTENED = 'its journal lacks some of what its tap has written';

/**
 * Losses of a live connection that are taken back if its journal turns out whole after all. A shared or virtual file
 * system may show a reader other inodes and sizes than it shows the tap.
 */
export const DOUBTS = [COPIED, SHORTENED];

/** The loss that a missing file shows, whatever the segments hold. */
export function lossInFiles({ paths, head }: Journal): string | undefined {
  if (!head) return 'its journal is missing';
  if (existsSync(paths.intact)) return undefined;
  return existsSync(paths.head) ? 'the tap could not write all of its journal' : 'its journal is missing';
}

/** A record that a kill tore was never forwarded, so it is no loss. A live tap may be in the middle of writing one. */
export function lossInSegment(
  { stop, size }: SegmentRead,
  { format, segment }: Position,
  journal: Journal,
): string | undefined {
  if (stop === 'missing') return 'part of its journal, or the database that held it, was deleted';
  if (stop === 'damaged') return DAMAGED;
  if (stop === 'more' || stop === 'sealed') return undefined;
  if (segment < journal.lastSegment) return stop === 'torn' || endMarkBytes(format) > 0 ? DAMAGED : undefined;
  return stop === 'torn' && journal.dead && size % PAGE_BYTES !== 0 ? DAMAGED : undefined;
}

/** The loss of a journal that was read to its end. An exit record proves that nothing followed, even in a copy. */
export function lossAtEnd(journal: Journal, end: Position, hasExit: boolean): string | undefined {
  if (endMarkBytes(end.format) === 0) return undefined;
  if (!journal.progress) return DAMAGED;
  if (hasExit) return undefined;
  if (journal.copied) return COPIED;
  return isShort(journal, end) ? DAMAGED : undefined;
}

/**
 * Gives one of `DOUBTS` if a live tap's journal may lack something. `end` is passed once the journal has been read as
 * far as it can be.
 */
export function doubtAbout(journal: Journal, end: Position | undefined): string | undefined {
  if (journal.copied) return COPIED;
  if (!end || endMarkBytes(end.format) === 0) return undefined;
  const { lastSegment, lastSegmentBytes } = journal;
  const lacksEndMark =
    end.segment === lastSegment && (end.offset === lastSegmentBytes || end.offset + 1 < lastSegmentBytes);
  return isShort(journal, end) || (lacksEndMark && lastSegmentBytes % PAGE_BYTES !== 0) ? SHORTENED : undefined;
}

function isShort({ progress, lastSegment, lastSegmentBytes }: Journal, { segment, offset }: Position): boolean {
  if (!progress) return true;
  if (segment !== progress.segment) return segment < progress.segment;
  return offset + 1 < progress.bytes || (segment === lastSegment && lastSegmentBytes < progress.bytes);
}

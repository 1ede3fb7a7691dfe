import { diffLines } from 'diff/lib/diff/line.js';
import { countLetters, type FileRecord, type Hunk, type HunkPart } from '../../model/disk/records.js';

const CONTEXT_LINES = 3;
/** Finding the shortest patch takes time in the square of its length. Past this, the old text is replaced as a whole. */
const MAX_EDITED_LINES = 2000;

/** The hunks that turn one text into another. */
export function hunksBetween(before: string, after: string): Pick<FileRecord, 'hunks' | 'isWhole' | 'letters'> {
  const hunks: Hunk[] = [];
  const parts = partsBetween(before, after);
  let parted = false;
  let oldLines = 0;
  let open: Hunk | undefined;
  for (const [index, part] of parts.entries()) {
    const lines = linesOf(part.same ?? part.removed ?? '');
    if (part.same === undefined) {
      open ??= hunks[hunks.push({ skip: oldLines, parts: [] }) - 1];
      open?.parts.push(part);
    } else {
      const trailing = open ? CONTEXT_LINES : 0;
      const leading = index < parts.length - 1 ? CONTEXT_LINES : 0;
      const isKeptWhole = lines.length <= trailing + leading;
      parted ||= !isKeptWhole;
      open?.parts.push({ same: lines.slice(0, isKeptWhole ? undefined : trailing).join('') });
      // A shorter context shows by itself that the file ends. A full one is followed by an empty part.
      if (leading === 0 && lines.length === trailing) open?.parts.push({ same: '' });
      if (leading > 0 && !(open && isKeptWhole)) {
        const context = lines.slice(-leading);
        open = { skip: oldLines + lines.length - context.length, parts: [{ same: context.join('') }] };
        hunks.push(open);
      }
    }
    oldLines += lines.length;
  }
  const isWhole = !parted && (hunks.length > 0 || after === '');
  return isWhole ? { hunks, isWhole } : { hunks, isWhole, letters: countLetters(after) };
}

function partsBetween(before: string, after: string): HunkPart[] {
  const changes = before && after ? diffLines(before, after, { maxEditLength: MAX_EDITED_LINES }) : undefined;
  const parts = changes?.map(({ value, added, removed }) => ({
    [added ? 'added' : removed ? 'removed' : 'same']: value,
  }));
  return (parts ?? [{ removed: before }, { added: after }]).filter((part) => Object.values(part)[0] !== '');
}

function linesOf(text: string): string[] {
  return text === '' ? [] : text.split(/(?<=\n)/);
}

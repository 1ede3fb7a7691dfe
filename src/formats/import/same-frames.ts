import { MASK } from '../../model/masks.js';
import type { ComparedFrame } from '../../store/imports.js';
import { withPlainMasks } from '../../store/masking/stored.js';
import { SIGN_OF_PIECE } from '../../store/masking/streams.js';

/** What shows that equal frames are the same ones: their times, their order, or that no other frame lies between. */
export type Proof = 'times' | 'order' | 'adjacency';

/** How many of the first frames of `part` are also in `whole`, in the same order. Both are in order of time. */
export function countShared(part: Iterable<ComparedFrame>, whole: Iterable<ComparedFrame>, proof: Proof): number {
  const timed = proof === 'times';
  const wanted = part[Symbol.iterator]();
  let count = 0;
  try {
    let next = wanted.next();
    for (const frame of whole) {
      if (next.done || (timed && frame.at > next.value.at)) break;
      if ((!timed || frame.at === next.value.at) && isSame(next.value, frame)) {
        count++;
        next = wanted.next();
      } else if (proof === 'adjacency' && count > 0) {
        break;
      }
    }
    return count;
  } finally {
    wanted.return?.();
  }
}

/** Either frame may have been masked, and an export masks more than a tap does. */
function isSame(one: ComparedFrame, other: ComparedFrame): boolean {
  if (one.from !== other.from) return false;
  if (one.line === other.line || one.partial) return true;
  const [first, second] = [withPlainMasks(one.line), withPlainMasks(other.line)];
  return (
    fillsMasks(first, second) ||
    fillsMasks(second, first) ||
    ((one.masked || other.masked) && mayBeLaterPiece(first, second))
  );
}

/** The later pieces of a secret that came in chunks are taken out, and leave no mask. */
function mayBeLaterPiece(one: string, other: string): boolean {
  const withoutTexts = (line: string): string => line.replace(/"(text|data)": ?"(?:[^"\\]|\\.){0,4096}"/, '$1');
  return SIGN_OF_PIECE.test(one) && withoutTexts(one) === withoutTexts(other);
}

/** Whether `line` is `masked` with some text in the place of each mask. */
function fillsMasks(masked: string, line: string): boolean {
  const [start = '', ...pieces] = masked.split(MASK);
  const end = pieces.pop();
  if (end === undefined || !line.startsWith(start)) return masked === line;
  let position = start.length;
  for (const piece of pieces) {
    const found = line.indexOf(piece, position);
    if (found === -1) return false;
    position = found + piece.length;
  }
  return line.length - end.length >= position && line.endsWith(end);
}

import { createHash } from 'node:crypto';
import { MASK } from '../../model/masks.js';
import {
  type StoredConnection,
  selectComparedFrames,
  selectRunsLike,
  selectStoredConnections,
} from '../../store/imports.js';
import { withPlainMasks } from '../../store/masking/masker.js';
import { SIGN_OF_PIECE } from '../../store/masking/streams.js';
import type { Database } from '../../store/sqlite.js';
import type { StagedFrame } from '../../store/staged-frames.js';
import type { Stage, StagedConnection, StagedRun } from './stage.js';

/** A connection that the database has, and that the input shows again. */
export interface Twin {
  stored: StoredConnection;
  /** How many of the input's frames the stored connection has. */
  knownFrames: number;
  /** The input has all of the stored frames, and says more. */
  outgrown: boolean;
}

export interface Comparison {
  twins: Map<StagedConnection, Twin>;
  /** A connection of the input starts as one of the run does, and goes on otherwise. */
  contradicts: boolean;
}

/** The input and the database that it is held against. */
export interface Sides {
  db: Database;
  stage: Stage;
  /** In an input that grows, a complete connection may still gain frames. */
  grows: boolean;
}

/** Finds a connection again when its run has been given another name. It is the same however far a log has grown. */
export function fingerprintOf({ head }: StagedConnection): string {
  const identity = JSON.stringify([head.run, head.protocol, head.timed === false ? null : head.at]);
  return createHash('sha256').update(identity).digest('hex').slice(0, 32);
}

/** Finds the stored run that holds this run of the input, under any name. */
export function findStoredRun(sides: Sides, run: StagedRun): (Comparison & { name: string }) | undefined {
  for (const name of selectRunsLike(sides.db, run.name, run.connections.map(fingerprintOf))) {
    const comparison = compareWithRun(sides, run, name);
    if (comparison.twins.size > 0 && !comparison.contradicts) return { ...comparison, name };
  }
  return undefined;
}

export function compareWithRun(sides: Sides, run: StagedRun, name: string): Comparison {
  const unclaimed = new Set(selectStoredConnections(sides.db, name));
  const comparison: Comparison = { twins: new Map(), contradicts: false };
  for (const staged of run.connections) {
    let contradicts = false;
    for (const stored of unclaimed) {
      const relation = mayBeSame(staged, stored) ? relate(sides, staged, stored) : 'unrelated';
      contradicts ||= relation === 'contradicts';
      if (typeof relation === 'string') continue;
      comparison.twins.set(staged, relation);
      unclaimed.delete(stored);
      break;
    }
    comparison.contradicts ||= contradicts && !comparison.twins.has(staged);
  }
  if (sides.grows) noteNewLosses(run, comparison.twins, [...unclaimed]);
  return comparison;
}

function relate(
  { db, stage, grows }: Sides,
  staged: StagedConnection,
  stored: StoredConnection,
): Twin | 'contradicts' | 'unrelated' {
  const { frames } = stored;
  // Without times, a log that has more frames in its middle is another log. Only an export leaves some out.
  const proof = stored.timed === 1 ? 'times' : grows ? 'adjacency' : 'order';
  const [input, own] = [() => stage.frames.select([staged.key], 'by time'), () => selectComparedFrames(db, stored)];
  const mayLackFrames = ({ loss }: { loss: string | null }): boolean => grows || loss !== null;

  const saysMore =
    staged.frames === frames
      ? stored.loss !== null && (staged.loss === null || staged.cutFrames < stored.cutFrames)
      : staged.frames > frames && mayLackFrames(stored);
  // What a tap recorded is never replaced.
  if (saysMore && stored.imported && countShared(own(), input(), proof) === frames)
    return { stored, knownFrames: frames, outgrown: true };

  const shared = countShared(input(), own(), proof);
  if (shared === staged.frames && (shared === frames || mayLackFrames(staged)))
    return { stored, knownFrames: shared, outgrown: false };
  return shared > 0 || staged.head.at === stored.startedAt ? 'contradicts' : 'unrelated';
}

/** A log may have grown by a damaged line alone. It is then the latest word, unless the run has later frames. */
function noteNewLosses(run: StagedRun, twins: Comparison['twins'], unclaimed: StoredConnection[]): void {
  const end = run.connections.reduce((last, { lastAt }) => Math.max(last, lastAt), -Infinity);
  if (unclaimed.some(({ lastAt }) => lastAt !== null && lastAt > end)) return;
  if ([...twins.values()].some(({ stored, knownFrames }) => stored.frames > knownFrames)) return;
  for (const [{ loss }, twin] of twins)
    twin.outgrown ||= loss !== null && twin.stored.loss === null && twin.stored.imported === 1;
}

function mayBeSame({ head, firstAt, lastAt }: StagedConnection, stored: StoredConnection): boolean {
  const timed = head.timed !== false;
  if (head.protocol !== stored.protocol || timed !== (stored.timed === 1)) return false;
  if (!head.nameGuessed && (stored.name ?? head.name) !== head.name) return false;
  if (!timed || head.at === stored.startedAt) return true;
  return firstAt <= (stored.lastAt ?? -Infinity) && lastAt >= (stored.firstAt ?? Infinity);
}

/** What shows that equal frames are the same ones: their times, their order, or that no other frame lies between. */
export type Proof = 'times' | 'order' | 'adjacency';

/** How many of the first frames of `part` are also in `whole`, in the same order. Both are in order of time. */
function countShared(part: Iterable<StagedFrame>, whole: Iterable<StagedFrame>, proof: Proof): number {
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
function isSame(one: StagedFrame, other: StagedFrame): boolean {
  if (one.from !== other.from) return false;
  // Only the start is known of a frame that is cut or unterminated.
  if (one.line === other.line || one.cut || one.unterminated) return true;
  const [first, second] = [withPlainMasks(one.line), withPlainMasks(other.line)];
  return (
    fillsMasks(first, second) ||
    fillsMasks(second, first) ||
    (Boolean(one.masked || other.masked) && mayBeLaterPiece(first, second))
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

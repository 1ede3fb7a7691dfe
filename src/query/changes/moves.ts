// A move or the deletion of a folder concerns several paths, so no one file shows whether it was done.

import { editInputOf } from '../../model/agents/edit-input.js';
import { sideOf } from '../../model/disk/patch.js';
import type { SeenFile, TurnDisk } from '../../model/disk/turn-disk.js';
import { isBelow, resolvePath } from '../../model/paths.js';
import type { CallEvidence } from '../../model/run.js';
import { asString } from '../../text/json.js';
import { append, MAX_COMPARED } from '../../text/lists.js';
import { type Edit, fileNameOf, hasText, isMove } from './edits.js';
import { leavesAlone, reaches } from './line-reach.js';
import { squeezed } from './readings.js';
import type { TurnWork } from './turn-work.js';
import { operandsOf } from './writers.js';

/** The moves and deletions that the disk shows only in part, each with what is amiss. Other work may excuse them. */
export function halfDoneCalls(work: TurnWork, disk: TurnDisk): Map<CallEvidence, string> {
  const { edits, writers } = work;
  const byCall = new Map<CallEvidence, Edit[]>();
  for (const edit of edits)
    if (edit.evidence && edit.ran === 'certain' && (edit.isRemoval || isMove(edit)))
      append(byCall, edit.evidence, edit);
  const amiss = new Map<CallEvidence, string>();
  for (const [evidence, own] of byCall) {
    const [first] = own;
    if (!first || own.some(({ path }) => !disk.named.has(path))) continue;
    const others = edits.filter(
      (edit) => edit.evidence !== evidence && (edit.ran !== 'ruled-out' || (edit.isDenied && hasText(edit))),
    );
    const isLeftSince = (frame: number, path: string): boolean =>
      writers.every(({ end, line }) => end <= frame || leavesAlone(line, path, disk.home)) &&
      others.every((edit) => edit.frame <= frame || !(isBelow(edit.path, path) || isBelow(path, edit.path)));
    // Earlier work changes what is moved, and cannot excuse a move that is not done.
    const isUntouched = own.every(({ path }) => isLeftSince(-1, path));
    const problem =
      problemOf(own, (path) => isLeftSince(first.frame, path), work, disk) ??
      (isUntouched ? lossOf(own, disk) : undefined);
    if (problem) amiss.set(evidence, problem);
  }
  return amiss;
}

function problemOf(
  own: Edit[],
  isLeft: (path: string) => boolean,
  { session }: TurnWork,
  disk: TurnDisk,
): string | undefined {
  const isThere = (path: string): boolean => disk.named.get(path)?.size !== null;
  const paths = own.map(({ path }) => path);
  const source = asString(editInputOf(own[0]?.evidence?.report?.rawInput).source);
  const isToGo = ({ isRemoval, path }: Edit): boolean =>
    isRemoval || (source !== undefined && path === resolvePath(session.cwd, source));
  if (own.some((edit) => isToGo(edit) && isThere(edit.path) && isLeft(edit.path)))
    return 'what it moved or deleted is still there';
  if (paths.length < 2 || !own.every(isMove) || !paths.every(isLeft)) return undefined;
  if (paths.every(isThere)) return 'what it moved is still there';
  return paths.some(isThere) ? undefined : 'the target of the move is not there';
}

/** Says what a move has lost on its way. */
function lossOf(own: Edit[], disk: TurnDisk): string | undefined {
  if (own.length < 2 || !own.every(isMove) || own.some(hasText)) return undefined;
  const { files, named, unwatched } = disk;
  const paths = own.map(({ path }) => path);
  if (changesText(paths, disk)) return 'the target of the move has another text';
  const isMoved = (path: string): boolean => paths.some((one) => isBelow(path, one));
  // A file that replaces one with the same text shows only in its target's time.
  const isFileWritten =
    paths.some((path) => files.has(path)) &&
    paths.some((path) => named.get(path)?.touched && named.get(path)?.size !== null);
  if (isFileWritten || unwatched.some(({ path }) => isMoved(path))) return undefined;
  const moved = [...files].filter(([path]) => isMoved(path));
  const left = moved.filter(([, { records }]) => records.at(-1)?.change === 'deleted').length;
  return left > moved.length - left ? 'the target of the move lacks a file' : undefined;
}

function changesText(paths: string[], { files }: TurnDisk): boolean {
  const [before, after] = (['deleted', 'added'] as const).map((change) =>
    paths.flatMap((path) => wholeText(files.get(path), change) ?? []),
  );
  return before?.length === 1 && after?.length === 1 && squeezed(before.join()) !== squeezed(after.join());
}

function wholeText(seen: SeenFile | undefined, change: 'added' | 'deleted'): string | undefined {
  const [only, ...others] = seen?.records ?? [];
  if (only?.change !== change || !only.hunks || others.length > 0) return undefined;
  return sideOf(only.hunks, change === 'added' ? 'added' : 'removed').join('');
}

/** An edited file that is gone, as if it had stayed in place: once for each new file that a later move may have made of it. */
export function asIfUnmoved(path: string, own: Edit[], { edits, writers }: TurnWork, disk: TurnDisk): SeenFile[] {
  const { files, named, home } = disk;
  const [seen, last] = [files.get(path), own.findLast(hasText)];
  const [removed, record] = [wholeText(seen, 'deleted'), seen?.records[0]];
  // A file that was made and moved within the turn is in no scan.
  const isGone = seen ? removed !== undefined : named.get(path)?.size === null;
  if (!isGone || !last || last.isRemoval || isMove(last)) return [];
  const moves = own.filter((edit) => isMove(edit) && edit.frame > last.frame).map(({ evidence }) => evidence);
  const later = writers.flatMap(({ end, line }) => (end > last.frame ? operandsOf(line, ['mv']) : []));
  const ofFile = later.filter((words) => reaches(words.join(' '), path, home));
  // A file may be moved on, as when only the case of its name is to change.
  const stops = ofFile.map((words) => words.at(-1));
  const onward = later.filter((words) => stops.includes(words.at(-2)));
  if (moves.length + ofFile.length === 0) return [];
  const names = (words: string[], file: string): boolean => words.some((word) => word.includes(fileNameOf(file)));
  // A file keeps the end of its path when it is moved into a folder, or with one.
  const isMovedInto = (word: string, other: string): boolean => {
    const folder = resolvePath(home, word);
    return other !== folder && isBelow(other, folder) && path.endsWith(other.slice(folder.length));
  };
  const isTarget = (other: string): boolean => {
    const about = edits.filter((edit) => edit.path === other && edit.ran !== 'ruled-out');
    if (about.length > 0) return about.every(({ evidence }) => moves.includes(evidence));
    if (onward.some((words) => names(words, other))) return true;
    return ofFile.some(
      (words) => (names(words, path) && names(words, other)) || words.some((word) => isMovedInto(word, other)),
    );
  };
  const targets = [...files].filter(([other, one]) => one.records[0]?.change === 'added' && isTarget(other));
  return targets.slice(0, MAX_COMPARED).flatMap(([, one]) => {
    if (!seen || !record || removed === undefined) return one;
    const added = wholeText(one, 'added');
    const hunks = [{ skip: 0, parts: [{ removed }, { added: added ?? '' }] }];
    return added === undefined ? [] : { ...seen, records: [{ ...record, change: 'modified', hunks, isWhole: true }] };
  });
}

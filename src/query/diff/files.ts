import type { ChangeKind } from '../../model/disk/records.js';
import { excerpt } from '../../text/text.js';
import { listChanges, racedPaths } from '../changes/changes.js';
import { turnsWithDisk } from '../expect/disk-evidence.js';
import type { FileChange, Ignored, PartDiff, PreparedSide } from './changes.js';

interface ChangedFiles {
  files: Map<string, FileChange['file']>;
  /** Why a change may have been missed. */
  doubts: string[];
}

/**
 * Compares which files were written and which deleted, as a snapshot does. A run that did not watch the disk says
 * nothing of that.
 */
export function diffFiles(
  one: PreparedSide,
  other: PreparedSide,
  ignored: Ignored,
): Omit<PartDiff<FileChange>, 'compared'> {
  const [first, second] = ignored.has('files') ? [] : [changedFilesOf(one), changedFilesOf(other)];
  if (!first || !second) return { changes: [], doubts: [] };
  return {
    changes: [...onlyIn(first, second, 'dropped'), ...onlyIn(second, first, 'added')],
    doubts: [...first.doubts, ...second.doubts],
  };
}

function onlyIn({ files }: ChangedFiles, other: ChangedFiles, change: FileChange['change']): FileChange[] {
  return [...files]
    .filter(([key]) => !other.files.has(key))
    .map(([, file]) => ({
      type: 'file',
      change,
      tool: null,
      server: null,
      certain: other.doubts.length === 0,
      differences: [],
      file,
    }));
}

function changedFilesOf({ name, model, gaps }: PreparedSide): ChangedFiles | undefined {
  const turns = turnsWithDisk(model, {});
  if (turns.length === 0) return undefined;
  const entryOf = (path: string, change: ChangeKind) => {
    const kind = change === 'deleted' ? 'deleted' : 'written';
    return [`${kind} ${path}`, { path, kind }] as const;
  };
  const seen = turns.flatMap(listChanges).filter(({ verdict }) => verdict !== 'phantom' && verdict !== 'reported-only');
  const unseen = turns.flatMap((work) => [
    ...(work.disk?.gaps.map(({ reason }) => reason) ?? ['a turn was not watched']),
    ...racedPaths(work).map((path) => `the scans do not show what became of ${excerpt(path, 200)}`),
  ]);
  return {
    files: new Map(seen.map(({ path, change }) => entryOf(path, change))),
    doubts: [...gaps, ...unseen].map((gap) => `in ${excerpt(name)}, ${gap}`),
  };
}

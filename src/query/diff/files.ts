import type { ChangeKind } from '../../model/disk/records.js';
import { listChanges, racedPaths } from '../changes/changes.js';
import { turnsWithDisk } from '../expect/disk-evidence.js';
import type { FileChange, Ignored, PreparedSide } from './changes.js';

interface ChangedFiles {
  files: Map<string, FileChange['file']>;
  /** No change can have been missed. */
  isWhole: boolean;
}

/**
 * Compares which files were written and which deleted, as a snapshot does. A run that did not watch the disk says
 * nothing of that.
 */
export function diffFiles(one: PreparedSide, other: PreparedSide, ignored: Ignored): FileChange[] {
  if (ignored.has('files')) return [];
  const [first, second] = [changedFilesOf(one), changedFilesOf(other)];
  return first && second ? [...onlyIn(first, second, 'dropped'), ...onlyIn(second, first, 'added')] : [];
}

function onlyIn({ files }: ChangedFiles, other: ChangedFiles, change: FileChange['change']): FileChange[] {
  return [...files]
    .filter(([key]) => !other.files.has(key))
    .map(([, file]) => ({
      type: 'file',
      change,
      tool: null,
      server: null,
      certain: other.isWhole,
      differences: [],
      file,
    }));
}

function changedFilesOf({ model, gaps }: PreparedSide): ChangedFiles | undefined {
  const turns = turnsWithDisk(model, {});
  if (turns.length === 0) return undefined;
  const entryOf = (path: string, change: ChangeKind) => {
    const kind = change === 'deleted' ? 'deleted' : 'written';
    return [`${kind} ${path}`, { path, kind }] as const;
  };
  const seen = turns.flatMap(listChanges).filter(({ verdict }) => verdict !== 'phantom' && verdict !== 'reported-only');
  return {
    files: new Map(seen.map(({ path, change }) => entryOf(path, change))),
    isWhole: gaps.length === 0 && turns.every((work) => work.disk?.gaps.length === 0 && racedPaths(work).length === 0),
  };
}

import type { TurnDisk } from '../../model/disk/turn-disk.js';
import { isBelow, resolvePath } from '../../model/paths.js';
import type { CallEvidence } from '../../model/run.js';
import { fileNameOf } from './edits.js';
import { deletes, leavesAlone } from './line-reach.js';
import { newFoldersOf } from './new-folders.js';
import type { TurnWork, Writer } from './turn-work.js';
import { typedLineOf } from './writers.js';

/** The denied command that explains a change better than any work that was allowed. This only ever adds a doubt. */
export function deniedCommandBehind(
  path: string,
  denied: CallEvidence[],
  writers: Writer[],
  { files, unwatched, home, paced }: TurnDisk,
): CallEvidence | undefined {
  const commands = denied.filter((one) => typedLineOf(one) !== '');
  if (commands.length === 0) return undefined;
  const isDeleted =
    files.get(path)?.records.at(-1)?.change === 'deleted' || unwatched.some((one) => one.isGone && one.path === path);
  const namesIt = (line: string): boolean => line.includes(fileNameOf(path));
  const deletesIt = (line: string): boolean => isDeleted && deletes(line, path, home);
  const find = (test: (line: string) => boolean): CallEvidence | undefined =>
    commands.find((one) => test(typedLineOf(one)));

  if (writers.some(({ line }) => !leavesAlone(line, path, home)))
    return writers.some(({ line }) => deletesIt(line)) ? undefined : find(deletesIt);
  return find(deletesIt) ?? find(namesIt) ?? (paced ? commands[0] : undefined);
}

/** The denied calls that may be why a folder that is not watched, such as `node_modules`, came or went, or git's HEAD moved. */
export function deniedBehindFolders(work: TurnWork): { evidence: CallEvidence; path: string }[] {
  const { calls, edits, writers, disk } = work;
  const denied = calls.filter(({ call }) => call.status === 'denied');
  if (!disk || denied.length === 0) return [];
  // A change of `.gitignore` also changes which folders are watched.
  if ([...disk.files.keys()].some((one) => fileNameOf(one) === '.gitignore')) return [];
  const gone = disk.unwatched.flatMap(({ path, isGone, why }) => (isGone && why !== 'link' ? path : []));
  const repository = disk.headMoved ? [resolvePath(disk.home, '.git')] : [];
  return [...new Set([...gone, ...newFoldersOf(work), ...repository])].flatMap((path) => {
    const about = edits.filter((edit) => isBelow(edit.path, path) || isBelow(path, edit.path));
    if (about.some(({ ran, isDenied }) => ran !== 'ruled-out' && !isDenied)) return [];
    const byEdit = about.find(({ isDenied, isRemoval }) => isDenied && (isRemoval || writers.length === 0));
    const evidence = byEdit?.evidence ?? deniedCommandBehind(path, denied, writers, disk);
    return evidence ? { evidence, path } : [];
  });
}

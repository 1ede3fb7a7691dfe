// What a shell line may have done to one file. Nothing here is certain enough to accuse.

import type { TurnDisk } from '../../model/disk/turn-disk.js';
import { isBelow, resolvePath } from '../../model/paths.js';
import { SHELLS } from '../../model/program-names.js';
import { isListed } from '../shell/options.js';
import { CHANGE_LAST_OPERAND, CHANGE_OPERANDS } from '../shell/programs.js';
import { type ReadCommand, readLine } from '../shell/read-line.js';
import { baseName, isComputed, type Word } from '../shell/words.js';
import { fileNameOf } from './edits.js';
import { GIT_ONLY_LOOKS, GIT_TAKES_PATHS, ONLY_LOOK, SIGN_OF_DELETING } from './programs.js';

/** Whether a line names a file, or a folder that holds it. A glob stands for its whole folder. */
export function reaches(line: string, path: string, home: TurnDisk['home']): boolean {
  const holdsIt = (word: string): boolean => isBelow(path, resolvePath(home, word.replace(/(^|\/)[^/*]*\*.*/, '$1')));
  return line.includes(fileNameOf(path)) || (line.match(/[^\s"';&|]+/g) ?? []).some(holdsIt);
}

export function deletes(line: string, path: string, home: TurnDisk['home']): boolean {
  return SIGN_OF_DELETING.test(line) && reaches(line, path, home);
}

export function mayDelete(line: string, path: string): boolean {
  return SIGN_OF_DELETING.test(line) || line.includes(fileNameOf(path));
}

/** Whether a line only looks at files, or changes others that it spells out. Such a line excuses nothing. */
export function leavesAlone(line: string, path: string, home: TurnDisk['home']): boolean {
  // The shell may have entered any folder.
  const isOnPath = ({ text }: Word): boolean => `${path}/`.includes(resolvePath('/', `./${text}`).replace(/\/?$/, '/'));
  const mayBeIt = (word: Word): boolean =>
    !word.text.startsWith('/dev/') && (isComputed(word) || isOnPath(word) || reaches(word.text, path, home));
  const isHarmless = ({ spellings, inner, unreadable }: ReadCommand): boolean => {
    const { programs: [first] = [], args = [] } = spellings ?? {};
    if (unreadable || !inner.every(isHarmless)) return false;
    if (!first) return inner.length > 0;
    const program = baseName(first).text;
    if (isListed(program, SHELLS)) return inner.length > 0;
    if (isListed(program, `${CHANGE_OPERANDS} ${CHANGE_LAST_OPERAND} sed`)) return !args.some(mayBeIt);
    if (program !== 'git') return isListed(program, ONLY_LOOK);
    return isListed(args[0]?.text ?? '', GIT_ONLY_LOOKS) || (isGitOnPaths(args) && !args.slice(1).some(mayBeIt));
  };
  const read = readLine({ command: line, exitCode: undefined });
  return isHarmless(read) && !read.outputFiles?.some(mayBeIt);
}

/** Whether git changes only the paths that it is given. A checkout may also be given a branch, and `:/` is the whole tree. */
function isGitOnPaths(args: Word[]): boolean {
  const [subcommand = '', ...rest] = args.map(({ text }) => text);
  if (rest.some((word) => word.startsWith(':'))) return false;
  if (subcommand !== 'checkout') return isListed(subcommand, GIT_TAKES_PATHS);
  return rest.slice(0, -1).includes('--') || /\.[a-z]+$/i.test(rest.at(-1) ?? '');
}

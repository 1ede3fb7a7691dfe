// What a shell line may have done to one file. Nothing here is certain enough to accuse.

import type { TurnDisk } from '../../model/disk/turn-disk.js';
import { isBelow, resolvePath } from '../../model/paths.js';
import { isListed } from '../shell/options.js';
import { CHANGE_LAST_OPERAND, CHANGE_OPERANDS } from '../shell/programs.js';
import { type ReadCommand, readLine } from '../shell/read-line.js';
import { baseName, isComputed, type Word } from '../shell/words.js';
import { fileNameOf } from './edits.js';

const SIGN_OF_DELETING = /\b(rm|rimraf|unlink|mv|delete|git clean)\b/;
const ONLY_LOOK = 'cat cd diff echo grep head ls nl pwd rg stat tail wc';
const GIT_ONLY_LOOKS = 'add blame diff grep log ls-files show status';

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
  const mayBeIt = (word: Word): boolean =>
    !word.text.startsWith('/dev/') &&
    (isComputed(word) || isBelow(path, resolvePath(home, word.text)) || reaches(line, path, home));
  const isHarmless = ({ spellings, inner, unreadable }: ReadCommand): boolean => {
    const { programs: [first] = [], args = [] } = spellings ?? {};
    if (unreadable || !inner.every(isHarmless)) return false;
    if (!first) return inner.length > 0;
    const program = baseName(first).text;
    if (isListed(program, `${CHANGE_OPERANDS} ${CHANGE_LAST_OPERAND}`)) return !args.some(mayBeIt);
    return program === 'git' ? isListed(args[0]?.text ?? '', GIT_ONLY_LOOKS) : isListed(program, ONLY_LOOK);
  };
  const read = readLine({ command: line, exitCode: undefined });
  return isHarmless(read) && !read.outputFiles?.some(mayBeIt);
}

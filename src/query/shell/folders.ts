// A line may name a file from another folder than a pattern does. This only ever adds a doubt.

import { resolvePath } from '../../model/paths.js';
import { TAKE_DATA } from '../../model/program-names.js';
import { isListed } from './options.js';

const MAX_FOLDERS = 16;
const MAX_WORDS = 8;
const CHANGE_OF_FOLDER = /(?:\b(?:cd|pushd)|\s-C|\s--chdir)[ =]+(?:-\S* +)*("[^"]*"|'[^']*'|[^\s;&|)"']+)/g;

/** The folders in which a command may have run. Null stands for one that is computed. */
export type Folders = (string | null)[];

/**
 * Adds those that a line may enter from any of the given ones. The first, and the latest, are kept. Unless `home` is
 * given, `~` counts as computed.
 */
export function foldersAfter(line: string, before: Folders, home?: string): Folders {
  let folders = before;
  for (const [, word = ''] of line.matchAll(CHANGE_OF_FOLDER)) {
    const path = word.replace(/["']/g, '').replace(/^(~|\$\{?HOME\}?)(?=\/|$)/, home ?? '~');
    const entered = folders.map((from) => (from === null || /[$`*]|^~/.test(path) ? null : resolvePath(from, path)));
    const [first = null, ...rest] = new Set([...folders, ...entered.reverse()]);
    folders = [first, ...rest.slice(-MAX_FOLDERS)];
  }
  return folders;
}

/** Makes a function that spells one path of a command at a time as the pattern would, which starts at `root`. */
export function respelling(source: string | RegExp, root: string | null, folders: Folders): (text: string) => string[] {
  const pattern = typeof source === 'string' ? source : source.source.replace(/\\[sb]/g, ' ').replaceAll('\\', '');
  const named = new Set(pattern.match(/[\w./@-]*[\w.]\//g)?.slice(0, MAX_WORDS));
  const pathsOf = (word: string, isOperand: boolean): string[] =>
    [...named, ...(isOperand || word.includes('/') ? [''] : [])].flatMap((start) => {
      const base = resolvePath(root, start || '.');
      return folders
        .map((folder) => resolvePath(folder ?? base, word))
        .flatMap((path) => (path.startsWith(`${base}/`) ? start + path.slice(base.length + 1) : []));
    });
  return (text) => {
    const words = text.split(' ');
    // A bare program is looked for on the PATH, and not in the folder.
    const mayBePath = (word: string, index: number): boolean => (index === 0 ? /[./]/ : /^[\w./*]/).test(word);
    const takesFiles = isListed(words[0] ?? '', TAKE_DATA);
    return words
      .slice(0, MAX_WORDS)
      .flatMap((word, index) =>
        mayBePath(word, index)
          ? [...new Set(pathsOf(word, takesFiles))].map((path) => words.with(index, path).join(' '))
          : [],
      );
  };
}

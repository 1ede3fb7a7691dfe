import { posix } from 'node:path';
import picomatch from 'picomatch';
import { isAbsolutePath, isWindowsPath, resolvePath, withSlashes, withUsualRoot } from '../model/paths.js';
import { globsOf } from './shell/glob.js';
import { type NamePattern, regExpOf } from './value-matchers.js';

/** Whether a recorded path matches, given its session's folder. */
export type PathTest = (path: string, folder: string | null) => boolean;

/** A relative pattern starts at the session's folder. */
export function pathTest(pattern: NamePattern): PathTest {
  const testOf = (one: NamePattern): Test => (typeof one === 'string' ? globTest(one) : regExpTest(regExpOf(one)));
  const [usual, onWindows] = [testOf(pattern), testOf(withWindowsSeparators(pattern))];
  return (path, cwd) => {
    const [file, folder] = [resolvePath(cwd, path), resolvePath(cwd, '.')];
    const test = isWindowsPath(cwd ?? '') ? onWindows : usual;
    return test(file, posix.relative(`/${folder}`, `/${file}`), folder);
  };
}

/** How a glob starts decides where it looks, so each member of a list at its start is a glob of its own. */
export function branchesOf(pattern: NamePattern): string[] {
  const [, list, rest] = (typeof pattern === 'string' && /^\{([^{}]*,[^{}]*)\}(.*)$/s.exec(pattern)) || [];
  return (
    list
      ?.split(',')
      .map((start) => start + rest)
      .filter(Boolean) ?? []
  );
}

/** Whether a path would match if its session's folder, which is not known, were one of the folders above it. */
export function matchesFromAnyFolder(matches: PathTest, path: string): boolean {
  return [...path.matchAll(/^|[/\\]/g)].some(({ index }) => matches(path, resolvePath(null, path.slice(0, index))));
}

export const OTHER_UNICODE_FORM = 'its path differs only in Unicode form';

/** macOS takes a letter with an accent for the same, whether it is one character or two. */
export function dependsOnUnicodeForm(matches: PathTest, path: string, cwd: string | null): boolean {
  return ['NFC', 'NFD'].some(
    (form) =>
      path.normalize(form) !== path &&
      !matches(path, cwd) &&
      matches(path.normalize(form), cwd?.normalize(form) ?? null),
  );
}

/** In a session on Windows a backslash separates folders, unless the glob uses it to escape brackets. */
function withWindowsSeparators(pattern: NamePattern): NamePattern {
  if (typeof pattern === 'string') return /\\[\])]/.test(pattern) ? pattern : pattern.replaceAll('\\', '/');
  const { source, flags } = regExpOf(pattern);
  return new RegExp(
    source.replace(/\\./g, (escaped) => (escaped === '\\\\' ? '\\/' : escaped)),
    flags,
  );
}

/** Whether a pattern may match something within this path, if that is a folder. */
export function mayLieBelow(given: NamePattern, path: string, cwd: string | null): boolean {
  const pattern = isWindowsPath(cwd ?? '') ? withWindowsSeparators(given) : given;
  const branches = branchesOf(pattern);
  if (branches.length > 0) return branches.some((one) => mayLieBelow(one, path, cwd));
  const withEndSlash = (one: string): string => `${resolvePath(cwd, one)}/`.replace('//', '/');
  const [folder, home] = [withEndSlash(path), withEndSlash('.')];
  // A name with an extension is as a rule that of a file, but `conf.d` is a folder, and so is the session's.
  const hasExtension = /[^/]\.(?!d$)\w+$/.test(path) && !home.startsWith(folder);
  if (typeof pattern !== 'string')
    return !hasExtension && (pathTest(pattern)(`${path}/file`, cwd) || mayStartBelow(regExpOf(pattern), folder, home));
  if (pattern.startsWith('!')) return !hasExtension && pathTest(pattern)(`${path}/file`, cwd);
  const { base, glob } = picomatch.scan(withSlashes(pattern));
  const start = `${resolvePath(cwd, base)}/`;
  if (start.startsWith(folder)) return true;
  return (
    /\/|\*\*/.test(glob) && folder.startsWith(start) && !hasExtension && mayEnter(glob, folder.slice(start.length))
  );
}

/** Whether each name in a folder's path fits the glob's part at that depth, up to a part that may span several. */
function mayEnter(glob: string, folder: string): boolean {
  const names = folder.split('/');
  for (const [depth, part] of glob.split('/').entries()) {
    const name = names[depth];
    const isCutOff = part.split(/[{(]/).length !== part.split(/[})]/).length;
    if (!name || !part || part.includes('**') || isCutOff) return true;
    if (!globTest(part)(name, name, '')) return false;
  }
  return true;
}

/** A RegExp with no anchor can match in any folder. Both folders end in a slash. */
function mayStartBelow(pattern: RegExp, folder: string, home: string): boolean {
  const { source, ignoreCase } = pattern;
  const outsideGroups = source.replace(/\\.|\([^()]*\)/g, '_');
  if (!source.startsWith('^') || /\|(?!\^)/.test(outsideGroups)) return true;
  // The globs of a negative lookahead would not show what it leaves out.
  if (source.startsWith('^(?!')) return home.startsWith(folder);
  const fold = (text: string): string => (ignoreCase ? text.toLowerCase() : text);
  // The letter keeps a wildcard at the start, which `globsOf` would drop.
  const globs = globsOf(new RegExp(`x(?:${source})`, pattern.flags)).map((glob) => glob.slice(1));
  return globs.some((glob) => {
    const [head = '', ...rest] = glob.split(/[*?]/);
    const start = fold(isAbsolutePath(head) ? head : home + head);
    return start.startsWith(fold(folder)) || (rest.length > 0 && fold(folder).startsWith(start));
  });
}

type Test = (absolute: string, relative: string, folder: string) => boolean;

/** A glob that starts with `**` also reaches outside the folder. */
function globTest(pattern: string): Test {
  if (/^!(?!\()./.test(pattern)) {
    const test = globTest(pattern.slice(1));
    return (...paths) => !test(...paths);
  }
  const branches = branchesOf(pattern).map(globTest);
  if (branches.length > 0) return (...paths) => branches.some((test) => test(...paths));
  const wanted = withUsualRoot(posix.normalize(withSlashes(pattern)));
  if (/^\.\.\/./.test(wanted)) {
    // Seen from the folder above, the path may lead back into the session's.
    const test = globTest(wanted.slice('../'.length));
    return (absolute, _relative, folder) => {
      const above = posix.dirname(folder);
      return test(absolute, posix.relative(`/${above}`, `/${absolute}`), above);
    };
  }
  // picomatch would read the folder `(admin)` as a group. A slash at the end means all that is in a folder,
  // and `**.js` is meant as `**/*.js`.
  const glob = wanted
    .replace(/(?<![?*+@!\\])\(([^()]*)\)/g, '\\($1\\)')
    .replace(/(?<=.)\/$/, '/**')
    .replace(/(?<=\/)\*\*(?=\.)/g, '**/*');
  // A name at the end may be a folder's. Brackets may be part of a name, as in `app/[...slug]`.
  const globs = /(^|\/)[^*?/]+$/.test(glob) ? [glob, `${glob}/**`.replace(/^\.\//, '')] : [glob];
  const literally = globs.map((one) => one.replace(/[[\]]/g, '\\$&'));
  const matches = picomatch([...globs, ...literally], { dot: true, nonegate: true, posix: true });
  return (absolute, relative) => {
    // Within the folder, the names of the folders above it are no part of a path.
    const reachesOut = pattern.startsWith('**') && relative.startsWith('..');
    const own = isAbsolutePath(wanted) || reachesOut ? absolute : relative;
    return (
      own === wanted ||
      own.startsWith(`${wanted}/`) ||
      matches(own) ||
      (pattern.startsWith('**') && !matches(`${absolute.slice(0, -relative.length)}_`) && matches(absolute))
    );
  };
}

function regExpTest(pattern: RegExp): Test {
  const isAbsolute = /^[\^(?:!]*(?:\\\/|[A-Z]:)/.test(pattern.source);
  const negates = pattern.source.includes('(?!');
  // What matches the folder itself would match every absolute path within it.
  return (absolute, relative, folder) =>
    (!(isAbsolute && negates) && pattern.test(relative)) ||
    ((isAbsolute || !pattern.test(`${folder}/`)) && pattern.test(absolute));
}

/** `~`, `~name`, `$HOME` or `%USERPROFILE%`. A recording does not say which folder that is. */
const UNKNOWN_FOLDER = /^(~[\w.-]*|\$[A-Z_]+|\$\{\w+\}|%\w+%)(?=[/\\]|$)/;
const USUAL_HOME = /^([A-Z]:)?\/(root|(home|Users)\/[^/]+)$/;

/** What a path such as `~/x` may stand for: its home may be any folder above the session's, or above the pattern's. */
export function otherSpellingsOf(path: string, pattern: NamePattern, cwd: string | null): string[] {
  if (!UNKNOWN_FOLDER.test(path)) return [];
  const rest = path.replace(UNKNOWN_FOLDER, '').replaceAll('\\', '/');
  const folder = resolvePath(cwd, '.');
  const named = textOfPattern(pattern);
  const folders = [
    ...foldersAbove(folder),
    ...(USUAL_HOME.test(folder) ? [folder] : ['/root', '/home/user', '/Users/user']),
    ...(isAbsolutePath(named) ? foldersAbove(`${withSlashes(named)}/`) : []),
  ];
  return folders.map((one) => `${one}${rest}`);
}

export function textOfPattern(pattern: NamePattern): string {
  if (typeof pattern === 'string') return pattern.replace(/^!/, '');
  return regExpOf(pattern).source.replace(/^\^|\\/g, '');
}

function foldersAbove(path: string): string[] {
  return [...path.matchAll(/(?<=.)\//g)].map(({ index }) => path.slice(0, index));
}

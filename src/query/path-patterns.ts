import { posix } from 'node:path';
import picomatch from 'picomatch';
import { isAbsolutePath, resolvePath, withSlashes, withUsualRoot } from '../model/paths.js';
import type { NamePattern } from './call-filter.js';
import { regExpOf } from './value-matchers.js';

/** Takes a recorded path, and its session's folder. */
export type PathTest = (path: string, folder: string | null) => boolean;

/** A relative pattern starts at the session's folder. */
export function pathTest(pattern: NamePattern): PathTest {
  const test = typeof pattern === 'string' ? globTest(pattern) : regExpTest(regExpOf(pattern));
  return (path, cwd) => {
    const [file, folder] = [resolvePath(cwd, path), resolvePath(cwd, '.')];
    return test(file, posix.relative(`/${folder}`, `/${file}`), folder);
  };
}

/** Whether a pattern may match something within this path, if that is a folder. */
export function mayLieBelow(pattern: NamePattern, path: string, cwd: string | null): boolean {
  // A name with an extension is as a rule that of a file, but `conf.d` is a folder.
  const hasExtension = /[^/]\.(?!d$)\w+$/.test(path);
  if (typeof pattern !== 'string') {
    const name = posix.basename(path).replace(/^\.$/, '');
    const mayName = regExpOf(pattern).source.replaceAll('\\', '').includes(`${name}/`);
    return !hasExtension && (mayName || pathTest(pattern)(`${path}/file`, cwd));
  }
  if (pattern.startsWith('!')) return !hasExtension && pathTest(pattern)(`${path}/file`, cwd);
  const { base, glob } = picomatch.scan(withSlashes(pattern));
  const [start, folder] = [`${resolvePath(cwd, base)}/`, `${resolvePath(cwd, path)}/`];
  return start.startsWith(folder) || (glob.includes('/') && folder.startsWith(start) && !hasExtension);
}

type Test = (absolute: string, relative: string, folder: string) => boolean;

/** A glob that starts with `**` also reaches outside the folder. */
function globTest(pattern: string): Test {
  if (/^!(?!\()./.test(pattern)) {
    const test = globTest(pattern.slice(1));
    return (...paths) => !test(...paths);
  }
  const wanted = withUsualRoot(posix.normalize(withSlashes(pattern)));
  // picomatch would read the folder `(admin)` as a group. A slash at the end means all that is in a folder,
  // and `**.js` is meant as `**/*.js`.
  const glob = wanted
    .replace(/(?<![?*+@!\\])\(([^()]*)\)/g, '\\($1\\)')
    .replace(/(?<=.)\/$/, '/**')
    .replace(/(?<=\/)\*\*(?=\.)/g, '**/*');
  // A name at the end may be a folder's. Brackets may be part of a name, as in `app/[...slug]`.
  const globs = /(^|\/)[^*?/]+$/.test(glob) ? [glob, `${glob}/**`.replace(/^\.\//, '')] : [glob];
  const matches = picomatch([...globs, ...globs.map((one) => one.replace(/[[\]]/g, '\\$&'))], { dot: true });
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

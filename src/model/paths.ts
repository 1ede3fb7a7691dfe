import { attempt } from '../text/errors.js';

/** Matches all that a `file:` URL has before its path. A path of Windows starts at its drive. */
const FILE_URL = /^file:(\/\/(localhost(?=\/))?|(?=\/))(\/(?=[a-z]:))?/i;

export function isAbsolutePath(path: string): boolean {
  return /^(\/|\\\\|[A-Za-z]:[\\/])/.test(path);
}

export function isWindowsPath(path: string): boolean {
  return /^(\\\\|[A-Za-z]:[\\/])/.test(path);
}

/** A backslash separates folders only in a path that shows itself to be of Windows. */
export function withSlashes(path: string): string {
  return /^[A-Za-z]:\\|^\\\\/.test(path) ? path.replaceAll('\\', '/') : path;
}

/** A recorded path, from the root and without `.` or `..`. It may be of another system than ours. */
export function resolvePath(folder: string | null, path: string): string {
  // A recording does not say which folder is home, so `~` is kept as a folder of the root.
  const named = FILE_URL.test(path) ? unescaped(path.replace(FILE_URL, '')) : path.replace(/^~(?=\/|$)/, '/~');
  const whole = isAbsolutePath(named) ? named : `${folder ?? ''}/${named}`;
  const [root = '', ...names] = whole.split(isWindowsPath(whole) ? /[\\/]/ : '/');
  const kept: string[] = [];
  for (const name of names) {
    if (name === '..') kept.pop();
    else if (name !== '' && name !== '.') kept.push(name);
  }
  return withUsualRoot(`${root}/${kept.join('/')}`);
}

/** Programs differ on the case of a drive, and on whether they follow macOS's links into `/private`. */
export function withUsualRoot(path: string): string {
  return path.replace(/^[a-z]:/, (drive) => drive.toUpperCase()).replace(/^\/private(?=\/(var|tmp|etc)(\/|$))/, '');
}

function unescaped(path: string): string {
  return attempt(() => decodeURIComponent(path)) ?? path;
}

/** Whether a path is a folder or lies within it. Both are as `resolvePath` gives them. */
export function isBelow(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

/** What a path outside a folder stands for, if a folder of the same name in that path is this one, behind a link. */
export function pathsBehindLink(path: string, folder: string): string[] {
  if (isBelow(path, folder)) return [];
  const name = folder.slice(folder.lastIndexOf('/') + 1);
  const names = path.split('/');
  return names.flatMap((one, index) => (one === name ? [folder, ...names.slice(index + 1)].join('/') : []));
}

/** A path for a message: from the folder, unless it is shorter from the root. */
export function shortestPath(folder: string | null, path: string): string {
  const relative = relativePath(folder, path);
  return relative.length > path.length ? path : relative;
}

/** The way from a folder to a path, for people and for patches. One on another drive stays as it is. */
export function relativePath(folder: string | null, path: string): string {
  const namesOf = (one: string): string[] => one.replace(/\/$/, '').split('/');
  const [from, to] = [namesOf(resolvePath(folder, '.')), namesOf(path)];
  const shared = from.findIndex((name, index) => name !== to[index]);
  if (folder === null || shared === 0) return path;
  const rest = shared === -1 ? to.slice(from.length) : [...from.slice(shared).map(() => '..'), ...to.slice(shared)];
  return rest.join('/') || '.';
}

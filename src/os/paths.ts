import {
  accessSync,
  closeSync,
  existsSync,
  lstatSync,
  mkdirSync,
  openSync,
  readlinkSync,
  readSync,
  realpathSync,
  type Stats,
  statSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { attempt, codeOf } from '../text/errors.js';

const MAX_LINKS = 40;

/** A folder and all above it, the nearest first. */
export function foldersUpFrom(start: string): string[] {
  const folder = resolve(start);
  return dirname(folder) === folder ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];
}

/** Node's `realpath`, also for a file that does not exist yet: where it will be made, even behind a dangling link. */
export function realPath(path: string, links = 0): string {
  // Asking first is quicker than an exception.
  const real = existsSync(path) && attempt(() => realpathSync.native(path));
  if (real || dirname(path) === path) return real || path;
  const folder = realPath(dirname(path), links);
  const inFolder = join(folder, basename(path));
  const isLink = attempt(() => lstatSync(inFolder, { throwIfNoEntry: false })?.isSymbolicLink());
  return isLink && links < MAX_LINKS ? realPath(resolve(folder, readlinkSync(inFolder)), links + 1) : inFolder;
}

/** Makes a folder and those above it, owner-only. */
export function makeFolder(path: string): void {
  const firstMissing = foldersUpFrom(path).findLast((folder) => !existsSync(folder));
  try {
    // Where the system refuses with ENOENT, as in /proc or a deleted mount, Node's `recursive` option would never return.
    if (firstMissing) mkdirSync(firstMissing, 0o700);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** A path's status, or undefined if it cannot be looked at. */
export function statOf(path: string): Stats | undefined {
  return attempt(() => statSync(path));
}

/** A file's size, or 0 if it is missing. */
export function sizeOf(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}

/** A file's first bytes, padded with zeros. Only a regular file is read: a pipe would wait, or lose what we take. */
export function startOfFile(file: string, length: number): Buffer {
  const start = Buffer.alloc(length);
  attempt(() => {
    if (!statSync(file).isFile()) return;
    const fd = openSync(file, 'r');
    readSync(fd, start);
    closeSync(fd);
  });
  return start;
}

export function mayAccess(path: string | Buffer, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

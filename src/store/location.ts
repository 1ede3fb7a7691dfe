import { existsSync, lstatSync, mkdirSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { attempt, codeOf } from '../text/errors.js';

const MAX_LINKS = 40;
const DEFAULT_DATABASE = '~/.agent-taps/recordings.db';

/** The database that a path names; with none, `TAPS_DB` or the default. Editors start taps with no shell to expand `~`. */
export function locateDatabase(path: string | undefined): string {
  const chosen = path ?? (process.env.TAPS_DB || DEFAULT_DATABASE);
  if (!/^~[/\\]/.test(chosen)) return resolve(chosen);
  return join(process.getBuiltinModule('node:os').homedir(), chosen.slice(2));
}

/** By whatever name it was given. */
export function isDefaultDatabase(path: string): boolean {
  return attempt(() => realPath(locateDatabase(DEFAULT_DATABASE))) === realPath(path);
}

/** Follows links, also to a file that does not exist yet, so that every name for a database finds the same journal. */
export function realPath(path: string, links = 0): string {
  try {
    // Asking first is quicker than an exception.
    if (existsSync(path)) return realpathSync.native(path);
  } catch {}
  if (dirname(path) === path) return path;
  const folder = realPath(dirname(path), links);
  const inFolder = join(folder, basename(path));
  return links < MAX_LINKS && isLink(inFolder)
    ? realPath(resolve(folder, readlinkSync(inFolder)), links + 1)
    : inFolder;
}

/** Makes a folder and those above it, owner-only. Node's `recursive` option never returns for a path under /proc. */
export function makeFolder(path: string, parentsMade = false): void {
  try {
    mkdirSync(path, { mode: 0o700 });
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return;
    if (codeOf(error) !== 'ENOENT' || parentsMade || dirname(path) === path) throw error;
    makeFolder(dirname(path));
    makeFolder(path, true);
  }
}

function isLink(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
  } catch {
    return false;
  }
}

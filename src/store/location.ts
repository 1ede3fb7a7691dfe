import { join, resolve } from 'node:path';
import { realPath } from '../os/paths.js';
import { attempt } from '../text/errors.js';

/** "TAPS" in ASCII, in the header of each of our databases. */
export const APPLICATION_ID = 0x54415053;

const DEFAULT_DATABASE = '~/.agent-taps/recordings.db';

/** The database that a path names; with none, `TAPS_DB` or the default. Editors start taps with no shell to expand `~`. */
export function locateDatabase(path: string | undefined): string {
  const chosen = path ?? (process.env.TAPS_DB || DEFAULT_DATABASE);
  if (!/^~[/\\]/.test(chosen)) return resolve(chosen);
  return join(process.getBuiltinModule('node:os').homedir(), chosen.slice(2));
}

/** Whether a path leads to the default database, also through a link. */
export function isDefaultDatabase(path: string): boolean {
  return attempt(() => realPath(locateDatabase(DEFAULT_DATABASE))) === realPath(path);
}

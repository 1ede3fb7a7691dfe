import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { foldersUpFrom, realPath } from '../os/paths.js';
import type { Machine } from '../shim/machine.js';

export interface GitState {
  /** The root of the repository. */
  repository: string;
  /** This is false if the file has yet to be added, or git cannot say. */
  tracked: boolean;
}

/** How the file behind any links stands in git. Undefined if it is in no repository, or is ignored there. */
export function gitStateOf(path: string, { env }: Machine): GitState | undefined {
  const real = realPath(path);
  const repository = foldersUpFrom(dirname(real)).find((folder) => existsSync(join(folder, '.git')));
  if (repository === undefined) return undefined;
  // In a git hook, variables such as GIT_DIR name another repository.
  const ownEnv = Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith('GIT_')));
  // A repository's config could otherwise name a program for git to start.
  const git = (...args: string[]): boolean =>
    spawnSync('git', ['-C', dirname(real), '-c', 'core.fsmonitor=', ...args], { env: ownEnv, stdio: 'ignore' })
      .status === 0;
  const file = `./${basename(real)}`;
  if (git('--literal-pathspecs', 'ls-files', '--error-unmatch', file)) return { repository, tracked: true };
  return git('check-ignore', '--quiet', file) ? undefined : { repository, tracked: false };
}

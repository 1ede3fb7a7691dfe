// What git would ignore, and where its HEAD is. A folder needs no repository, and git is never run in one.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { foldersUpFrom } from '../../os/paths.js';
import { thisMachine, xdgConfig } from '../../shim/machine.js';
import { attempt } from '../../text/errors.js';

const MAX_RULES_BYTES = 1024 * 1024;

/** The rules in force within one folder. They are read only when a file that is new or changed must be judged. */
export class IgnoreRules {
  readonly #folder: string;
  readonly #files: () => string[];
  readonly #outer: IgnoreRules | undefined;
  #rules: Ignore | undefined;

  constructor(folder: string, files: () => string[], outer?: IgnoreRules) {
    this.#folder = folder;
    this.#files = files;
    this.#outer = outer;
  }

  /** The rules that reach into a folder from above it, and the user's own. */
  static around(root: string): IgnoreRules {
    const above = foldersUpFrom(root).slice(1);
    const top = existsSync(join(root, '.git')) ? -1 : above.findIndex((folder) => existsSync(join(folder, '.git')));
    const own = new IgnoreRules(root, () => [usersIgnoreFile()]);
    const inherited = above
      .slice(0, top + 1)
      .reduceRight<IgnoreRules | undefined>((outer, folder) => rulesOf(folder, outer), undefined);
    // A session in an ignored folder is about that folder.
    return inherited && !inherited.ignores(root, true) ? new IgnoreRules(root, own.#files, inherited) : own;
  }

  ignores(path: string, isFolder: boolean): boolean {
    this.#rules ??= ignore({ ignoreCase: process.platform !== 'linux', allowRelativePaths: true }).add(
      this.#files().map(readSmallFile).join('\n'),
    );
    const within = relative(this.#folder, path).replaceAll(sep, '/');
    const { ignored, unignored } = this.#rules.test(isFolder ? `${within}/` : within);
    return ignored || (!unignored && (this.#outer?.ignores(path, isFolder) ?? false));
  }
}

/** Adds the rules of a folder's own `.gitignore`, and of its repository if it is the top of one. */
export function rulesOf(folder: string, outer: IgnoreRules | undefined): IgnoreRules {
  const files = (): string[] => {
    const own = gitFolderOf(folder);
    const shared = resolve(own, readSmallFile(join(own, 'commondir')).trim());
    return [join(shared, 'info', 'exclude'), join(folder, '.gitignore')];
  };
  return new IgnoreRules(folder, files, outer);
}

/** A text that changes with each commit, checkout or reset in the repository around a folder. */
export function headStampOf(root: string): string {
  const top = foldersUpFrom(root).find((folder) => existsSync(join(folder, '.git')));
  const files = top === undefined ? [] : ['HEAD', 'logs/HEAD'].map((name) => join(gitFolderOf(top), name));
  return files.map((file) => attempt(() => statSync(file).mtimeMs)).join();
}

/** In a worktree or a submodule, `.git` is a file that names the folder. */
function gitFolderOf(top: string): string {
  return resolve(top, /^gitdir: (.+)/.exec(readSmallFile(join(top, '.git')))?.[1] ?? '.git');
}

/** Gives an empty text for anything but a small regular file, since reading a pipe would wait for ever. */
function readSmallFile(file: string): string {
  const stats = attempt(() => statSync(file, { throwIfNoEntry: false }));
  const text = stats?.isFile() && stats.size <= MAX_RULES_BYTES && attempt(() => readFileSync(file));
  return text ? new TextDecoder().decode(text) : '';
}

let usersFile: string | undefined;

function usersIgnoreFile(): string {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('GIT_')));
  const ask = (): string =>
    execFileSync('git', ['config', '--global', '--includes', '--path', 'core.excludesFile'], {
      env,
      encoding: 'utf8',
      stdio: 'pipe',
      timeout: 2000,
      windowsHide: true,
    }).trim();
  const machine = thisMachine();
  const configs = [join(machine.home, '.gitconfig'), join(xdgConfig(machine), 'git', 'config')];
  // On a Mac with no developer tools, running git opens a dialog. Someone with a config has them.
  usersFile ??= (configs.some(existsSync) && attempt(ask)) || join(xdgConfig(machine), 'git', 'ignore');
  return usersFile;
}

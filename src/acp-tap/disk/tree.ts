import { lstatSync, readdirSync, type Stats } from 'node:fs';
import { relative, sep } from 'node:path';
import { TICK_MS, type UnwatchedPath, type WhyNoPatch } from '../../model/disk/records.js';
import { realPath } from '../../os/paths.js';
import { attempt, codeOf } from '../../text/errors.js';
import { IgnoreRules, rulesOf } from './ignore-rules.js';

/** What the last scan saw of a file, link or folder. */
export interface Entry {
  name: string;
  kind: 'file' | 'link' | 'folder' | 'other';
  inode: number;
  size: number;
  mtime: number;
  /** No program can set this time back, so it shows a change that keeps the size and `mtime`. */
  ctime: number;
  isExecutable: boolean;
  /** The entry changed so lately that another change could leave its size and its times as they are. */
  isFresh: boolean;
  /** The `after` time of the last scan that found this entry changed. */
  noticedAfter: number;
  /** A folder that is not watched has no list of children. */
  children?: Entry[];
  hash?: string;
  /** Where the content store keeps the file's text. Without an offset, `noPatch` says why it was not kept. */
  offset?: number;
  noPatch?: WhyNoPatch;
}

/** A file or link that is new, gone, or may have changed. */
export interface Difference {
  /** The path is relative to the watched folder. */
  path: string;
  before: Entry | undefined;
  now: Entry | undefined;
  rules: IgnoreRules;
  /** A file that is gone, or came with a moved folder, has no time of its own. This is that of the folders above it. */
  folderTime: number;
  /** No scan has looked here before. */
  hasNoPast: boolean;
}

export interface WalkOptions {
  root: string;
  after: number;
  homes: string[];
  isOwnFile(path: string): boolean;
  onProgress(): void;
}

type Place = Pick<Difference, 'rules' | 'folderTime' | 'hasNoPast'>;

export const MAX_FILES = 200_000;
const REPOSITORIES = ['.git', '.hg', '.svn', '.jj'];
/** FAT counts in two seconds, and some other file systems in one. */
const COARSE_TICK_MS = 2000;

/** One pass over a folder, which compares the state of each file with the last scan's and reads none. */
export class Walk {
  readonly differences: Difference[] = [];
  readonly unwatched: UnwatchedPath[] = [];
  /** The folders that no scan has listed before. */
  readonly firstListed: [path: string, Entry][] = [];
  files = 0;
  #folders = 0;
  readonly #options: WalkOptions;
  readonly #startedAt = Date.now();

  constructor(options: WalkOptions) {
    this.#options = options;
  }

  /** Takes over the entries of `before`. Throws if the tree is too large, or its root cannot be listed. */
  run(before: Entry | undefined): Entry {
    const { root } = this.#options;
    const entry = this.#visit(root, '', before, { rules: IgnoreRules.around(root), folderTime: 0, hasNoPast: !before });
    if (!entry?.children) throw new Error(entry?.kind === 'folder' ? 'it cannot be read' : 'there is no such folder');
    return entry;
  }

  relative(path: string): string {
    return relative(this.#options.root, path).replaceAll(sep, '/');
  }

  /** Whether a file that changed at this time could change again within the same tick of the file system's clock. */
  isFresh(ctime: number): boolean {
    return latestTimeOf(ctime) + TICK_MS >= this.#startedAt;
  }

  #visit(path: string, name: string, before: Entry | undefined, place: Place): Entry | undefined {
    let stats: Stats | undefined;
    try {
      stats = lstatSync(path, { throwIfNoEntry: false });
    } catch {
      return this.#leaveOut(path, 'unreadable', before);
    }
    // A name that is no UTF-8 is listed, and then cannot be found.
    if (!stats && name.includes('\ufffd')) return this.#leaveOut(path, 'unreadable', undefined);
    const isSame = before !== undefined && stats !== undefined && hasSameState(before, stats);
    const now = isSame && !before.isFresh ? before : stats && this.#entryOf(name, stats, isSame ? before : undefined);
    if (now?.kind === 'folder') {
      if (before && before.kind !== 'folder') this.#noteGone(path, before, place);
      return this.#visitFolder(path, now, before?.kind === 'folder' ? before : undefined, place);
    }
    if (now && now.kind !== 'other' && ++this.files > MAX_FILES) throw tooMany('files');
    if (now?.kind === 'link') this.#noteLink(path);
    if (now === before) return now;

    const hasContent = now !== undefined && now.kind !== 'other';
    const hadContent = before?.kind === 'file' || before?.kind === 'link';
    if (before && !(hasContent && hadContent)) this.#noteGone(path, before, place);
    if (hasContent) this.differences.push({ path, before: hadContent ? before : undefined, now, ...place });
    return now;
  }

  #visitFolder(path: string, now: Entry, before: Entry | undefined, place: Place): Entry | undefined {
    // A folder that was watched stays so, or else a new ignore rule could hide what is done there.
    const why = before?.children || now.name === '' ? undefined : this.#whyUnwatched(path, now.name, place.rules);
    if (why) return this.#leaveOut(path, why, now);
    if (++this.#folders > MAX_FILES) throw tooMany('folders');
    this.#options.onProgress();

    const known = before?.children;
    const isListed = now === before && known !== undefined;
    const names = isListed ? known.map(({ name }) => name) : this.#list(path, now);
    if (!names) return this.#leaveOut(path, 'unreadable', before ?? now);
    const hasNoPast = place.hasNoPast || (before !== undefined && !known);
    if (hasNoPast) this.firstListed.push([path, now]);
    // The folder was not watched when this turn began, so it still counts as ignored for this turn.
    if (before && !known) this.#leaveOut(path, 'ignored', now);

    const hasRules = names.includes('.gitignore') || names.includes('.git');
    const rules = hasRules ? rulesOf(path, place.rules) : place.rules;
    const folderTime = before?.inode === now.inode ? place.folderTime : Math.max(place.folderTime, now.ctime);
    const inner = { rules, folderTime, hasNoPast };
    const unseen = isListed ? undefined : new Map(known?.map((child) => [child.name, child]));
    now.children = names.flatMap((name, index) => {
      const old = unseen ? unseen.get(name) : known?.[index];
      unseen?.delete(name);
      return this.#visit(path + sep + name, name, old, inner) ?? [];
    });
    for (const gone of unseen?.values() ?? []) this.#noteGone(path + sep + gone.name, gone, inner);
    return now;
  }

  /** The folder's time is taken again afterwards, so that it covers whatever the listing lacks. */
  #list(path: string, folder: Entry): string[] | undefined {
    try {
      const names = readdirSync(path).filter((name) => !this.#options.isOwnFile(path + sep + name));
      folder.ctime = lstatSync(path).ctimeMs;
      folder.isFresh = this.isFresh(folder.ctime);
      return names;
    } catch (error) {
      return codeOf(error) === 'ENOENT' ? [] : undefined;
    }
  }

  #whyUnwatched(path: string, name: string, rules: IgnoreRules): UnwatchedPath['why'] | undefined {
    if (REPOSITORIES.includes(name)) return 'repository';
    if (this.#options.homes.includes(path)) return 'home';
    return rules.ignores(path, true) ? 'ignored' : undefined;
  }

  #leaveOut(path: string, why: UnwatchedPath['why'], entry: Entry | undefined): Entry | undefined {
    this.unwatched.push({ path: this.relative(path), why });
    // A change that is made while the entry is left out will have no known time.
    return entry && { ...entry, children: undefined, isFresh: true };
  }

  #noteLink(path: string): void {
    const to = this.relative(attempt(() => realPath(path)) ?? path);
    this.unwatched.push({ path: this.relative(path), why: 'link', to: isWithin(to) ? to : undefined });
  }

  #noteGone(path: string, before: Entry, place: Place): void {
    if (before.kind === 'file' || before.kind === 'link')
      this.differences.push({ path, before, now: undefined, ...place });
    for (const child of before.children ?? []) this.#noteGone(path + sep + child.name, child, place);
  }

  #entryOf(name: string, stats: Stats, same: Entry | undefined): Entry {
    const kind = stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : stats.isSymbolicLink() ? 'link' : 'other';
    const noticedAfter = same?.noticedAfter ?? this.#options.after;
    const { ino: inode, size, mtimeMs: mtime, ctimeMs: ctime, mode } = stats;
    return {
      name,
      kind,
      inode,
      size,
      mtime,
      ctime,
      isExecutable: (mode & 0o100) !== 0,
      isFresh: this.isFresh(ctime),
      noticedAfter,
    };
  }
}

function hasSameState(entry: Entry, { ino, size, mtimeMs, ctimeMs }: Stats): boolean {
  return entry.ctime === ctimeMs && entry.mtime === mtimeMs && entry.size === size && entry.inode === ino;
}

function tooMany(things: string): Error {
  return new Error(`it has more than ${MAX_FILES.toLocaleString('en')} ${things} outside its ignored folders`);
}

/** A time with no fraction of a second is taken to be of a file system that has none. */
export function latestTimeOf(ctime: number): number {
  return ctime % 1000 === 0 ? ctime + COARSE_TICK_MS : ctime;
}

/** Whether a path, which is relative to a folder, stays inside that folder. */
export function isWithin(path: string): boolean {
  return !/^(\.\.(\/|$)|[A-Za-z]:|\/)/.test(path);
}

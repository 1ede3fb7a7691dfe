import { lstatSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { dirname, isAbsolute } from 'node:path';
import {
  type DiskRecord,
  type FileRecord,
  type NamedFile,
  type ScanRecord,
  TICK_MS,
} from '../../model/disk/records.js';
import { foldersUpFrom, realPath } from '../../os/paths.js';
import { secretsNamedElsewhere } from '../../store/masking/patches.js';
import { attempt, codeOf, messageOf } from '../../text/errors.js';
import type { ContentStore } from './content-store.js';
import { FileReader, type Reading } from './file-reader.js';
import { hunksBetween } from './hunks.js';
import { headStampOf } from './ignore-rules.js';
import { type Difference, type Entry, isWithin, latestTimeOf, Walk } from './tree.js';
import type { DueFolder } from './turn-watch.js';

/** What the next scan of a folder is compared with. */
export interface FolderState {
  root: string;
  tree: Entry;
  after: number;
  head: string;
  /** The paths that the last scan did not watch, as JSON. */
  unwatched: string;
}

export interface ScanOrder extends DueFolder {
  after: number;
  isLast: boolean;
}

export interface ScanTools {
  db: string;
  contents: ContentStore;
  print(record: DiskRecord): void;
  onProgress(): void;
}

/** One scan makes patches from at most this many bytes of changed text, old and new together. */
const MAX_PATCHED_BYTES = 32 * 1024 * 1024;
const MAX_SCAN_MS = 120_000;
const OWN_SUFFIXES = ['', '-wal', '-shm', '-journal', '-key', '.journal'];

/** Prints what differs from the last scan. Returns undefined if the folder was refused, or its scan failed. */
export function scanFolder(order: ScanOrder, last: FolderState | undefined, tools: ScanTools): FolderState | undefined {
  const { folder, after, from } = order;
  const base = { type: 'scan', folder, after, from, isLast: order.isLast || undefined } as const;
  try {
    if (!isAbsolute(folder)) throw new Error('its path is not absolute');
    const root = realPath(folder);
    const scan = new Scan(root, order, last?.root === root ? last : undefined, tools);
    const [state, found] = scan.run();
    tools.print({ ...base, realFolder: root === folder ? undefined : root, ...found });
    return state;
  } catch (error) {
    tools.print({ ...base, since: null, records: 0, refusal: messageOf(error) });
    return undefined;
  }
}

class Scan {
  readonly #root: string;
  readonly #order: ScanOrder;
  readonly #last: FolderState | undefined;
  readonly #tools: ScanTools;
  readonly #walk: Walk;
  readonly #reader = new FileReader();
  readonly #started = performance.now();
  #records = 0;
  #patchedBytes = 0;

  constructor(root: string, order: ScanOrder, last: FolderState | undefined, tools: ScanTools) {
    const homes = [homedir(), attempt(() => userInfo().homedir)].flatMap((home) => (home ? realPath(home) : []));
    if (homes.includes(root)) throw new Error('it is the home folder');
    if (dirname(root) === root) throw new Error('it is the root of the file system');
    this.#root = root;
    this.#order = order;
    this.#last = last;
    this.#tools = tools;
    const ownFiles = new Set(OWN_SUFFIXES.map((suffix) => tools.db + suffix));
    const isOwnFile = (path: string): boolean => ownFiles.has(path);
    this.#walk = new Walk({ root, after: order.after, homes, isOwnFile, onProgress: () => this.#checkTime() });
  }

  run(): [FolderState, Omit<ScanRecord, 'type' | 'folder' | 'after' | 'from'>] {
    const [root, last, walk] = [this.#root, this.#last, this.#walk];
    const head = headStampOf(root);
    const tree = walk.run(last?.tree);
    for (const difference of walk.differences) this.#compare(difference);
    // A file that was deleted before its folder was first listed has left only the folder's time.
    for (const [path, { ctime }] of walk.firstListed) {
      const by = Math.min(latestTimeOf(ctime), Date.now() + 1);
      if (by + TICK_MS >= this.#order.from)
        this.#print({ type: 'file', path: walk.relative(path), change: 'unknown', by });
    }

    const unwatched = JSON.stringify(walk.unwatched);
    const named = this.#order.named.flatMap((path) => this.#describeNamed(path, tree) ?? []);
    const found = {
      since: last?.after ?? null,
      records: this.#records,
      files: walk.files,
      ms: Math.round(performance.now() - this.#started),
      unwatched: unwatched === last?.unwatched ? undefined : walk.unwatched,
      named: named.length > 0 ? named : undefined,
      headMoved: (last && last.head !== head) || undefined,
    };
    return [{ root, tree, after: this.#order.after, head, unwatched }, found];
  }

  #checkTime(): void {
    this.#tools.onProgress();
    if (performance.now() - this.#started > MAX_SCAN_MS) throw new Error('its scan took over two minutes');
  }

  #compare(difference: Difference): void {
    this.#checkTime();
    const { path, before, rules, folderTime, hasNoPast } = difference;
    const reading = difference.now && this.#read(path, difference.now);
    const now = reading && difference.now;
    const isSameContent = reading?.hash !== undefined && reading.hash === before?.hash && now?.kind === before.kind;
    const isIgnored = rules.ignores(path, false);
    if (now)
      this.#keep(
        now,
        isIgnored ? { ...reading, text: undefined, noPatch: 'ignored' } : reading,
        isSameContent ? before : undefined,
      );

    const time = reading ? Math.max(reading.ctime, hasNoPast ? 0 : folderTime) : timeOfNearestFolder(path, folderTime);
    const change = hasNoPast ? 'unknown' : changeBetween(before, now, isSameContent);
    const by = change === 'unknown' ? Math.min(latestTimeOf(time), Date.now() + 1) : this.#trusted(time);
    const isEmpty = (change !== 'unknown' && reading?.text?.length === 0) || undefined;
    const isBeforeTurn = by + TICK_MS < this.#order.from && !(isEmpty && change === 'modified');
    if (!change || isBeforeTurn) return;
    const record: FileRecord = { type: 'file', path: this.#walk.relative(path), change, by, isEmpty };
    if (change === 'unknown') this.#print(record);
    else {
      const patch = isIgnored ? { noPatch: 'ignored' as const } : this.#patchOf(before, now, reading);
      this.#print({ ...record, oldMode: before && modeOf(before), mode: now && modeOf(now), ...patch });
    }
  }

  /** `same` is the entry of the last scan, if it has the same content. */
  #keep(entry: Entry, { hash, text, noPatch }: Reading, same: Entry | undefined): void {
    entry.hash = hash;
    entry.offset = text && (same?.offset ?? this.#tools.contents.add(text));
    if (entry.offset === undefined) entry.noPatch = noPatch ?? 'quota';
  }

  /** Brings the entry up to what was read. Undefined if the file has gone since it was listed. */
  #read(path: string, entry: Entry): Reading | undefined {
    try {
      const reading = this.#reader.read(path, entry);
      entry.isFresh ||= this.#walk.isFresh(reading.ctime);
      if (reading.text) entry.size = reading.text.length;
      return reading;
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') return { hash: undefined, noPatch: 'unreadable', ctime: entry.ctime };
      entry.kind = 'other';
      return undefined;
    }
  }

  #patchOf(before: Entry | undefined, now: Entry | undefined, read: Reading | undefined): Partial<FileRecord> {
    const withheld = [now?.noPatch, before?.noPatch].filter((why) => why !== undefined);
    const noPatch = withheld.find((why) => why !== 'quota') ?? before?.noPatch;
    if (noPatch) return { noPatch };
    this.#patchedBytes += (before?.size ?? 0) + (now?.size ?? 0);
    if (this.#patchedBytes > MAX_PATCHED_BYTES || (now && !read?.text)) return { noPatch: 'quota' };
    const old = before?.offset === undefined ? '' : this.#tools.contents.read(before.offset, before.size).toString();
    const text = read?.text?.toString() ?? '';
    const patch = hunksBetween(old, text);
    const hidden = patch.isWhole || !patch.hunks?.length ? [] : secretsNamedElsewhere(patch.hunks, [old, text]);
    return hidden.length > 0 ? { ...patch, namedElsewhere: hidden } : patch;
  }

  /**
   * A file's time that lies before the last scan or in the future comes from another clock, as on a network disk. The
   * present time is used in its place.
   */
  #trusted(ctime: number): number {
    const now = Date.now() + 1;
    const time = latestTimeOf(ctime);
    return time + TICK_MS < (this.#last?.after ?? 0) ? now : Math.min(time, now);
  }

  #print(record: FileRecord): void {
    this.#records++;
    this.#tools.print(record);
  }

  #describeNamed(named: string, tree: Entry): NamedFile | undefined {
    const path = this.#walk.relative(attempt(() => realPath(named)) ?? named);
    if (!isWithin(path)) return undefined;
    const { from } = this.#order;
    const wasTouched = ({ noticedAfter, ctime }: Entry): boolean =>
      noticedAfter >= from && latestTimeOf(ctime) + TICK_MS >= from;
    let entry = tree;
    for (const name of path.split('/').filter(Boolean)) {
      if (entry.kind === 'folder' && !entry.children) return undefined;
      const child = entry.children?.find((one) => one.name === name);
      // What exists and was not listed is our own database, or came after the scan.
      if (!child)
        return attempt(() => lstatSync(named)) ? undefined : { named, path, size: null, touched: wasTouched(entry) };
      entry = child;
    }
    if (entry.kind === 'other' || (entry.kind === 'folder' && !entry.children)) return undefined;
    return { named, path, size: entry.kind === 'folder' ? undefined : entry.size, touched: wasTouched(entry) };
  }
}

function changeBetween(
  before: Entry | undefined,
  now: Entry | undefined,
  isSameContent: boolean,
): FileRecord['change'] | undefined {
  if (!before || !now) return before ? 'deleted' : now ? 'added' : 'unknown';
  if (modeOf(before) !== modeOf(now)) return 'modified';
  if (isSameContent) return undefined;
  const isUnread = before.hash === undefined || now.hash === undefined;
  if (!isUnread || before.size !== now.size || before.mtime !== now.mtime) return 'modified';
  return before.ctime === now.ctime ? undefined : 'unknown';
}

function modeOf({ kind, isExecutable }: Entry): string {
  return kind === 'link' ? '120000' : isExecutable ? '100755' : '100644';
}

/** Deleting a file sets the time of its folder. */
function timeOfNearestFolder(path: string, earliest: number): number {
  for (const folder of foldersUpFrom(dirname(path))) {
    const stats = attempt(() => lstatSync(folder, { throwIfNoEntry: false }));
    if (stats) return Math.max(stats.ctimeMs, earliest);
  }
  return Date.now();
}

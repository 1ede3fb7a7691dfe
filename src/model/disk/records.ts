// The lines that the disk witness writes. They are stored, so a field may be added and never changed.

export const CHANGE_KINDS = ['added', 'modified', 'deleted'] as const;
export type ChangeKind = (typeof CHANGE_KINDS)[number];

/** A file system's clock moves in ticks, so a file's time may be this much before the moment of its change. */
export const TICK_MS = 16;

export type DiskRecord = StartRecord | SessionRecord | FileRecord | ScanRecord | FailureRecord;

export interface StartRecord {
  type: 'start';
  /** The client waits for each scan before it sends a prompt, and nobody else works in the folders. */
  paced: boolean;
}

/** The witness has stopped for good. */
export interface FailureRecord {
  type: 'failure';
  reason: string;
}

export interface SessionRecord {
  type: 'session';
  id: string;
  at: number;
  /** The session's own folder, and then the additional ones, as the client gave them. */
  folders: string[];
}

/** One file that differs from the scan before. It comes before the line of its own scan. */
export interface FileRecord {
  type: 'file';
  /** Within the scanned folder, with `/` between names. */
  path: string;
  /** `unknown` may have changed, or anything within it: a first scan came too late, or a file could not be read. */
  change: ChangeKind | 'unknown';
  /** The change had happened by this time, give or take a tick. */
  by: number;
  /** A file that is being emptied shows no content before it gets its new time, so `by` may be too early. */
  isEmpty?: boolean;
  /** The modes are as git writes them: 100644, 100755, or 120000 for a link. */
  oldMode?: string;
  mode?: string;
  hunks?: Hunk[];
  /** The hunks hold all of the new content. */
  isWhole?: boolean;
  /** If they do not, how many letters it has. Unlike its size, that stays as it is when a formatter runs. */
  letters?: number;
  /** Texts in the hunks that the rest of the file shows to be secrets. An export masks them. */
  namedElsewhere?: string[];
  noPatch?: WhyNoPatch;
}

export type WhyNoPatch = 'ignored' | 'binary' | 'large' | 'private-key' | 'unreadable' | 'quota';

/** The texts have no marks before their lines, so that they are masked as any file's content is. */
export interface Hunk {
  /** How many lines of the old file come before it. */
  skip: number;
  parts: HunkPart[];
}

export type HunkPart = { same?: string; removed?: string; added?: string };

export interface ScanRecord {
  type: 'scan';
  folder: string;
  /** The scan began after this time, which is on the clock of the frames. */
  after: number;
  /** Changes before this time are left out, since no turn was running. */
  from: number;
  /** The `after` of the scan that it is compared with. Null for a first scan. */
  since: number | null;
  /** How many lines of files belong to it. */
  records: number;
  /** Why the folder was not scanned. */
  refusal?: string;
  /** The agent has ended. */
  isLast?: boolean;
  /** The folder with its links resolved, if that is another path. */
  realFolder?: string;
  files?: number;
  ms?: number;
  /** The list is left out while it is the same as in the scan before. */
  unwatched?: UnwatchedPath[];
  /**
   * The unwatched paths of the scan before that are no longer on the list. Only an export, which may lack that scan,
   * has this.
   */
  gone?: UnwatchedPath[];
  named?: NamedFile[];
  headMoved?: boolean;
}

export interface UnwatchedPath {
  path: string;
  why: 'ignored' | 'repository' | 'link' | 'home' | 'unreadable';
  /** Where a link leads, if that is within the folder. */
  to?: string;
}

/** What lies at a watched path that the agent has named in a running turn. */
export interface NamedFile {
  /** The absolute path, as the agent named it. */
  named: string;
  /** Within the scanned folder, with its links resolved. */
  path: string;
  /** The size is null if there is no such file. A folder has no size. */
  size?: number | null;
  /** The file was written during the turn, if only with the same content. For a missing file, its folder was. */
  touched: boolean;
}

export function countLetters(text: string): number {
  return text.normalize('NFC').replace(/\P{L}+/gu, '').length;
}

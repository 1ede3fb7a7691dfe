import { statfsSync } from 'node:fs';
import { dirname } from 'node:path';
import { sizeOf } from '../os/paths.js';
import { attempt } from '../text/errors.js';
import type { OpenDatabase } from './database.js';

const MAX_RESERVE_BYTES = 64 * 1024 * 1024;

/**
 * How many bytes may still be written below a folder. A reserve is left for everyone else: 64 MiB, or a tenth of a
 * small disk. `share` is the part of that reserve to respect.
 */
export function spareBytes(folder: string, share = 1): number {
  const { bavail = 0, blocks = 0, bsize = 0 } = attempt(() => statfsSync(folder)) ?? {};
  // Some network and virtual file systems report no size.
  if (blocks === 0) return Number.POSITIVE_INFINITY;
  return bavail * bsize - share * Math.min(MAX_RESERVE_BYTES, (blocks * bsize) / 10);
}

/** SQLite's own ceiling. */
const NO_LIMIT = 4_294_967_294;
/** SQLite's default. */
const CHECKPOINT_PAGES = 1000;
const TIGHT_PAGES = 10 * CHECKPOINT_PAGES;

/**
 * Runs writes that fail with SQLITE_FULL rather than fill the disk: rows can take many times the room of their journal.
 * The caller holds the write transaction.
 */
export function withinSpareDisk<Result>(
  { db, path }: Pick<OpenDatabase, 'db' | 'path'>,
  reserveShare: number,
  write: () => Result,
): Result {
  const pageBytes = db.pragma('page_size', { simple: true }) as number;
  const pages = db.pragma('page_count', { simple: true }) as number;
  const stillInLog = pages * pageBytes - sizeOf(path);
  // Each new page is written twice: to the log, and from there to the database.
  const newPages = Math.floor(Math.max(0, spareBytes(dirname(path), reserveShare) - stillInLog) / 2 / pageBytes);
  // On a tight disk the log is copied to the database at once, before a journal can take the room for it.
  db.pragma(`wal_autocheckpoint = ${newPages < TIGHT_PAGES ? 1 : CHECKPOINT_PAGES}`);
  db.pragma(`max_page_count = ${Math.min(pages + newPages, NO_LIMIT)}`);
  try {
    return write();
  } finally {
    db.pragma(`max_page_count = ${NO_LIMIT}`);
  }
}

// When SQLite moves a row within a page, a copy can stay in the page's unused middle, even with `secure_delete`.
// Only VACUUM would clear it, by writing the whole file. See https://www.sqlite.org/fileformat2.html for the layout.
import { fsyncSync, readSync, writeSync } from 'node:fs';
import type { Database } from './sqlite.js';

type Range = [start: number, end: number];

const INTERIOR_TYPES = [2, 5];

/**
 * Zeroes the bytes of a database file that hold nothing, and writes only where there is something to clear. No page's
 * meaning changes, so an interruption does no harm. The caller holds the write lock, and the log must be empty.
 */
export function zeroUnusedBytes(db: Database, file: number): void {
  const size = db.pragma('page_size', { simple: true }) as number;
  const [page, zeros] = [Buffer.alloc(size), Buffer.alloc(size)];
  const clear = (number: number, unusedIn: (page: Buffer) => Range[]): void => {
    const position = (number - 1) * size;
    readSync(file, page, 0, size, position);
    for (const [start, end] of unusedIn(page))
      if (start < end && end <= size && page.compare(zeros, start, end, start, end) !== 0)
        writeSync(file, zeros, 0, end - start, position + start);
  };

  const inUse = new Set<number>();
  // The largest index has a copy in nearly every page, and holds only numbers.
  const pages = db
    .prepare("SELECT pageno, pagetype IN ('leaf', 'internal') AND unused > 0 AND name <> 'frames_by_run' FROM dbstat")
    .raw();
  for (const [number, hasRoom] of pages.iterate() as Iterable<[number, number]>) {
    inUse.add(number);
    // The first page has the file's header and the schema.
    if (hasRoom && number > 1) clear(number, unusedInTreePage);
  }

  // The first release left the text in the pages that it freed. A damaged list must not lead us to a page in use.
  const count = db.pragma('page_count', { simple: true }) as number;
  const isFree = (number: number): boolean => number > 1 && number <= count && !inUse.has(number);
  readSync(file, page, 0, size, 0);
  const leaves: number[] = [];
  for (let trunk = page.readUInt32BE(32); isFree(trunk); trunk = page.readUInt32BE(0)) {
    inUse.add(trunk);
    clear(trunk, () => [[8 + 4 * page.readUInt32BE(4), size]]);
    const end = Math.min(size, 8 + 4 * page.readUInt32BE(4));
    for (let offset = 8; offset < end; offset += 4) leaves.push(page.readUInt32BE(offset));
  }
  for (const leaf of leaves.filter(isFree)) clear(leaf, () => [[0, size]]);
  fsyncSync(file);
}

/** What lies between the pointers to the rows and the first row, and the free blocks among the rows. */
function unusedInTreePage(page: Buffer): Range[] {
  const pointers = INTERIOR_TYPES.includes(page.readUInt8(0)) ? 12 : 8;
  const rows = Array.from({ length: page.readUInt16BE(3) }, (_, index) => page.readUInt16BE(pointers + 2 * index));
  const ranges: Range[] = [[pointers + 2 * rows.length, page.readUInt16BE(5) || page.length]];
  for (let block = page.readUInt16BE(1), last = 0; block > last; [last, block] = [block, page.readUInt16BE(block)])
    ranges.push([block + 4, block + page.readUInt16BE(block + 2)]);
  return ranges.filter(([start, end]) => !rows.some((row) => row >= start && row < end));
}

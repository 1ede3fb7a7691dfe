// The rows that a burst leaves in SQLite, and the least that it can cost to put them there.
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { LINE } from './echo.mjs';

const STALL_MS = 20_000;

/** Rows per second, for a table with no index and one transaction. @param {string} path @param {number} rows */
export function bareInsert(path, rows) {
  const db = new Database(path);
  db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; CREATE TABLE frames (at REAL, line TEXT)');
  const insert = db.prepare('INSERT INTO frames VALUES (?, ?)');
  const started = performance.now();
  db.transaction(() => {
    for (let row = 0; row < rows; row++) insert.run(started, LINE);
  })();
  const rate = rows / ((performance.now() - started) / 1000);
  db.close();
  return rate;
}

/** Only watches: a reader of ours would help with the ingest. @param {string} path @param {number} rows */
export async function untilStored(path, rows) {
  for (let seen = 0, movedAt = performance.now(); seen < rows; await sleep(10)) {
    const stored = lastRow(path);
    if (stored > seen) [seen, movedAt] = [stored, performance.now()];
    if (stored >= rows) return;
    if (performance.now() - movedAt > STALL_MS) throw new Error(`Only ${seen} of ${rows} frames were stored.`);
  }
}

/** Speed means nothing if frames were dropped or changed. @param {string} path @param {number} rows */
export function requireIntact(path, rows) {
  const intact = numberFrom(path, 'SELECT count(*) FROM frames WHERE line = ?', LINE);
  if (intact !== rows || lastRow(path) !== rows) throw new Error(`${intact} of ${rows} frames were stored intact.`);
}

/** @param {string} path */
function lastRow(path) {
  try {
    return numberFrom(path, 'SELECT max(id) FROM frames');
  } catch {
    // The tap has yet to make its database.
    return 0;
  }
}

/** @param {string} path @param {string} sql @param {string[]} values */
function numberFrom(path, sql, ...values) {
  const db = new Database(path, { readonly: true });
  try {
    return Number(
      db
        .prepare(sql)
        .pluck()
        .get(...values),
    );
  } finally {
    db.close();
  }
}

// Counts and finds a run's frames by their order, without reading their lines.
import { isUndamaged, type RunRow } from './queries.js';
import { type Database, kept } from './sqlite.js';

/** Frames are in order of time, and then of row id. */
export type Position = [at: number, rowId: number];

export const BEFORE_ALL: Position = [Number.NEGATIVE_INFINITY, 0];

/** How many frames come after `after`, up to and with `last`. */
export function countFramesBetween(db: Database, run: RunRow, after: Position, last: Position): number {
  const sql = `SELECT count(*) FROM frames WHERE run_id = ? AND (at, id) > (?, ?) AND (at, id) <= (?, ?)
    AND ${isUndamaged(run, 'frames')}`;
  return numberOf(db, sql, [run.id, after, last].flat());
}

/** The number of a run's frames, counted no further than `limit`. */
export function countFrames(db: Database, run: RunRow, limit = -1): number {
  return numberOf(db, 'SELECT count(*) FROM (SELECT 1 FROM frames WHERE run_id = ? LIMIT ?)', [run.id, limit]);
}

/** How many frames were stored after a row, and yet have a time before `at`. */
export function countLateFrames(db: Database, run: RunRow, rowId: number, at: number): number {
  const sql = 'SELECT count(*) FROM frames NOT INDEXED WHERE id > ? AND run_id = ? AND at < ?';
  return numberOf(db, sql, [rowId, run.id, at]);
}

export function selectLastFrameTime(db: Database, run: RunRow): number {
  return numberOf(db, 'SELECT coalesce(max(at), 0) FROM frames WHERE run_id = ?', [run.id]);
}

/** The row ids of the frames after a position, up to the time `until`. */
export function selectNextRowIds(db: Database, run: RunRow, after: Position, until: number, limit: number): number[] {
  const sql = `SELECT id FROM frames WHERE run_id = ? AND (at, id) > (?, ?) AND at <= ? AND ${isUndamaged(run, 'frames')}
    ORDER BY at, id LIMIT ?`;
  return kept(db, sql).pluck().all(run.id, after, until, limit) as number[];
}

function numberOf(db: Database, sql: string, parameters: number[]): number {
  return kept(db, sql).pluck().get(parameters) as number;
}

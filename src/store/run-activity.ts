import type { RunRow } from './queries.js';
import type { Database } from './sqlite.js';

export interface ActiveRunRow extends RunRow {
  /** The time of its last frame, or of the start or end of its last connection. */
  lastActiveAt: number;
}

/** Every run, the longest idle first. */
export function selectRunsByActivity(db: Database): ActiveRunRow[] {
  const lastConnection = 'SELECT max(coalesce(ended_at, started_at)) FROM connections WHERE run_id = runs.id';
  return db
    .prepare(
      `SELECT id, name, started_at AS startedAt,
         max(coalesce(last_frame_at, started_at), coalesce((${lastConnection}), started_at)) AS lastActiveAt
       FROM runs ORDER BY lastActiveAt, id`,
    )
    .all() as ActiveRunRow[];
}

export function newestFirst(one: RunRow, other: RunRow): number {
  return other.startedAt - one.startedAt || other.id - one.id;
}

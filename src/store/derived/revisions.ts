// How far each run has come, and how far its derived rows have.
import { LAST_ACTIVE_AT, type RunRow } from '../queries.js';
import { type Database, kept } from '../sqlite.js';

export interface Revision {
  revision: number;
  rewrites: number;
}

export interface RunState extends RunRow {
  revision: number;
  /** The revision that its rows were made from. Null if it has none by these rules. */
  derived: number | null;
}

export function selectRevision(db: Database, runId: number): Revision {
  const row = kept(db, 'SELECT revision, rewrites FROM revisions WHERE run_id = ?').get(runId);
  return (row as Revision | undefined) ?? { revision: 0, rewrites: 0 };
}

/** The runs whose rows are missing, older than the run or open to change, and those of `alsoNames`. Newest first. */
export function selectOutdatedRuns(
  db: Database,
  rules: string,
  since: number | undefined,
  alsoNames: string[],
): RunState[] {
  const sql = `SELECT id, name, started_at AS startedAt, coalesce(revisions.revision, 0) AS revision,
      summaries.revision AS derived
    FROM runs LEFT JOIN revisions ON revisions.run_id = id LEFT JOIN summaries ON summaries.run_id = id AND rules = @rules
    WHERE (derived IS NOT coalesce(revisions.revision, 0) OR NOT settled OR name IN (SELECT value FROM json_each(@names)))
      AND (@since IS NULL OR ${LAST_ACTIVE_AT} >= @since)
    ORDER BY started_at DESC, id DESC`;
  return db.prepare(sql).all({ rules, since: since ?? null, names: JSON.stringify(alsoNames) }) as RunState[];
}

// Finds and empties the derived tables without knowing their columns, which another version may have made.
import type { Database } from '../sqlite.js';

/**
 * This mark stands in the definition of each derived table. A user's table of the same name lacks it, and is left
 * alone.
 */
export const MARK = '( -- derived by agent-taps';

export function listDerivedTables(db: Database): { name: string; sql: string }[] {
  const sql = "SELECT name, sql FROM main.sqlite_master WHERE type = 'table' AND instr(sql, ?)";
  return db.prepare(sql).all(MARK) as { name: string; sql: string }[];
}

/** The caller holds the transaction. */
export function deleteDerivedRows(db: Database, runId: number): void {
  for (const { name } of listDerivedTables(db)) db.prepare(`DELETE FROM main."${name}" WHERE run_id = ?`).run(runId);
}

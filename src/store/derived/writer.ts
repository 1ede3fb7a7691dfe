import { codeOf } from '../../text/errors.js';
import { withinSpareDisk } from '../disk.js';
import { after, type Database, isBusy, kept, retryWhileBusy } from '../sqlite.js';
import { listDerivedTables, MARK } from './own-tables.js';
import { type Revision, selectRevision } from './revisions.js';
import { definitionOf, fieldNamesOf, indexDefinitions, type RunRows, TABLE_NAMES, type TableName } from './schema.js';

const LOCK_TIMEOUT_MS = 1000;
const MAX_ANSWERS_PER_RUN = 16;

/** Something made from a run as it was at a revision. */
export interface MadeFromRun extends Revision {
  runId: number;
}

/** Makes the tables if they are missing or differ. False if they cannot be had in the file. No transaction may be open. */
export function ensureTables(db: Database): boolean {
  if (areCurrent(db)) return true;
  try {
    return tryToWrite(db, () => {
      if (areCurrent(db)) return;
      for (const { name } of listDerivedTables(db)) db.exec(`DROP TABLE main."${name}"`);
      db.exec([...TABLE_NAMES.map((table) => definitionOf(table)), indexDefinitions('main')].join(';\n'));
    });
  } catch (error) {
    // A user has given one of these names to a table of their own.
    if (codeOf(error) === 'SQLITE_ERROR') return false;
    throw error;
  }
}

function areCurrent(db: Database): boolean {
  const own = new Map(listDerivedTables(db).map(({ name, sql }) => [name, sql]));
  return TABLE_NAMES.every((table) => own.get(table) === definitionOf(table));
}

/**
 * Hides the tables behind copies in memory, which this connection can write while it holds one instant of a database
 * that is locked or full.
 */
export function shadowTables(db: Database): void {
  const isUsable = areCurrent(db);
  for (const table of TABLE_NAMES) {
    db.exec(definitionOf(table, 'TEMP TABLE'));
    if (isUsable) db.exec(`INSERT INTO temp.${table} SELECT * FROM main.${table}`);
  }
  db.exec(indexDefinitions('temp'));
}

export function areShadowed(db: Database): boolean {
  return db.prepare('SELECT 1 FROM temp.sqlite_master').get() !== undefined;
}

/** A query of the user's means their own table, where it has the name of one of ours. */
export function revealUsersTables(db: Database): void {
  const sql = `SELECT name FROM temp.sqlite_master WHERE type = 'table'
    AND name IN (SELECT lower(name) FROM main.sqlite_master WHERE NOT instr(sql, ?))`;
  for (const name of db.prepare(sql).pluck().all(MARK)) db.exec(`DROP TABLE temp.${name}`);
}

/** No transaction may be open. */
export function dropShadows(db: Database): void {
  // Any change of this setting drops the temporary tables.
  db.exec('PRAGMA temp_store = DEFAULT; PRAGMA temp_store = MEMORY');
}

/** Runs writes in a transaction of their own. False if the database is locked or the disk is full. */
export function tryToWrite(db: Database, write: () => void): boolean {
  const transaction = db.transaction(() => withinSpareDisk({ db, path: db.name }, 1, write));
  try {
    retryWhileBusy(() => transaction.immediate(), after(LOCK_TIMEOUT_MS));
    return true;
  } catch (error) {
    if (isBusy(error) || /^SQLITE_(?:FULL|READONLY|IOERR|CANTOPEN)/.test(codeOf(error))) return false;
    throw error;
  }
}

/** Text that was pruned or masked since the rows were made must not come back, so such rows are dropped. */
export function replaceRows(db: Database, { runId, rewrites }: MadeFromRun, rows: RunRows): void {
  if (selectRevision(db, runId).rewrites !== rewrites) return;
  const [{ rules, revision }] = rows.summaries;
  const newer = kept(db, 'SELECT 1 FROM summaries WHERE run_id = ? AND rules = ? AND revision > ?');
  if (newer.get(runId, rules, revision)) return;
  for (const table of TABLE_NAMES) {
    kept(db, `DELETE FROM ${table} WHERE run_id = ?`).run(runId);
    insertRows(db, table, runId, rows[table] ?? []);
  }
}

/** Keeps an answer only beside settled rows of the same revision. It goes when they do. */
export function addAnswer(
  db: Database,
  { runId, revision }: MadeFromRun,
  rules: string,
  question: string,
  answer: string,
): void {
  const summary = kept(db, 'SELECT 1 FROM summaries WHERE run_id = ? AND rules = ? AND revision = ? AND settled');
  if (!summary.get(runId, rules, revision)) return;
  insertRows(db, 'answers', runId, [{ question, answer }]);
  const oldest = `SELECT rowid FROM answers WHERE run_id = ? ORDER BY rowid DESC LIMIT -1 OFFSET ${MAX_ANSWERS_PER_RUN}`;
  kept(db, `DELETE FROM answers WHERE rowid IN (${oldest})`).run(runId);
}

function insertRows(db: Database, table: TableName, runId: number, rows: object[]): void {
  if (rows.length === 0) return;
  const values = fieldNamesOf(table).map((field) => `@${field}`);
  const insert = kept(db, `INSERT INTO ${table} VALUES (?, ${values.join(', ')})`);
  for (const row of rows) insert.run(runId, row);
}

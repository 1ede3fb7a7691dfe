import type BetterSqlite3 from 'better-sqlite3';
import { sleepSync } from '../os/sleep.js';
import { codeOf, messageOf, TapsError } from '../text/errors.js';
import { loadAddon } from './addon.js';

export type Database = BetterSqlite3.Database;
export type Statement = BetterSqlite3.Statement;

let driver: typeof BetterSqlite3 | undefined;

/** How long one attempt waits for a lock. Callers retry, so that they can give up between attempts. */
const BUSY_TIMEOUT_MS = 50;

export function connect(path: string, readonly = false): Database {
  driver ??= loadAddon();
  return new driver(path, { readonly, fileMustExist: true, timeout: BUSY_TIMEOUT_MS });
}

const MAX_KEPT_STATEMENTS = 64;
const keptStatements = new WeakMap<Database, Map<string, Statement>>();

/** Prepares a statement once for each connection. V8 does not see its memory, so new ones would pile up uncollected. */
export function kept(db: Database, sql: string): Statement {
  const statements = keptStatements.get(db) ?? new Map<string, Statement>();
  const statement = statements.get(sql) ?? db.prepare(sql);
  if (statements.size >= MAX_KEPT_STATEMENTS) statements.clear();
  keptStatements.set(db, statements.set(sql, statement));
  return statement;
}

/** The first fault that SQLite finds in the file. The quick check does not hold the indexes against their tables. */
export function findDamage(db: Database, check: 'integrity_check' | 'quick_check'): string | undefined {
  const verdict = String(db.pragma(`${check}(1)`, { simple: true }));
  return verdict === 'ok' ? undefined : verdict;
}

export function isBusy(error: unknown): boolean {
  return /^SQLITE_(?:BUSY|LOCKED|PROTOCOL)/.test(codeOf(error));
}

/** Repeats an action while the database is locked. The last error is thrown once `giveUp` says so. */
export function retryWhileBusy<Result>(action: () => Result, giveUp: () => boolean): Result {
  for (;;) {
    try {
      return action();
    } catch (error) {
      if (!isBusy(error) || giveUp()) throw error;
      // Some conflicts are reported at once, without SQLite's own wait.
      sleepSync(1 + Math.random() * 9);
    }
  }
}

/** Makes a test for `retryWhileBusy` that becomes true once this many milliseconds have passed. */
export function after(ms: number): () => boolean {
  // Node takes a millisecond to load `performance`.
  const deadline = process.uptime() + ms / 1000;
  return () => process.uptime() >= deadline;
}

/** Turns an error of SQLite or the system into one that names the file. Any other error is returned as it is. */
export function explainFailure(error: unknown, path: string): unknown {
  const code = codeOf(error);
  const fail = (kind: TapsError['code'], problem: string): TapsError =>
    new TapsError(kind, `${path} ${problem}`, { cause: error });
  if (isBusy(error)) return fail('LOCKED', 'is locked by another process');
  if (code === 'SQLITE_NOTADB') return fail('NOT_A_RECORDING', 'is not an agent-taps database: it is no SQLite file');
  if (code.startsWith('SQLITE_CORRUPT')) return fail('UNREADABLE', `is damaged: ${messageOf(error)}`);
  return /^(?:SQLITE_|E[A-Z]+$)/.test(code) ? fail('UNREADABLE', `cannot be used: ${messageOf(error)}`) : error;
}

/** Lets go of the instant at which a reader holds the database. */
export function endSnapshot(db: Database): void {
  if (db.inTransaction) db.exec('COMMIT');
}

/** Holds the database as the next query finds it. */
export function renewSnapshot(db: Database): void {
  endSnapshot(db);
  db.exec('BEGIN');
}

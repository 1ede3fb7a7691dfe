import { codeOf, messageOf, TapsError } from '../text/errors.js';
import { areShadowed, revealUsersTables } from './derived/writer.js';
import type { Reader } from './reader.js';
import { connect, isBusy } from './sqlite.js';

/** An integer is a bigint, so that none is rounded. */
export type SqlValue = string | number | bigint | Buffer | null;

const COMMENTS_OR_SPACE = /^(?:\s|--.*|\/\*[\s\S]*?\*\/)*/;

/** A pragma acts as soon as it is parsed, so only those that describe the database get that far. */
const READING_PRAGMA = new RegExp(
  `^pragma\\s+(?:main\\.)?(?:${[
    '(?:table_(?:x?info|list)|index_(?:x?info|list)|foreign_key_(?:check|list)|(?:integrity|quick)_check)\\s*(?:\\([^()]*\\))?',
    'application_id|(?:user|schema|data)_version|page_(?:count|size)|freelist_count|journal_mode|encoding',
    'compile_options|(?:database|function|collation|module|pragma)_list',
  ].join('|')})\\s*;?\\s*$`,
  'i',
);

/**
 * Runs one query after ingest, on a connection that SQLite itself holds to reading. The first item is the names of the
 * columns, and the others are the rows.
 */
export function* queryRows(reader: Reader, sql: string): Generator<SqlValue[]> {
  const text = sql.replace(COMMENTS_OR_SPACE, '');
  if (text === '') throw new TapsError('USAGE', 'The query is empty.');
  const isQuery = /^(?:select|with|values|explain(?:\s+query\s+plan)?\s+(?:select|with|values))\b/i.test(text);
  if (!isQuery && !READING_PRAGMA.test(text)) throw notAQuery();

  reader.refresh();
  // Derived rows that the file would not take are only in the reader's memory.
  const db = areShadowed(reader.db) ? reader.db : connect(reader.db.name, true);
  try {
    revealUsersTables(db);
    db.pragma('busy_timeout = 2000');
    db.pragma('query_only = ON');
    const statement = db.prepare(text);
    if (!statement.readonly || !statement.reader) throw notAQuery();
    yield statement.columns().map(({ name }) => name);
    yield* statement.raw().safeIntegers().iterate() as Iterable<SqlValue[]>;
  } catch (error) {
    if (error instanceof TapsError || isBusy(error) || codeOf(error).startsWith('SQLITE_CORRUPT')) throw error;
    throw new TapsError('USAGE', `The query failed: ${messageOf(error)}`, { cause: error });
  } finally {
    if (db !== reader.db) db.close();
  }
}

function notAQuery(): TapsError {
  const allowed = 'SELECT, WITH, VALUES, EXPLAIN, or a PRAGMA that describes the database';
  return new TapsError('USAGE', `taps sql is read-only. It takes one statement: ${allowed}.`);
}

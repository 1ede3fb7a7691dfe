// A credential may be stored before the message that shows it to be one. Once it is masked there, no export can know it.
import { attempt } from '../../text/errors.js';
import { deleteDerivedRows } from '../derived/own-tables.js';
import { keepDamage, type SummedTable } from '../row-checksums.js';
import { type Database, kept } from '../sqlite.js';
import { textOfBytes } from './escapes.js';
import { mayHoldKnown } from './lines.js';
import type { Masker } from './masker.js';
import { maskEarlierPieces } from './stored-streams.js';

/** Reading all of a long run for each new credential would make ingest take the square of its length. The rest waits. */
const MAX_ROWS = 10_000;
const MAX_CHARACTERS = 4 * 1024 * 1024;

/** The ids of the latest frames when the first and the last of some credentials were learnt. */
export interface Stretch {
  first: number;
  last: number;
}

/** In each table, a run's rows below this id have yet to be searched for some credential. */
export type Unsearched = Partial<Record<SummedTable, number>>;

type Value = string | Buffer | null;
type Bounds = { run: number } & Pick<Stretch, 'first'> & Partial<Stretch>;
type Row = [id: number, ...values: Value[]];

const MASKED_COLUMNS: Record<SummedTable, string[]> = {
  frames: ['line', 'sent', 'http', 'note'],
  observations: ['line'],
  connections: ['command', 'url', 'loss'],
};

const TABLES = Object.keys(MASKED_COLUMNS) as SummedTable[];

const IS_MASKED = '(SELECT mask FROM connections WHERE connections.id = connection_id)';
/** The latest rows up to an id. Frames have no index by run and id, so other runs' count against the limit. */
const LATEST_ROWS: Record<SummedTable, string> = {
  frames: `id BETWEEN @first - ${MAX_ROWS} AND @last AND +run_id = @run AND ${IS_MASKED}`,
  observations: `id <= @last AND run_id = @run AND ${IS_MASKED}`,
  connections: 'id <= @last AND run_id = @run AND mask',
};

/** Masks the known credentials in a run's frames of that stretch and shortly before it, and in its other latest rows. */
export function maskEarlierRows(db: Database, run: number, frames: Stretch, masker: Masker): Unsearched | undefined {
  const all = upTo(Number.MAX_SAFE_INTEGER);
  return byTable((table) => maskLatest(db, masker, table, { run, ...(table === 'frames' ? frames : all) }));
}

/** Goes as far back again as `maskEarlierRows` does. Returns what is then left. */
export function maskFurther(db: Database, run: number, rows: Unsearched, masker: Masker): Unsearched | undefined {
  return byTable((table) => rows[table] && maskLatest(db, masker, table, { run, ...upTo(rows[table] - 1) }));
}

/** Masks all of a run's rows in one go, for a caller that holds one long transaction anyway. */
export function maskAll(db: Database, run: number, rows: Unsearched | undefined, masker: Masker): void {
  for (let left = rows; left; ) left = maskFurther(db, run, left, masker);
}

export function joinUnsearched(one: Unsearched | undefined, other: Unsearched | undefined): Unsearched | undefined {
  return one && other ? byTable((table) => Math.max(one[table] ?? 0, other[table] ?? 0)) : (one ?? other);
}

function byTable(idOf: (table: SummedTable) => number | undefined): Unsearched | undefined {
  const entries = TABLES.map((table) => [table, idOf(table)] as const).filter(([, id]) => id);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function upTo(id: number): Stretch {
  return { first: id, last: id };
}

/** Returns the lowest id that it covered, if the run has rows below that. */
function maskLatest(db: Database, masker: Masker, table: SummedTable, bounds: Bounds & Stretch): number | undefined {
  const stoppedAt = maskRows(db, masker, table, LATEST_ROWS[table], bounds);
  const lowest = stoppedAt ?? (table === 'frames' ? bounds.first - MAX_ROWS : 0);
  if (table === 'frames') maskEarlierPieces(db, bounds.run, [lowest, bounds.last], masker);
  const earlier = kept(db, `SELECT 1 FROM ${table} WHERE run_id = ? AND +id < ? LIMIT 1`);
  return lowest > 1 && earlier.get(bounds.run, lowest) ? lowest : undefined;
}

/** A connection is stored as its tap describes it, and that tap knows nothing of the others' credentials. */
export function maskConnection(db: Database, run: number, id: number, masker: Masker): void {
  if (!masker.search.known.isEmpty) maskRows(db, masker, 'connections', 'id = @first', { run, first: id });
}

/**
 * Masks only the known credentials in JSON that is no message. There a key such as `headers` must not mask its values.
 */
export function maskKnownInJson(json: string, masker: Masker): string {
  const { known } = masker.search;
  if (!mayHoldKnown(json, known)) return json;
  const mask = (_key: string, value: unknown): unknown =>
    typeof value === 'string' && known.occurIn(value) ? masker.text(value) : value;
  return attempt(() => JSON.stringify(JSON.parse(json, mask))) ?? json;
}

/** Goes backwards through the rows. Those up to `first` count against the limits. Returns the id at which these stopped it. */
function maskRows(
  db: Database,
  masker: Masker,
  table: SummedTable,
  condition: string,
  bounds: Bounds,
): number | undefined {
  const columns = MASKED_COLUMNS[table];
  const select = kept(db, `SELECT id, ${columns} FROM ${table} WHERE ${condition} ORDER BY id DESC`).raw();
  const changed: Row[] = [];
  const read = { rows: 0, characters: 0 };
  let stoppedAt: number | undefined;
  for (const [id, ...values] of select.iterate(bounds) as Iterable<Row>) {
    const masked = values.map((value, index) => maskValue(columns[index], value, masker));
    if (masked.some((value, index) => value !== values[index])) changed.push([id, ...masked]);
    if (id > bounds.first) continue;
    read.characters += values[0]?.length ?? 0;
    if (++read.rows <= MAX_ROWS && read.characters <= MAX_CHARACTERS) continue;
    stoppedAt = id;
    break;
  }
  const settings = [...columns.map((column) => `${column} = ?`), ...(table === 'frames' ? ['masked = 1'] : [])];
  for (const [id, ...values] of changed) {
    keepDamage(db, { table, run: bounds.run, first: id, last: id });
    kept(db, `UPDATE ${table} SET ${settings} WHERE id = ?`).run(...values, id);
  }
  if (changed.length > 0) deleteDerivedRows(db, bounds.run);
  return stoppedAt;
}

function maskValue(column: string | undefined, value: Value, masker: Masker): Value {
  if (value === null) return null;
  if (column === 'http' || column === 'command') return maskKnownInJson(value.toString(), masker);
  const [text, encoding] = typeof value === 'string' ? [value] : textOfBytes(value);
  const masked = mayHoldKnown(text, masker.search.known) ? masker.line(text) : text;
  if (masked === text) return value;
  return encoding ? Buffer.from(masked, encoding) : masked;
}

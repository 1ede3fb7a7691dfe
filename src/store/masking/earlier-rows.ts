// A credential may be stored before the message that shows it to be one. Once it is masked there, no export can know it.
import { attempt } from '../../text/errors.js';
import { deleteDerivedRows } from '../derived/own-tables.js';
import { keepDamage, type SummedTable } from '../row-checksums.js';
import { type Database, kept } from '../sqlite.js';
import { textOfBytes } from './escapes.js';
import { mayHoldKnown } from './lines.js';
import type { Masker } from './masker.js';

/** Reading all of a long run for each new credential would make ingest take the square of its length. */
const MAX_ROWS = 10_000;
const MAX_CHARACTERS = 4 * 1024 * 1024;

/** The ids of the latest frames when the first and the last of some credentials were learnt. */
export interface Stretch {
  first: number;
  last: number;
}

type Value = string | Buffer | null;
type Row = [id: number, ...values: Value[]];

const MASKED_COLUMNS: Record<SummedTable, string[]> = {
  frames: ['line', 'sent', 'http', 'note'],
  observations: ['line'],
  connections: ['command', 'url', 'loss'],
};

const IS_MASKED = '(SELECT mask FROM connections WHERE connections.id = connection_id)';

/** Masks the known credentials in a run's frames of that stretch and shortly before it, and in its other latest rows. */
export function maskEarlierRows(db: Database, run: number, { first, last }: Stretch, masker: Masker): void {
  const frames = `id BETWEEN @first - ${MAX_ROWS} AND @last AND +run_id = @run AND ${IS_MASKED}`;
  maskRows(db, masker, 'frames', frames, { run, first, last });
  const all = { run, first: Number.POSITIVE_INFINITY };
  maskRows(db, masker, 'observations', `run_id = @run AND ${IS_MASKED}`, all);
  maskRows(db, masker, 'connections', 'run_id = @run AND mask', all);
}

/** A connection is stored as its tap describes it, and that tap knows nothing of the others' credentials. */
export function maskConnection(db: Database, run: number, id: number, masker: Masker): void {
  if (!masker.search.known.isEmpty) maskRows(db, masker, 'connections', 'id = @first', { run, first: id });
}

/** For JSON that is no message, in which a key such as `headers` must not mask its values. */
export function maskKnownInJson(json: string, masker: Masker): string {
  const { known } = masker.search;
  if (!mayHoldKnown(json, known)) return json;
  const mask = (_key: string, value: unknown): unknown =>
    typeof value === 'string' && known.occurIn(value) ? masker.text(value) : value;
  return attempt(() => JSON.stringify(JSON.parse(json, mask))) ?? json;
}

/** Goes backwards through the rows. Those up to `first` count against the limits. */
function maskRows(
  db: Database,
  masker: Masker,
  table: SummedTable,
  condition: string,
  bounds: { run: number } & Pick<Stretch, 'first'> & Partial<Stretch>,
): void {
  const columns = MASKED_COLUMNS[table];
  const select = kept(db, `SELECT id, ${columns} FROM ${table} WHERE ${condition} ORDER BY id DESC`).raw();
  const changed: Row[] = [];
  const read = { rows: 0, characters: 0 };
  for (const [id, ...values] of select.iterate(bounds) as Iterable<Row>) {
    const masked = values.map((value, index) => maskValue(columns[index], value, masker));
    if (masked.some((value, index) => value !== values[index])) changed.push([id, ...masked]);
    if (id > bounds.first) continue;
    read.characters += values[0]?.length ?? 0;
    if (++read.rows > MAX_ROWS || read.characters > MAX_CHARACTERS) break;
  }
  const settings = [...columns.map((column) => `${column} = ?`), ...(table === 'frames' ? ['masked = 1'] : [])];
  for (const [id, ...values] of changed) {
    keepDamage(db, { table, run: bounds.run, first: id, last: id });
    kept(db, `UPDATE ${table} SET ${settings} WHERE id = ?`).run(...values, id);
  }
  if (changed.length > 0) deleteDerivedRows(db, bounds.run);
}

function maskValue(column: string | undefined, value: Value, masker: Masker): Value {
  if (value === null) return null;
  if (column === 'http' || column === 'command') return maskKnownInJson(value.toString(), masker);
  const [text, encoding] = typeof value === 'string' ? [value] : textOfBytes(value);
  const masked = mayHoldKnown(text, masker.search.known) ? masker.line(text) : text;
  if (masked === text) return value;
  return encoding ? Buffer.from(masked, encoding) : masked;
}

// SQLite does not notice a changed byte within a row, so each batch of a run's rows gets a checksum.
import { checksumOf } from './checksum.js';
import { type Database, kept } from './sqlite.js';

export type SummedTable = 'connections' | 'frames' | 'observations';

/** The rows of one run within a range of ids. */
export interface Batch {
  table: SummedTable;
  run: number;
  first: number;
  last: number;
}

/** The checksum is null once a row was changed through SQL, until the next writer sums the batch anew. */
type StoredBatch = Batch & { checksum: number | null };

/** No CRC is negative, and the triggers leave this value alone. */
const KNOWN_DAMAGED = -1;
const MAX_BATCH_BYTES = 1024 * 1024;
/** Every bit of a time counts, and the total of a batch stays exact. */
const [TIME_STEPS, TIME_MODULUS] = [4096, 1_000_003];
const timeOf = (column: string): string => `CAST(${column} * ${TIME_STEPS} AS INTEGER) % ${TIME_MODULUS}`;

/**
 * How each table is summed, which is a part of the format. A text that has become a BLOB has the same bytes, and shows
 * only by comparison. `key` covers what the table's index repeats.
 */
const TABLES = {
  connections: {
    rows: 1,
    size: '0',
    number: `(protocol < x'') + (name < x'') + ${timeOf('started_at')} + coalesce(${timeOf('ended_at')}, -1)`,
    texts: `label, protocol, name, command, cwd, url, signal, loss, parent_id, name_guessed, mask, timed, exit_code`,
    key: 'id + (label IS (SELECT label FROM connections same WHERE same.id = connections.id))',
  },
  frames: {
    rows: 256,
    size: 'octet_length(line)',
    number: `connection_id + ${timeOf('at')} + masked + cut + unterminated + (sender < x'') + (line < x'')`,
    texts: 'sender, line, sent, http, note',
    key: `id + ${timeOf('at')}`,
  },
  observations: {
    rows: 256,
    size: 'octet_length(line)',
    number: `connection_id + ${timeOf('at')} + (witness < x'') + (line < x'')`,
    texts: 'witness, line',
    key: 'id',
  },
};
/** What the two comparisons in a frame's `number` add. */
const TEXTS_OF_FRAME = 2;
const TABLE_NAMES = Object.keys(TABLES) as SummedTable[];

const SELECT_BATCHES =
  'SELECT of_table AS "table", run_id AS run, first_id AS first, last_id AS last, checksum FROM checksums';

/**
 * Sums the rows that `write` adds, and anew each batch in which a row was changed. The caller holds the transaction.
 * `run` is that of any frames which `write` gives to `sumPlainFrames`.
 */
export function withChecksums<Result>(db: Database, write: () => Result, run?: number): Result {
  const before = TABLE_NAMES.map((table) => [table, lastIdOf(db, table)] as const);
  const result = write();
  for (const batch of kept(db, `${SELECT_BATCHES} WHERE checksum IS NULL`).all() as Batch[]) save(db, batch);
  for (const [table, old] of before) {
    const later = `${SELECT_BATCHES} WHERE run_id = ? AND of_table = ? AND last_id > ? ORDER BY last_id`;
    const end = lastIdOf(db, table) + 1;
    let first = old + 1;
    for (const summed of [...(kept(db, later).all(run, table, old) as Batch[]), { first: end, last: end }]) {
      for (const { rows } = TABLES[table]; first < summed.first; first += rows)
        sumRange(db, table, first, Math.min(first + rows, summed.first) - 1);
      first = summed.last + 1;
    }
  }
  return result;
}

/** Frames that have nothing but a time, a sender and a line of text, column by column. */
export interface PlainFrames {
  times: number[];
  senders: string[];
  lines: string[];
}

/** Stores the checksum that `measure` would give. To read these rows back would slow ingest by a quarter. */
export function sumPlainFrames(
  db: Database,
  ids: { run: number; connection: number; last: number },
  { times, senders, lines }: PlainFrames,
): void {
  let total = 0;
  let ofTime = 0;
  let before = Number.NaN;
  for (const at of times) {
    // The remainder is slow, and the frames of a chunk share their time.
    if (at !== before) ofTime = Math.trunc(at * TIME_STEPS) % TIME_MODULUS;
    before = at;
    total += ids.connection + ofTime + TEXTS_OF_FRAME;
  }
  const checksum = checksumOfColumns([lines.length, total, senders.join(), lines.join(), null, null, null]);
  save(db, { table: 'frames', run: ids.run, first: ids.last + 1 - lines.length, last: ids.last }, checksum);
}

/** Call this before changing rows, so that their new checksum does not vouch for earlier damage beside them. */
export function keepDamage(db: Database, rows: Batch): void {
  const sql = `${SELECT_BATCHES} WHERE run_id = @run AND of_table = @table AND last_id >= @first AND first_id <= @last
    AND checksum >= 0`;
  for (const batch of kept(db, sql).all(rows) as StoredBatch[])
    if (measure(db, batch).checksum !== batch.checksum) save(db, batch, KNOWN_DAMAGED);
}

/** Reads all of a run's rows, and returns it with those that cannot be trusted. Rows with no checksum pass. */
export function checkedRun<Run extends { id: number }>(db: Database, run: Run): Run & { damaged?: Batch[] } {
  const batches = kept(db, `${SELECT_BATCHES} WHERE run_id = ?`).all(run.id) as StoredBatch[];
  const damaged = TABLE_NAMES.flatMap((table): Batch[] => {
    const own = batches.filter((batch) => batch.table === table);
    const measured = own.map((batch) => measure(db, batch, TABLES[table].key));
    const changed = own.filter(({ checksum }, index) => checksum !== null && checksum !== measured[index]?.checksum);
    if (changed.length > 0) return changed;
    return isIndexed(db, table, run.id, measured)
      ? []
      : [{ table, run: run.id, first: 0, last: Number.MAX_SAFE_INTEGER }];
  });
  return damaged.length > 0 ? { ...run, damaged } : run;
}

type Column = number | string | Buffer | null;

interface Measure {
  rows: number;
  keys: number;
  checksum: number;
}

/** Readers find rows through the run's index. It may have more than were summed, from an older tap or through SQL. */
function isIndexed(db: Database, table: SummedTable, run: number, measured: Measure[]): boolean {
  if (measured.length === 0) return true;
  const totals = `SELECT count(*) AS rows, total(${TABLES[table].key}) AS keys FROM ${table}`;
  const indexed = kept(db, `${totals} WHERE run_id = ?`).get(run) as Measure;
  const sumOf = (field: keyof Measure): number => measured.reduce((sum, one) => sum + one[field], 0);
  const ofIndexedIds = `${totals} NOT INDEXED WHERE run_id = @run AND id IN (SELECT id FROM ${table} WHERE run_id = @run)`;
  const stored =
    indexed.rows > sumOf('rows')
      ? (kept(db, ofIndexedIds).get({ run }) as Measure)
      : { rows: sumOf('rows'), keys: sumOf('keys') };
  return indexed.rows === stored.rows && indexed.keys === stored.keys;
}

/** SQLite joins each column of the batch, which takes a fraction of the time of handing over its rows. */
function measure(db: Database, batch: Batch, key?: string, as: 'TEXT' | 'BLOB' = 'TEXT'): Measure {
  const { number, texts } = TABLES[batch.table];
  const sql = `SELECT ${key ? `total(${key})` : 0}, count(*), total(${number}), ${texts.replace(/\w+/g, `CAST(group_concat($&) AS ${as})`)}
    FROM ${batch.table} NOT INDEXED WHERE id BETWEEN @first AND @last AND run_id = @run`;
  const [keys, ...columns] = kept(db, sql).raw().get(batch) as [number, rows: number, ...Column[]];
  // Buffers would pile up uncollected, so they are only for bytes that a string cannot hold.
  if (columns.some((column) => typeof column === 'string' && column.includes('\ufffd')))
    return measure(db, batch, key, 'BLOB');
  return { rows: columns[0], keys, checksum: checksumOfColumns(columns) };
}

function checksumOfColumns(columns: Column[]): number {
  return columns.reduce<number>(
    (sum, column) => checksumOf(typeof column === 'number' ? `${column},` : (column ?? '-'), sum),
    0,
  );
}

/** A batch is held in memory, so long lines make smaller ones. */
function sumRange(db: Database, table: SummedTable, first: number, last: number): void {
  const sql = `SELECT total(${TABLES[table].size}), json_group_array(DISTINCT run_id) FROM ${table} WHERE id BETWEEN ? AND ?`;
  const [bytes, runs] = kept(db, sql).raw().get(first, last) as [number, string];
  if (bytes > MAX_BATCH_BYTES && first < last) {
    const middle = Math.floor((first + last) / 2);
    sumRange(db, table, first, middle);
    sumRange(db, table, middle + 1, last);
  } else for (const run of JSON.parse(runs) as number[]) save(db, { table, run, first, last });
}

function save(db: Database, batch: Batch, checksum = measure(db, batch).checksum): void {
  const insert = kept(db, 'INSERT OR REPLACE INTO checksums VALUES (?, ?, ?, ?, ?)');
  insert.run(batch.run, batch.table, batch.last, batch.first, checksum);
}

function lastIdOf(db: Database, table: SummedTable): number {
  return kept(db, `SELECT coalesce(max(id), 0) FROM ${table}`).pluck().get() as number;
}

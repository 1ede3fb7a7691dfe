import { text } from 'node:stream/consumers';
import { ChosenRuns } from '../../query/across/chosen-runs.js';
import { TABLE_NAMES } from '../../store/derived/schema.js';
import { locateDatabase } from '../../store/location.js';
import { readEach } from '../../store/reader.js';
import { queryRows, type SqlValue } from '../../store/user-query.js';
import { printable } from '../../text/text.js';
import { defineCommand } from '../command.js';
import { JSON_FLAG, READ_FLAGS } from '../flags.js';
import { type Cell, jsonLine, row, warn, widthOf, writeLines } from '../output.js';
import { withProgress } from '../progress.js';

/** The columns get their widths from the first rows, so that the rest can stream. */
const MEASURED_ROWS = 100;
const MAX_PADDED_WIDTH = 60;

const NAMES_DERIVED_TABLE = new RegExp(`\\b(?:${TABLE_NAMES.join('|')})\\b`, 'i');

export const command = defineCommand({
  flags: { ...READ_FLAGS, ...JSON_FLAG },
  positionals: { query: 'One SQL query, or - to read it from standard input' },
  examples: ["taps sql 'SELECT name FROM runs'", 'taps sql - --json < query.sql'],
  async run(args) {
    const sql = args.query === '-' ? await text(process.stdin) : (args.query ?? '');
    await writeLines(
      readEach(locateDatabase(args.db), function* (reader) {
        if (NAMES_DERIVED_TABLE.test(sql)) withProgress((onProgress) => new ChosenRuns(reader, { onProgress }));
        const rows = queryRows(reader, sql);
        try {
          const columns = (rows.next().value as SqlValue[]).map(String);
          for (const reason of new Set(reader.backlogs.map((backlog) => backlog.reason)))
            warn(`rows may be missing: ${reason}`);
          yield* args.json ? jsonLines(columns, rows) : tableLines(columns, rows);
        } finally {
          rows.return(undefined);
        }
      }),
    );
  },
});

function* jsonLines(columns: string[], rows: Iterable<SqlValue[]>): Generator<string> {
  const keys: string[] = [];
  for (const column of columns) {
    let key = column;
    for (let count = 2; keys.includes(key); count++) key = `${column}:${count}`;
    keys.push(key);
  }
  for (const values of rows) yield jsonLine(Object.fromEntries(keys.map((key, index) => [key, toJson(values[index])])));
}

function toJson(value: SqlValue | undefined): unknown {
  if (Buffer.isBuffer(value)) return { base64: value.toString('base64') };
  return typeof value === 'number' && !Number.isFinite(value) ? String(value) : value;
}

function* tableLines(columns: string[], rows: Generator<SqlValue[]>): Generator<string> {
  const first: Exclude<Cell, string>[][] = [];
  for (let next = rows.next(); !next.done; next = rows.next())
    if (first.push(next.value.map(toCell)) === MEASURED_ROWS) break;
  const header = columns.map((text, index) => ({ text, style: 'dim' as const, right: first[0]?.[index]?.right }));
  const widths = columns.map((_, index) =>
    Math.max(
      ...[header, ...first].map((cells) => widthOf(printable(cells[index]?.text.slice(0, MAX_PADDED_WIDTH) ?? ''))),
    ),
  );
  for (const cells of [header, ...first]) yield row(cells, widths, true);
  for (const values of rows) yield row(values.map(toCell), widths, true);
}

function toCell(value: SqlValue): Exclude<Cell, string> {
  if (value === null) return { text: 'NULL', style: 'dim' };
  if (Buffer.isBuffer(value)) return { text: `x'${value.toString('hex')}'` };
  return { text: String(value), right: typeof value !== 'string' };
}

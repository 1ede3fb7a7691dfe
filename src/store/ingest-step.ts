import { type Protocol, sendersOf } from '../protocol/frame.js';
import { attempt } from '../text/errors.js';
import { noteClock } from './clocks.js';
import { Framer, type SavedPartial } from './framer.js';
import { endMarkBytes, type HttpFrameRecord, RecordKind } from './journal-format.js';
import { DAMAGED, DOUBTS, lossAtEnd, lossInFiles, lossInSegment } from './journal-loss.js';
import type { Journal } from './journal-reader.js';
import { joinUnsearched, type Unsearched } from './masking/earlier-rows.js';
import { JournalCredentials } from './masking/journal-credentials.js';
import { ConnectionWriter } from './rows.js';
import { type JournalRecord, type Position, readSegment, startOfLastRecord } from './segment-reader.js';
import { type Database, kept } from './sqlite.js';

/** How far a journal has been ingested. It commits together with the rows, which makes ingest exactly-once. */
export interface Cursor extends Position {
  /** When the tap was last known to be alive: at its last record, or at the start of another tap. */
  at: number;
  /** Each stream has one entry, for its unfinished line. */
  partials: (SavedPartial | null)[];
  /** See `JournalCredentials`. */
  searched?: number;
  /** The rows that were too far back when a credential became known. The connection does not end before they are masked. */
  unsearched?: Unsearched | undefined;
}

export interface OpenConnection {
  id: number;
  run: number;
  protocol: Protocol;
  loss: string | null;
  cursor: Cursor;
}

export interface StepOutcome {
  /** Nothing more can be read for now. */
  caughtUp: boolean;
  /** Journal files that may be deleted once the transaction has committed. */
  spent: string[];
  /** Only the connection's end is left, for a step after the search of its `unsearched` rows. */
  awaitsSearch?: boolean;
}

/** Finds a connection by its journal's key, unless it has ended. */
export function findOpenConnection(db: Database, key: string): OpenConnection | undefined {
  const row = kept(
    db,
    'SELECT id, run_id AS run, protocol, loss, state FROM connections JOIN journal_cursors ON connection_id = id WHERE journal = ?',
  ).get(key) as (Omit<OpenConnection, 'cursor'> & { state: string }) | undefined;
  return (
    row && { id: row.id, run: row.run, protocol: row.protocol, loss: row.loss, cursor: JSON.parse(row.state) as Cursor }
  );
}

export function saveCursor(db: Database, id: number, cursor: Cursor): void {
  const replace = kept(db, 'INSERT OR REPLACE INTO journal_cursors (connection_id, state) VALUES (?, ?)');
  replace.run(id, JSON.stringify(cursor));
}

/** Sets or takes back one of `DOUBTS`. Any other loss stands. */
export function setDoubt(db: Database, id: number, doubt: string | undefined): void {
  kept(
    db,
    'UPDATE connections SET loss = ? WHERE id = ? AND (loss IS NULL OR loss IN (SELECT value FROM json_each(?)))',
  ).run(doubt ?? null, id, JSON.stringify(DOUBTS));
}

/** Moves the time at which these taps will be taken to have ended, should they be killed. */
export function noteAlive(db: Database, keys: string[], at: number): void {
  db.prepare(
    `UPDATE journal_cursors SET state = json_set(state, '$.at', json(@atText)) WHERE json_extract(state, '$.at') < @at
     AND connection_id IN (SELECT connections.id FROM json_each(@keys) CROSS JOIN connections ON journal = value)`,
  ).run({ at, atText: String(at), keys: JSON.stringify(keys) });
}

/** Turns the next stretch of a journal into rows. The caller holds the write transaction. */
export function ingestStep(
  db: Database,
  journal: Journal,
  { id, run, protocol, cursor }: OpenConnection,
  hasSearched: boolean,
): StepOutcome {
  const { paths } = journal;
  const credentials = new JournalCredentials(db, id, paths);
  const writer = new ConnectionWriter(db, id, credentials.masker);
  const framers = [...sendersOf(protocol), 'disk' as const].map(
    (from, stream) => new Framer(from, writer, paths, cursor.partials[stream] ?? null),
  );
  const sealed = cursor.segment < journal.lastSegment;
  const listedBytes = cursor.segment === journal.lastSegment ? journal.lastSegmentBytes : 0;
  const read = readSegment(paths, cursor, sealed || journal.dead ? Number.POSITIVE_INFINITY : listedBytes);
  const lastRecordAt = read.records.at(-1)?.at ?? cursor.at;
  const at = Math.max(lastRecordAt, cursor.at);
  const exit = applyRecords(read.records, framers, writer);

  const ended = exit !== undefined || (journal.dead && !sealed && read.stop !== 'more');
  const gap = exit ? undefined : lossInSegment(read, cursor, journal);
  const end = { ...cursor, offset: read.offset };
  const loss = lossInFiles(journal) ?? gap ?? (ended ? lossAtEnd(journal, end, exit !== undefined) : undefined);
  if (loss) writer.markLoss(loss);
  if (ended || gap) for (const framer of framers) framer.end(loss !== undefined);
  const unsearched = joinUnsearched(cursor.unsearched, writer.flush());
  // What is new after the search comes from another connection of the run, which searches for it itself.
  const awaitsSearch = ended && unsearched !== undefined && !hasSearched;
  noteClock(db, run, journal);
  credentials.save(ended && !awaitsSearch);
  if (ended && !awaitsSearch) {
    writer.end(exit ? lastRecordAt : at, exit?.code ?? null, exit?.signal ?? null);
    kept(db, 'DELETE FROM journal_cursors WHERE connection_id = ?').run(id);
    return { caughtUp: true, spent: [] };
  }

  const advance = sealed && !ended && read.stop !== 'more';
  const partials = framers.map((framer, stream) => framer.save(`${stream}-${cursor.segment}-${cursor.offset}.part`));
  const offset = read.stop === 'damaged' ? Math.max(0, read.size - endMarkBytes(cursor.format)) : read.offset;
  const next = advance
    ? { segment: cursor.segment + 1, offset: 0 }
    : { offset: exit ? startOfLastRecord(read, cursor) : offset };
  saveCursor(db, id, { ...cursor, ...next, at, partials, searched: credentials.searched, unsearched });

  const spent = cursor.partials.flatMap((old, stream) =>
    old && old.file !== partials[stream]?.file ? [paths.file(old.file)] : [],
  );
  if (advance) spent.push(paths.segment(cursor.segment));
  return { caughtUp: !ended && !advance && read.stop !== 'more', spent, awaitsSearch };
}

/** Returns how the child ended, if the records say. */
function applyRecords(
  records: JournalRecord[],
  framers: Framer[],
  writer: ConnectionWriter,
): { code: number | null; signal: string | null } | undefined {
  for (const { kind, stream, at, payload } of records) {
    const framer = framers[stream];
    if (kind === RecordKind.chunk) framer?.push(payload, at);
    if (kind === RecordKind.endOfStream) framer?.end();
    if (kind === RecordKind.rewrite) framer?.pushRewritten(...twoParts(payload), at);
    if (kind === RecordKind.loss) writer.markLoss(payload.toString());
    if (kind === RecordKind.httpFrame) {
      const [tail, json] = twoParts(payload);
      const record = attempt(() => JSON.parse(json.toString()) as HttpFrameRecord);
      if (!record) writer.markLoss(DAMAGED);
      framer?.pushLast(tail, { http: record?.http, unterminated: record?.unterminated }, at);
    }
    if (kind === RecordKind.exit) {
      const status = payload.toString();
      return /^-?\d+$/.test(status) ? { code: Number(status), signal: null } : { code: null, signal: status };
    }
  }
  return undefined;
}

function twoParts(payload: Buffer): [Buffer, Buffer] {
  const split = payload.length < 4 ? 4 : 4 + payload.readUInt32LE(0);
  return [payload.subarray(4, split), payload.subarray(split)];
}

import { isUtf8 } from 'node:buffer';
import type { Connection, Frame, Observer, Sender } from '../protocol/frame.js';
import {
  maskConnection,
  maskEarlierRows,
  maskKnownInJson,
  type Stretch,
  type Unsearched,
} from './masking/earlier-rows.js';
import { textOfBytes } from './masking/escapes.js';
import { maskHttp } from './masking/http.js';
import { MaskKey } from './masking/key.js';
import { StoredMasker } from './masking/masker.js';
import { StoredStreams } from './masking/stored-streams.js';
import { selectLastFrameRowId } from './queries.js';
import { keepDamage, type PlainFrames, sumPlainFrames } from './row-checksums.js';
import { type Database, kept, type Statement } from './sqlite.js';

export type NewConnection = Pick<
  Connection,
  'protocol' | 'name' | 'nameGuessed' | 'command' | 'cwd' | 'mask' | 'startedAt'
> &
  Partial<Pick<Connection, 'url' | 'timed'>> & {
    run: string;
    /** The run gets this label if it has none yet. */
    label?: string;
    journal?: string;
    /** The fingerprint of the log that the connection is imported from. */
    source?: string;
  };

export interface FrameDetails extends Partial<Pick<Frame, 'http' | 'note' | 'masked' | 'cut' | 'unterminated'>> {
  sent?: Buffer;
}

/** Adds a connection, and its run if that is new. Returns the connection's row id. */
export function addConnection(db: Database, connection: NewConnection): number {
  const addRun = db.prepare(`INSERT INTO runs (name, started_at) VALUES (?, ?)
    ON CONFLICT (name) DO UPDATE SET started_at = min(started_at, excluded.started_at) RETURNING id`);
  const insert = db.prepare(`INSERT INTO connections
    (run_id, label, protocol, name, name_guessed, command, cwd, url, mask, timed, started_at, journal, source) VALUES
    (@runId, @label, @protocol, @name, @nameGuessed, @command, @cwd, @url, @mask, @timed, @startedAt, @journal, @source)`);
  const { run, startedAt, nameGuessed, mask, timed = true } = connection;
  const runId = addRun.pluck().get(run, startedAt) as number;
  const label = freeLabel(db, runId, connection.label);
  const command = connection.command && JSON.stringify(connection.command);
  const flags = { nameGuessed: Number(Boolean(nameGuessed)), mask: Number(Boolean(mask)), timed: Number(timed) };
  // SQLite's driver needs every name, and stores an undefined value as NULL.
  const absent = { cwd: null, url: null, journal: null, source: null };
  return Number(insert.run({ ...absent, ...connection, ...flags, runId, label, command }).lastInsertRowid);
}

/** A parent in another run is no parent. */
export function setParent(db: Database, id: number, parentId: number): void {
  db.prepare(
    'UPDATE connections SET parent_id = @parentId WHERE id = @id AND run_id = (SELECT run_id FROM connections WHERE id = @parentId)',
  ).run({ id, parentId });
}

function freeLabel(db: Database, runId: number, wanted: string | undefined): string {
  const taken = db.prepare('SELECT 1 FROM connections WHERE run_id = ? AND label = ?');
  if (wanted !== undefined && !taken.get(runId, wanted)) return wanted;
  let number = 1 + (db.prepare('SELECT count(*) FROM connections WHERE run_id = ?').pluck().get(runId) as number);
  while (taken.get(runId, String(number))) number++;
  return String(number);
}

/** One statement for many frames takes less than half the time of one for each. A full batch also gets its checksum. */
const BATCH_FRAMES = 128;
const FEWER_FRAMES = 16;
const PLAIN_COLUMNS = 'run_id, connection_id, at, sender, line';
/** SQLite takes a number in less time than a text. */
const SENDERS: unknown[] = ['client', 'server', 'agent', 'stderr'] satisfies Sender[];
const SENDER_BY_NUMBER = `CASE ? ${SENDERS.map((sender, number) => `WHEN ${number} THEN '${sender}'`).join(' ')} END`;

/** Writes one connection's rows within the caller's transaction. Every frame passes here, and is masked here. */
export class ConnectionWriter {
  readonly #db: Database;
  readonly #id: number;
  readonly #runId: number;
  /** A connection that is recorded with `--no-mask` has no masking. */
  readonly #masking: { lines: StoredMasker; streams: StoredStreams } | undefined;
  readonly #insertDetailed: Statement;
  /** The prepared inserts, by their number of frames. */
  readonly #plainInserts = new Map<number, Statement>();
  /** Frames that wait for a batch to fill. */
  #waiting: PlainFrames = { times: [], senders: [], lines: [] };
  /** Frames up to here were written before a credential was known. */
  #unaware: Stretch | undefined;
  #lastAt = Number.NEGATIVE_INFINITY;

  constructor(db: Database, id: number, masker = new StoredMasker(new MaskKey(db.name))) {
    const select = kept(db, 'SELECT run_id, mask FROM connections WHERE id = ?');
    const row = select.get(id) as { run_id: number; mask: number };
    this.#db = db;
    this.#id = id;
    this.#runId = row.run_id;
    const streams = new StoredStreams(db, { run: row.run_id, connection: id }, masker.masker);
    this.#masking = row.mask === 1 ? { lines: masker, streams } : undefined;
    this.#insertDetailed = kept(
      db,
      `INSERT INTO frames (${PLAIN_COLUMNS}, sent, masked, cut, unterminated, http, note)
       VALUES (${Number(row.run_id)}, ${id}, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    );
  }

  /** The usual frame: a whole line of UTF-8. */
  addText(at: number, from: Sender, line: string): void {
    const stored = this.#masking?.lines.line(line) ?? line;
    this.#noteNewCredentials();
    this.#masking?.streams.add(at, from, stored);
    if (stored !== line) {
      this.#insertWaiting();
      this.#insertDetailed.run(at, from, stored, null, 1, 0, 0, null, null);
    } else {
      this.#waiting.times.push(at);
      this.#waiting.senders.push(from);
      if (this.#waiting.lines.push(line) === BATCH_FRAMES) this.#insertWaiting();
    }
    if (at > this.#lastAt) this.#lastAt = at;
  }

  addBytes(at: number, from: Sender, line: Buffer, details: FrameDetails = {}): void {
    const maskedLine = this.#masked(line);
    const maskedSent = details.sent && this.#masked(details.sent);
    this.#noteNewCredentials();
    const masked = details.masked || maskedLine !== line || maskedSent !== details.sent;
    const flags = [masked, details.cut, details.unterminated].map((flag) => (flag ? 1 : 0));
    const sent = maskedSent ? toColumn(maskedSent) : null;
    const http = details.http ? this.#httpColumn(details.http) : null;
    const column = toColumn(maskedLine);
    if (typeof column === 'string') this.#masking?.streams.add(at, from, column);
    this.#insertWaiting();
    const note = details.note === undefined ? null : this.#maskedText(details.note);
    this.#insertDetailed.run(at, from, column, sent, ...flags, http, note);
    if (at > this.#lastAt) this.#lastAt = at;
  }

  addObservation(at: number, from: Observer, line: string): void {
    const insert = 'INSERT INTO observations (run_id, connection_id, at, witness, line) VALUES (?, ?, ?, ?, ?)';
    kept(this.#db, insert).run(this.#runId, this.#id, at, from, this.#masking?.lines.line(line) ?? line);
  }

  /** Marks the connection incomplete. An earlier reason is kept. */
  markLoss(reason: string): void {
    kept(this.#db, 'UPDATE connections SET loss = coalesce(loss, ?) WHERE id = ?').run(
      this.#maskedText(reason),
      this.#id,
    );
  }

  end(at: number, exitCode: number | null, signal: string | null): void {
    keepDamage(this.#db, { table: 'connections', run: this.#runId, first: this.#id, last: this.#id });
    const update = kept(this.#db, 'UPDATE connections SET ended_at = ?, exit_code = ?, signal = ? WHERE id = ?');
    update.run(at, exitCode, signal, this.#id);
  }

  /** Call this before the transaction commits. It returns the run's rows that were too far back to be masked now. */
  flush(): Unsearched | undefined {
    this.#insertWaiting();
    this.#masking?.streams.mask();
    this.#noteNewCredentials();
    const masker = this.#masking?.lines.masker;
    const unsearched = masker && this.#unaware && maskEarlierRows(this.#db, this.#runId, this.#unaware, masker);
    if (masker && !this.#unaware) maskConnection(this.#db, this.#runId, this.#id, masker);
    this.#unaware = undefined;
    if (!Number.isFinite(this.#lastAt)) return unsearched;
    kept(this.#db, 'UPDATE runs SET last_frame_at = max(coalesce(last_frame_at, @at), @at) WHERE id = @id').run({
      at: this.#lastAt,
      id: this.#runId,
    });
    return unsearched;
  }

  #noteNewCredentials(): void {
    if (!this.#masking?.lines.hasNews) return;
    this.#masking.lines.hasNews = false;
    this.#insertWaiting();
    const last = selectLastFrameRowId(this.#db);
    this.#unaware = { first: this.#unaware?.first ?? last, last };
  }

  #insertWaiting(): void {
    const waiting = this.#waiting;
    const { length } = waiting.lines;
    if (length === 0) return;
    this.#waiting = { times: [], senders: [], lines: [] };
    if (length === BATCH_FRAMES) {
      const last = this.#insertPlain(waiting, 0, length);
      sumPlainFrames(this.#db, { run: this.#runId, connection: this.#id, last }, waiting);
      return;
    }
    let start = 0;
    for (const count of [FEWER_FRAMES, 1])
      for (; start + count <= length; start += count) this.#insertPlain(waiting, start, count);
  }

  /** Returns the last row's id. `OR FAIL` spares SQLite a journal for the statement: an error ends the transaction. */
  #insertPlain({ times, senders, lines }: PlainFrames, start: number, count: number): number {
    const values: unknown[] = [];
    for (let index = start; index < start + count; index++)
      values.push(times[index], SENDERS.indexOf(senders[index]), lines[index]);
    let insert = this.#plainInserts.get(count);
    if (!insert) {
      const row = `(${Number(this.#runId)}, ${this.#id}, ?, ${SENDER_BY_NUMBER}, ?)`;
      insert = kept(this.#db, `INSERT OR FAIL INTO frames (${PLAIN_COLUMNS}) VALUES ${Array(count).fill(row)}`);
      this.#plainInserts.set(count, insert);
    }
    return Number(insert.run(...values).lastInsertRowid);
  }

  #httpColumn(http: NonNullable<Frame['http']>): string {
    return this.#masking
      ? maskKnownInJson(JSON.stringify(maskHttp(http)), this.#masking.lines.masker)
      : JSON.stringify(http);
  }

  #maskedText(text: string): string {
    return this.#masking?.lines.masker.text(text) ?? text;
  }

  #masked(bytes: Buffer): Buffer {
    if (!this.#masking) return bytes;
    const [text, encoding] = textOfBytes(bytes);
    const masked = this.#masking.lines.line(text);
    return masked === text ? bytes : Buffer.from(masked, encoding);
  }
}

function toColumn(bytes: Buffer): string | Buffer {
  return isUtf8(bytes) ? bytes.toString() : bytes;
}

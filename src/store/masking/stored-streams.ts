// Masks, in rows that are written already, the secrets that came in pieces.
import { type Frame, frameOfLine, type Sender } from '../../protocol/frame.js';
import { deleteDerivedRows } from '../derived/own-tables.js';
import { keepDamage } from '../row-checksums.js';
import { type Database, kept } from '../sqlite.js';
import type { Masker } from './masker.js';
import { editPiece, editsOfPieces, SIGN_OF_PIECE } from './streams.js';
import { mayHoldToken } from './token-shapes.js';

/** How many frames from before a transaction may hold the start of a secret: for a quick look, and for a close one. */
const GLANCE_FRAMES = 200;
const SEARCH_FRAMES = 2000;
const MAX_HELD = 1024 * 1024;
const OVERLAP = 20_000;
const TEXT_OF_PIECE = /"(?:text|data)": ?"([^"]*)/;
const SIGN_OF_SECRET = /PRIVATE KEY|\[masked|:\/\/[^\s/:]*:[^\s@]{1,256}@/;

type Row = [id: number, from: Sender, line: string];

/** Watches the frames that one transaction writes for one connection. Hardly any need more than a quick look. */
export class StoredStreams {
  readonly #db: Database;
  readonly #ids: { run: number; connection: number };
  readonly #masker: Masker;
  /** The times of the first piece and of the last. */
  #times = { first: 0, last: 0 };
  /** The pieces, roughly joined. This is undefined before the first piece. */
  #joined: string[] | undefined;
  #length = 0;
  #isSuspect = false;

  constructor(db: Database, ids: { run: number; connection: number }, masker: Masker) {
    this.#db = db;
    this.#ids = ids;
    this.#masker = masker;
  }

  add(at: number, from: Sender, line: string): void {
    const piece = roughPiece(from, line);
    if (piece === undefined) return;
    this.#times.last = Math.max(at, this.#times.last);
    if (this.#isSuspect) return;
    if (!this.#joined) {
      this.#times.first = at;
      this.#joined = Array.from(this.#frames(GLANCE_FRAMES, at), (frame) => roughPiece(frame.from, frame.line) ?? '');
    }
    this.#joined.push(piece);
    this.#length += piece.length;
    if (this.#length > MAX_HELD) this.#look();
  }

  /** Call this once all of the connection's frames are in the table. */
  mask(): void {
    this.#look();
    if (!this.#isSuspect) return;
    this.#isSuspect = false;
    maskPieces(this.#db, this.#ids.run, this.#frames(SEARCH_FRAMES, this.#times.last), this.#masker);
  }

  #look(): void {
    if (this.#length === 0) return;
    const text = this.#joined?.join('') ?? '';
    this.#isSuspect ||= mayHoldToken(text) || SIGN_OF_SECRET.test(text) || this.#masker.search.known.occurIn(text);
    this.#joined = [text.slice(-OVERLAP)];
    this.#length = 0;
  }

  /** The connection's text frames, from so many of the run's frames before the first piece, up to a time. */
  *#frames(count: number, until: number): Generator<Frame> {
    const earlier = `SELECT at FROM frames WHERE run_id = @run AND at <= @first ORDER BY at DESC LIMIT @count`;
    const sql = `SELECT id, sender, line FROM frames
      WHERE run_id = @run AND at BETWEEN coalesce((SELECT min(at) FROM (${earlier})), @first) AND @until
        AND connection_id = @connection AND sender <> 'server' AND typeof(line) = 'text' ORDER BY at, id`;
    const values = { ...this.#ids, count, until, first: this.#times.first };
    for (const row of kept(this.#db, sql).raw().iterate(values) as Iterable<Row>) yield frameOfRow(row);
  }
}

/** Masks the known credentials that came in pieces, if they start within a range of a run's frames. */
export function maskEarlierPieces(db: Database, run: number, [first, last]: [number, number], masker: Masker): void {
  const sql = `SELECT id, sender, line FROM frames WHERE id BETWEEN ? AND ? AND connection_id = ?
    AND sender IN ('agent', 'client') AND typeof(line) = 'text' ORDER BY id`;
  const ofAgents = `SELECT DISTINCT connection_id FROM frames WHERE id BETWEEN ? AND ? AND +run_id = ? AND sender = 'agent'
    AND (SELECT mask FROM connections WHERE connections.id = connection_id)`;
  for (const agent of kept(db, ofAgents).pluck().all(first, last, run)) {
    const read = function* <Item>(toItem: (row: Row) => Item): Generator<Item> {
      for (const row of kept(db, sql)
        .raw()
        .iterate(first, last + GLANCE_FRAMES, agent))
        yield toItem(row as Row);
    };
    const text = [...read(([, from, line]) => roughPiece(from, line) ?? '')].join('');
    if (masker.search.known.occurIn(text)) maskPieces(db, run, read(frameOfRow), masker);
  }
}

function maskPieces(db: Database, run: number, frames: Iterable<Frame>, masker: Masker): void {
  const edits = editsOfPieces(frames, masker);
  for (const [id, own] of edits) {
    const [, from, line] = kept(db, 'SELECT id, sender, line FROM frames WHERE id = ?').raw().get(id) as Row;
    keepDamage(db, { table: 'frames', run, first: id, last: id });
    kept(db, 'UPDATE frames SET line = ?, masked = 1 WHERE id = ?').run(editPiece({ from, line }, own), id);
  }
  if (edits.size > 0) deleteDerivedRows(db, run);
}

function frameOfRow([number, from, line]: Row): Frame {
  return Object.assign(frameOfLine(line, from), { number });
}

function roughPiece(from: Sender, line: string): string | undefined {
  if (from === 'stderr') return `${line}\n`;
  if (from !== 'agent' || !SIGN_OF_PIECE.test(line)) return undefined;
  const text = TEXT_OF_PIECE.exec(line)?.[1];
  return text && line.includes('"terminal_output_chunk"') ? Buffer.from(text, 'base64').toString() : text;
}

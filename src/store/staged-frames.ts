import type { Frame, Observation } from '../protocol/frame.js';
import { connect, kept } from './sqlite.js';

export type StagedFrame = Pick<Frame, 'at' | 'from' | 'line'> & Partial<Omit<Frame, 'number' | 'connection'>>;

type Row = [key: number, at: number, line: string, details: string];

/** Keeps the frames and observations of an import in a temporary file, until all of the input has proved good. */
export class StagedFrames {
  count = 0;
  /** With no name, SQLite makes a file that only this process can open, and that goes when the process does. */
  readonly #db = connect('').exec(
    `PRAGMA cache_size = -2048; CREATE TABLE frames (key INTEGER, at REAL, line TEXT, details TEXT);
     CREATE INDEX frames_by_key ON frames (key);
     CREATE TABLE observations (key INTEGER, at REAL, witness TEXT, line TEXT);
     CREATE INDEX observations_by_key ON observations (key); BEGIN`,
  );
  readonly #insert = this.#db.prepare('INSERT INTO frames VALUES (?, ?, ?, ?)');

  /** `key` is the caller's number for the frame's connection. */
  add(key: number, frame: StagedFrame): void {
    const { at, from, line, base64, sent, sentBase64, masked, cut, unterminated, http, note } = frame;
    const details = JSON.stringify({ from, base64, sent, sentBase64, masked, cut, unterminated, http, note });
    // Half a surrogate pair has no bytes in UTF-8.
    this.#insert.run(key, at, line.replace(/\p{Surrogate}/gu, '\ufffd'), details);
    this.count++;
  }

  *select(keys: number[], order: 'as added' | 'by time'): Generator<StagedFrame & { key: number }> {
    // The index gives the row ids in order, so that only `by time` has to sort whole rows.
    const sql = `SELECT * FROM frames WHERE rowid IN (SELECT rowid FROM frames WHERE key IN (SELECT value FROM json_each(?)))
      ORDER BY ${order === 'by time' ? 'at, rowid' : 'rowid'}`;
    for (const [key, at, line, details] of this.#db.prepare(sql).raw().iterate(JSON.stringify(keys)) as Iterable<Row>)
      yield { ...(JSON.parse(details) as StagedFrame), key, at, line };
  }

  addObservation(key: number, { at, from, line }: Observation): void {
    kept(this.#db, 'INSERT INTO observations VALUES (?, ?, ?, ?)').run(key, at, from, line);
  }

  selectObservations(key: number): Iterable<Omit<Observation, 'connection'>> {
    const select = kept(this.#db, 'SELECT at, witness AS "from", line FROM observations WHERE key = ? ORDER BY rowid');
    return select.iterate(key) as Iterable<Observation>;
  }

  close(): void {
    this.#db.close();
  }
}

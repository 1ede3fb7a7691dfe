import { sendersOf } from '../../protocol/frame.js';
import { connect, type Database, type Statement } from '../../store/sqlite.js';
import { excerpt } from '../../text/text.js';
import type { LineOf } from '../interchange.js';
import { badInput, CUT_OFF, type ImportRecord } from './records.js';

export interface StagedConnection {
  key: number;
  head: LineOf<'connection'>;
  parent?: StagedConnection;
  end?: LineOf<'end'>;
  loss: string | null;
  frames: number;
  cutFrames: number;
  /** The times and the rows between which its frames lie. */
  firstAt: number;
  lastAt: number;
  firstRow: number;
  lastRow: number;
}

export interface StagedRun {
  name: string;
  connections: StagedConnection[];
}

export type StagedFrame = Omit<LineOf<'frame'>, 'type' | 'connection'> & { key: number };

type Row = [key: number, at: number, from: StagedFrame['from'], line: string, details: string];

/** Holds what a reader yields until all of it has proved good: connections in memory, frames in a temporary file. */
export class Stage {
  readonly runs: StagedRun[] = [];
  frames = 0;
  readonly #source: string;
  /** With no name, SQLite makes a file that only this process can open, and that goes when the process does. */
  readonly #db: Database = connect('');
  readonly #insert: Statement;
  /** By their names and ids in the input. */
  readonly #runs = new Map<string, StagedRun>();
  readonly #connections = new Map<string, StagedConnection>();
  #keys = 0;
  /** An export was damaged so that none of its connections is left. They may have belonged to any run. */
  #lossOfAll: string | undefined;

  constructor(source: string) {
    this.#source = source;
    this.#db.pragma('cache_size = -2048');
    this.#db.exec('CREATE TABLE frames (key INTEGER, at REAL, sender TEXT, line TEXT, details TEXT); BEGIN');
    this.#insert = this.#db.prepare('INSERT INTO frames VALUES (?, ?, ?, ?, ?)');
  }

  add(record: ImportRecord): void {
    const fail = (problem: string): never => {
      throw badInput(this.#source, record.lineNumber, problem);
    };
    if (record.type === 'recording') {
      // Exports that were joined into one file use the same ids again, and maybe the same run names.
      this.finish();
    } else if (record.type === 'cut-off') {
      // The lost line may have declared another connection of any run.
      for (const connection of this.#connections.values()) connection.loss ??= CUT_OFF;
    } else if (record.type === 'damaged') {
      if (this.#connections.size === 0) this.#lossOfAll ??= record.loss;
      const affected =
        this.#connections.size > 0 ? this.#connections.values() : this.runs.flatMap((run) => run.connections);
      for (const connection of affected) connection.loss ??= record.loss;
    } else if (record.type === 'connection') {
      if (this.#connections.has(record.id)) fail(`connection ${excerpt(record.id)} is declared twice`);
      this.#addConnection(record);
    } else {
      const connection =
        this.#connections.get(record.connection) ?? fail(`connection ${excerpt(record.connection)} was not declared`);
      const { protocol } = connection.head;
      if (record.type === 'details') Object.assign(connection.head, record.details);
      else if (record.type === 'end') Object.assign(connection, { end: record, loss: connection.loss ?? record.loss });
      else if (sendersOf(protocol).includes(record.from)) this.#addFrame(connection, record);
      else fail(`"from" cannot be "${record.from}" in an ${protocol.toUpperCase()} connection`);
    }
  }

  finish(): void {
    for (const connection of this.#connections.values()) {
      if (!connection.end) connection.loss ??= 'the file that it came from has no end line for it';
      connection.loss ??= connection.cutFrames > 0 ? 'a frame was kept cut' : (this.#lossOfAll ?? null);
      const parent = this.#connections.get(connection.head.parent ?? '');
      if (parent !== connection) connection.parent = parent;
    }
    this.#connections.clear();
    this.#runs.clear();
  }

  /** The frames of some connections, in the order of the input or of time. */
  *framesOf(connections: StagedConnection[], order: 'rowid' | 'at, rowid'): Generator<StagedFrame> {
    const rows = this.#db
      .prepare(
        `SELECT * FROM frames WHERE rowid BETWEEN ? AND ? AND key IN (SELECT value FROM json_each(?)) ORDER BY ${order}`,
      )
      .raw()
      .iterate(
        connections.reduce((first, { firstRow }) => Math.min(first, firstRow), this.frames),
        connections.reduce((last, { lastRow }) => Math.max(last, lastRow), 0),
        JSON.stringify(connections.map(({ key }) => key)),
      );
    for (const [key, at, from, line, details] of rows as Iterable<Row>)
      yield { key, at, from, line, ...(JSON.parse(details) as Partial<StagedFrame>) };
  }

  close(): void {
    this.#db.close();
  }

  #addConnection(head: LineOf<'connection'>): void {
    const extent = { firstAt: Infinity, lastAt: -Infinity, firstRow: Infinity, lastRow: 0 };
    const connection = { key: ++this.#keys, head, loss: null, frames: 0, cutFrames: 0, ...extent };
    this.#connections.set(head.id, connection);
    const run = this.#runs.get(head.run) ?? { name: head.run, connections: [] };
    if (run.connections.push(connection) === 1) this.runs.push(run);
    this.#runs.set(head.run, run);
  }

  #addFrame(connection: StagedConnection, frame: LineOf<'frame'>): void {
    const { at, from, line, base64, sent, sentBase64, masked, cut, unterminated, http, note } = frame;
    const details = JSON.stringify({ base64, sent, sentBase64, masked, cut, unterminated, http, note });
    // Half a surrogate pair has no bytes in UTF-8.
    this.#insert.run(connection.key, at, from, line.replace(/\p{Surrogate}/gu, '\ufffd'), details);
    connection.frames++;
    if (cut) connection.cutFrames++;
    connection.firstAt = Math.min(connection.firstAt, at);
    connection.lastAt = Math.max(connection.lastAt, at);
    connection.lastRow = ++this.frames;
    connection.firstRow = Math.min(connection.firstRow, this.frames);
  }
}

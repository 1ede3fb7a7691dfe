import { sendersOf } from '../../protocol/frame.js';
import { StagedFrames } from '../../store/staged-frames.js';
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
  /** The times between which its frames lie. */
  firstAt: number;
  lastAt: number;
}

export interface StagedRun {
  name: string;
  connections: StagedConnection[];
}

/** Holds what a reader yields until all of it has proved good: connections in memory, frames in a temporary file. */
export class Stage {
  readonly runs: StagedRun[] = [];
  readonly frames = new StagedFrames();
  readonly #source: string;
  /** The runs and connections of the current export, by their names and ids in it. */
  readonly #runs = new Map<string, StagedRun>();
  readonly #connections = new Map<string, StagedConnection>();
  #keys = 0;
  /** An export was damaged so that none of its connections is left. They may have belonged to any run. */
  #lossOfAll: string | undefined;

  constructor(source: string) {
    this.#source = source;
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

  #addConnection(head: LineOf<'connection'>): void {
    const empty = { loss: null, frames: 0, cutFrames: 0, firstAt: Infinity, lastAt: -Infinity };
    const connection = { key: ++this.#keys, head, ...empty };
    this.#connections.set(head.id, connection);
    const run = this.#runs.get(head.run) ?? { name: head.run, connections: [] };
    if (run.connections.push(connection) === 1) this.runs.push(run);
    this.#runs.set(head.run, run);
  }

  #addFrame(connection: StagedConnection, frame: LineOf<'frame'>): void {
    const { at, cut } = frame;
    this.frames.add(connection.key, frame);
    connection.frames++;
    if (cut) connection.cutFrames++;
    connection.firstAt = Math.min(connection.firstAt, at);
    connection.lastAt = Math.max(connection.lastAt, at);
  }
}

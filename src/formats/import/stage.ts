import { sendersOf } from '../../protocol/frame.js';
import { maskQuoted } from '../../store/masking/masker.js';
import { StagedFrames } from '../../store/staged-frames.js';
import { excerpt } from '../../text/text.js';
import type { InterchangeLine, LineOf } from '../interchange.js';
import type { Input } from './input.js';

/** What the reader of a format is given. It adds the connections and frames of the input to the stage. */
export interface ReadingJob {
  input: Input;
  stage: Stage;
  /** The time zone of a log that names none, as luxon knows it. */
  zone: string | undefined;
  /** The format's first sign. In a JSON document, it matches where the document starts. */
  start: RegExp;
}

export const CUT_OFF = 'the file that it came from was cut off';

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

/** Holds what a reader finds until all of it has proved good: connections in memory, frames in a temporary file. */
export class Stage {
  readonly runs: StagedRun[] = [];
  readonly frames = new StagedFrames();
  readonly #input: Input;
  readonly #onFrame: (count: number) => void;
  /** The runs and connections of the current export, by their names and ids in it. */
  readonly #runs = new Map<string, StagedRun>();
  readonly #connections = new Map<string, StagedConnection>();
  #keys = 0;
  /** An export was damaged so that none of its connections is left. They may have belonged to any run. */
  #lossOfAll: string | undefined;

  constructor(input: Input, onFrame: (count: number) => void) {
    this.#input = input;
    this.#onFrame = onFrame;
  }

  /** A connection's line is kept as it is, so a reader may still add what a log reveals later, such as the name. */
  add(line: InterchangeLine, lineNumber?: number): void {
    const fail = (problem: string): never => {
      throw this.#input.refusal(problem, lineNumber);
    };
    if (line.type === 'recording') {
      // Exports that were joined into one file use the same ids again, and maybe the same run names.
      this.finish();
    } else if (line.type === 'connection') {
      if (this.#connections.has(line.id)) fail(`connection ${excerpt(maskQuoted(line.id))} is declared twice`);
      this.#addConnection(line);
    } else {
      const connection =
        this.#connections.get(line.connection) ??
        fail(`connection ${excerpt(maskQuoted(line.connection))} was not declared`);
      const { protocol } = connection.head;
      if (line.type === 'end') Object.assign(connection, { end: line, loss: connection.loss ?? line.loss });
      else if (line.type === 'observation') this.frames.addObservation(connection.key, line);
      else if (sendersOf(protocol).includes(line.from)) this.#addFrame(connection, line);
      else fail(`"from" cannot be "${line.from}" in an ${protocol.toUpperCase()} connection`);
    }
  }

  /** The lost last line may have declared another connection of any run in the current export. */
  markCutOff(): void {
    for (const connection of this.#connections.values()) connection.loss ??= CUT_OFF;
  }

  markDamaged(loss: string): void {
    const current = [...this.#connections.values()];
    if (current.length === 0) this.#lossOfAll ??= loss;
    const affected = current.length > 0 ? current : this.runs.flatMap((run) => run.connections);
    for (const connection of affected) connection.loss ??= loss;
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
    this.#onFrame(this.frames.count);
  }
}

import { type Protocol, receivedBytes, rewrittenBytes, sendersOf } from '../model/frame.js';
import { excerpt } from '../model/text.js';
import { maskCommand, maskUrl } from '../store/mask.js';
import { selectRun } from '../store/queries.js';
import { addConnection, ConnectionWriter, setParent } from '../store/rows.js';
import type { Database } from '../store/sqlite.js';
import type { ImportedRun } from './imported-run.js';
import type { LineOf } from './interchange.js';
import { badLine, type ImportEvent } from './read-interchange.js';

interface ImportedConnection {
  rowId: number;
  protocol: Protocol;
  parent: string | undefined;
  run: ImportedRun;
  writer: ConnectionWriter;
  lastAt: number;
  ended: boolean;
  hasCutFrame?: boolean;
}

/** Writes the lines of one file as rows, within the caller's transaction. */
export class Importer {
  readonly #db: Database;
  readonly #source: string;
  readonly #runName: string | undefined;
  readonly #mask: boolean;
  /** By their names and ids in the file. */
  readonly #runs = new Map<string, ImportedRun>();
  readonly #connections = new Map<string, ImportedConnection>();
  readonly #imported: ImportedRun[] = [];

  constructor(db: Database, source: string, runName: string | undefined, mask: boolean) {
    this.#db = db;
    this.#source = source;
    this.#runName = runName;
    this.#mask = mask;
  }

  add(event: ImportEvent): void {
    const fail = (problem: string): never => {
      throw badLine(this.#source, event.number, problem);
    };
    if (event.type === 'recording') {
      // Exports that were joined into one file use the same ids again, and maybe the same run names.
      this.#endFile();
    } else if (event.type === 'cut-off') {
      // The lost line may have declared another connection of any run.
      for (const connection of this.#connections.values())
        this.#markLoss(connection, 'the file that it came from was cut off');
    } else if (event.type === 'connection') {
      if (this.#connections.has(event.id)) fail(`connection ${excerpt(event.id)} is declared twice`);
      this.#addConnection(event);
    } else {
      const connection =
        this.#connections.get(event.connection) ?? fail(`connection ${excerpt(event.connection)} was not declared`);
      if (event.type === 'end') this.#end(connection, event);
      else if (sendersOf(connection.protocol).includes(event.from)) this.#addFrame(connection, event);
      else fail(`"from" cannot be "${event.from}" in an ${connection.protocol.toUpperCase()} connection`);
    }
  }

  finish(): ImportedRun[] {
    this.#endFile();
    return this.#imported;
  }

  #addConnection(line: LineOf<'connection'>): void {
    const run = this.#runFor(this.#runName ?? line.run);
    const mask = this.#mask && line.mask !== false;
    const rowId = addConnection(this.#db, {
      run: run.name,
      label: line.id,
      protocol: line.protocol,
      name: line.name,
      nameGuessed: line.nameGuessed ?? false,
      command: line.command && mask ? maskCommand(line.command) : (line.command ?? null),
      cwd: line.cwd ?? null,
      url: line.url && mask ? maskUrl(line.url) : line.url,
      mask,
      timed: line.timed,
      startedAt: line.at,
    });
    run.connections++;
    const writer = new ConnectionWriter(this.#db, rowId);
    this.#connections.set(line.id, {
      rowId,
      protocol: line.protocol,
      parent: line.parent ?? undefined,
      run,
      writer,
      lastAt: line.at,
      ended: false,
    });
  }

  #addFrame(connection: ImportedConnection, line: LineOf<'frame'>): void {
    const { at, from, masked, cut, unterminated, http, note } = line;
    connection.writer.addBytes(at, from, receivedBytes(line), {
      sent: rewrittenBytes(line),
      masked,
      cut,
      unterminated,
      http,
      note,
    });
    if (cut) connection.hasCutFrame = true;
    connection.lastAt = Math.max(connection.lastAt, at);
    connection.run.frames++;
  }

  #end(
    connection: ImportedConnection,
    { at, exitCode, signal, loss }: Omit<LineOf<'end'>, 'type' | 'connection'>,
  ): void {
    connection.writer.end(at, exitCode ?? null, signal ?? null);
    connection.ended = true;
    if (typeof loss === 'string') this.#markLoss(connection, loss);
  }

  #markLoss({ writer, run }: ImportedConnection, reason: string): void {
    writer.markLoss(reason);
    run.complete = false;
  }

  #endFile(): void {
    for (const connection of this.#connections.values()) {
      if (!connection.ended)
        this.#end(connection, { at: connection.lastAt, loss: 'the file that it came from has no end line for it' });
      if (connection.hasCutFrame) this.#markLoss(connection, 'a frame was kept cut');
      const parent = this.#connections.get(connection.parent ?? '');
      if (parent && parent !== connection) setParent(this.#db, connection.rowId, parent.rowId);
      connection.writer.flush();
    }
    this.#connections.clear();
    if (this.#runName === undefined) this.#runs.clear();
  }

  /** A run from a file never adds to one that the database has, unless the caller names it. */
  #runFor(wanted: string): ImportedRun {
    const known = this.#runs.get(wanted);
    if (known) return known;
    let name = wanted;
    for (let suffix = 2; this.#runName === undefined && selectRun(this.#db, name); suffix++)
      name = `${wanted}-${suffix}`;
    const run = { name, connections: 0, frames: 0, complete: true };
    this.#runs.set(wanted, run);
    this.#imported.push(run);
    return run;
  }
}

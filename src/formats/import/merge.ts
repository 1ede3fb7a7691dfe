import { receivedBytes, rewrittenBytes } from '../../protocol/frame.js';
import { resetConnection, selectLosses } from '../../store/imports.js';
import { maskCommand, maskUrl } from '../../store/masking/command-lines.js';
import { credentialsInCommand, isInLabels } from '../../store/masking/credentials.js';
import { MaskKey } from '../../store/masking/key.js';
import { StoredMasker } from '../../store/masking/stored.js';
import { selectRun } from '../../store/queries.js';
import { addConnection, ConnectionWriter, type NewConnection, setParent } from '../../store/rows.js';
import type { Database } from '../../store/sqlite.js';
import { FORMATS, type ImportFormat } from './readers/table.js';
import type { ImportedRun, ImportProgress } from './results.js';
import type { Stage, StagedConnection, StagedRun } from './stage.js';
import { fingerprintOf, type Twin, TwinFinder } from './twins.js';

interface MergeOptions {
  format: ImportFormat;
  run?: string;
  mask?: boolean;
  onProgress?: (progress: ImportProgress) => void;
}

/** Writes what a database lacks of a stage, within the caller's transaction. */
export class Merge {
  readonly #db: Database;
  readonly #stage: Stage;
  readonly #options: MergeOptions;
  readonly #finder: TwinFinder;
  #written = 0;

  constructor(db: Database, stage: Stage, options: MergeOptions) {
    this.#db = db;
    this.#stage = stage;
    this.#options = options;
    this.#finder = new TwinFinder(db, stage, FORMATS[options.format].grows);
  }

  run(): ImportedRun[] {
    const results = new Map<string, ImportedRun>();
    for (const run of this.#stage.runs) {
      const { name, twins } = this.#place(run);
      this.#write(run, name, twins);
      const { connections = 0, frames = 0, knownFrames = 0 } = results.get(name) ?? {};
      const known = [...twins.values()].reduce((sum, twin) => sum + twin.knownFrames, 0);
      const losses = selectLosses(this.#db, name);
      results.set(name, {
        name,
        format: this.#options.format,
        connections: connections + run.connections.length - twins.size,
        frames: frames + run.connections.reduce((sum, connection) => sum + connection.frames, 0) - known,
        knownFrames: knownFrames + known,
        complete: losses.length === 0,
        losses,
      });
    }
    return [...results.values()];
  }

  /** A run of the input never joins another that only has its name, unless the caller says so. */
  #place(run: StagedRun): { name: string; twins: Map<StagedConnection, Twin> } {
    const given = this.#options.run;
    if (given !== undefined) return { name: given, twins: this.#finder.compare(run, given).twins };
    const known = this.#finder.findRun(run);
    if (known) return known;
    let name = run.name;
    for (let suffix = 2; selectRun(this.#db, name); suffix++) name = `${run.name}-${suffix}`;
    return { name, twins: new Map() };
  }

  #write({ connections }: StagedRun, run: string, twins: Map<StagedConnection, Twin>): void {
    const ids = new Map([...twins].map(([connection, { stored }]) => [connection, stored.id]));
    const writers = new Map<number, ConnectionWriter>();
    const changed = connections.filter((connection) => twins.get(connection)?.outgrown ?? true);
    const masker = new StoredMasker(new MaskKey(this.#db.name));
    for (const connection of changed) {
      const row = this.#rowOf(connection, run);
      const twin = twins.get(connection);
      const id = twin ? resetConnection(this.#db, twin.stored, row) : addConnection(this.#db, row);
      ids.set(connection, id);
      writers.set(connection.key, new ConnectionWriter(this.#db, id, masker));
      const { command, url, cwd, name } = connection.head;
      const given = credentialsInCommand([...(command ?? []), url ?? '']);
      if (row.mask) masker.learn(given.filter((value) => !isInLabels(value, [name, cwd ?? ''])));
    }

    for (const frame of this.#stage.frames.select([...writers.keys()], 'as added')) {
      const { masked, cut, unterminated, http, note } = frame;
      const details = { sent: rewrittenBytes(frame), masked, cut, unterminated, http, note };
      writers.get(frame.key)?.addBytes(frame.at, frame.from, receivedBytes(frame), details);
      const frames = ++this.#written;
      this.#options.onProgress?.({ phase: 'writing', frames, share: frames / this.#stage.frames.count });
    }

    for (const connection of changed) {
      const { key, head, end, lastAt, loss, parent } = connection;
      const [writer, id, parentId] = [writers.get(key), ids.get(connection), parent && ids.get(parent)];
      writer?.end(end?.at ?? Math.max(head.at, lastAt), end?.exitCode ?? null, end?.signal ?? null);
      if (loss !== null) writer?.markLoss(loss);
      writer?.flush();
      if (id !== undefined && parentId !== undefined) setParent(this.#db, id, parentId);
    }
  }

  #rowOf(connection: StagedConnection, run: string): NewConnection {
    const { id, protocol, name, nameGuessed = false, command, cwd, url, timed, at } = connection.head;
    const mask = this.#options.mask !== false && connection.head.mask !== false;
    return {
      run,
      label: id,
      protocol,
      name,
      nameGuessed,
      command: command && mask ? maskCommand(command) : (command ?? null),
      cwd: cwd ?? null,
      url: url && mask ? maskUrl(url) : url,
      mask,
      timed,
      startedAt: at,
      source: fingerprintOf(connection),
    };
  }
}

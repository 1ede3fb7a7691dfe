import { receivedBytes, rewrittenBytes } from '../../protocol/frame.js';
import { resetConnection, selectLosses } from '../../store/imports.js';
import { maskCommand, maskUrl } from '../../store/masking/command-lines.js';
import { credentialsInCommand, isInLabels } from '../../store/masking/credentials.js';
import { joinUnsearched, maskAll, type Unsearched } from '../../store/masking/earlier-rows.js';
import { MaskKey } from '../../store/masking/key.js';
import { StoredMasker } from '../../store/masking/masker.js';
import { selectRun } from '../../store/queries.js';
import { addConnection, ConnectionWriter, type NewConnection, setParent } from '../../store/rows.js';
import type { Database } from '../../store/sqlite.js';
import type { ImportedRun, ImportOptions } from './options.js';
import { FORMATS, type ImportFormat } from './readers/table.js';
import type { Stage, StagedConnection, StagedRun } from './stage.js';
import { type Comparison, compareWithRun, findStoredRun, fingerprintOf, type Sides } from './twins.js';

type Twins = Comparison['twins'];

/** Writes what a database lacks of a stage, within the caller's transaction. */
export function merge(db: Database, stage: Stage, options: ImportOptions & { format: ImportFormat }): ImportedRun[] {
  const sides = { db, stage, grows: FORMATS[options.format].grows };
  let written = 0;
  const onFrame = (): void =>
    options.onProgress?.({ phase: 'writing', frames: ++written, share: written / stage.frames.count });
  const results = new Map<string, ImportedRun>();
  for (const run of stage.runs) {
    const { name, twins } = place(sides, run, options.run);
    write(sides, { ...run, name }, twins, options.mask !== false, onFrame);
    const { connections = 0, frames = 0, knownFrames = 0 } = results.get(name) ?? {};
    const known = [...twins.values()].reduce((sum, twin) => sum + twin.knownFrames, 0);
    const losses = selectLosses(db, name);
    results.set(name, {
      name,
      format: options.format,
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
function place(sides: Sides, run: StagedRun, given?: string): { name: string; twins: Twins } {
  if (given !== undefined) return { name: given, twins: compareWithRun(sides, run, given).twins };
  const known = findStoredRun(sides, run);
  if (known) return known;
  let name = run.name;
  for (let suffix = 2; selectRun(sides.db, name); suffix++) name = `${run.name}-${suffix}`;
  return { name, twins: new Map() };
}

function write({ db, stage }: Sides, run: StagedRun, twins: Twins, mask: boolean, onFrame: () => void): void {
  const ids = new Map([...twins].map(([connection, { stored }]) => [connection, stored.id]));
  const writers = new Map<number, ConnectionWriter>();
  const changed = run.connections.filter((connection) => twins.get(connection)?.outgrown ?? true);
  const masker = new StoredMasker(new MaskKey(db.name));
  for (const connection of changed) {
    const row = rowOf(connection, run.name, mask && connection.head.mask !== false);
    const twin = twins.get(connection);
    const id = twin ? resetConnection(db, twin.stored, row) : addConnection(db, row);
    ids.set(connection, id);
    writers.set(connection.key, new ConnectionWriter(db, id, masker));
    const { command, url, cwd, name } = connection.head;
    const given = credentialsInCommand([...(command ?? []), url ?? '']);
    if (row.mask) masker.learn(given.filter((value) => !isInLabels(value, [name, cwd ?? ''])));
  }

  for (const frame of stage.frames.select([...writers.keys()], 'as added')) {
    const { masked, cut, unterminated, http, note } = frame;
    const details = { sent: rewrittenBytes(frame), masked, cut, unterminated, http, note };
    writers.get(frame.key)?.addBytes(frame.at, frame.from, receivedBytes(frame), details);
    onFrame();
  }

  let unsearched: Unsearched | undefined;
  for (const connection of changed) {
    const { key, head, end, lastAt, loss, parent } = connection;
    const [writer, id, parentId] = [writers.get(key), ids.get(connection), parent && ids.get(parent)];
    for (const { at, from, line } of stage.frames.selectObservations(key)) writer?.addObservation(at, from, line);
    writer?.end(end?.at ?? Math.max(head.at, lastAt), end?.exitCode ?? null, end?.signal ?? null);
    if (loss !== null) writer?.markLoss(loss);
    unsearched = joinUnsearched(unsearched, writer?.flush());
    if (id !== undefined && parentId !== undefined) setParent(db, id, parentId);
  }
  const stored = selectRun(db, run.name);
  if (stored) maskAll(db, stored.id, unsearched, masker.masker);
}

function rowOf(connection: StagedConnection, run: string, mask: boolean): NewConnection {
  const { id, protocol, name, nameGuessed = false, command, cwd, url, timed, at } = connection.head;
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

import { createWriteStream, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { realPath } from '../../../os/paths.js';
import { selectConnections, selectFrames, selectRuns } from '../../../store/queries.js';
import { copyRecording, type TemporaryCopy } from '../../../store/read-only-copy.js';
import { type Reader, readEach } from '../../../store/reader.js';
import { TapsError } from '../../../text/errors.js';
import type { Input } from '../input.js';
import { badInput, type ImportRecord } from '../records.js';

/** Reading a database ingests its journal and folds in its WAL, so a copy is read. */
export async function* read(input: Input): AsyncGenerator<ImportRecord> {
  const copy = input.path === undefined ? await spool(input) : copyRecording(realPath(input.path));
  try {
    yield* readEach(copy.path, (reader) => recordsOf(reader, input.name, copy));
  } catch (error) {
    if (error instanceof TapsError) error.message = error.message.replaceAll(copy.path, () => input.name);
    throw error;
  } finally {
    copy.remove();
  }
}

function* recordsOf(reader: Reader, source: string, copy: TemporaryCopy): Generator<ImportRecord> {
  reader.refresh();
  // An open file needs no name, and then an interrupted import leaves nothing behind.
  if (process.platform !== 'win32') copy.remove();
  const [backlog] = reader.backlogs;
  if (backlog) throw badInput(source, undefined, `its journal could not be ingested: ${backlog.reason}`);
  // A damaged index would pass over frames without a word.
  const verdict = reader.db.pragma('integrity_check(1)', { simple: true });
  if (verdict !== 'ok') throw badInput(source, undefined, `it is damaged: ${verdict}`);

  for (const run of selectRuns(reader.db).toReversed()) {
    const connections = selectConnections(reader.db, run);
    yield { type: 'recording', format: 1 };
    for (const connection of connections)
      yield { ...connection, type: 'connection', run: run.name, at: connection.startedAt };
    let lastAt = run.startedAt;
    for (const frame of selectFrames(reader.db, run)) {
      lastAt = frame.at;
      yield { ...frame, type: 'frame' };
    }
    for (const { id, startedAt, endedAt, exitCode, signal, loss } of connections) {
      const live = endedAt === null ? 'it was still live in the database that it came from' : null;
      const at = endedAt ?? Math.max(startedAt, lastAt);
      yield { type: 'end', connection: id, at, exitCode, signal, loss: loss ?? live };
    }
  }
}

async function spool(input: Input): Promise<TemporaryCopy> {
  const folder = mkdtempSync(join(tmpdir(), 'agent-taps-copy-'));
  const copy = { path: join(folder, 'input.db'), remove: () => rmSync(folder, { recursive: true, force: true }) };
  try {
    await pipeline(input.bytes(), createWriteStream(copy.path, { mode: 0o600 }));
    return copy;
  } catch (error) {
    copy.remove();
    throw error;
  }
}

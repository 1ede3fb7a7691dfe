import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { realPath } from '../../../os/paths.js';
import { selectConnections, selectFrames, selectObservations, selectRuns } from '../../../store/queries.js';
import { copyRecording } from '../../../store/read-only-copy.js';
import { type Reader, readEach } from '../../../store/reader.js';
import { checkedRun } from '../../../store/row-checksums.js';
import { findDamage } from '../../../store/sqlite.js';
import { type TemporaryDatabase, temporaryDatabase } from '../../../store/temporary-database.js';
import { TapsError } from '../../../text/errors.js';
import type { InterchangeLine } from '../../interchange.js';
import type { Input } from '../input.js';
import type { ReadingJob } from '../stage.js';

/** Reading a database ingests its journal and folds in its WAL, so a copy is read. */
export async function read({ input, stage }: ReadingJob): Promise<void> {
  const copy = input.path === undefined ? temporaryDatabase('input.db') : copyRecording(realPath(input.path));
  try {
    if (input.path === undefined) await pipeline(input.bytes(), createWriteStream(copy.path, { mode: 0o600 }));
    for (const line of readEach(copy.path, (reader) => linesOf(reader, input, copy))) stage.add(line);
  } catch (error) {
    if (error instanceof TapsError) error.message = error.message.replaceAll(copy.path, () => input.name);
    throw error;
  } finally {
    copy.remove();
  }
}

function* linesOf(reader: Reader, input: Input, copy: TemporaryDatabase): Generator<InterchangeLine> {
  reader.refresh();
  // An open file needs no name, and then an interrupted import leaves nothing behind.
  if (process.platform !== 'win32') copy.remove();
  const [backlog] = reader.backlogs;
  if (backlog) throw input.refusal(`its journal could not be ingested: ${backlog.reason}`);
  // A damaged index would pass over frames without a word.
  const damage = findDamage(reader.db, 'integrity_check');
  if (damage) throw input.refusal(`it is damaged: ${damage}`);

  for (const row of selectRuns(reader.db).toReversed()) {
    const run = checkedRun(reader.db, row);
    const connections = selectConnections(reader.db, run);
    yield { type: 'recording', format: 1 };
    for (const connection of connections)
      yield { ...connection, type: 'connection', run: run.name, at: connection.startedAt };
    let lastAt = run.startedAt;
    for (const frame of selectFrames(reader.db, run)) {
      lastAt = frame.at;
      yield { ...frame, type: 'frame' };
    }
    for (const observation of selectObservations(reader.db, run)) yield { ...observation, type: 'observation' };
    for (const { id, startedAt, endedAt, exitCode, signal, loss } of connections) {
      const live = endedAt === null ? 'it was still live in the database that it came from' : null;
      const at = endedAt ?? Math.max(startedAt, lastAt);
      yield { type: 'end', connection: id, at, exitCode, signal, loss: loss ?? live };
    }
  }
}

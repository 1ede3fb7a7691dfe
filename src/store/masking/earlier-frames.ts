// A credential may cross the wire before the message that shows it to be one. Once it is masked there, no export can know it.
import { deleteDerivedRows } from '../derived/own-tables.js';
import { type Database, kept } from '../sqlite.js';
import type { Masker } from './masker.js';

/** Reading all of a long run for each new credential would make ingest take the square of its length. */
const MAX_FRAMES = 10_000;
const MAX_CHARACTERS = 4 * 1024 * 1024;

/** The ids of the latest frames when the first and the last of some credentials were learnt. */
export interface Stretch {
  first: number;
  last: number;
}

type Row = [id: number, line: string, sent: string | Buffer | null];

const SELECT_BACKWARDS = `SELECT frames.id, line, sent FROM frames CROSS JOIN connections ON connections.id = connection_id
  WHERE frames.id BETWEEN ? AND ? AND +frames.run_id = ? AND mask AND typeof(line) = 'text' ORDER BY frames.id DESC`;

/** Masks the known credentials in a run's frames of that stretch, and in those shortly before it. */
export function maskEarlierFrames(db: Database, run: number, { first, last }: Stretch, masker: Masker): void {
  const mask = (line: string): string => (masker.search.known.occurIn(line) ? masker.line(line) : line);
  const rows = kept(db, SELECT_BACKWARDS)
    .raw()
    .iterate(first - MAX_FRAMES, last, run) as Iterable<Row>;
  const changed: Row[] = [];
  let characters = 0;
  for (const [id, line, sent] of rows) {
    const [newLine, newSent] = [mask(line), typeof sent === 'string' ? mask(sent) : sent];
    if (newLine !== line || newSent !== sent) changed.push([id, newLine, newSent]);
    if (id <= first) characters += line.length;
    if (characters > MAX_CHARACTERS) break;
  }
  for (const [id, line, sent] of changed)
    kept(db, 'UPDATE frames SET line = ?, sent = ?, masked = 1 WHERE id = ?').run(line, sent, id);
  if (changed.length > 0) deleteDerivedRows(db, run);
}

// The query behind `taps ls --grep`.
import type { Sender } from '../protocol/frame.js';
import type { RunRow } from './queries.js';
import { type Database, kept } from './sqlite.js';

export type Candidate = [id: number, connection: string, at: number, from: Sender, line: string, sent: string | null];

/** The frames that may have a text. With `mayBeStreamed`, any line of an agent may hold a part of it. */
export function selectCandidates(
  db: Database,
  run: RunRow,
  text: string,
  since: number,
  mayBeStreamed: boolean,
): Iterable<Candidate> {
  const sql = `
    SELECT frames.id, label, at, sender, CAST(line AS TEXT), CAST(sent AS TEXT)
    FROM frames CROSS JOIN connections ON connections.id = connection_id
    WHERE frames.run_id = @run AND at >= @since AND (
      (@streamed AND sender = 'agent') OR line LIKE @like OR sent LIKE @like
      OR typeof(line) = 'blob' OR (sender = 'stderr' AND instr(line, char(0))))
    ORDER BY at, frames.id`;
  const values = { run: run.id, since, like: `%${text}%`, streamed: Number(mayBeStreamed) };
  return kept(db, sql).raw().iterate(values) as Iterable<Candidate>;
}

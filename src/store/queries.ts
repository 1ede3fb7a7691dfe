import type { Connection, Frame, Observation, Sender } from '../protocol/frame.js';
import { TapsError } from '../text/errors.js';
import { parseIfPossible } from '../text/json-walk.js';
import type { Batch } from './row-checksums.js';
import { type Database, kept } from './sqlite.js';

export interface RunRow {
  id: number;
  name: string;
  startedAt: number;
  /** Set by `checkedRun`. These rows are left out, and every connection of the run is incomplete. */
  damaged?: Batch[];
}

/** SQLite has no booleans, and keeps a list as JSON. */
type ConnectionRow = Omit<Connection, 'nameGuessed' | 'mask' | 'timed' | 'command' | 'live' | 'complete'> &
  Record<'nameGuessed' | 'mask' | 'timed', number> & { command: string | null };

type FrameRow = [
  label: string,
  at: number,
  from: Sender,
  line: string | Buffer,
  sent: string | Buffer | null,
  masked: number,
  cut: number,
  unterminated: number,
  http: string | null,
  note: string | null,
];

/** A tap in another pid namespace can be proved neither alive nor dead. It counts for this long after its last sign of life. */
const PRESUMED_ALIVE_MS = 3_600_000;
/** The ends of connections have no index, so a run that has ended is looked for only if it was active this recently. */
const MAX_IDLE_MS = 7 * 86_400_000;

const DAMAGED = 'the database was damaged where it holds this run';

const SELECT_RUN = 'SELECT id, name, started_at AS startedAt FROM runs';
const FRAME_COLUMNS = 'label, at, sender, line, sent, masked, cut, unterminated, http, note';
const SELECT_FRAME = `SELECT ${FRAME_COLUMNS} FROM frames`;
const JOIN_CONNECTION = 'CROSS JOIN connections ON connections.id = connection_id';

export function selectRuns(db: Database, limit = -1): RunRow[] {
  return db.prepare(`${SELECT_RUN} ORDER BY started_at DESC, id DESC LIMIT ?`).all(limit) as RunRow[];
}

/** The runs that a tap is still adding to. */
export function selectLiveRuns(db: Database): RunRow[] {
  const live = 'SELECT run_id FROM journal_cursors CROSS JOIN connections ON id = connection_id';
  return db.prepare(`${SELECT_RUN} WHERE id IN (${live})`).all() as RunRow[];
}

export function selectRun(db: Database, name: string): RunRow | undefined {
  return db.prepare(`${SELECT_RUN} WHERE name = ?`).get(name) as RunRow | undefined;
}

/**
 * Another run that was alive after this one began; one that had traffic then, if there is any. Times can hide that, if
 * the clock was set back: so also one whose tap seems to have started before this run, and yet came to the database after it.
 */
export function selectOverlappingRun(db: Database, run: RunRow): (RunRow & { hadTraffic: boolean }) | undefined {
  const arrivedLater = `SELECT run_id FROM connections WHERE journal IS NOT NULL AND started_at < @startedAt
    AND id > (SELECT min(id) FROM connections WHERE run_id = @id)`;
  const open = `SELECT run_id FROM journal_cursors CROSS JOIN connections ON id = connection_id
    WHERE json_extract(state, '$.at') > @startedAt - ${PRESUMED_ALIVE_MS}`;
  const endedLater = `(last_frame_at > @startedAt - ${MAX_IDLE_MS} OR started_at > @startedAt - ${MAX_IDLE_MS})
    AND EXISTS (SELECT 1 FROM connections WHERE run_id = runs.id AND ended_at > @startedAt)`;
  const select = (condition: string): RunRow | undefined =>
    db.prepare(`${SELECT_RUN} WHERE ${condition} AND id <> @id LIMIT 1`).get(run) as RunRow | undefined;
  const busy = select('last_frame_at > @startedAt');
  const other = busy ?? select(`id IN (${open})`) ?? select(endedLater) ?? select(`id IN (${arrivedLater})`);
  return other && { ...other, hadTraffic: other === busy };
}

export function selectConnections(db: Database, run: RunRow): Connection[] {
  const rows = kept(
    db,
    `SELECT label AS id, protocol, name, name_guessed AS nameGuessed,
         (SELECT label FROM connections WHERE id = own.parent_id) AS parent, command, cwd, url, mask, timed,
         started_at AS startedAt, ended_at AS endedAt, exit_code AS exitCode, signal, loss
       FROM connections own WHERE run_id = ? ORDER BY started_at, own.id`,
  ).all(run.id) as ConnectionRow[];
  if (run.damaged && rows.length === 0)
    throw new TapsError('UNREADABLE', `${db.name} is damaged: a run has lost its connections`);
  return rows.map(({ loss, ...row }) => ({
    ...row,
    nameGuessed: row.nameGuessed === 1,
    command: (parseIfPossible(String(row.command)) ?? null) as string[] | null,
    mask: row.mask === 1,
    timed: row.timed === 1,
    live: row.endedAt === null,
    complete: loss === null && !run.damaged,
    loss: loss ?? (run.damaged ? DAMAGED : null),
  }));
}

/** A condition for a query. Nothing is known of rows whose connections are damaged. */
export function isUndamaged({ damaged }: RunRow, table: 'frames' | 'observations'): string {
  if (!damaged) return 'true';
  if (damaged.some((batch) => batch.table === 'connections')) return 'false';
  const cases = damaged.flatMap((batch) =>
    batch.table === table ? `WHEN ${table}.id BETWEEN ${Number(batch.first)} AND ${Number(batch.last)} THEN false` : [],
  );
  return cases.length > 0 ? `CASE ${cases.join(' ')} ELSE true END` : 'true';
}

/** A run's frames in order of time, one row at a time. */
export function selectFrames(db: Database, run: RunRow): Generator<Frame> {
  const sql = `${SELECT_FRAME} ${JOIN_CONNECTION} WHERE frames.run_id = ? AND ${isUndamaged(run, 'frames')} ORDER BY at, frames.id`;
  return toFrames(db, sql, [run.id], 0);
}

/** The frames added after a row id, numbered on from `count`. It reads the new rows only, however long the run is. */
export function selectFramesAfter(db: Database, run: RunRow, rowId: number, count: number): Generator<Frame> {
  const sql = `${SELECT_FRAME} NOT INDEXED ${JOIN_CONNECTION} WHERE frames.id > ? AND frames.run_id = ? ORDER BY at, frames.id`;
  return toFrames(db, sql, [rowId, run.id], count);
}

/** The frames of these rows, numbered from 1 in the order given. */
export function selectFramesByRowId(db: Database, rowIds: number[]): Generator<Frame> {
  const sql = `SELECT ${FRAME_COLUMNS} FROM json_each(?) wanted CROSS JOIN frames ON frames.id = wanted.value ${JOIN_CONNECTION}`;
  return toFrames(db, sql, [JSON.stringify(rowIds)], 0);
}

/** A run's observations in the order of their rows, without the first `skipped`. */
export function selectObservations(db: Database, run: RunRow, skipped = 0): Iterable<Observation> {
  const sql = `SELECT label AS connection, at, witness AS "from", line FROM observations ${JOIN_CONNECTION}
    WHERE observations.run_id = ? AND ${isUndamaged(run, 'observations')} ORDER BY observations.id LIMIT -1 OFFSET ?`;
  return db.prepare(sql).iterate(run.id, skipped) as Iterable<Observation>;
}

export function selectLastFrameRowId(db: Database): number {
  return kept(db, 'SELECT coalesce(max(id), 0) FROM frames').pluck().get() as number;
}

function* toFrames(db: Database, sql: string, parameters: (number | string)[], count: number): Generator<Frame> {
  let number = count;
  const select = db.prepare(sql).raw();
  for (const row of select.iterate(...parameters)) {
    const [connection, at, from, line, sent, masked, cut, unterminated, http, note] = row as FrameRow;
    const frame: Frame = {
      number: ++number,
      connection,
      at,
      from,
      line: line.toString(),
      masked: masked === 1,
      cut: cut === 1,
      unterminated: unterminated === 1,
    };
    if (typeof line !== 'string') frame.base64 = line.toString('base64');
    if (sent !== null) frame.sent = sent.toString();
    if (sent !== null && typeof sent !== 'string') frame.sentBase64 = sent.toString('base64');
    if (http !== null) frame.http = JSON.parse(http) as Frame['http'];
    if (note !== null) frame.note = note;
    yield frame;
  }
}

export interface ActiveRunRow extends RunRow {
  /** The time of its last frame, or of the start or end of its last connection. */
  lastActiveAt: number;
}

/** When a run was last active, as an expression for a query on `runs`. */
export const LAST_ACTIVE_AT = `max(coalesce(last_frame_at, runs.started_at), coalesce(
  (SELECT max(coalesce(ended_at, started_at)) FROM connections WHERE run_id = runs.id), runs.started_at))`;

/** Every run, with the time of its last activity, the longest idle first. */
export function selectRunsWithActivity(db: Database): ActiveRunRow[] {
  const sql = `SELECT id, name, started_at AS startedAt, ${LAST_ACTIVE_AT} AS lastActiveAt FROM runs ORDER BY lastActiveAt, id`;
  return db.prepare(sql).all() as ActiveRunRow[];
}

/** The name of the run that holds a journal's connection. */
export function selectRunOfJournal(db: Database, key: string): string | undefined {
  const select = db.prepare('SELECT runs.name FROM connections JOIN runs ON runs.id = run_id WHERE journal = ?');
  return select.pluck().get(key) as string | undefined;
}

export type Candidate = [id: number, connection: string, at: number, from: Sender, line: string, sent: string | null];

/** For `taps ls --grep`: the frames that may have a text. With `mayBeStreamed`, any line of an agent may hold a part of it. */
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

import { FrameSessions, type SessionOfFrame } from '../model/frame-sessions.js';
import { foldRun, type RunModel } from '../model/run.js';
import { pairFrames } from '../protocol/exchanges.js';
import type { Connection, Frame, RunSummary } from '../protocol/frame.js';
import { MaskKey } from '../store/masking/key.js';
import { RunSecrets } from '../store/masking/outgoing.js';
import { type RunRow, selectConnections, selectFrames, selectRun, selectRuns } from '../store/queries.js';
import type { Reader } from '../store/reader.js';
import { CannotTellError, TapsError } from '../text/errors.js';
import { excerpt } from '../text/text.js';

/** One run at one instant, for as long as its reader is open. */
export class RunView {
  /** The path of its database. */
  readonly path: string;
  readonly row: RunRow;
  readonly connections: Connection[];
  /** Why some of the run's journal is not in the database. */
  readonly backlogs: string[];
  /** Every frame before this time is in the view. */
  readonly asOf: number;
  readonly maskKey: MaskKey;
  readonly #lossInJournal: boolean;
  readonly #reader: Reader;

  constructor(reader: Reader, row: RunRow, asOf = Date.now()) {
    this.#reader = reader;
    this.path = reader.path;
    this.row = row;
    this.maskKey = new MaskKey(reader.db.name);
    this.connections = selectConnections(reader.db, row);
    const own = reader.backlogs.filter(({ run }) => (run ?? row.name) === row.name);
    this.asOf = own.length > 0 ? Number.NEGATIVE_INFINITY : asOf;
    const reasons = own.map(({ reason }) => reason);
    this.#lossInJournal = own.some(({ lost }) => lost);
    this.backlogs = [...new Set(reasons)].map((reason) => `a journal could not be ingested: ${reason}`);
  }

  /** Ingests what the run's taps have recorded up to now. */
  static open(reader: Reader, name: string): RunView {
    const asOf = Date.now();
    reader.refresh((run) => (run ?? name) === name);
    return new RunView(reader, findRun(reader, name), asOf);
  }

  summary(): RunSummary {
    const { row, connections } = this;
    const live = connections.some((connection) => connection.live);
    const complete = !this.#lossInJournal && connections.every((connection) => connection.complete);
    return { name: row.name, startedAt: row.startedAt, live, complete, connections };
  }

  frames(): Iterable<Frame> {
    return selectFrames(this.#reader.db, this.row);
  }

  /** For masking what is made from this run to leave the database. It has yet to be shown the frames. */
  newSecrets(redacted?: string[]): RunSecrets {
    return new RunSecrets(this.maskKey, redacted).include(this.connections);
  }

  /** `secrets` is shown the frames on the way. */
  model(session?: string, secrets?: RunSecrets): RunModel {
    const model = foldRun(this.connections, secrets?.watch(this.frames()) ?? this.frames(), this.asOf);
    if (session !== undefined) this.requireSession(model, session);
    return model;
  }

  /** A session that the run does not have is refused: a filter on it would match nothing, and prove nothing. */
  requireSession(model: RunModel, session: string): void {
    const ids = new Set(model.sessions.map(({ id }) => id));
    if (ids.has(session)) return;
    if (this.backlogs.length > 0) throw new CannotTellError(`Cannot tell: ${this.backlogs.join('; ')}`);
    const known = ids.size > 0 ? `it has ${excerpt([...ids].join(', '), 300)}` : 'it has none';
    throw new TapsError('NO_SESSION', `Run ${excerpt(this.row.name)} has no session ${excerpt(session)}; ${known}.`);
  }

  /** The session of each frame that has one, by this run's model. */
  frameSessions(model: RunModel): SessionOfFrame {
    const sessions = new FrameSessions();
    const agents = this.connections.filter(({ protocol }) => protocol === 'acp');
    for (const paired of pairFrames(agents, this.frames())) sessions.add(paired);
    return sessions.of(model);
  }
}

/** Newest first. */
export function listRuns(reader: Reader): RunSummary[] {
  reader.refresh();
  return selectRuns(reader.db).map((row) => new RunView(reader, row).summary());
}

/** The run of that name, or the newest. */
export function findRun(reader: Reader, name: string | undefined): RunRow {
  const row = name === undefined ? selectRuns(reader.db, 1)[0] : selectRun(reader.db, name);
  const unseen = reader.backlogs.find(
    ({ run, registered }) => !registered && (name === undefined || (!row && (run ?? name) === name)),
  );
  if (unseen) throw new CannotTellError(`Cannot tell: a journal could not be ingested: ${unseen.reason}`);
  if (row) return row;

  const newest = selectRuns(reader.db, 5).map((run) => excerpt(run.name));
  const known = newest.length > 0 ? `The newest: ${newest.join(', ')}.` : 'It has no runs.';
  throw new TapsError(
    'NO_RUN',
    name === undefined ? `${reader.path} has no runs.` : `${reader.path} has no run ${excerpt(name)}. ${known}`,
  );
}

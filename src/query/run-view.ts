import type { Call } from '../model/call.js';
import { diskOfTurns, type TurnDisk } from '../model/disk/turn-disk.js';
import { FrameSessions, type SessionOfFrame } from '../model/frame-filter.js';
import { RunFold, type RunModel } from '../model/run.js';
import type { Turn } from '../model/session.js';
import { sleepSync } from '../os/sleep.js';
import { type PairedFrame, pairFrames } from '../protocol/exchanges.js';
import type { Connection, Frame, Observation, RunSummary } from '../protocol/frame.js';
import { selectLastFrameTime } from '../store/frame-positions.js';
import { isDefaultDatabase } from '../store/location.js';
import { MaskKey } from '../store/masking/key.js';
import { RunSecrets } from '../store/masking/outgoing.js';
import {
  type RunRow,
  selectConnections,
  selectFrames,
  selectObservations,
  selectOverlappingRun,
  selectRun,
  selectRuns,
} from '../store/queries.js';
import { type Reader, read } from '../store/reader.js';
import { checkedRun } from '../store/row-checksums.js';
import { CannotTellError, TapsError } from '../text/errors.js';
import { commandLine, excerpt, flagWords, formatAge } from '../text/text.js';
import type { CallFilter, Scope } from './call-filter.js';
import { changesOfTurns, type TurnChanges } from './changes/judge-turns.js';
import type { RunAddress } from './expect/judge.js';
import { validateFilter } from './expect/validate.js';
import { isCertain, isDoubtful } from './fit.js';
import { turnsIn } from './idle-runs.js';
import { matchCall } from './match.js';

const STALE_AFTER_MS = 3_600_000;
const SCAN_WAIT_MS = 10_000;
export const SCAN_POLL_MS = 25;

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

  /** A view without the run's damaged rows. Finding them reads the whole run. */
  static checked(reader: Reader, row: RunRow, asOf?: number): RunView {
    return new RunView(reader, checkedRun(reader.db, row), asOf);
  }

  /** Ingests what the run's taps have recorded up to now, and checks its rows for damage. */
  static open(reader: Reader, name: string): RunView {
    const asOf = Date.now();
    reader.refresh((run) => (run ?? name) === name);
    return RunView.checked(reader, findRun(reader, name), asOf);
  }

  /** Like `open` without the check, which reads the whole run: for those who poll, and give no verdict. */
  static glance(reader: Reader, name: string): RunView {
    const asOf = Date.now();
    reader.refresh((run) => (run ?? name) === name, { isPolling: true });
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

  observations(): Iterable<Observation> {
    return selectObservations(this.#reader.db, this.row);
  }

  /** A masker for output that is made from this run. The caller must show it the frames, to learn their secrets. */
  newSecrets(redacted?: string[]): RunSecrets {
    return new RunSecrets(this.maskKey, redacted).include(this.connections);
  }

  /** A masker that has read the whole run, since a value may be used before it is named as a secret. */
  allSecrets(redacted?: string[]): RunSecrets {
    const secrets = this.newSecrets(redacted);
    for (const frame of this.frames()) secrets.add(frame);
    for (const observation of this.observations()) secrets.addObservation(observation);
    return secrets;
  }

  /** `secrets` is shown all that is read, and `onFrame` each frame once it is paired. */
  model(session?: string, secrets?: RunSecrets, onFrame?: (paired: PairedFrame) => void): RunModel {
    const fold = new RunFold().include(this.connections);
    for (const frame of this.frames()) {
      secrets?.add(frame);
      const paired = fold.add(frame);
      if (paired) onFrame?.(paired);
    }
    for (const observation of this.observations()) {
      secrets?.addObservation(observation);
      fold.observe(observation);
    }
    const model = fold.model(this.asOf);
    if (session !== undefined) this.requireSession(model, session);
    return model;
  }

  /** Whether a turn has just ended, and its live tap has yet to record the scan after it. */
  awaitsScan(): boolean {
    if (!this.connections.some(({ live }) => live) || this.backlogs.length > 0) return false;
    if (Date.now() - selectLastFrameTime(this.#reader.db, this.row) > SCAN_WAIT_MS) return false;
    const [first] = this.observations();
    const isAwaited = ([{ endedAt }, { gaps }]: [Turn, TurnDisk]): boolean =>
      Date.now() - (endedAt ?? 0) < SCAN_WAIT_MS && gaps.some(({ cause }) => cause === 'pending');
    return first !== undefined && [...diskOfTurns(this.model())].some(isAwaited);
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

/** The newest run is too old to be the one that is meant, which may be yet to start. */
export class StaleRunError extends TapsError {
  constructor(message: string) {
    super('AMBIGUOUS_RUN', message);
  }
}

/** Where no run was named, refuses a newest run that could be someone else's test, or yesterday's. */
export function readToJudge<Result>({ path, name, guessed }: RunAddress, action: (view: RunView) => Result): Result {
  return readScanned(path, name, action, guessed ? openUncontested : RunView.open);
}

/** A test asserts as soon as it has a turn's response, and the scan that follows the turn takes a moment longer. */
export function readScanned<Result>(
  path: string,
  name: string,
  action: (view: RunView) => Result,
  open = RunView.open,
): Result {
  for (;;) {
    const found = read(path, (reader) => {
      const view = open(reader, name);
      return view.awaitsScan() ? undefined : { result: action(view) };
    });
    if (found) return found.result;
    sleepSync(SCAN_POLL_MS);
  }
}

/** The turns of a session, or of all, with their changes. */
export function turnsOfView(view: RunView, { session, turn }: Scope): TurnChanges[] {
  const model = view.model(session);
  const meant = new Set(turnsIn(model, { session, turn }));
  if (turn !== undefined && meant.size === 0) throw new TapsError('USAGE', `No session has a turn ${turn}.`);
  return changesOfTurns(model).filter((work) => meant.has(work.turn));
}

function openUncontested(reader: Reader, name: string): RunView {
  const asOf = Date.now();
  reader.refresh();
  const row = findRun(reader, name);
  const other = selectOverlappingRun(reader.db, row);
  if (other) {
    const overlap = `run ${excerpt(other.name)} was alive at the same time as ${excerpt(name)}`;
    throw new TapsError('AMBIGUOUS_RUN', askForName(overlap, [name, other.name]));
  }
  const unread = reader.backlogs.find(({ run }) => run !== name);
  if (unread)
    throw new CannotTellError(`Cannot tell which run is meant: a journal could not be ingested: ${unread.reason}`);

  const view = RunView.checked(reader, row, asOf);
  const endedAt = view.connections.reduce((latest, one) => Math.max(latest, one.endedAt ?? asOf), row.startedAt);
  if (asOf - endedAt > STALE_AFTER_MS && isDefaultDatabase(reader.path)) {
    const age = `the newest in the default database, ${excerpt(name)}, ended ${formatAge(endedAt, asOf)}`;
    throw new StaleRunError(askForName(age, [name]));
  }
  return view;
}

function askForName(problem: string, names: string[]): string {
  const flags = names.map((name) => commandLine(flagWords({ run: name })));
  return `Name the run to judge: ${problem}. Add ${flags.join(' or ')} (or set TAPS_RUN, or use run(name) in the library).`;
}

/** The calls of a run that match a filter for certain, and how many more may match. */
export function listCalls(
  view: RunView,
  filter: CallFilter,
  isMeant = (_call: Call) => true,
): { calls: Call[]; doubtful: number } {
  validateFilter(filter);
  const matches = view
    .model(filter.session)
    .calls.filter(({ call }) => isMeant(call))
    .map((evidence) => matchCall(evidence, filter, view.maskKey));
  return {
    calls: matches.filter(isCertain).map(({ evidence }) => evidence.call),
    doubtful: matches.filter(isDoubtful).length,
  };
}

import type { Frame, RunSummary } from '../../protocol/frame.js';
import { RunCheck } from '../../query/check/run-check.js';
import { RunView } from '../../query/run-view.js';
import { selectRevision } from '../../store/derived/revisions.js';
import { countFrames, countLateFrames, selectLastFrameTime, selectNextRowIds } from '../../store/frame-positions.js';
import type { RunSecrets } from '../../store/masking/outgoing.js';
import {
  type RunRow,
  selectFramesByRowId,
  selectLastFrameRowId,
  selectObservations,
  selectRun,
} from '../../store/queries.js';
import type { Reader } from '../../store/reader.js';
import { checkedRun } from '../../store/row-checksums.js';
import { checkedOf } from '../checks.js';
import { ViewedRun } from '../run/viewed-run.js';
import type { RunOutline } from './run-outline.js';

const BATCH = 2000;
/** Each question to the outline waits for the batch that is being read. */
const BATCH_BEHIND_OUTLINE = 200;
/** A longer run is checked for damage before its first verdict, so that its first view need not wait. */
const MAX_CHECKED_AT_ONCE = 100_000;

/** Longer than an agent is given to report a call, after which a verdict can change with no new frame. */
const SILENCE_MS = 6000;

/** Feeds a run of the database to a `ViewedRun`, reading each frame once, however the run grows. */
export class FollowedRun {
  readonly viewed: ViewedRun;
  /** The outline answers in place of `viewed` until the run has been read. */
  outline: RunOutline | undefined;
  /** Why it could not be read to its end. */
  failure: Error | undefined;
  readonly #reader: Reader;
  readonly #row: RunRow;
  readonly #checks = new RunCheck();
  readonly #secrets: RunSecrets;
  /** The row id of each frame, in the order of their numbers. */
  readonly #rowIds: number[] = [];
  #lastAt = Number.NEGATIVE_INFINITY;
  /** The greatest row id of the database, and the time of the run's last frame, as of the last `look`. */
  #lastRowId: number;
  #newestAt: number | undefined;
  /** Frames after this time wait for the next `look`. */
  #horizon = Number.NEGATIVE_INFINITY;
  /** Every frame before this time has been read, once the horizon is reached. */
  #asOf = 0;
  #observationCount = 0;
  #state = '';
  #isBehind = true;
  #isStale = true;
  /** Nothing is answered while the calls are joined, so as much time is left before the next join. */
  #notBefore = 0;
  #backlogs: string[] = [];
  #awaitsCheck: boolean;
  readonly #sizeAtStart: number;
  readonly #rewrites: number;

  constructor(reader: Reader, row: RunRow) {
    this.#reader = reader;
    this.#lastRowId = selectLastFrameRowId(reader.db);
    this.#sizeAtStart = countFrames(reader.db, row);
    this.#awaitsCheck = this.#sizeAtStart > MAX_CHECKED_AT_ONCE;
    this.#row = this.#awaitsCheck ? row : checkedRun(reader.db, row);
    this.#rewrites = selectRevision(reader.db, row.id).rewrites;
    const view = new RunView(reader, this.#row);
    this.#secrets = view.newSecrets();
    this.viewed = new ViewedRun(view.summary(), (numbers) => this.#read(numbers), {
      db: reader.path,
      maskCall: (call) => this.#secrets.maskValue(call),
    });
    this.look();
  }

  get isLong(): boolean {
    return this.#sizeAtStart > BATCH;
  }

  /**
   * Whether what was read is still good. It is not once the run is gone, has had a stored frame masked, or has got a
   * frame before those that have their numbers.
   */
  isIntact(reader: Reader | undefined): boolean {
    const row = reader === this.#reader ? selectRun(reader.db, this.#row.name) : undefined;
    if (row?.id !== this.#row.id || row.startedAt !== this.#row.startedAt) return false;
    if (selectRevision(this.#reader.db, row.id).rewrites !== this.#rewrites) return false;
    const lastRowId = selectLastFrameRowId(this.#reader.db);
    const intact = countLateFrames(this.#reader.db, row, this.#lastRowId, this.#lastAt) === 0;
    this.#lastRowId = lastRowId;
    return intact;
  }

  /**
   * Learns how far the run has come. Each tap has its own journal, so a frame can arrive just after a later one of
   * another tap. Those of a live run are therefore numbered only as far as it had come at the look before.
   */
  look(): void {
    const view = new RunView(this.#reader, this.#row);
    for (const observation of selectObservations(this.#reader.db, this.#row, this.#observationCount)) {
      this.#observationCount++;
      this.#secrets.addObservation(observation);
      this.viewed.observe(observation);
      this.#isStale = true;
    }
    const summary = view.summary();
    const newestAt = selectLastFrameTime(this.#reader.db, this.#row);
    this.#horizon = summary.live ? (this.#newestAt ?? Number.NEGATIVE_INFINITY) : newestAt;
    this.#newestAt = newestAt;
    const isWaiting = this.#horizon < newestAt;
    const current = isWaiting ? summaryAt(summary, this.#horizon) : summary;
    this.#asOf = Math.min(view.asOf, isWaiting ? this.#horizon : Number.POSITIVE_INFINITY);
    const isSilent = summary.live && Date.now() - newestAt > SILENCE_MS;
    const state = JSON.stringify([current, view.backlogs, isSilent]);
    if (state === this.#state) return;
    this.#state = state;
    this.#backlogs = view.backlogs;
    this.#isStale = true;
    this.viewed.update(current);
    this.#checks.include(current.connections);
  }

  /** Reads a few frames. Returns false if there was nothing to do. */
  advance(): boolean {
    const batch = this.outline ? BATCH_BEHIND_OUTLINE : BATCH;
    const lastRead = this.#rowIds.at(-1) ?? 0;
    const rowIds = selectNextRowIds(this.#reader.db, this.#row, [this.#lastAt, lastRead], this.#horizon, batch);
    const numbers = rowIds.map((rowId) => this.#rowIds.push(rowId));
    for (const frame of this.#secrets.watch(this.#read(numbers))) {
      this.#checks.add(this.viewed.add(frame));
      this.#lastAt = frame.at;
      this.#isStale = true;
    }
    if (this.viewed.read < 1) this.viewed.read = Math.min(0.99, this.#rowIds.length / (this.#sizeAtStart || 1));

    this.#isBehind = rowIds.length === batch || this.#horizon === Number.NEGATIVE_INFINITY;
    return (this.viewed.read < 1 && this.settle()) || rowIds.length > 0;
  }

  /** Joins and checks the calls anew, if all has been read up to the horizon and some of it is new. Returns whether. */
  settle(): boolean {
    const start = performance.now();
    if (this.#isBehind || !this.#isStale || start < this.#notBefore) return false;
    if (this.#awaitsCheck && checkedRun(this.#reader.db, this.#row).damaged)
      throw new Error('its rows in the database are damaged; taps show has the rest of it');
    this.#awaitsCheck = false;
    // The outline goes first, so that its memory is free for the model.
    this.outline = undefined;
    this.viewed.settle((model) => checkedOf(this.#checks.report(model, this.#backlogs), model.connections), this.#asOf);
    this.#notBefore = 2 * performance.now() - start;
    this.#isStale = false;
    return true;
  }

  *#read(numbers: number[]): Generator<Frame> {
    let index = 0;
    const rowIds = numbers.map((number) => this.#rowIds[number - 1] ?? 0);
    for (const frame of selectFramesByRowId(this.#reader.db, rowIds)) {
      frame.number = numbers[index++] ?? 0;
      yield frame;
    }
  }
}

/** A connection whose last frames still wait must not look ended, or its requests would look unanswered. */
function summaryAt(summary: RunSummary, time: number): RunSummary {
  const connections = summary.connections.map((connection) =>
    (connection.endedAt ?? time) > time ? { ...connection, live: true, endedAt: null } : connection,
  );
  return { ...summary, connections };
}

import { type RunFilter, type SummarizedRun, selectSummaries } from '../../store/derived/queries.js';
import { type RunState, selectOutdatedRuns, selectRevision } from '../../store/derived/revisions.js';
import type { RunRows } from '../../store/derived/schema.js';
import {
  dropShadows,
  ensureTables,
  type MadeFromRun,
  replaceRows,
  shadowTables,
  tryToWrite,
} from '../../store/derived/writer.js';
import { selectRun, selectRuns } from '../../store/queries.js';
import type { Reader } from '../../store/reader.js';
import { after, endSnapshot, renewSnapshot } from '../../store/sqlite.js';
import { codeOf } from '../../text/errors.js';
import { RunView } from '../run-view.js';
import { rulesVersion } from './rules-version.js';
import { RunDerivation, rowsOfFailure } from './run-derivation.js';

export interface RefreshOptions {
  /** A time before the journals were last ingested. */
  asOf: number;
  /** Only the runs that were active since this time, and whose name passes `wants`, are refreshed. */
  since?: number | undefined;
  wants?: ((name: string) => boolean) | undefined;
  /** Stop after about this long. The next refresh goes on from there. */
  timeLimitMs?: number;
  onProgress?: ((done: number, total: number) => void) | undefined;
}

/** Rows are committed this often, so that an interrupted refresh keeps its work and a tap never waits long. */
const COMMIT_MS = 250;
const MAX_KEPT_FOLDS = 8;
/** Other processes may undo our work: a prune, or a reader with other rules. */
const MAX_ROUNDS = 3;

type Made = [from: MadeFromRun, rows: RunRows];

/** Keeps the derived tables of a database up to date. One that is kept around extends live runs from where it was. */
export class DerivedTables {
  readonly reader: Reader;
  /** The folds of live runs, and of one whose reading was cut short. */
  readonly #folds = new Map<number, RunDerivation>();

  constructor(reader: Reader) {
    this.reader = reader;
  }

  /**
   * Brings the rows up to what has been ingested, and returns how many runs the time limit has left out of date. If the
   * reader holds a transaction, it holds a new one afterwards, in which the rows are at least that new.
   */
  refresh(options: RefreshOptions): number {
    const { db } = this.reader;
    const wasInTransaction = db.inTransaction;
    const timeIsUp = after(options.timeLimitMs ?? Number.POSITIVE_INFINITY);
    try {
      endSnapshot(db);
      dropShadows(db);
      return (ensureTables(db) ? this.#refreshInFile(options, timeIsUp) : undefined) ?? this.#refreshInMemory(options);
    } finally {
      if (!wasInTransaction) endSnapshot(db);
    }
  }

  /** The runs that pass a filter, newest first, each with its counts. */
  summaries(filter: RunFilter = {}): SummarizedRun[] {
    return selectSummaries(this.reader.db, rulesVersion(), filter);
  }

  /** Brings the tables in the file up to date. Gives undefined if the file would not take or keep the rows. */
  #refreshInFile(options: RefreshOptions, timeIsUp: () => boolean): number | undefined {
    const { db } = this.reader;
    renewSnapshot(db);
    let outdated = this.#outdated(options);
    // A live run never stands still, so rows are new enough once they have what the run had at the start.
    const goals = new Map(this.#outdated({}).map(({ id, revision }) => [id, revision]));
    for (let round = 0; outdated.length > 0; round++) {
      if (round === MAX_ROUNDS) return undefined;
      let made: Made[] = [];
      let isCommitDue = after(COMMIT_MS);
      for (const [index, run] of outdated.entries()) {
        const showProgress = (): void => options.onProgress?.(index, outdated.length);
        showProgress();
        const rows = this.#derive(run, options.asOf, () => {
          showProgress();
          return timeIsUp();
        });
        made.push(...(rows ?? []));
        const left = outdated.length - index - (rows ? 1 : 0);
        const stops = left > 0 && timeIsUp();
        if (left > 0 && !stops && !isCommitDue()) continue;
        endSnapshot(db);
        const isWritten = tryToWrite(db, () => {
          for (const one of made) replaceRows(db, ...one);
        });
        renewSnapshot(db);
        if (!isWritten) return undefined;
        if (stops) return left;
        [made, isCommitDue] = [[], after(COMMIT_MS)];
      }
      outdated = this.#outdated(options).filter(({ id, derived }) => (derived ?? -1) < (goals.get(id) ?? 0));
    }
    return 0;
  }

  #refreshInMemory(options: RefreshOptions): number {
    const { db } = this.reader;
    renewSnapshot(db);
    shadowTables(db);
    const outdated = this.#outdated(options);
    for (const [index, run] of outdated.entries()) {
      options.onProgress?.(index, outdated.length);
      // The copies do not outlast the next refresh, so to stop half-way would be to start again.
      for (const one of this.#derive(run, options.asOf, () => false) ?? []) replaceRows(db, ...one);
    }
    return 0;
  }

  #outdated({ since, wants = () => true }: Partial<RefreshOptions>): RunState[] {
    const { db, backlogs } = this.reader;
    // A journal that does not say whose it is may be any run's.
    const behind = backlogs.flatMap(({ run }) => run ?? selectRuns(db).map(({ name }) => name));
    return selectOutdatedRuns(db, rulesVersion(), since, behind).filter(({ name }) => wants(name));
  }

  /** Makes a run's rows. Gives undefined if the time is up first, and an empty list if the run has gone meanwhile. */
  #derive({ id, name }: RunState, asOf: number, timeIsUp: () => boolean): Made[] | undefined {
    const { db } = this.reader;
    const known = this.#folds.get(id);
    this.#folds.delete(id);
    const row = selectRun(db, name);
    if (row?.id !== id) return [];
    const from = { runId: id, ...selectRevision(db, id) };
    try {
      const view = RunView.checked(this.reader, row, asOf);
      const fold = known?.canExtend(db, view, from) ? known : new RunDerivation(view, from);
      const rows = fold.read(db, view, timeIsUp) ? fold.rows(view, from) : undefined;
      if (!rows || (view.summary().live && !rows.summaries[0].idle)) this.#folds.set(id, fold);
      for (const oldest of [...this.#folds.keys()].slice(0, -MAX_KEPT_FOLDS)) this.#folds.delete(oldest);
      return rows && [[from, rows]];
    } catch (error) {
      if (codeOf(error).startsWith('SQLITE_')) throw error;
      return [[from, rowsOfFailure(error, from)]];
    }
  }
}

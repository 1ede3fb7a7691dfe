import { sleepSync } from '../../os/sleep.js';
import type { SummarizedRun } from '../../store/derived/queries.js';
import { selectLiveRuns } from '../../store/queries.js';
import type { Reader } from '../../store/reader.js';
import { TapsError } from '../../text/errors.js';
import { excerpt } from '../../text/text.js';
import { DerivedTables, type RefreshOptions } from '../derived/tables.js';
import { RunView, SCAN_POLL_MS } from '../run-view.js';
import { nameTest } from '../value-matchers.js';

export interface Selection extends Pick<RefreshOptions, 'since' | 'onProgress'> {
  /** A run's name, or a glob of names. */
  runs?: string | undefined;
  /** Only the runs that have this session. */
  session?: string | undefined;
}

/** Some runs at one instant, with their derived rows up to date, for as long as the reader is open. */
export class ChosenRuns {
  readonly reader: Reader;
  /** The runs, newest first. */
  readonly runs: SummarizedRun[];
  readonly selection: Selection;
  /** Why there may be more runs or frames than the database shows. */
  readonly backlogs: string[];
  readonly #asOf: number;

  /** With `awaitsScans`, it waits for the scan of the disk after a turn that has just ended. */
  constructor(source: Reader | DerivedTables, selection: Selection, awaitsScans = false) {
    const tables = source instanceof DerivedTables ? source : new DerivedTables(source);
    const { reader } = tables;
    const { since, session, onProgress } = selection;
    const wants = nameTest(selection.runs ?? '*');
    const isScanPending = (): boolean =>
      selectLiveRuns(reader.db).some((row) => wants(row.name) && new RunView(reader, row).awaitsScan());
    for (;;) {
      this.#asOf = Date.now();
      reader.refresh();
      if (!awaitsScans || !isScanPending()) break;
      sleepSync(SCAN_POLL_MS);
    }
    tables.refresh({ asOf: this.#asOf, since, wants, onProgress });
    this.reader = reader;
    this.selection = selection;
    this.runs = tables.summaries({ since, session }).filter(({ name }) => wants(name));
    const reasons = reader.backlogs.flatMap(({ run, reason }) => (run === undefined || wants(run) ? reason : []));
    this.backlogs = [...new Set(reasons)].map((reason) => `a journal could not be ingested: ${reason}`);
    if (session !== undefined && this.runs.length === 0 && this.backlogs.length === 0)
      throw new TapsError('NO_SESSION', `None of these runs has a session ${excerpt(session)}.`);
  }

  /** Why a listing may lack something. */
  get gaps(): string[] {
    const failures = this.runs.flatMap(({ name, failure }) =>
      failure === null ? [] : `run ${excerpt(name)}: ${failure}`,
    );
    return [...this.backlogs, ...failures];
  }

  view(run: SummarizedRun): RunView {
    return RunView.checked(this.reader, run, this.#asOf);
  }
}

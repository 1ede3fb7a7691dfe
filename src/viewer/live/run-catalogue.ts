import { DateTime } from 'luxon';
import { CALL_STATUSES } from '../../model/call.js';
import type { Overview } from '../../query/across/results.js';
import { overviewOf } from '../../query/derived/overview.js';
import { DerivedTables } from '../../query/derived/tables.js';
import { RunView } from '../../query/run-view.js';
import { type RunFilter, type SummarizedRun, selectChoices, selectRows } from '../../store/derived/queries.js';
import { selectRevision } from '../../store/derived/revisions.js';
import type { SessionRow } from '../../store/derived/schema.js';
import { type RunRow, selectConnections, selectRuns } from '../../store/queries.js';
import type { Reader } from '../../store/reader.js';
import { parseDuration } from '../../text/units.js';
import type { Answer, Query } from '../api.js';
import type { ListedRun, RunsFilter } from '../database-api.js';
import { listedRun, sessionLink } from '../run/sessions.js';

const SLICE_MS = 50;

/** Once the tables are up to date, they rest for this many times as long as the last refresh took. */
const PAUSE_FACTOR = 10;

const PERIODS: [age: string, label: string][] = [
  ['1h', 'Last hour'],
  ['24h', 'Last 24 hours'],
  ['7d', 'Last 7 days'],
  ['30d', 'Last 30 days'],
];

type Candidate = RunRow & { summary: SummarizedRun | undefined };

/** Answers for all the runs of a database from the derived tables, which it brings up to date a little at a time. */
export class RunCatalogue {
  readonly reader: Reader;
  readonly #tables: DerivedTables;
  #notBefore = 0;
  /** The page has the marks of its open run from the run itself, so a live one need not be folded twice. */
  #skipped: string | undefined;

  constructor(reader: Reader) {
    this.reader = reader;
    this.#tables = new DerivedTables(reader);
    // This makes the tables, which every question needs.
    this.#tables.refresh({ asOf: 0, wants: () => false });
  }

  /** Does a short piece of work. Returns whether there is more. */
  advance(asOf: number): boolean {
    const start = performance.now();
    if (start < this.#notBefore) return false;
    const left = this.#tables.refresh({ asOf, wants: (name) => name !== this.#skipped, timeLimitMs: SLICE_MS });
    if (left === 0) this.#notBefore = performance.now() + (performance.now() - start) * PAUSE_FACTOR;
    return left > 0;
  }

  list({ filter, limit, open }: Query<'runs'>): Answer<'runs'> {
    const all = this.#all();
    const passing = this.#passing(all, filter);
    const shown = passing.filter((run) => run.name === open || !isFolded(run, filter));
    const listed = shown.filter(({ name }, index) => index < limit || name === open);
    const sessions = selectRows(this.reader.db, 'sessions', listed);
    const runs = listed.map((run) => this.#listed(run, sessions.get(run.id) ?? [], filter));
    const isFiltered = Object.keys(filter).some((key) => key !== 'idle');
    this.#skipped = isFiltered ? undefined : runs.find(({ name, live }) => name === open && live)?.name;
    return {
      db: this.reader.path,
      newest: all[0]?.name ?? null,
      total: shown.length,
      idle: passing.length - shown.length,
      unread: all.filter(({ name, summary }) => !summary && name !== this.#skipped).length,
      runs,
    };
  }

  /** A run's summary, if its rows were made from all that the run has now. */
  currentSummaryOf({ id }: RunRow): SummarizedRun | undefined {
    const { revision } = selectRevision(this.reader.db, id);
    return this.#tables.summaries().find((run) => run.id === id && run.revision === revision && run.settled);
  }

  neighbour({ filter, run, by }: Query<'neighbour'>): string | null {
    const all = this.#all();
    const shown = new Set(this.#passing(all, filter).filter((one) => !isFolded(one, filter)));
    if (by === -1) all.reverse();
    // The open run itself need not pass the filter.
    return all.slice(all.findIndex(({ name }) => name === run) + 1).find((one) => shown.has(one))?.name ?? null;
  }

  runOfSession({ session }: Query<'runOfSession'>): string | null {
    return this.#tables.summaries({ session })[0]?.name ?? null;
  }

  choices(): Answer<'runChoices'> {
    const { tools, rules, agents, folders } = selectChoices(this.reader.db);
    const plain = (values: readonly string[]): [string, string][] => values.map((value) => [value, value]);
    return {
      'with-status': plain(CALL_STATUSES),
      'with-finding': plain(['any', 'error', 'warning', ...rules]),
      'with-tool': plain(tools.sort()),
      agent: plain(agents.sort()),
      folder: plain(folders.sort()),
      when: PERIODS,
    };
  }

  figures({ filter }: Query<'figures'>): Overview {
    const runs = this.#passing(this.#all(), filter).filter(({ summary }) => summary);
    return overviewOf(this.reader.db, runs, periodOf(filter.when).since);
  }

  #all(): Candidate[] {
    const summaries = new Map(this.#tables.summaries().map((summary) => [summary.id, summary]));
    return selectRuns(this.reader.db).map((run) => ({ ...run, summary: summaries.get(run.id) }));
  }

  #passing(all: Candidate[], filter: RunsFilter): Candidate[] {
    const wanted = {
      tool: filter['with-tool'],
      status: filter['with-status'],
      finding: filter['with-finding'],
      agent: filter.agent,
      folder: filter.folder,
      ...periodOf(filter.when),
    } as RunFilter;
    const ids = Object.values(wanted).some(Boolean) && new Set(this.#tables.summaries(wanted).map(({ id }) => id));
    const runs = ids ? all.filter(({ id }) => ids.has(id)) : all;
    if (!filter.find) return runs;
    const sessions = selectRows(this.reader.db, 'sessions', runs);
    return runs.filter(
      (run) => this.#isNamed(run, filter) || sessions.get(run.id)?.some((session) => isFound(session, filter)),
    );
  }

  #isNamed(run: RunRow, filter: RunsFilter): boolean {
    return has(run.name, filter) || selectConnections(this.reader.db, run).some(({ name }) => has(name, filter));
  }

  #listed(run: Candidate, sessions: SessionRow[], filter: RunsFilter): ListedRun {
    const found = this.#isNamed(run, filter) ? sessions : sessions.filter((session) => isFound(session, filter));
    const links = found.map((row) => sessionLink({ ...row, id: row.session }, row.prompt, row.turns));
    const { failedCalls = 0, errors = 0, warnings = 0, outcome } = run.summary ?? {};
    const marks = outcome ? { failedCalls, errors, warnings, cannotTell: outcome === 'cannot-tell' } : null;
    return listedRun(new RunView(this.reader, run).summary(), links, marks);
  }
}

/** An editor starts many servers that nobody asks anything, and they would bury the other runs. */
function isFolded({ summary }: Candidate, { idle, find }: RunsFilter): boolean {
  return !idle && !find && summary?.idle === 1 && summary.errors + summary.warnings === 0;
}

function has(words: string | null, { find = '' }: RunsFilter): boolean {
  return words?.replace(/\s+/g, ' ').toLowerCase().includes(find.trim().toLowerCase()) ?? false;
}

function isFound({ title, prompt, cwd, session }: SessionRow, filter: RunsFilter): boolean {
  return [title, prompt, cwd, session].some((words) => has(words, filter));
}

/** `when` is one of the periods, or a local day such as `2026-12-24`. */
function periodOf(when: string | undefined): Pick<RunFilter, 'since' | 'until'> {
  if (!when) return {};
  const ms = PERIODS.some(([age]) => age === when) && parseDuration(when);
  if (ms) return { since: Date.now() - ms };
  const day = DateTime.fromISO(when).startOf('day');
  return day.isValid ? { since: day.toMillis(), until: day.plus({ days: 1 }).toMillis() } : { until: -1 };
}

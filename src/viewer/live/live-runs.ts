import { selectRun } from '../../store/queries.js';
import { WatchedDatabase } from '../../store/reader.js';
import { messageOf, TapsError } from '../../text/errors.js';
import type { Questions } from '../api.js';
import { questionsAbout, type ViewedRun } from '../run/viewed-run.js';
import { Comparer } from './comparison.js';
import { FollowedRun } from './followed-run.js';
import { RunCatalogue } from './run-catalogue.js';
import { RunOutline } from './run-outline.js';

const POLL_MS = 100;
const MAX_OPEN_RUNS = 4;

/** The runs of a database, kept up to date for as long as a page listens. */
export class LiveRuns {
  readonly #database: WatchedDatabase;
  /** The one that was asked about last comes last. */
  readonly #open = new Map<string, FollowedRun>();
  readonly #comparer = new Comparer();
  #catalogue: RunCatalogue | undefined;
  /** A time before the journals were last ingested. */
  #asOf = Date.now();
  readonly #listeners = new Set<() => void>();
  readonly #timer: NodeJS.Timeout;
  #work: NodeJS.Immediate | undefined;
  #content: string;
  #changed = false;
  #problem: string | undefined;

  /** Throws if the file is there and is no recording. */
  constructor(path: string) {
    this.#database = new WatchedDatabase(path);
    this.#content = this.#database.refresh();
    this.#timer = setInterval(() => this.#listeners.size > 0 && this.#poll(), POLL_MS);
  }

  listen(onChange: () => void): () => void {
    this.#listeners.add(onChange);
    onChange();
    return () => this.#listeners.delete(onChange);
  }

  questions(): Questions {
    const none = { db: this.#database.path, newest: null, total: 0, idle: 0, unread: 0, runs: [] };
    const required = (): RunCatalogue => {
      const catalogue = this.#currentCatalogue();
      if (!catalogue) throw new TapsError('NO_DATABASE', `There is no database at ${this.#database.path}.`);
      return catalogue;
    };
    return {
      ...questionsAbout((name) => {
        const viewed = this.open(name);
        return this.#open.get(name)?.outline ?? viewed;
      }),
      runs: (query) => this.#currentCatalogue()?.list(query) ?? none,
      neighbour: (query) => this.#currentCatalogue()?.neighbour(query) ?? null,
      runOfSession: (query) => this.#currentCatalogue()?.runOfSession(query) ?? null,
      figures: (query) => this.#currentCatalogue()?.figures(query) ?? null,
      runChoices: () => required().choices(),
      comparison: (query) => this.#comparer.compare(required().reader, query),
    };
  }

  /** Starts to read a run, if it is there. */
  open(name: string): ViewedRun | undefined {
    const { reader } = this.#database;
    let run = this.#open.get(name);
    this.#open.delete(name);
    if (!run?.isIntact(reader)) {
      const row = reader && selectRun(reader.db, name);
      if (!row) return undefined;
      run = new FollowedRun(reader, row);
      run.advance();
      const summary = run.isLong ? this.#currentCatalogue()?.currentSummaryOf(row) : undefined;
      run.outline = summary && new RunOutline(reader.db, summary, run.viewed);
      this.#advanceSoon();
    }
    this.#open.set(name, run);
    for (const oldest of [...this.#open.keys()].slice(0, -MAX_OPEN_RUNS)) this.#open.delete(oldest);
    if (run.failure) throw run.failure;
    return run.viewed;
  }

  close(): void {
    clearInterval(this.#timer);
    clearImmediate(this.#work);
    this.#database.close();
  }

  #currentCatalogue(): RunCatalogue | undefined {
    if (this.#problem !== undefined) throw new Error(this.#problem);
    const { reader } = this.#database;
    if (this.#catalogue?.reader !== reader) this.#catalogue = reader && new RunCatalogue(reader);
    return this.#catalogue;
  }

  #poll(): void {
    const before = [this.#content, this.#problem].join();
    this.#problem = undefined;
    this.#attempt(() => {
      this.#asOf = Date.now();
      this.#content = this.#database.refresh({ isPolling: true });
      this.#eachRun((run) => {
        // The frames of the last poll have been shown by now, and have not had to wait for this.
        if (run.settle()) this.#changed = true;
        run.look();
      });
      this.#advance();
    });
    if (this.#changed || before !== [this.#content, this.#problem].join()) for (const tell of this.#listeners) tell();
    this.#changed = false;
  }

  /** An open run comes before the list of all. */
  #advance(): void {
    let isBusy = false;
    this.#eachRun((run) => {
      if (run.advance()) isBusy = true;
    });
    this.#changed ||= isBusy;
    if (isBusy || this.#currentCatalogue()?.advance(this.#asOf)) this.#advanceSoon();
  }

  /** Requests are answered between the pieces of a long read. */
  #advanceSoon(): void {
    clearImmediate(this.#work);
    this.#work = setImmediate(() => this.#attempt(() => this.#advance()));
  }

  /** Each run is seen at one instant, so that no frame can slip in between its check and its reading. */
  #eachRun(action: (run: FollowedRun) => void): void {
    const { reader } = this.#database;
    if (!reader) this.#open.clear();
    reader?.db.transaction(() => {
      for (const [name, run] of this.#open) {
        try {
          if (!run.isIntact(reader)) this.#changed = this.#open.delete(name);
          else if (!run.failure) action(run);
        } catch (error) {
          run.failure = new Error(`This run cannot be read: ${messageOf(error)}`);
          this.#changed = true;
        }
      }
    })();
  }

  #attempt(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.#problem = messageOf(error);
      this.#open.clear();
    }
  }
}

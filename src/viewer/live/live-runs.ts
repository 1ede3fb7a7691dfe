import { RunView } from '../../query/run-view.js';
import { type ActiveRunRow, selectConnections, selectRun, selectRunsWithActivity } from '../../store/queries.js';
import { WatchedDatabase } from '../../store/reader.js';
import { messageOf } from '../../text/errors.js';
import type { Query, RunList, SessionLink } from '../api.js';
import { listedRun } from '../run/sessions.js';
import type { ViewedRun } from '../run/viewed-run.js';
import { FollowedRun } from './followed-run.js';
import { RunOutlines } from './run-outlines.js';

const POLL_MS = 200;
const MAX_OPEN_RUNS = 4;

/** The runs of a database, kept up to date for as long as a page listens. */
export class LiveRuns {
  readonly #database: WatchedDatabase;
  /** The one that was asked about last comes last. */
  readonly #open = new Map<string, FollowedRun>();
  readonly #outlines = new RunOutlines();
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

  list({ text, limit }: Query<'runs'>): RunList {
    if (this.#problem !== undefined) throw new Error(this.#problem);
    const { path, reader } = this.#database;
    if (!reader) return { db: path, total: 0, runs: [] };
    const has = (words: string): boolean => words.toLowerCase().includes(text.trim().toLowerCase());
    const isNamed = (row: ActiveRunRow): boolean =>
      has(row.name) || selectConnections(reader.db, row).some(({ name }) => has(name));
    const sessionsOf = (row: ActiveRunRow): SessionLink[] => {
      const all = this.#open.get(row.name)?.viewed.sessions ?? this.#outlines.of(reader.db, row);
      return isNamed(row) ? all : all.filter(({ words }) => has(words));
    };
    const rows = selectRunsWithActivity(reader.db, 'newest').filter(
      (row) => isNamed(row) || sessionsOf(row).length > 0,
    );
    const runs = rows.slice(0, limit).map((row) => listedRun(new RunView(reader, row).summary(), sessionsOf(row)));
    return { db: path, total: rows.length, runs };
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
      this.#advanceSoon();
    }
    this.#open.set(name, run);
    for (const oldest of [...this.#open.keys()].slice(0, -MAX_OPEN_RUNS)) this.#open.delete(oldest);
    if (run.failure) throw run.failure;
    run.pace.asked();
    return run.viewed;
  }

  close(): void {
    clearInterval(this.#timer);
    clearImmediate(this.#work);
    this.#database.close();
  }

  #poll(): void {
    const before = [this.#content, this.#problem].join();
    this.#problem = undefined;
    this.#attempt(() => {
      this.#content = this.#database.refresh();
      this.#eachRun((run) => run.look());
      this.#advance();
      const { reader } = this.#database;
      if (reader && this.#outlines.advance(reader.db, (name) => this.#open.has(name))) this.#changed = true;
    });
    if (this.#changed || before !== [this.#content, this.#problem].join()) for (const tell of this.#listeners) tell();
    this.#changed = false;
  }

  #advance(): void {
    this.#eachRun((run) => {
      if (!run.advance()) return;
      this.#changed = true;
      this.#advanceSoon();
    });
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

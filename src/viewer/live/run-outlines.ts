import { foldRun } from '../../model/run.js';
import { countConnections, countFrames } from '../../store/frame-positions.js';
import { type ActiveRunRow, selectConnections, selectFrames } from '../../store/queries.js';
import type { Database } from '../../store/sqlite.js';
import type { SessionLink } from '../api.js';
import { sessionLink } from '../run/sessions.js';

const SLICE_MS = 50;

/** To outline a longer run would hold up the page. */
const MAX_FRAMES = 100_000;

/** A run that keeps growing is outlined again only after this many times as long as its last outline took. */
const PAUSE_FACTOR = 20;

interface Outline {
  sessions: SessionLink[];
  version: string;
  notBefore: number;
}

/** The sessions of runs that are not open. They are found a few runs at a time, so the list of runs never waits. */
export class RunOutlines {
  readonly #known = new Map<string, Outline>();
  readonly #wanted = new Map<string, ActiveRunRow>();

  /** What is known so far. If that is out of date, `advance` will mend it. */
  of(db: Database, run: ActiveRunRow): SessionLink[] {
    // A name can be given again, after its run was pruned.
    const key = `${run.name} ${run.startedAt}`;
    const known = this.#known.get(key);
    if (known?.version !== versionOf(db, run)) this.#wanted.set(key, run);
    return known?.sessions ?? [];
  }

  /** Returns whether it has learnt anything. */
  advance(db: Database, isOpen: (name: string) => boolean): boolean {
    const until = performance.now() + SLICE_MS;
    let learnt = false;
    for (const [key, run] of this.#wanted) {
      const start = performance.now();
      if (start > until) break;
      if (start < (this.#known.get(key)?.notBefore ?? 0)) continue;
      this.#wanted.delete(key);
      if (isOpen(run.name)) continue;
      const version = versionOf(db, run);
      const sessions = sessionsOf(db, run);
      const notBefore = start + (performance.now() - start) * PAUSE_FACTOR;
      this.#known.set(key, { sessions, version, notBefore });
      learnt = true;
    }
    return learnt;
  }
}

/** A text that changes with the run. It counts connections, because an import can add one to a run's past. */
function versionOf(db: Database, run: ActiveRunRow): string {
  return `${run.lastActiveAt} ${countConnections(db, run)}`;
}

function sessionsOf(db: Database, run: ActiveRunRow): SessionLink[] {
  try {
    if (countFrames(db, run, MAX_FRAMES + 1) > MAX_FRAMES) return [];
    return foldRun(selectConnections(db, run), selectFrames(db, run)).sessions.map(sessionLink);
  } catch {
    // The run stays in the list, and says what is wrong with it when it is opened.
    return [];
  }
}

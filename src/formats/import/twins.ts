import { createHash } from 'node:crypto';
import type { Sender } from '../../protocol/frame.js';
import type { Database } from '../../store/sqlite.js';
import { type ComparedFrame, countShared } from './same-frames.js';
import type { Stage, StagedConnection, StagedRun } from './stage.js';

export interface StoredConnection {
  id: number;
  runId: number;
  protocol: string;
  /** Null if it is a guess. */
  name: string | null;
  timed: number;
  startedAt: number;
  loss: string | null;
  imported: number;
  frames: number;
  cutFrames: number;
  firstAt: number | null;
  lastAt: number | null;
}

/** A connection that the database has, and that the input shows again. */
export interface Twin {
  stored: StoredConnection;
  /** The frames of the input that it has. */
  knownFrames: number;
  /** The input has all of its frames, and says more. */
  outgrown: boolean;
}

export interface Comparison {
  twins: Map<StagedConnection, Twin>;
  /** A connection of the input starts as one of the run does, and goes on otherwise. */
  contradicts: boolean;
}

type FrameRow = [at: number, from: Sender, line: string | Buffer, partial: number, masked: number];

/** Finds a connection again when its run has been given another name. It is the same however far a log has grown. */
export function fingerprintOf({ head }: StagedConnection): string {
  const identity = JSON.stringify([head.run, head.protocol, head.timed === false ? null : head.at]);
  return createHash('sha256').update(identity).digest('hex').slice(0, 32);
}

/** Recognises what a database has already, by its frames. */
export class TwinFinder {
  readonly #db: Database;
  readonly #stage: Stage;
  readonly #grows: boolean;

  /** In an input that `grows`, a complete connection may still gain frames. */
  constructor(db: Database, stage: Stage, grows: boolean) {
    this.#db = db;
    this.#stage = stage;
    this.#grows = grows;
  }

  /** The run that a run of the input is, if the database has it. */
  findRun(run: StagedRun): (Comparison & { name: string }) | undefined {
    const names = this.#db
      .prepare(
        `SELECT name FROM runs WHERE name = ?
         OR id IN (SELECT run_id FROM connections WHERE source IN (SELECT value FROM json_each(?))) ORDER BY id`,
      )
      .pluck()
      .all(run.name, JSON.stringify(run.connections.map(fingerprintOf))) as string[];
    for (const name of names) {
      const comparison = this.compare(run, name);
      if (comparison.twins.size > 0 && !comparison.contradicts) return { ...comparison, name };
    }
    return undefined;
  }

  compare(run: StagedRun, name: string): Comparison {
    const unclaimed = new Set(this.#connectionsOf(name));
    const comparison: Comparison = { twins: new Map(), contradicts: false };
    for (const staged of run.connections) {
      let contradicts = false;
      for (const stored of unclaimed) {
        const relation = mayBeSame(staged, stored) ? this.#relate(staged, stored) : 'unrelated';
        contradicts ||= relation === 'contradicts';
        if (typeof relation === 'string') continue;
        comparison.twins.set(staged, relation);
        unclaimed.delete(stored);
        break;
      }
      comparison.contradicts ||= contradicts && !comparison.twins.has(staged);
    }
    if (this.#grows) noteNewLosses(run, comparison.twins, [...unclaimed]);
    return comparison;
  }

  #relate(staged: StagedConnection, stored: StoredConnection): Twin | 'contradicts' | 'unrelated' {
    const { frames } = stored;
    // Without times, a log that has more frames in its middle is another log. Only an export leaves some out.
    const proof = stored.timed === 1 ? 'times' : this.#grows ? 'adjacency' : 'order';
    const [input, own] = [() => this.#stagedFrames(staged), () => this.#storedFrames(stored)];
    const mayLackFrames = ({ loss }: { loss: string | null }): boolean => this.#grows || loss !== null;

    const saysMore =
      staged.frames === frames
        ? stored.loss !== null && (staged.loss === null || staged.cutFrames < stored.cutFrames)
        : staged.frames > frames && mayLackFrames(stored);
    // What a tap recorded is never replaced.
    if (saysMore && stored.imported && countShared(own(), input(), proof) === frames)
      return { stored, knownFrames: frames, outgrown: true };

    const shared = countShared(input(), own(), proof);
    if (shared === staged.frames && (shared === frames || mayLackFrames(staged)))
      return { stored, knownFrames: shared, outgrown: false };
    return shared > 0 || staged.head.at === stored.startedAt ? 'contradicts' : 'unrelated';
  }

  #connectionsOf(run: string): StoredConnection[] {
    return this.#db
      .prepare(
        `WITH run AS (SELECT id FROM runs WHERE name = ?)
         SELECT id, run_id AS runId, protocol, iif(name_guessed, NULL, name) AS name, timed, started_at AS startedAt, loss,
           journal IS NULL AS imported, coalesce(count, 0) AS frames, coalesce(cuts, 0) AS cutFrames, firstAt, lastAt
         FROM connections LEFT JOIN (
           SELECT connection_id, count(*) AS count, sum(cut) AS cuts, min(at) AS firstAt, max(at) AS lastAt
           FROM frames WHERE run_id IN run GROUP BY connection_id
         ) ON connection_id = id WHERE run_id IN run ORDER BY id`,
      )
      .all(run) as StoredConnection[];
  }

  *#storedFrames({ id, runId, firstAt, lastAt }: StoredConnection): Generator<ComparedFrame> {
    const rows = this.#db
      .prepare(
        `SELECT at, sender, line, cut OR unterminated, masked FROM frames
         WHERE run_id = ? AND at BETWEEN ? AND ? AND connection_id = ? ORDER BY at, id`,
      )
      .raw()
      .iterate(runId, firstAt, lastAt, id);
    for (const [at, from, line, partial, masked] of rows as Iterable<FrameRow>)
      yield { at, from, line: line.toString(), partial: partial === 1, masked: masked === 1 };
  }

  *#stagedFrames(connection: StagedConnection): Generator<ComparedFrame> {
    for (const { at, from, line, cut, unterminated, masked } of this.#stage.framesOf([connection], 'at, rowid'))
      yield { at, from, line, partial: Boolean(cut || unterminated), masked: Boolean(masked) };
  }
}

/** A log may have grown by a damaged line alone. It is then the latest word, unless the run has later frames. */
function noteNewLosses(run: StagedRun, twins: Comparison['twins'], unclaimed: StoredConnection[]): void {
  const end = run.connections.reduce((last, { lastAt }) => Math.max(last, lastAt), -Infinity);
  if (unclaimed.some(({ lastAt }) => lastAt !== null && lastAt > end)) return;
  if ([...twins.values()].some(({ stored, knownFrames }) => stored.frames > knownFrames)) return;
  for (const [{ loss }, twin] of twins)
    twin.outgrown ||= loss !== null && twin.stored.loss === null && twin.stored.imported === 1;
}

function mayBeSame({ head, firstAt, lastAt }: StagedConnection, stored: StoredConnection): boolean {
  const timed = head.timed !== false;
  if (head.protocol !== stored.protocol || timed !== (stored.timed === 1)) return false;
  if (!head.nameGuessed && (stored.name ?? head.name) !== head.name) return false;
  if (!timed || head.at === stored.startedAt) return true;
  return firstAt <= (stored.lastAt ?? -Infinity) && lastAt >= (stored.firstAt ?? Infinity);
}

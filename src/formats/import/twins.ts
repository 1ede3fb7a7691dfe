import { createHash } from 'node:crypto';
import {
  type ComparedFrame,
  type StoredConnection,
  selectComparedFrames,
  selectRunsLike,
  selectStoredConnections,
} from '../../store/imports.js';
import type { Database } from '../../store/sqlite.js';
import { countShared } from './same-frames.js';
import type { Stage, StagedConnection, StagedRun } from './stage.js';

/** A connection that the database has, and that the input shows again. */
export interface Twin {
  stored: StoredConnection;
  /** How many of the input's frames the stored connection has. */
  knownFrames: number;
  /** The input has all of the stored frames, and says more. */
  outgrown: boolean;
}

export interface Comparison {
  twins: Map<StagedConnection, Twin>;
  /** A connection of the input starts as one of the run does, and goes on otherwise. */
  contradicts: boolean;
}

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

  /** Finds the stored run that holds this run of the input, under any name. */
  findRun(run: StagedRun): (Comparison & { name: string }) | undefined {
    for (const name of selectRunsLike(this.#db, run.name, run.connections.map(fingerprintOf))) {
      const comparison = this.compare(run, name);
      if (comparison.twins.size > 0 && !comparison.contradicts) return { ...comparison, name };
    }
    return undefined;
  }

  compare(run: StagedRun, name: string): Comparison {
    const unclaimed = new Set(selectStoredConnections(this.#db, name));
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
    const [input, own] = [() => this.#stagedFrames(staged), () => selectComparedFrames(this.#db, stored)];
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

  *#stagedFrames(connection: StagedConnection): Generator<ComparedFrame> {
    for (const { at, from, line, cut, unterminated, masked } of this.#stage.frames.select([connection.key], 'by time'))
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

import type { CallEvidence } from '../../model/run.js';
import type { Cost, Session, Turn } from '../../model/session.js';
import { append } from '../../text/lists.js';
import { elapsedMs } from '../../text/text.js';
import { turnsOfCalls } from '../call-turns.js';

export interface Figures {
  count: number;
  errors: number;
  /** Percentiles of the known durations, by nearest rank. Null if none is known. */
  p50Ms: number | null;
  p95Ms: number | null;
  maxMs: number | null;
  bytes: number;
}

interface Tally<Subject> extends Pick<Figures, 'count' | 'errors' | 'bytes'> {
  subject: Subject;
  durations: number[];
}

/** The last three add up to the first. All are null for a turn that has not ended, or has no times. */
interface TurnTimes {
  durationMs: number | null;
  toolMs: number | null;
  permissionMs: number | null;
  otherMs: number | null;
}

type Interval = [start: number, end: number];

const NO_TIMES: TurnTimes = { durationMs: null, toolMs: null, permissionMs: null, otherMs: null };
const OPEN = Number.POSITIVE_INFINITY;

export function turnStats(sessions: Session[], calls: CallEvidence[], isTimed: (connection: string) => boolean) {
  const turnsOf = turnsOfCalls(sessions);
  const callsByTurn = new Map<Turn, CallEvidence[]>();
  for (const evidence of calls) for (const turn of turnsOf(evidence)) append(callsByTurn, turn, evidence);

  return sessions.flatMap(({ id, turns, entries }) => {
    const waits = new Map<number | null, Interval[]>();
    for (const entry of entries)
      if (entry.kind === 'permission') append(waits, entry.turn, [entry.at, entry.endedAt ?? OPEN]);

    return turns.map((turn) => {
      const { number, stopReason, tokens, cost } = turn;
      const own = callsByTurn.get(turn) ?? [];
      const times = isTimed(turn.connection)
        ? timesOf(turn, own.flatMap(intervalOf), waits.get(number) ?? [])
        : NO_TIMES;
      const figures = { calls: own.length, ...times, tokens, cost: cost && roundCost(cost), stopReason };
      return { type: 'turn', session: id, turn: number, ...figures };
    });
  });
}

/** A request that was never answered took the rest of its turn. A report that was never ended says nothing of time. */
function intervalOf({ call: { startedAt, durationMs, wire, status } }: CallEvidence): Interval[] {
  if (durationMs !== null) return [[startedAt, startedAt + durationMs]];
  return wire && status === 'pending' ? [[startedAt, OPEN]] : [];
}

/** Agents report a call before they ask for it, so waiting outranks tools. Calls side by side count once. */
function timesOf({ startedAt, endedAt }: Turn, tools: Interval[], waits: Interval[]): TurnTimes {
  if (endedAt === null) return NO_TIMES;
  const durationMs = roundMs(endedAt - startedAt);
  const permissionMs = covered(waits, [startedAt, endedAt]);
  const busyMs = covered([...tools, ...waits], [startedAt, endedAt]);
  return { durationMs, toolMs: roundMs(busyMs - permissionMs), permissionMs, otherMs: roundMs(durationMs - busyMs) };
}

function covered(intervals: Interval[], [from, to]: Interval): number {
  let total = 0;
  let reached = from;
  for (const [start, end] of intervals.toSorted(([a], [b]) => a - b)) {
    total += Math.max(0, Math.min(end, to) - Math.max(start, reached));
    reached = Math.max(reached, end);
  }
  return roundMs(total);
}

/** Figures for each of any number of subjects, such as tools. */
export class Tallies<Subject extends object> {
  readonly #tallies = new Map<string, Tally<Subject>>();

  add(subject: Subject, failed: boolean, durationMs: number | null, bytes: number): void {
    const key = JSON.stringify(subject);
    const tally = this.#tallies.get(key) ?? { subject, count: 0, errors: 0, bytes: 0, durations: [] };
    this.#tallies.set(key, tally);
    tally.count++;
    tally.bytes += bytes;
    if (failed) tally.errors++;
    if (durationMs !== null) tally.durations.push(durationMs);
  }

  /** The most frequent first. */
  list(): (Subject & Figures)[] {
    const listed = [...this.#tallies.values()].map(({ subject, count, errors, bytes, durations }) => ({
      ...subject,
      count,
      errors,
      ...latencyOf(durations),
      bytes,
    }));
    return listed.sort((a, b) => b.count - a.count);
  }
}

export function latencyOf(durations: ArrayLike<number>): Pick<Figures, 'p50Ms' | 'p95Ms' | 'maxMs'> {
  const sorted = new Float64Array(durations).sort();
  const percentile = (percent: number): number | null => {
    const value = sorted[Math.ceil((percent * sorted.length) / 100) - 1];
    return value === undefined ? null : roundMs(value);
  };
  return { p50Ms: percentile(50), p95Ms: percentile(95), maxMs: percentile(100) };
}

function roundMs(ms: number): number {
  return elapsedMs(0, ms);
}

/** Drops the noise that adding and subtracting amounts leaves. */
export function roundCost({ amount, currency }: Cost): Cost {
  return { amount: Number(amount.toFixed(10)), currency };
}

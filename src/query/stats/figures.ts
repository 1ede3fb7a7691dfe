import type { CallEvidence } from '../../model/run.js';
import type { Cost, Session, Turn } from '../../model/session.js';
import { append, getOrAdd } from '../../text/lists.js';
import { elapsedMs } from '../../text/text.js';
import type { CallFigures } from '../across/results.js';
import { turnsOfCalls } from '../call-turns.js';

export type Figures = Omit<CallFigures, 'calls'> & { count: number; bytes: number };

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

/** Counts and times calls or requests. */
export class Tally {
  readonly #durations: number[] = [];
  #calls = 0;
  #errors = 0;

  add(failed: boolean, durationMs: number | null): void {
    this.#calls++;
    if (failed) this.#errors++;
    if (durationMs !== null) this.#durations.push(durationMs);
  }

  figures(): CallFigures {
    return { calls: this.#calls, errors: this.#errors, ...latencyOf(this.#durations) };
  }
}

/** Figures for each of any number of subjects, such as tools. */
export class Tallies<Subject extends object> {
  readonly #bySubject = new Map<string, { subject: Subject; tally: Tally; bytes: number }>();

  add(subject: Subject, failed: boolean, durationMs: number | null, bytes: number): void {
    const own = getOrAdd(this.#bySubject, JSON.stringify(subject), () => ({ subject, tally: new Tally(), bytes: 0 }));
    own.tally.add(failed, durationMs);
    own.bytes += bytes;
  }

  /** Lists the figures of each subject, the most frequent first. */
  list(): (Subject & Figures)[] {
    const listed = [...this.#bySubject.values()].map(({ subject, tally, bytes }) => {
      const { calls, ...figures } = tally.figures();
      return { ...subject, count: calls, ...figures, bytes };
    });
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

/** One cost for each currency. */
export function sumCosts(costs: Cost[]): Cost[] {
  const amounts = new Map<string, number>();
  for (const { amount, currency } of costs) amounts.set(currency, (amounts.get(currency) ?? 0) + amount);
  return [...amounts].map(([currency, amount]) => roundCost({ amount, currency }));
}

/** Drops the noise that adding and subtracting amounts leaves. */
function roundCost({ amount, currency }: Cost): Cost {
  return { amount: Number(amount.toFixed(10)), currency };
}

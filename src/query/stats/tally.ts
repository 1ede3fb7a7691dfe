import type { Cost } from '../../model/session.js';
import { elapsedMs } from '../../text/text.js';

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
    const listed = [...this.#tallies.values()].map(({ subject, count, errors, bytes, durations }) => {
      const sorted = Float64Array.from(durations).sort();
      const percentile = (percent: number): number | null => {
        const value = sorted[Math.ceil((percent * sorted.length) / 100) - 1];
        return value === undefined ? null : roundMs(value);
      };
      return { ...subject, count, errors, p50Ms: percentile(50), p95Ms: percentile(95), maxMs: percentile(100), bytes };
    });
    return listed.sort((a, b) => b.count - a.count);
  }
}

export function roundMs(ms: number): number {
  return elapsedMs(0, ms);
}

/** Drops the noise that adding and subtracting amounts leaves. */
export function roundCost({ amount, currency }: Cost): Cost {
  return { amount: Number(amount.toFixed(10)), currency };
}

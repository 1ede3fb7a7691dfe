import { LocalClock } from '../local-clock.js';
import { commonKeys, type Entry } from './entry.js';

export const DATE_AND_TIME =
  /(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d:\d\d:\d\d)(?:[.,](\d+))? ?(Z\b|UTC\b|[+-]\d\d:?\d\d)?/;
const TIME_KEY = /(?:^|[._@])(?:t|ts|at|when)(?:$|_)|time|date|stamp/i;

/** These bounds are the years 2017 and 2100, so that no number reads as a time in two units. */
const [EARLIEST_MS, LATEST_MS] = [1.5e12, 4.1e12];
const MS_PER_UNIT = [1, 1000, 1e-3, 1e-6];

function epochMs(value: unknown): number | undefined {
  const number = typeof value === 'string' && /^\d+(?:\.\d+)?$/.test(value) ? Number(value) : value;
  if (typeof number !== 'number') return undefined;
  return MS_PER_UNIT.map((factor) => number * factor).find((ms) => ms >= EARLIEST_MS && ms < LATEST_MS);
}

export function isTime(value: unknown): boolean {
  return epochMs(value) !== undefined || (typeof value === 'string' && DATE_AND_TIME.test(value));
}

/** Reads each entry's time from the field that holds one throughout a sample. */
export class Times {
  /**
   * The key of the field with the times, if the log has one. Times that count from an unknown start, or have no date,
   * are not used.
   */
  readonly key: string | undefined;
  readonly first: number | undefined;
  readonly note: string;
  readonly #clock: LocalClock;

  constructor(sample: Entry[], zone: string | undefined) {
    const valuesOf = (key: string): unknown[] => sample.flatMap(({ fields }) => fields.get(key) ?? []);
    // A field that never changes is the start of the capture, if another one does change.
    const rank = (key: string): number => 2 * Number(new Set(valuesOf(key)).size > 1) + Number(TIME_KEY.test(key));
    [this.key] = commonKeys(sample, 0.5)
      .filter((key) => valuesOf(key).every(isTime) && rank(key) + Number(key === 'the prefix') > 0)
      .sort((one, other) => rank(other) - rank(one));
    this.#clock = new LocalClock(zone);
    const first = sample.find(({ fields }) => this.key !== undefined && fields.has(this.key));
    this.first = first && this.of(first);
    const stamp = this.key === undefined ? null : DATE_AND_TIME.exec(String(valuesOf(this.key)[0]));
    const assumedZone = stamp && !stamp[6] ? `, and are read in ${zone ?? "this machine's zone"}` : '';
    this.note = this.key === undefined ? 'the log has no dates with times' : `times are from ${this.key}${assumedZone}`;
  }

  /** An entry's time, or undefined if it has none. */
  of({ fields }: Entry): number | undefined {
    const value = this.key === undefined ? undefined : fields.get(this.key);
    const [, year, month, day, time, fraction = '', zone] = DATE_AND_TIME.exec(String(value)) ?? [];
    if (time === undefined) return epochMs(value);
    const date = `${year}-${month}-${day}`;
    const second = zone
      ? Date.parse(`${date}T${time}${zone.replace('UTC', 'Z')}`)
      : this.#clock.read(`${date} ${time}.000`);
    return Number.isNaN(second)
      ? undefined
      : second + Number(`${fraction.padEnd(3, '0').slice(0, 3)}.${fraction.slice(3)}`);
  }
}

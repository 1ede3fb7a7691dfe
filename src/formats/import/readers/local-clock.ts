import { DateTime, Info } from 'luxon';
import { TapsError } from '../../../text/errors.js';
import { excerpt } from '../../../text/text.js';

/** A clock may be set back a little without the hour repeating. */
const SLACK_MS = 60_000;

/** The name by which luxon knows a time zone. */
export function zoneNamed(name: string): string {
  const zone = Info.normalizeZone(name === 'Z' ? 'UTC' : name.replace(/^([+-]\d\d?):?(\d\d)$|^([+-]\d\d?)$/, toOffset));
  if (zone.isValid && Math.abs(zone.offset(0)) <= 18 * 60) return zone.name;
  const examples = 'Use a name such as Europe/Berlin or UTC, or an offset such as +02:00.';
  throw new TapsError('USAGE', `There is no time zone "${excerpt(name)}". ${examples}`);
}

function toOffset(_whole: string, hours?: string, minutes?: string, onlyHours?: string): string {
  return `UTC${onlyHours ?? `${hours}:${minutes}`}`;
}

/** Reads the times of a log that names no zone, one after the other. */
export class LocalClock {
  readonly #zone: string | undefined;
  #minute = '';
  /** When `#minute` began. It began twice if it lies in the hour that repeats when summer time ends. */
  #starts: number[] = [];
  #last = Number.NEGATIVE_INFINITY;

  constructor(zone: string | undefined) {
    this.#zone = zone;
  }

  /**
   * Reads a time such as `2026-03-05 14:29:35.529`, helped by the time since the last one if the log gives that. A text
   * that is no time gives NaN.
   */
  read(stamp: string, elapsedMs = 0): number {
    const minute = stamp.slice(0, 16);
    if (minute !== this.#minute) {
      const time = DateTime.fromSQL(minute, { zone: this.#zone ?? 'system' });
      const times = time.isValid ? time.getPossibleOffsets() : [];
      this.#starts = times.map((one) => one.toMillis()).toSorted((one, other) => one - other);
      this.#minute = minute;
    }
    const within = Number(stamp.slice(17, 19)) * 1000 + Number(stamp.slice(20, 23));
    const earliest = this.#last + Math.max(0, elapsedMs) - SLACK_MS;
    const start = this.#starts.find((one) => one + within >= earliest) ?? this.#starts.at(-1) ?? Number.NaN;
    this.#last = start + within;
    return this.#last;
  }
}

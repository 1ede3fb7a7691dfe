import { readFileSync } from 'node:fs';
import { ownIdentity } from '../os/process-identity.js';
import { type ClockSetting, jumpBetween, readClockSetting } from '../os/steady-clock.js';
import { type ClockNote, type JournalHead, JournalPaths, journalFolder } from '../store/journal-format.js';
import { attempt } from '../text/errors.js';

const MICROSECOND = 0.001;

let isStarting = false;

/**
 * Node takes a millisecond to load its precise clock, so a tap that runs a command starts with whole milliseconds. That
 * costs no precision: a frame that it reads by then has waited far longer in its pipe.
 */
export function startWithRoughClock(): void {
  isStarting = true;
}

export function sharpenClock(): void {
  isStarting = false;
  // This call loads Node's precise clock now, and not while a frame waits.
  performance.now();
}

/** The setting that a tap's clock starts from: its agent's, so that both go on alike if the wall clock is set back. */
export function firstClockSetting(db: string, parent: string | null): ClockSetting {
  if (parent === null) return readClockSetting();
  const file = new JournalPaths(journalFolder(db), parent).head;
  const head = attempt(() => JSON.parse(readFileSync(file, 'utf8')) as Partial<JournalHead>);
  return (head?.process?.boot === ownIdentity().boot && head?.clock) || readClockSetting();
}

/**
 * The time, which follows the wall clock forwards, as over a sleep. When that is set back, it goes on by the steady
 * clock, and is ahead from then on. `onChange` is told of both.
 */
export function createClock(first = readClockSetting(), onChange = (_note: ClockNote): void => {}): () => number {
  const wallNow = createWallClock();
  let setting = first;
  let wasAhead = false;
  let last = 0;
  return () => {
    const present = readClockSetting();
    const jump = jumpBetween(setting, present);
    if (jump > 0) {
      [setting, wasAhead] = [present, false];
      onChange(present);
    } else if (jump < 0 && !wasAhead) {
      wasAhead = true;
      onChange({ since: present.since, origin: setting.origin, ahead: true });
    }
    last = Math.max(jump < 0 ? setting.origin + present.since : wallNow(), last + MICROSECOND);
    return last;
  };
}

/** Node's precise clock gives the digits below a millisecond. It is set anew whenever the wall clock disagrees with it. */
function createWallClock(): () => number {
  let origin: number | undefined;
  return () => {
    if (isStarting) return Date.now();
    const source = performance;
    origin ??= source.timeOrigin;
    const wall = Date.now();
    const now = origin + source.now();
    // The wall clock is read again, in case we were paused between the two readings.
    if (now >= wall - 1 && (now <= wall + 2 || now <= Date.now() + 2)) return now;
    origin = Date.now() + 0.5 - source.now();
    return origin + source.now();
  };
}

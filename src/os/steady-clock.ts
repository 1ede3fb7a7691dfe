// All processes of a machine share one steady clock, which nobody can set. It may stand still during sleep.

/** From the steady time `since` on, the wall clock was `origin` plus the steady time. Both are in milliseconds. */
export interface ClockSetting {
  since: number;
  origin: number;
}

/** Linux keeps its two clocks in step. Elsewhere they drift apart, and the wall clock may be coarse. */
const [TOLERANCE_MS, DRIFT] = process.platform === 'linux' ? [4, 0] : [20, 0.0002];
const MAX_PAUSE_MS = 0.5;
const MAX_READINGS = 100;

/** A pause between the two clocks' readings would look like a jump, so they are then read again. */
export function readClockSetting(): ClockSetting {
  for (let reading = 1; ; reading++) {
    const since = steadyNow();
    const origin = Date.now() + 0.5 - since;
    if (steadyNow() - since < MAX_PAUSE_MS || reading === MAX_READINGS) return { since, origin };
  }
}

/** How far the wall clock was moved between two settings, by a step or by sleep. 0 if it was not. */
export function jumpBetween(earlier: ClockSetting, later: ClockSetting): number {
  const jump = later.origin - earlier.origin;
  return Math.abs(jump) > TOLERANCE_MS + DRIFT * (later.since - earlier.since) ? jump : 0;
}

function steadyNow(): number {
  const [seconds, nanoseconds] = process.hrtime();
  return seconds * 1000 + nanoseconds / 1e6;
}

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
  // Loads it now, and not while a frame waits.
  performance.now();
}

/**
 * Wall-clock time with sub-millisecond digits, which never steps back. The monotonic clock gives the digits; it stands
 * still during sleep, so it is set anew whenever the wall clock disagrees with it.
 */
export function createClock(): () => number {
  let origin: number | undefined;
  let last = 0;
  const preciseNow = (): number => {
    const source = performance;
    origin ??= source.timeOrigin;
    const wall = Date.now();
    const now = origin + source.now();
    // The wall clock is read again, in case we were paused between the two readings.
    if (now >= wall - 1 && (now <= wall + 2 || now <= Date.now() + 2)) return now;
    origin = Date.now() + 0.5 - source.now();
    return origin + source.now();
  };
  return () => {
    last = Math.max(isStarting ? Date.now() : preciseNow(), last + MICROSECOND);
    return last;
  };
}

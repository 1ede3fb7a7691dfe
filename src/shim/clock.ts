const MICROSECOND = 0.001;

/**
 * Wall-clock time with sub-millisecond digits, which never steps back. The monotonic clock gives the digits; it stands
 * still during sleep, so it is set anew whenever the wall clock disagrees with it.
 */
export function createClock(): () => number {
  const source = performance;
  let origin = source.timeOrigin;
  let last = 0;
  return () => {
    const wall = Date.now();
    let now = origin + source.now();
    // The wall clock is read again, in case we were paused between the two readings.
    if (now < wall - 1 || (now > wall + 2 && now > Date.now() + 2)) {
      now = Date.now() + 0.5;
      origin = now - source.now();
    }
    last = Math.max(now, last + MICROSECOND);
    return last;
  };
}
